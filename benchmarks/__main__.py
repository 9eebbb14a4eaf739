"""Time scenarios as whole processes, on Linux or macOS, and print a Markdown table."""

import argparse
import multiprocessing
import os
import platform
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

from pypdf import PdfReader

from benchmarks.scenarios import SCENARIOS, Scenario
from benchmarks.workload import Workload

_RSS_UNIT = 1 if sys.platform == "darwin" else 1024
# The loop that stepwise selection is set against would take an hour to reach 30 factors.
_PARTS = ("bootstrap", "stepwise --max-factors 8", "stepwise --without-loop", "explanations")


def measure(command: list[str]) -> tuple[float, int]:
    """Wall time in seconds, and peak resident memory in bytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Exit code {process.returncode} from: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_maxrss * _RSS_UNIT


def prepared(workload: Workload, cache: Path) -> Path:
    spec = workload.spec_path(cache)
    if not spec.exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(workload.write, [cache])
    return spec


def table_row(name: str, scenario: Scenario, cache: Path, repeats: int) -> str:
    workload = scenario.workload
    spec = prepared(workload, cache)
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder)
        if scenario.afterwards:
            measure(scenario.run(spec, output))
        seconds, peaks = zip(*(measure(scenario.command(spec, output)) for _ in range(repeats)), strict=True)
        html, pdf = output / "dossier.html", output / "dossier.pdf"
        cells = [
            f"`{name}`: {scenario.about}",
            f"{workload.rows:,} × {workload.features:,}",
            f"{median(seconds):.1f} s ({min(seconds):.1f} to {max(seconds):.1f})",
            f"{max(peaks) / 1e9:.2f} GB",
            f"{html.stat().st_size / 1e6:.2f} MB" if html.exists() else "",
            str(len(PdfReader(pdf).pages)) if pdf.exists() else "",
        ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    usual = [name for name, scenario in SCENARIOS.items() if scenario.by_default]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=usual, help=f"any of: {', '.join(SCENARIOS)}")
    parser.add_argument("--all", action="store_true", help="every scenario, then the benchmarks of single parts")
    parser.add_argument("--repeats", type=int, default=3, help="runs of each scenario (default: 3)")
    parser.add_argument("--rows", type=int, help="in place of each scenario's own")
    parser.add_argument("--features", type=int, help="in place of each scenario's own")
    parser.add_argument(
        "--cache", type=Path, default=Path(tempfile.gettempdir(), "validator-benchmarks"), help="where data is kept"
    )
    arguments = parser.parse_args()
    if unknown := [name for name in arguments.names if name not in SCENARIOS]:
        parser.error(f"unknown scenario {', '.join(unknown)}; choose from {', '.join(SCENARIOS)}")
    size = {key: value for key in ("rows", "features") if (value := getattr(arguments, key))}

    print(f"{os.cpu_count()} cores, {platform.system()} {platform.machine()}, Python {platform.python_version()}.")
    print(f"Runs of each scenario: {arguments.repeats}. The time is their median, with the range.\n")
    print("| Scenario | Rows × features | Time | Peak memory | HTML | PDF pages |\n|---|--:|--:|--:|--:|--:|")
    for name in SCENARIOS if arguments.all else arguments.names:
        scenario = replace(SCENARIOS[name], workload=replace(SCENARIOS[name].workload, **size))
        print(table_row(name, scenario, arguments.cache, arguments.repeats), flush=True)
    for part in _PARTS if arguments.all else ():
        print(f"\npython -m benchmarks.{part}\n", flush=True)
        subprocess.run([sys.executable, "-m", *f"benchmarks.{part}".split()], check=True)


if __name__ == "__main__":
    main()
