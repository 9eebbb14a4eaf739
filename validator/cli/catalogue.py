"""The list of checks, and one check's method page, in the terminal."""

from collections.abc import Sequence

from rich.markdown import Markdown
from rich.table import Table
from rich.text import Text

from validator.cli.terminal import console
from validator.declaration import Check
from validator.language import Language
from validator.policy import built_in_policy


def print_list(checks: Sequence[Check]) -> None:
    """Print each check's id, title and needs."""
    language = Language()
    table = Table(box=None, pad_edge=False)
    table.add_column("Id", style="cyan", no_wrap=True)
    table.add_column("Title")
    table.add_column("Needs", style="dim", overflow="fold")
    for check in checks:
        table.add_row(check.id, language.text(check.title), needed_keys(check))
    console().print(table, "\nFor a check's method and limits: validator checks ID")


def print_method(check: Check) -> None:
    """Print a check's method page and its default limits."""
    language, screen = Language(), console()
    screen.print(Text.assemble((language.text(check.title), "bold"), (f"  {check.id}", "cyan")))
    if check.needs:
        screen.print(f"Needs: {needed_keys(check)}", style="dim")
    screen.print("", Markdown(check.method))
    screen.print("\nDefault limits", style="bold")
    policy = built_in_policy()
    for name in check.limits:
        screen.print(Text.assemble((name, "cyan"), f": {language.text(policy.describe(name))}"))
    if not check.limits:
        screen.print("None: this check informs, and is not rated.")


def needed_keys(check: Check) -> str:
    """The keys of the spec that a check needs, joined with commas."""
    return ", ".join(dict.fromkeys(need.key for need in check.needs if need.key))
