"""The `Dossier` that `validate` and `load` return."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from validator import render
from validator.api.output import USUAL_FORMATS, PathLike, plan_output, warn_of_notes, write
from validator.governance.stored import read_results
from validator.language import Language
from validator.results import Results

if TYPE_CHECKING:
    import pandas as pd

_METRIC_COLUMNS = ["check", "metric", "model", "sample", "item", "value", "low", "high", "rating"]
"""The columns of the table `Dossier.metrics`."""
_FINDING_COLUMNS = ["id", "check", "model", "item", "rating", "title", "observation", "criterion", "action"]
"""The columns of the table `Dossier.findings`."""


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

        text = Language(confidence=self.results.confidence, currency=self.results.currency).text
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

    def write(
        self,
        directory: PathLike,
        formats: str | Iterable[str] = USUAL_FORMATS,
        *,
        language: str = "en",
        brand: PathLike | None = None,
    ) -> list[Path]:
        """Write the documents, `results.json` and the manifest, and return their paths.

        A review file in the folder is used, and one is drafted if there is none. Warnings tell of a format that this
        machine cannot produce, a document that was set aside, and entries of the review that need attention.
        """
        return warn_of_notes(write(self.results, plan_output(Path(directory), formats, language, brand)))

    def __repr__(self) -> str:
        ratings = Counter(finding.rating for finding in self.results.main_findings)
        title = Language().text(self.results.title)
        return f"<Dossier {title!r}: {ratings['red']} red and {ratings['amber']} amber findings>"

    def _repr_html_(self) -> str:
        """The summary in HTML, which a notebook shows."""
        return render.summary_html(self.results, "en")


def load(directory: PathLike) -> Dossier:
    """The dossier in a folder, from its `results.json`."""
    return Dossier(read_results(Path(directory)))
