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
_BUILD = "validator build {recipe} -o {built}"
_VALIDATE = "validator.validate({spec})"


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
    """A step is a command of `validator`, a `module`, a line of `python`, or `evidently`. Only the last is timed."""

    about: str
    steps: tuple[str, ...] = (_RUN,)
    call: str | None = _VALIDATE + ".write({out})"
    """The last step as a call of the Python API, where there is one."""
    workload: Workload = field(default_factory=Workload)
    models: dict[str, object] = field(default_factory=lambda: _one("scorecard"))
    """The recipe's."""
    by_default: bool = True

    def commands(self, spec: Path, scratch: Path) -> list[list[str]]:
        loans, recipe = next(spec.parent.glob("loans.*")), scratch / "recipe.toml"
        data = tomllib.loads(spec.read_text())["data"] | {"path": str(loans)}
        del data["sample"]
        recipe.write_text(tomlkit.dumps({"data": data, "models": self.models}))
        paths = {"spec": spec, "loans": loans, "inputs": spec.parent, "recipe": recipe, "out": scratch / "out"}
        paths |= {"built": scratch / "built", "built_spec": scratch / "built" / "validation.toml"}
        paths |= {"draft": scratch / "draft.toml", "scores": scratch / "scores.parquet"}
        paths |= {"supplied_spec": scratch / "supplied.toml"}

        def command(step: str) -> list[str]:
            program, _, rest = step.partition(" ")
            if program == "python":
                quoted = {name: repr(str(path)) for name, path in paths.items()}
                return [sys.executable, "-c", "import validator; " + rest.format(**quoted)]
            arguments = [word.format(**paths) for word in rest.split()]
            if program == "evidently":
                return [str(evidently_python(spec.parents[1])), str(_PEER), *arguments]
            return [sys.executable, "-m", *([] if program == "module" else ["validator"]), *arguments]

        return [*map(command, self.steps)]


def _one(kind: str) -> dict[str, object]:
    return {"model": {"kind": kind}}


def _dossier(about: str, **workload: object) -> Scenario:
    return Scenario(about, workload=Workload(**workload))


def _rendered(about: str, formats: str) -> Scenario:
    steps = (_RUN + " --format json", "validator render {out} --format " + formats)
    return Scenario(about, steps, f"validator.rerender({{out}}, {formats!r})")


def _built(about: str, models: dict[str, object], **workload: object) -> Scenario:
    return Scenario(about, (_BUILD,), "validator.build({recipe}).write({built})", Workload(**workload), models)


def _slow(scenario: Scenario) -> Scenario:
    return replace(scenario, by_default=False)


_CORE = "stability,discrimination,calibration"
_STACK = {
    "even": {"kind": "scorecard", "features": [f"feature_{number:03}" for number in range(0, 20, 2)]},
    "odd": {"kind": "scorecard", "features": [f"feature_{number:03}" for number in range(1, 20, 2)]},
    "both": {"kind": "stack"},
}
_LARGE = {
    "full": Scenario("The whole dossier, HTML and PDF"),
    "core": Scenario(
        "Stability, discrimination and calibration, HTML",
        (f"{_HTML} --only {_CORE}",),
        f"validator.validate({{spec}}, only={_CORE!r}).write({{out}}, 'html')",
    ),
    "html": Scenario("The whole dossier, HTML", (_HTML,), _VALIDATE + ".write({out}, 'html')"),
    "pandas": Scenario(
        "The whole dossier from a pandas table",
        ("python import pandas; validator.validate({spec}, pandas.read_parquet({loans})).write({out})",),
        call=None,
    ),
    "csv": _dossier("The whole dossier from CSV", format="csv"),
    "excel": _dossier("The whole dossier from a workbook", format="xlsx", rows=30_000),
    "weights": _dossier("The whole dossier, with sampling weights", weights=True),
    "borrowers": _dossier("The whole dossier, with three loans a borrower", rows_per_borrower=3),
    "text": _dossier("The whole dossier, with three features in four as text", text_heavy=True),
    "periods": _dossier("The whole dossier, with 60 monthly periods", years=5),
    "segments": _dossier("The whole dossier, with 200 segments", regions=197),
    "challengers": _dossier("The whole dossier, with five challengers", challengers=5),
    "strategy": _dossier(
        "The whole dossier, with declines, cash flows, own prices and a strategy", lending="back-test"
    ),
    "live": _dossier("The same, as a live test", lending="live"),
    "word": _rendered("Word, from the results", "docx"),
    "workbook": _rendered("Excel, from the results", "xlsx"),
    "render": _rendered("HTML and PDF, from the results", "html,pdf"),
    "reproduce": Scenario(
        "Every figure again, from the data",
        (_HTML, "validator reproduce {out} --inputs {inputs}"),
        "assert validator.reproduce({out}, {inputs})",
    ),
    "init": Scenario("A spec drafted from the data", ("validator init {loans} -o {draft}",), call=None),
    "scorecard": _built("A scorecard built", _one("scorecard")),
    "score": Scenario(
        "The loans scored with it",
        (_BUILD, "validator score {built} {loans} -o {scores}"),
        "validator.score({built}, {loans}).to_parquet({scores})",
    ),
    "modular": _built("A modular rating built", _one("modular")),
    "stack": _built("Two scorecards of ten candidates, and their stack, built", _STACK),
    "lightgbm": _slow(_built("LightGBM built, with three seeds", _one("lightgbm"))),
    "explain": Scenario(
        "That LightGBM model explained, HTML",
        (_BUILD, "validator run {built_spec} -o {out} --format html --only explainability"),
        "validator.validate({built_spec}, only='explainability').write({out}, 'html')",
        models=_one("lightgbm"),
        by_default=False,
    ),
    # On all the rows, scikit-learn would take about half an hour over the grid's 1,800 trees.
    "forest": _slow(_built("A random forest built", _one("random_forest"), rows=30_000)),
}
_LARGE |= {
    f"{name}-api": replace(one, steps=(*one.steps[:-1], f"python {one.call}"), by_default=False)
    for name, one in _LARGE.items()
    if one.call
}

_MANY_COLUMNS = {
    "": _LARGE["full"],
    "-csv": _LARGE["csv"],
    "-pandas": _LARGE["pandas"],
    "-office": Scenario("The whole dossier, Word and Excel", (_RUN + " --format docx,xlsx",)),
    "-init": _LARGE["init"],
    "-model": Scenario(
        "The whole dossier, with a LightGBM model of all the features supplied",
        ("module benchmarks.supplied_model {spec} {supplied_spec}", "validator run {supplied_spec} -o {out}"),
    ),
}

SCENARIOS = {
    "evidently": Scenario("Evidently 0.7.23: PSI drift and classification, HTML", ("evidently {loans} {out}",)),
    **_LARGE,
    **{
        f"small-{name}": replace(one, workload=replace(one.workload, rows=5_000, features=20), by_default=True)
        for name, one in _LARGE.items()
    },
    "long": _slow(_dossier("The whole dossier, with ten times the rows", rows=3_075_110)),
    "wide": _slow(_dossier("The whole dossier, with ten times the features", features=1_200)),
    "huge": _slow(_dossier("The whole dossier, with ten million rows", rows=10_000_000)),
    # With its eleven other columns, the widest table is at the limit.
    **{
        f"columns-{features}{ending}": _slow(replace(one, workload=replace(one.workload, rows=300, features=features)))
        for ending, one in _MANY_COLUMNS.items()
        for features in ((1_000, 9_989) if ending else (500, 1_000, 2_000, 5_000, 9_989))
    },
}
