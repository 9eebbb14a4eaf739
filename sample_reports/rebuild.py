"""Rebuilds the sample dossiers from a folder of downloaded files."""

import argparse
import shutil
import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory

import validator

HERE = Path(__file__).resolve().parent
LANGUAGES = {"home_credit": "en", "taiwan_cards": "en", "polish_firms": "ru", "lending_club": "en"}


def rebuild(sample: str, data: Path, work: Path) -> None:
    recipe = HERE / sample / "recipe.toml"
    loans = data / Path(tomllib.loads(recipe.read_text(encoding="utf-8"))["data"]["path"]).name
    spec, built_from = work / "validation.toml", work / "recipe.toml"
    if not (built_from.is_file() and built_from.read_bytes() == recipe.read_bytes()):
        validator.build(recipe, loans).write(work)
        shutil.copyfile(recipe, built_from)
    dossier = work / "dossier"
    # An earlier run's review would be carried into the new dossier.
    (dossier / "review.toml").unlink(missing_ok=True)
    validator.validate(spec).write(dossier, language=LANGUAGES[sample])
    for name in ("dossier.pdf", "dossier.html"):
        print(shutil.copyfile(dossier / name, HERE / sample / name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path, default=HERE.parents[1] / "shared" / "data", help="the folder")
    parser.add_argument("--only", action="append", choices=LANGUAGES, help="rebuild this sample; may be repeated")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the models here until their recipe changes")
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for sample in options.only or LANGUAGES:
            try:
                rebuild(sample, options.data, (options.keep or Path(scratch)) / sample)
            except validator.InputError as error:
                parser.exit(2, f"{sample}: {error}\n")


if __name__ == "__main__":
    main()
