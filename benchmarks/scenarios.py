"""What is timed."""

import subprocess
import sys
import tempfile
import tomllib
import venv
from dataclasses import dataclass, field, replace
from pathlib import Path

import tomlkit

from benchmarks.workload import Workload

_THROUGH_PYTHON = """
import sys, pandas, validator
spec, loans, output = sys.argv[1:]
table = pandas.read_csv(loans) if loans.endswith(".csv") else pandas.read_parquet(loans)
validator.validate(spec, table).write(output)
"""


_PEER = Path(__file__).with_name("evidently_report.py")
_PEER_PACKAGES = ["evidently==0.7.23", "pandas<3", "pyarrow"]


def evidently_python(cache: Path) -> Path:
    """An environment of its own, made on first use: Evidently does not run on pandas 3."""
    folder = cache / "evidently"
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEER_PACKAGES], check=True)
        ready.touch()
    return python


def _recipe(spec: Path, kind: str, folder: Path) -> Path:
    """With the builder's defaults, and a split of its own."""
    data = tomllib.loads(spec.read_text())["data"]
    data["path"] = str(spec.with_name(data["path"]).absolute())
    del data["sample"]
    recipe = folder / "recipe.toml"
    recipe.write_text(tomlkit.dumps({"data": data, "models": {"model": {"kind": kind}}}))
    return recipe


@dataclass(frozen=True)
class Scenario:
    about: str
    workload: Workload = field(default_factory=Workload)
    options: tuple[str, ...] = ()
    through_python: bool = False
    by_default: bool = True
    peer: bool = False
    afterwards: str | None = None
    """A command that is timed on the folder of a dossier, in place of the run that makes it."""
    builds: str | None = None
    """The kind of model to build from the loans, in place of a dossier."""

    def command(self, spec: Path, output: Path) -> list[str]:
        if self.builds:
            recipe = _recipe(spec, self.builds, output)
            return [sys.executable, "-m", "validator", "build", str(recipe), "-o", tempfile.mkdtemp(dir=output)]
        if self.afterwards is None:
            return self.run(spec, output)
        inputs = ["--inputs", str(spec.parent)] if self.afterwards == "reproduce" else []
        return [sys.executable, "-m", "validator", self.afterwards, str(output), *inputs]

    def run(self, spec: Path, output: Path) -> list[str]:
        if self.peer:
            return [
                str(evidently_python(spec.parents[1])),
                str(_PEER),
                str(spec.with_name("loans.parquet")),
                str(output),
            ]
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
_BUILDERS = {
    "scorecard": ("A scorecard", Workload()),
    "modular": ("A modular rating", Workload()),
    "lightgbm": ("LightGBM", Workload()),
    # scikit-learn would take half an hour over the grid's 1,800 trees on all the rows.
    "random_forest": ("A random forest", Workload(rows=30_000)),
}
_HTML = ("--format", "html")

SCENARIOS = {
    "evidently": Scenario("Evidently 0.7.23: PSI drift and classification reports, HTML", peer=True),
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
    "text": Scenario("Three features in four are text", Workload(text_heavy=True)),
    "periods": Scenario("60 monthly periods", Workload(years=5)),
    "segments": Scenario("200 segments", Workload(regions=197)),
    "challengers": Scenario("Five challengers", Workload(challengers=5)),
    "office": Scenario("Word and Excel only, from the results", options=("--format", "docx,xlsx"), afterwards="render"),
    "render": Scenario("HTML and PDF again, from the results", afterwards="render"),
    "reproduce": Scenario("Every figure again, from the data", options=_HTML, afterwards="reproduce"),
    "excel": Scenario("Small portfolio from a workbook, HTML", replace(_SMALL, format="xlsx"), _HTML),
    "small": Scenario("Small portfolio, HTML and PDF", _SMALL),
    "small-html": Scenario("Small portfolio, HTML", _SMALL, _HTML),
    **{
        kind: Scenario(f"{title}, built", large, builds=kind, by_default=False)
        for kind, (title, large) in _BUILDERS.items()
    },
    **{f"small-{kind}": Scenario(f"{title}, built", _SMALL, builds=kind) for kind, (title, _) in _BUILDERS.items()},
    "long": Scenario("Ten times the rows", Workload(rows=3_075_110), by_default=False),
    "wide": Scenario("Ten times the features", Workload(features=1_200), by_default=False),
    "huge": Scenario("Ten million rows", Workload(rows=10_000_000), by_default=False),
}
