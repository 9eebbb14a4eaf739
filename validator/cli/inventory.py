"""`validator run` with many specs: a dossier for each, and an index page of their ratings."""

import gc
from collections.abc import Callable, Sequence
from pathlib import Path
from unicodedata import normalize

from validator.api.output import Output
from validator.cli.exits import ExitCode, report_error
from validator.cli.terminal import print_line, print_problem
from validator.errors import InputError
from validator.folder import OWN_HASH, hash_if_unchanged, staged, with_own_hash
from validator.render import DOCUMENTS
from validator.render.inventory import InventoryEntry, index_page, inventory_entry
from validator.results import Results
from validator.results.brand import Brand

_INDEX = "index.html"
_RunSpec = Callable[[Path, Path], tuple[Results, ExitCode]]
"""A function that writes a spec's dossier to a folder, and returns its results and exit code."""


def run_inventory(specs: Sequence[Path], output: Output, run_spec: _RunSpec) -> ExitCode:
    """Write each spec's dossier, then the index, and return the highest exit code."""
    entries, codes = [], []
    for name, spec in folder_names(specs).items():
        gc.collect()  # The last spec's loans would otherwise stay in memory.
        print_line(f"\n{spec}", "bold underline")
        try:
            results, code = run_spec(spec, output.directory / name)
        except Exception as error:  # One spec's failure should not cost the others their dossiers.
            entries.append(InventoryEntry(name))
            codes.append(report_error(error))
            continue
        written = (file for file in DOCUMENTS.values() if (output.directory / name / file).is_file())
        entries.append(inventory_entry(name, f"{name}/{next(written, 'results.json')}", results, output.language))
        codes.append(code)
    page = f"{index_page(entries, output.language, output.brand or Brand())}\n<!-- SHA-256 {OWN_HASH} -->\n"
    with staged(output.directory) as stage:
        index = stage.add(_INDEX, with_own_hash(page.encode()), hash_if_unchanged(output.directory / _INDEX))
    print_line(f"\nIndex of {len(specs)} specs\n  {index}")
    for note in stage.notes:
        print_problem("Warning", note)
    return max(codes)


def folder_names(specs: Sequence[Path]) -> dict[str, Path]:
    """A folder name for each spec: its own, with as many of its parents' as it takes to tell them all apart."""
    if strays := [str(spec) for spec in specs if spec.suffix.lower() != ".toml"]:
        raise InputError(f"Several files can only be .toml specs, unlike {', '.join(strays)}.")
    paths = [spec.resolve().with_suffix("").parts[1:] for spec in specs]
    for depth in range(1, max(map(len, paths)) + 1):
        names = ["-".join(path[-depth:]) for path in paths]
        # Windows and macOS ignore the letter case, and macOS also how an accent is encoded.
        if len({normalize("NFD", name.casefold()) for name in names}) == len(specs):
            return dict(zip(names, specs, strict=True))
    raise InputError("A spec is named twice. Name each once.")
