"""What the terminal shows of a finished dossier."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from rich.console import RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from validator.cli.terminal import complain, console, inert
from validator.governance.filing import Written
from validator.language import Language
from validator.results import LEVEL_WORDS, RATING_WORDS, CheckResult, Results, Value, first_few

_FINDINGS_SHOWN = 8
_LEVEL_STYLES = {"none": "green", "minor": "yellow", "major": "red", "severe": "bold red"}
_RATING_STYLES = {"amber": "yellow", "red": "red"}


def print_summary(results: Results) -> None:
    for part in _Summary(results).parts():
        console().print(part)
    console().print()


def print_written(written: Written) -> None:
    console().print("Written", style="bold")
    for path in written.paths:
        console().print(f"  {inert(str(path))}", soft_wrap=True)
    for note in written.notes:
        complain("Warning", note, "yellow")


class _Summary:
    def __init__(self, results: Results) -> None:
        self._results = results
        self._language = Language(confidence=results.confidence, currency=results.currency)

    def parts(self) -> Iterator[RenderableType]:
        yield self._text(self._results.title, "bold")
        if self._results.synthetic:
            yield Text("The data is synthetic.", "dim")
        yield self._text(self._results.summary.headline)
        yield from _section("Models", self._models())
        yield from _section("Findings", self._findings())
        yield from _section("Not run", self._not_run())

    def _text(self, value: Value, style: str = "") -> Text:
        return Text(inert(self._language.text(value)), style)

    def _models(self) -> Iterator[Sequence[Text]]:
        for model in self._results.models:
            level = self._text(LEVEL_WORDS[model.level], "" if model.incomplete else _LEVEL_STYLES[model.level])
            if model.incomplete:
                level.append(", incomplete", "yellow")
            yield self._text(model.name), Text(model.role, "dim"), level

    def _findings(self) -> Iterator[Sequence[Text]]:
        findings = self._results.main_findings
        for finding in findings[:_FINDINGS_SHOWN]:
            rating = self._text(RATING_WORDS[finding.rating], _RATING_STYLES[finding.rating])
            about = ", ".join(map(self._language.text, filter(None, [finding.model, *first_few(finding.items, 2)])))
            yield rating, Text.assemble(self._text(finding.title), "  ", self._text(about, "dim"))
        if len(findings) > _FINDINGS_SHOWN:
            yield Text(), Text(f"and {len(findings) - _FINDINGS_SHOWN} more in the dossier", "dim")

    def _not_run(self) -> Iterator[Sequence[Text]]:
        by_reason: dict[str, list[CheckResult]] = defaultdict(list)
        for check in self._results.checks:
            if check.state == "not_run":
                key = f" ({check.enabled_by})" if check.enabled_by else ""
                by_reason[self._language.text(check.explanation or "") + key].append(check)
        for reason, checks in by_reason.items():
            yield Text(checks[0].id if len(checks) == 1 else f"{len(checks)} checks"), Text(inert(reason), "dim")


def _section(heading: str, rows: Iterator[Sequence[Text]]) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    if grid.row_count:
        yield Text(f"\n{heading}", "bold")
        yield Padding.indent(grid, 2)
