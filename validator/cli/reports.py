"""What the terminal shows of a verification, a reproduction and a comparison."""

import rich.table
from rich.text import Text

from validator import results
from validator.cli.terminal import console, escape_controls, print_line, print_problem
from validator.governance.reproduction import Reproduction
from validator.governance.signatures import Signature
from validator.governance.verification import Verification
from validator.language import Language
from validator.results.provenance import Changes


def print_verification(state: Verification) -> None:
    """Print a folder's signatures and faults, and whether it is intact and trusted."""
    if state.fingerprint:
        print_line(f"Fingerprint {state.fingerprint}" + (" (a draft: it has no opinion)" if state.draft else ""))
    for signature in state.signatures:
        _print_signature(signature)
    for fault in state.faults:
        print_line(fault, "red")
    if state.faults:
        print_line("Verification failed.", "bold red")
    elif not state.signatures:
        print_line(f"Intact: {len(state.files)} files match the manifest.", "bold green")
        print_line("It is not signed, so whoever could change the files could have changed the manifest too.")
    elif all(signature.trusted for signature in state.signatures):
        print_line(f"Intact and trusted: {len(state.files)} files are as they were signed.", "bold green")
    else:
        print_line(f"Intact: {len(state.files)} files are as they were signed.", "bold green")
        print_line("Who signed them has not been checked. For that, run `validator verify` with --trust ROOT.pem.")


def _print_signature(signature: Signature) -> None:
    stated = f"{signature.role}: {signature.decision}" if signature.role else "no role stated"
    time = f", {signature.time:%Y-%m-%d %H:%M %z}" if signature.time else ""
    print_line(f"Signed by {signature.name} ({stated}){time}", "bold")
    trust = "trusted" if signature.trusted else f"not trusted ({signature.doubt})"
    print_line(f"  {f'intact, {trust}' if signature.intact else 'broken'}; issued by {signature.issuer}")


def print_reproduction(result: Reproduction) -> None:
    """Print each difference between a dossier and its recomputation, then the outcome."""
    for difference in result.differences:
        print_line(difference)
    for note in result.notes:
        print_problem("Note", note)
    if result.differences:
        print_line(f"Not reproduced. Differences: {len(result.differences):,}.", "bold red")
        return
    rest = ", and every table and finding" if result.moved_ratings is None else ""
    print_line(f"Reproduced: the same inputs give all {result.figures:,} figures{rest}.", "bold green")
    if result.moved_ratings:
        print_line("A change of method has moved these ratings or intervals. The stored dossier keeps its own.", "bold")
    for rating in result.moved_ratings or ():
        print_line(rating)


def print_changes(changes: Changes, *, everything: bool) -> None:
    """Print what changed between two dossiers: the leading rows of each table, or `everything`."""
    language = Language()

    def cell_text(cell: results.Cell) -> Text:
        if cell is None or isinstance(cell, results.Link):
            return Text(escape_controls(cell.check) if cell else "")
        rating = f" {cell.rating}" if isinstance(cell, results.Figure) and cell.rating else ""
        return Text(escape_controls(language.text(cell)) + rating)

    for block in changes.blocks:
        if isinstance(block, results.Text):
            print_line(language.text(block.message), "bold" if block.role == "lead" else "")
        elif isinstance(block, results.Table):
            table = rich.table.Table(box=None, header_style="dim")
            for head in block.columns:
                table.add_column(cell_text(head), overflow="fold")
            for row in block.rows if everything else block.rows[: block.shown]:
                table.add_row(*map(cell_text, row))
            print_line(f"\n{language.text(block.title)}", "bold")
            console().print(table)
            if more := len(block.rows) - table.row_count:
                print_line(f" and {more:,} more: --all lists them", "dim")
