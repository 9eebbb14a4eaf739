"""`validator run` with many specs: a dossier for each, and an index page of their ratings."""

import gc
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from unicodedata import normalize

from validator.api.output import Output
from validator.cli.exits import ExitCode, report_error
from validator.cli.terminal import print_line, print_problem
from validator.errors import InputError
from validator.folder import OWN_HASH, hash_if_unchanged, staged, with_own_hash
from validator.governance.stored import RESULTS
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
    for name, spec in folder_names(specs, output.directory).items():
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


def folder_names(specs: Sequence[Path], inventory: Path) -> dict[str, Path]:
    """A folder name for each spec: its own, with as many of its parents' as it takes to tell it from the others.

    A review stays with its spec when others join or leave the list: a spec keeps a folder that it has, and one in a
    subfolder is named for that too, since `init` gives every spec the same name.
    """
    if strays := [str(spec) for spec in specs if spec.suffix.lower() != ".toml"]:
        raise InputError(f"Several files can only be .toml specs, unlike {', '.join(strays)}.")
    paths = [spec.resolve().with_suffix("") for spec in specs]
    choices = [["-".join(path.parts[-depth:]) for depth in range(1, len(path.parts))] for path in paths]
    claims = Counter(_folded(name) for names in choices for name in names)
    present, chosen = {file.parent.name for file in inventory.glob(f"*/{RESULTS}")}, []
    for path, names in zip(paths, choices, strict=True):
        own = [name for name in names if claims[_folded(name)] == 1] or names[-1:]
        used = [name for name in own if name in present]
        is_in_subfolder = not all(other.is_relative_to(path.parent) for other in paths)
        fresh = (name for name in own if not (is_in_subfolder and name == path.name))
        chosen.append(used[-1] if used else next(fresh, own[0]))
    if len(set(map(_folded, chosen))) < len(specs):
        raise InputError("A spec is named twice. Name each once.")
    return dict(zip(chosen, specs, strict=True))


def _folded(name: str) -> str:
    """A name as Windows and macOS compare it: they ignore the letter case, and macOS also how an accent is encoded."""
    return normalize("NFD", name.casefold())
