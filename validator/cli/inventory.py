"""`validator run` with many specs: a dossier for each, and an index page of their ratings."""

import gc
from collections.abc import Callable, Sequence
from pathlib import Path

from validator.api.output import Output
from validator.cli.exits import Exit, reported
from validator.cli.terminal import console, inert
from validator.errors import InputError
from validator.folder import staged
from validator.render import DOCUMENTS
from validator.render.inventory import Listing, index_page, listing
from validator.results import Results
from validator.results.brand import Brand


def run_inventory(specs: Sequence[Path], output: Output, run_one: Callable[[Path, Path], tuple[Results, Exit]]) -> Exit:
    """`run_one` takes a spec and its dossier's folder. The exit code is the highest of them all."""
    listings, codes = [], []
    for name, spec in folder_names(specs).items():
        gc.collect()  # The last spec's loans would otherwise stay in memory.
        console().print(f"\n{inert(str(spec))}", style="bold underline")
        try:
            results, code = run_one(spec, output.directory / name)
        except Exception as error:  # One spec's failure should not cost the others their dossiers.
            listings.append(Listing(name))
            codes.append(reported(error))
            continue
        written = (file for file in DOCUMENTS.values() if (output.directory / name / file).is_file())
        listings.append(listing(name, f"{name}/{next(written, 'results.json')}", results, output.language))
        codes.append(code)
    with staged(output.directory) as stage:
        index = stage.add("index.html", index_page(listings, output.language, output.brand or Brand()).encode())
    console().print(f"\nIndex of {len(specs)} specs\n  {inert(str(index))}", soft_wrap=True)
    return max(codes)


def folder_names(specs: Sequence[Path]) -> dict[str, Path]:
    """Each spec's own name, with as many of its folders' names as it takes to tell them all apart."""
    if strays := [str(spec) for spec in specs if spec.suffix.lower() != ".toml"]:
        raise InputError(f"Several files can only be .toml specs, unlike {', '.join(strays)}.")
    paths = [spec.resolve().with_suffix("").parts[1:] for spec in specs]
    for depth in range(1, max(map(len, paths)) + 1):
        names = ["-".join(path[-depth:]) for path in paths]
        if len({name.casefold() for name in names}) == len(specs):
            return dict(zip(names, specs, strict=True))
    raise InputError("A spec is named twice. Name each once.")
