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
_HEADLINE, _HEADLINE_REPEATS = ("evidently", "full", "core", "small-full", "small-html"), 3
# The loop that stepwise selection is set against would take an hour to reach 30 factors.
_PARTS = ("bootstrap", "stepwise --max-factors 8", "stepwise --without-loop", "explanations")


def measure(command: list[str]) -> tuple[float, float, int]:
    """Wall time and CPU time in seconds, and peak resident memory in bytes."""
    start = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"Exit code {process.returncode} from: {' '.join(command)}")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * _RSS_UNIT


def prepared(workload: Workload, cache: Path) -> Path:
    spec = workload.spec_path(cache)
    if not spec.exists():
        # In a process of its own: a child's peak memory starts from its parent's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            pool.apply(workload.write, [cache])
    return spec


def run_once(scenario: Scenario, spec: Path) -> tuple[float, float, int, str]:
    """The time, the CPU time, the memory, and the size of any dossier."""
    with tempfile.TemporaryDirectory() as scratch:
        *_, (seconds, cpu, peak) = map(measure, scenario.commands(spec, Path(scratch)))
        html, pdf = (Path(scratch, "out", f"dossier.{ending}") for ending in ("html", "pdf"))
        sizes = [
            *([f"HTML {html.stat().st_size / 1e6:.2f} MB"] if html.exists() else []),
            *([f"{len(PdfReader(pdf).pages)} pages"] if pdf.exists() else []),
        ]
    return seconds, cpu, peak, ", ".join(sizes)


def table_row(name: str, scenario: Scenario, runs: list[tuple[float, float, int, str]]) -> str:
    seconds, cpu, peaks, sizes = zip(*runs, strict=True)
    cells = [
        f"`{name}`: {scenario.about}",
        f"{scenario.workload.rows:,} × {scenario.workload.features:,}",
        f"{median(seconds):.1f} s" + (f" ({min(seconds):.1f} to {max(seconds):.1f})" if runs[1:] else ""),
        f"{median(cpu):.1f} s",
        f"{max(peaks) / 1e9:.2f} GB",
        sizes[0],
    ]
    return f"| {' | '.join(cells)} |"


def main() -> None:
    usual = [name for name, scenario in SCENARIOS.items() if scenario.by_default]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", default=usual, help=f"any of: {', '.join(SCENARIOS)}")
    parser.add_argument("--all", action="store_true", help="every scenario, then the benchmarks of single parts")
    parser.add_argument(
        "--repeats", type=int, help="runs of each scenario (default: 3 of the headline ones, 1 of the others)"
    )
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
    print("Of several runs, the time is the median, with the range.\n")
    print("| Scenario | Rows × features | Time | CPU time | Peak memory | Dossier |\n|---|--:|--:|--:|--:|---|")
    for name in SCENARIOS if arguments.all else arguments.names:
        scenario = replace(SCENARIOS[name], workload=replace(SCENARIOS[name].workload, **size))
        spec = prepared(scenario.workload, arguments.cache.absolute())
        repeats = arguments.repeats or (_HEADLINE_REPEATS if name in _HEADLINE else 1)
        print(table_row(name, scenario, [run_once(scenario, spec) for _ in range(repeats)]), flush=True)
    for part in _PARTS if arguments.all else ():
        print(f"\npython -m benchmarks.{part}\n", flush=True)
        subprocess.run([sys.executable, "-m", *f"benchmarks.{part}".split()], check=True)


if __name__ == "__main__":
    main()
