"""What is timed."""

import subprocess
import sys
import tomllib
import venv
from dataclasses import dataclass, field, replace
from pathlib import Path

import tomlkit

from benchmarks.workload import Workload

_PEER = Path(__file__).with_name("evidently_report.py")
_PEER_PACKAGES = ["evidently==0.7.23", "pandas<3", "pyarrow"]
_RUN = "validator run {spec} -o {out}"
_HTML = _RUN + " --format html"
_BUILD = "validator build {recipe} -o {out}"
_PYTHON = "python validator.validate({spec}, pandas.read_parquet({loans})).write({out})"


def evidently_python(cache: Path) -> Path:
    """An environment of its own, made on first use: Evidently does not run on pandas 3."""
    folder = cache / "evidently"
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        venv.create(folder, clear=True, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", "--quiet", *_PEER_PACKAGES], check=True)
        ready.touch()
    return python


@dataclass(frozen=True)
class Scenario:
    """A step is a command of `validator`, a line of `python`, or `evidently`. Only the last one is timed."""

    about: str
    steps: tuple[str, ...] = (_RUN,)
    workload: Workload = field(default_factory=Workload)
    kind: str = "scorecard"
    """Of the model in the recipe."""
    by_default: bool = True

    def commands(self, spec: Path, scratch: Path) -> list[list[str]]:
        loans, recipe = next(spec.parent.glob("loans.*")), scratch / "recipe.toml"
        data = tomllib.loads(spec.read_text())["data"] | {"path": str(loans)}
        del data["sample"]
        recipe.write_text(tomlkit.dumps({"data": data, "models": {"model": {"kind": self.kind}}}))
        paths = {"spec": spec, "loans": loans, "inputs": spec.parent, "recipe": recipe, "out": scratch / "out"}

        def command(step: str) -> list[str]:
            program, _, rest = step.partition(" ")
            if program == "python":
                quoted = {name: repr(str(path)) for name, path in paths.items()}
                return [sys.executable, "-c", "import pandas, validator; " + rest.format(**quoted)]
            arguments = [word.format(**paths) for word in rest.split()]
            if program == "evidently":
                return [str(evidently_python(spec.parents[1])), str(_PEER), *arguments]
            return [sys.executable, "-m", "validator", *arguments]

        return [*map(command, self.steps)]


def _dossier(about: str, **workload: object) -> Scenario:
    return Scenario(about, workload=Workload(**workload))


def _slow(scenario: Scenario) -> Scenario:
    return replace(scenario, by_default=False)


_LARGE = {
    "evidently": Scenario("Evidently 0.7.23: PSI drift and classification, HTML", ("evidently {loans} {out}",)),
    "full": Scenario("The whole dossier, HTML and PDF"),
    "core": Scenario(
        "Stability, discrimination and calibration, HTML", (_HTML + " --only stability,discrimination,calibration",)
    ),
    "html": Scenario("The whole dossier, HTML", (_HTML,)),
    "python": Scenario("The whole dossier in Python, from a pandas table", (_PYTHON,)),
    "csv": _dossier("The whole dossier from CSV", format="csv"),
    "excel": _dossier("The whole dossier from a workbook", format="xlsx", rows=30_000),
    "weights": _dossier("The whole dossier, with sampling weights", weights=True),
    "borrowers": _dossier("The whole dossier, with three loans a borrower", rows_per_borrower=3),
    "text": _dossier("The whole dossier, with three features in four as text", text_heavy=True),
    "periods": _dossier("The whole dossier, with 60 monthly periods", years=5),
    "segments": _dossier("The whole dossier, with 200 segments", regions=197),
    "challengers": _dossier("The whole dossier, with five challengers", challengers=5),
    "word": Scenario("Word, from the results", (_RUN + " --format json", "validator render {out} --format docx")),
    "workbook": Scenario("Excel, from the results", (_RUN + " --format json", "validator render {out} --format xlsx")),
    "render": Scenario("HTML and PDF, from the results", (_RUN + " --format json", "validator render {out}")),
    "reproduce": Scenario("Every figure again, from the data", (_HTML, "validator reproduce {out} --inputs {inputs}")),
    "init": Scenario("A spec drafted from the data", ("validator init {loans} -o {out}.toml",)),
    "scorecard": Scenario("A scorecard built", (_BUILD,)),
    "python-build": Scenario(
        "A scorecard built in Python, from a pandas table",
        ("python validator.build({recipe}, pandas.read_parquet({loans})).write({out})",),
    ),
    "score": Scenario("The loans scored with it", (_BUILD, "validator score {out} {loans} -o {out}.parquet")),
    "modular": Scenario("A modular rating built", (_BUILD,), kind="modular"),
    "lightgbm": _slow(Scenario("LightGBM built, with three seeds", (_BUILD,), kind="lightgbm")),
    # On all the rows, scikit-learn would take about half an hour over the grid's 1,800 trees.
    "forest": _slow(Scenario("A random forest built", (_BUILD,), Workload(rows=30_000), kind="random_forest")),
}

SCENARIOS = {
    **_LARGE,
    **{
        f"small-{name}": replace(one, workload=replace(one.workload, rows=5_000, features=20), by_default=True)
        for name, one in _LARGE.items()
        if name != "evidently"
    },
    "long": _slow(_dossier("The whole dossier, with ten times the rows", rows=3_075_110)),
    "wide": _slow(_dossier("The whole dossier, with ten times the features", features=1_200)),
    "huge": _slow(_dossier("The whole dossier, with ten million rows", rows=10_000_000)),
}
