"""`validator render`, `sign`, `verify`, `reproduce` and `diff`."""

import os
import sys
from getpass import getpass
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from validator.cli.exits import ExitCode
from validator.cli.options import BrandFile, Jobs, OwnChecks, output_option
from validator.errors import InputError

Folder = Annotated[Path, Argument(metavar="DIR", help="A dossier's folder.")]
"""The argument that names a dossier's folder."""
_PASSPHRASE_VARIABLE = "VALIDATOR_PASSPHRASE"
"""The environment variable that may hold the passphrase of a signer's certificate."""


def render(
    directory: Folder,
    output: Annotated[Path | None, output_option("DIR", "Write to another folder, as for a signed dossier.")] = None,
    formats: Annotated[
        list[str] | None,
        Option("--format", metavar="NAME,...", help="Any of html, pdf, docx and xlsx.  [default: as before]"),
    ] = None,
    language: Annotated[str | None, Option(metavar="CODE", help="A two-letter code.  [default: as before]")] = None,
    brand: BrandFile = None,
) -> None:
    """Write the documents again from results.json and review.toml, with no data."""
    from validator.api.handover import render_folder
    from validator.cli.summary import print_written
    from validator.cli.terminal import progress_bars

    with progress_bars() as report:
        written = render_folder(directory, formats or None, output, language, brand, report)
    print_written(written)


def sign(
    directory: Folder,
    certificate: Annotated[Path, Option(metavar="FILE", help="Your PKCS#12 file (.p12 or .pfx).")],
    role: Annotated[str, Option(metavar="TITLE", help="developer, validator, head-of-risk, or any other title.")],
    decision: Annotated[
        str, Option(metavar="WORD", help="approve, approve-with-conditions, reject or insufficient-evidence.")
    ],
) -> None:
    """Add your digital signature to the PDF. After that, its folder is never written to but for more signatures.

    The passphrase is asked for, or taken from the environment variable VALIDATOR_PASSPHRASE.
    """
    from validator.api import handover
    from validator.cli.reports import print_verification
    from validator.cli.terminal import print_problem, printing_warnings

    with printing_warnings():
        verification = handover.sign(directory, certificate, _ask_passphrase, role=role, decision=decision)
    print_verification(verification)
    if verification.draft:
        print_problem("Warning", "You have signed a draft. To add the opinion, render it to another folder: -o.")


def _ask_passphrase() -> str:
    """The certificate's passphrase, from the environment or else from the terminal."""
    if _PASSPHRASE_VARIABLE in os.environ:
        return os.environ[_PASSPHRASE_VARIABLE]
    if not sys.stdin.isatty():
        raise InputError(f"There is no terminal to ask for the passphrase on. Set {_PASSPHRASE_VARIABLE}.")
    return getpass("Passphrase: ")


def verify(
    directory: Folder,
    trust: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Root certificates, in PEM or DER. Every signer must then lead to one."),
    ] = None,
) -> None:
    """Check that no file has changed, and check the signatures, offline. Exits with 1 on any fault."""
    from validator.api import handover
    from validator.cli.reports import print_verification

    verification = handover.verify(directory, trust or ())
    print_verification(verification)
    raise typer.Exit(ExitCode.DIFFERS if verification.faults else ExitCode.DONE)


def reproduce(
    directory: Folder,
    inputs: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="Where the data and models now lie.  [default: in or beside DIR, or here]"),
    ] = None,
    spec: Annotated[Path | None, Option(metavar="FILE", help="The original spec, in place of the recorded.")] = None,
    checks: OwnChecks = None,
    jobs: Jobs = None,
) -> None:
    """Recompute a dossier from its inputs, and name each figure that differs. Exits with 1 if any does."""
    from validator.api import reproduction
    from validator.cli.reports import print_reproduction
    from validator.cli.terminal import progress_bars
    from validator.governance.own_checks import load_checks

    loaded = load_checks(checks or [])
    with progress_bars() as report:
        report("Reading the loans")
        result = reproduction.reproduce(directory, inputs or (), spec=spec, checks=loaded, jobs=jobs, progress=report)
    print_reproduction(result)
    raise typer.Exit(ExitCode.DIFFERS if result.differences else ExitCode.DONE)


def diff(
    old: Annotated[Path, Argument(metavar="OLD_DIR", help="The earlier dossier's folder.")],
    new: Annotated[Path, Argument(metavar="NEW_DIR", help="The later dossier's folder.")],
    everything: Annotated[bool, Option("--all", help="List every figure that moved.")] = False,
) -> None:
    """Show the findings, ratings, figures and limits that have changed between two dossiers."""
    from validator.api import handover
    from validator.cli.reports import print_changes
    from validator.governance.stored import report_as_damaged

    changes = handover.diff(old, new)
    with report_as_damaged(old):
        print_changes(changes, everything=everything)
