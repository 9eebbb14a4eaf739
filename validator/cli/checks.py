"""`validator checks`."""

from typing import Annotated

from typer import Argument


def checks(
    name: Annotated[str | None, Argument(metavar="[ID]", help="A check's id, or a chapter to list.")] = None,
) -> None:
    """List the checks, or print the method and limits of one."""
    from validator.checks import REGISTRY
    from validator.cli.catalogue import print_list, print_method
    from validator.engine import select
    from validator.errors import Problems

    problems = Problems()
    chosen = select(REGISTRY, [name] if name else None, problems)
    problems.raise_if_any()
    listed = [check for check in REGISTRY if check.id in chosen]
    if name and "." in name:
        print_method(listed[0])
    else:
        print_list(listed)
