"""What the terminal shows of a finished dossier."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from validator.cli.terminal import console, escape_controls, print_line, print_problem
from validator.governance.filing import Written
from validator.language import Language
from validator.results import LEVEL_WORDS, RATING_WORDS, CheckResult, Finding, Results, Value, first_few

_Rows = Iterator[Sequence[Text]]
"""The rows of a table for the terminal, each as its cells."""
_ToText = Callable[[Value], str]
"""A function that turns a message or a figure into a string."""
_FINDINGS_SHOWN = 8
"""The most findings that the terminal lists."""
_LEVEL_STYLES = {"none": "green", "minor": "yellow", "major": "red", "severe": "bold red"}
"""The terminal's colour for each overall level of a model."""
_RATING_STYLES = {"amber": "yellow", "red": "red"}
"""The terminal's colour for each rating of a finding."""


def print_summary(results: Results) -> None:
    """Print the headline, each model's level, the main findings and the checks that did not run."""
    text = Language(confidence=results.confidence, currency=results.currency).text
    console().print(_styled(text(results.title), "bold"))
    if results.synthetic:
        console().print("The data is synthetic.", style="dim")
    console().print(_styled(text(results.summary.headline)))
    _print_rows("Models", _model_rows(results, text))
    _print_rows("Findings", _finding_rows(results.main_findings, text))
    _print_rows("Not run", _not_run_rows(results.checks, text))
    console().print()


def print_written(written: Written) -> None:
    """Print the paths of the files written, and any warnings about them."""
    print_line("Written", "bold")
    for path in written.paths:
        print_line(f"  {path}")
    for note in written.notes:
        print_problem("Warning", note)


def _styled(text: str, style: str = "") -> Text:
    """Text for a Rich table, safe to print."""
    return Text(escape_controls(text), style)


def _model_rows(results: Results, text: _ToText) -> _Rows:
    for model in results.models:
        level = Text(text(LEVEL_WORDS[model.level]), "" if model.incomplete else _LEVEL_STYLES[model.level])
        if model.incomplete:
            level.append(", incomplete", "yellow")
            level.append(escape_controls(f" ({', '.join(model.unsettled) or '--only'})"), "dim")
        yield _styled(text(model.name)), Text(model.role, "dim"), level


def _finding_rows(findings: list[Finding], text: _ToText) -> _Rows:
    for finding in findings[:_FINDINGS_SHOWN]:
        rating = Text(text(RATING_WORDS[finding.rating]), _RATING_STYLES[finding.rating])
        about = ", ".join(map(text, filter(None, [finding.model, *first_few(finding.items, 2)])))
        yield rating, Text.assemble(_styled(text(finding.title)), "  ", _styled(about, "dim"))
    if len(findings) > _FINDINGS_SHOWN:
        yield Text(), Text(f"and {len(findings) - _FINDINGS_SHOWN} more in the dossier", "dim")


def _not_run_rows(checks: list[CheckResult], text: _ToText) -> _Rows:
    """A row for each reason why checks did not run."""
    ids_by_reason = defaultdict(list)
    for check in checks:
        if check.state == "not_run":
            key = f" ({check.enabled_by})" if check.enabled_by else ""
            ids_by_reason[text(check.explanation or "") + key].append(check.id)
    for reason, ids in ids_by_reason.items():
        yield Text(ids[0] if len(ids) == 1 else f"{len(ids)} checks"), _styled(reason, "dim")


def _print_rows(heading: str, rows: _Rows) -> None:
    """Print the rows in columns under a heading, or nothing if there are none."""
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        grid.add_row(*row)
    if grid.row_count:
        print_line(f"\n{heading}", "bold")
        console().print(Padding.indent(grid, 2))
