"""What is timed."""

import sys
from dataclasses import dataclass, field
from pathlib import Path

from benchmarks.workload import Workload

_THROUGH_PYTHON = """
import sys, pandas, validator
spec, loans, output = sys.argv[1:]
table = pandas.read_csv(loans) if loans.endswith(".csv") else pandas.read_parquet(loans)
validator.validate(spec, table).write(output)
"""


@dataclass(frozen=True)
class Scenario:
    about: str
    workload: Workload = field(default_factory=Workload)
    options: tuple[str, ...] = ()
    through_python: bool = False
    by_default: bool = True

    def command(self, spec: Path, output: Path) -> list[str]:
        if self.through_python:
            return [
                sys.executable,
                "-c",
                _THROUGH_PYTHON,
                str(spec),
                str(next(spec.parent.glob("loans.*"))),
                str(output),
            ]
        return [sys.executable, "-m", "validator", "run", str(spec), "-o", str(output), *self.options]


_SMALL = Workload(rows=5_000, features=20)
_HTML = ("--format", "html")

SCENARIOS = {
    "full": Scenario("Whole dossier, HTML and PDF"),
    "html": Scenario("Whole dossier, HTML", options=_HTML),
    "core": Scenario(
        "Stability, discrimination and calibration, HTML",
        options=("--only", "stability,discrimination,calibration", *_HTML),
    ),
    "python": Scenario("Whole dossier from a pandas table, in Python", through_python=True),
    "csv": Scenario("Whole dossier from CSV", Workload(format="csv")),
    "weights": Scenario("Whole dossier with sampling weights", Workload(weights=True)),
    "borrowers": Scenario("Whole dossier with three loans a borrower", Workload(rows_per_borrower=3)),
    "small": Scenario("Small portfolio, HTML and PDF", _SMALL),
    "small-html": Scenario("Small portfolio, HTML", _SMALL, _HTML),
    "long": Scenario("Ten times the rows", Workload(rows=3_075_110), by_default=False),
    "wide": Scenario("Ten times the features", Workload(features=1_200), by_default=False),
}
