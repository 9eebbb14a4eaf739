"""The Python interface: `validate` and the `Dossier` that it returns."""

import os
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from validator import engine, render
from validator.checks import REGISTRY
from validator.declaration import Check
from validator.errors import Problems, suggestion
from validator.language import Language
from validator.loaders import load_portfolio, open_models
from validator.policy import read_policy
from validator.results import Results
from validator.spec import SpecSource, read_spec
from validator.study import Workers

if TYPE_CHECKING:
    import pandas as pd

_METRIC_COLUMNS = ["check", "metric", "model", "sample", "item", "value", "low", "high", "rating"]
_FINDING_COLUMNS = ["id", "check", "model", "item", "rating", "title", "observation", "criterion", "action"]


@dataclass(frozen=True, repr=False)
class Dossier:
    """The outcome of a validation. It holds aggregates only, and shows its summary in a notebook."""

    results: Results
    """Everything that `results.json` holds."""

    @property
    def metrics(self) -> "pd.DataFrame":
        """One row for each figure, with its interval (`low`, `high`) and its rating where it has them."""
        import pandas as pd

        rows = [[getattr(measure, column) for column in _METRIC_COLUMNS] for measure in self.results.metrics]
        return pd.DataFrame(rows, columns=_METRIC_COLUMNS).astype(dict.fromkeys(["value", "low", "high"], float))

    @property
    def findings(self) -> "pd.DataFrame":
        """One row for each finding, the gravest first."""
        import pandas as pd

        text = Language(confidence=self.results.confidence).text
        rows = [
            {
                **dict(finding),
                "title": text(finding.title),
                "observation": " ".join(map(text, finding.observations)),
                "criterion": text(finding.criterion),
                "action": text(finding.action),
            }
            for finding in self.results.findings
        ]
        return pd.DataFrame(rows, columns=_FINDING_COLUMNS)

    def write(self, directory: str | os.PathLike[str], formats: str | Iterable[str] = ("html", "pdf")) -> list[Path]:
        """Write the documents, and always `results.json`, and return their paths.

        A format that this machine cannot produce is skipped with a warning that says what to install.
        """
        folder, problems = Path(directory), Problems()
        chosen = check_output(folder, formats, problems)
        problems.raise_if_any()
        written = render.write(self.results, folder, chosen)
        for message in written.skipped:
            warnings.warn(message, stacklevel=2)
        return list(written.paths)

    def __repr__(self) -> str:
        ratings = Counter(finding.rating for finding in self.results.findings)
        title = Language().text(self.results.title)
        return f"<Dossier {title!r}: {ratings['red']} red and {ratings['amber']} amber findings>"

    def _repr_html_(self) -> str:
        return render.summary_html(self.results, "en")


def validate(
    spec: SpecSource,
    data: Any = None,
    *,
    only: str | Iterable[str] | None = None,
    jobs: int | None = None,
    checks: Iterable[Check] = (),
    progress: Callable[[str, int, int], None] | None = None,
) -> Dossier:
    """Run the checks on scored loans.

    Args:
        spec: The path of a TOML spec, a mapping with the same keys, or a `Spec`.
        data: A pandas, Polars or Arrow table that stands in for `data.path`.
        only: The chapters or check ids to run; the rest are listed as not run.
        jobs: How many threads to use; by default, one for each core. It changes no figure.
        checks: Your own checks, to run after the built-in ones.
        progress: Called with a label, the steps done and the steps in all, from any thread.

    Raises:
        InputError: The spec, policy or data cannot be used. It lists every problem found.
    """
    problems = Problems()
    registry = [*REGISTRY, *checks]
    uses = Counter(check.id for check in registry)
    problems.add(*(f"Two checks have the id '{name}'. Give yours another." for name in uses if uses[name] > 1))
    if jobs is not None and jobs < 1:
        problems.add(f"jobs should be 1 or more, not {jobs}.")
    chosen = engine.select(registry, None if only is None else _names(only), problems)
    problems.raise_if_any()  # A slip in the arguments should not wait for a large file to be read.
    with problems.gathering():
        typed = read_spec(spec, problems)
        policy = read_policy(typed.policy, problems)
        typed = open_models(typed, problems)
        portfolio = load_portfolio(typed, data, problems, jobs)
    problems.raise_if_any()
    return Dossier(engine.run(registry, chosen, typed, portfolio, policy, Workers(jobs, progress)))


def check_output(directory: Path, formats: str | Iterable[str], problems: Problems) -> list[str]:
    """The formats to write. Notes what would stop them, without touching the directory."""
    chosen = list(dict.fromkeys([*(name.lower() for name in _names(formats)), "json"]))
    for name in chosen:
        if name not in render.FORMATS:
            hint = suggestion(name, render.FORMATS) or f" The formats are: {', '.join(render.FORMATS)}."
            problems.add(f"Unknown format '{name}'.{hint}")
    nearest = next(folder for folder in (directory, *directory.absolute().parents) if os.path.lexists(folder))
    if not nearest.is_dir():
        problems.add(f"{directory}: cannot hold the dossier, because {nearest} is not a folder. Choose another path.")
    elif not os.access(nearest, os.W_OK | os.X_OK):
        problems.add(f"{directory}: cannot hold the dossier, because {nearest} is read-only. Choose another path.")
    return chosen


def _names(given: str | Iterable[str]) -> list[str]:
    """Names from a list, from text with commas, or from a list of such texts."""
    joined = given if isinstance(given, str) else ",".join(given)
    return [name.strip() for name in joined.split(",") if name.strip()]
