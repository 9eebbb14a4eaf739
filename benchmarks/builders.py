"""A whole scorecard, from a file of synthetic loans to the written folder.

python -m benchmarks.builders [--rows 307511] [--features 120] [--jobs 2]
"""

import argparse
import os
import subprocess
import sys
import time
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import tomlkit

from benchmarks.workload import Workload


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    for option, default in (("--rows", Workload.rows), ("--features", Workload.features), ("--jobs", 2)):
        parser.add_argument(option, type=int, default=default)
    parser.add_argument("--unfiltered", action="store_true", help="let every feature through to stepwise selection")
    asked = parser.parse_args()
    workload = Workload(rows=asked.rows, features=asked.features)
    with TemporaryDirectory() as scratch:
        workload.write(Path(scratch))
        spec = workload.spec_path(Path(scratch))
        data = tomllib.loads(spec.read_text())["data"]
        del data["sample"]
        model = {"kind": "scorecard", "filters": {"min_iv": 0, "min_gini": 0} if asked.unfiltered else {}}
        recipe = spec.with_name("recipe.toml")
        recipe.write_text(tomlkit.dumps({"data": data, "models": {"card": model}}))
        command = [sys.executable, "-m", "validator", "build", recipe, "-o", Path(scratch, "build")]
        start = time.perf_counter()
        subprocess.run([*command, "--jobs", str(asked.jobs)], check=True)
        elapsed, used = time.perf_counter() - start, os.times()
    print(f"{elapsed:.1f} s by the clock, {used.children_user + used.children_system:.1f} s of CPU time")


if __name__ == "__main__":
    main()
