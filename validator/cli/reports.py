"""What the terminal shows of a verification, a reproduction and a comparison."""

from collections.abc import Sequence

import rich.table
from rich.text import Text

from validator import results
from validator.cli.terminal import complain, console, inert
from validator.governance.verification import Signature, Verification
from validator.language import Language
from validator.results.provenance import Changes


def print_verification(state: Verification) -> None:
    if state.fingerprint:
        _line(f"Fingerprint {state.fingerprint}" + (" (a draft: it has no opinion)" if state.draft else ""))
    for signature in state.signatures:
        _print_signature(signature)
    for fault in state.faults:
        _line(fault, "red")
    if state.faults:
        _line("Verification failed.", "bold red")
    elif not state.signatures:
        _line(f"Intact: {len(state.files)} files match the manifest.", "bold green")
        _line("It is not signed, so whoever could change the files could have changed the manifest too.")
    elif all(signature.trusted for signature in state.signatures):
        _line(f"Intact and trusted: {len(state.files)} files are as they were signed.", "bold green")
    else:
        _line(f"Intact: {len(state.files)} files are as they were signed.", "bold green")
        _line("Who signed them has not been checked. For that, run `validator verify` with --trust ROOT.pem.")


def _print_signature(signature: Signature) -> None:
    stated = f"{signature.role}: {signature.decision}" if signature.role else "no role stated"
    time = f", {signature.time:%Y-%m-%d %H:%M %z}" if signature.time else ""
    _line(f"Signed by {signature.name} ({stated}){time}", "bold")
    trust = "trusted" if signature.trusted else f"not trusted ({signature.doubt})"
    _line(f"  {f'intact, {trust}' if signature.intact else 'broken'}; issued by {signature.issuer}")


def print_reproduction(figures: int, differences: Sequence[str], notes: Sequence[str]) -> None:
    for difference in differences:
        _line(difference)
    for note in notes:
        complain("Note", note, "yellow")
    if differences:
        _line(f"Not reproduced. Differences: {len(differences):,}.", "bold red")
    else:
        _line(f"Reproduced: the same inputs give all {figures:,} figures, and every table and finding.", "bold green")


def print_changes(changes: Changes, *, everything: bool) -> None:
    language = Language()

    def shown(cell: results.Cell) -> Text:
        if cell is None or isinstance(cell, results.Link):
            return Text(inert(cell.check) if cell else "")
        rating = f" {cell.rating}" if isinstance(cell, results.Figure) and cell.rating else ""
        return Text(inert(language.text(cell)) + rating)

    for block in changes.blocks:
        if isinstance(block, results.Text):
            _line(language.text(block.message), "bold" if block.role == "lead" else "")
        elif isinstance(block, results.Table):
            table = rich.table.Table(box=None, header_style="dim")
            for head in block.columns:
                table.add_column(shown(head), overflow="fold")
            for row in block.rows if everything else block.rows[: block.shown]:
                table.add_row(*map(shown, row))
            _line(f"\n{language.text(block.title)}", "bold")
            console().print(table)
            if more := len(block.rows) - table.row_count:
                _line(f" and {more:,} more: --all lists them", "dim")


def _line(text: str, style: str = "") -> None:
    console().print(Text(inert(text), style), soft_wrap=True)
