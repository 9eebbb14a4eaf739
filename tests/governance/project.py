"""A small project whose model has one red finding, and ways to review it and read it."""

import json
import re
from pathlib import Path

import tomlkit

from tests import support
from tests.render.reading import parsed, text_of

ONLY = "calibration.ece"
FINDING = "calibration.ece/defaults_over_pd/current"
SPEC = 'use = "capital"\nreplicates = 100\n'
SPEC += '[data]\npath = "loans.csv"\ntarget = "y"\namount = "amount"\n[models.current]\npd = "pd"\n'
OPINION = {"decision": "approve", "by": "Validation unit", "date": "2027-03-31", "text": "It is fit for use."}
WAIVER = {"approver": "The committee", "reason": "An overlay covers it.", "expires": "2999-12-31"}


def loans(pd_scale=0.3, seed=0):
    table = support.loans(6000, seed, samples=())[["y", "pd", "amount"]]
    return table.assign(pd=table["pd"] * pd_scale)


def write_project(folder, pd_scale=0.3, seed=0, top=""):
    folder = Path(folder)
    folder.mkdir(exist_ok=True)
    loans(pd_scale, seed).to_csv(folder / "loans.csv", index=False)
    (folder / "spec.toml").write_text(top + SPEC)
    return folder / "spec.toml"


def review(dossier, answer=None, **tables):
    """Fills in the drafted file, as a person would."""
    path = Path(dossier, "review.toml")
    document = tomlkit.parse(path.read_text(encoding="utf-8")).unwrap()
    if answer:
        document["findings"][FINDING] |= answer
    for name, entries in tables.items():
        document[name] = document.get(name, {}) | entries
    path.write_text(tomlkit.dumps(document), encoding="utf-8")


def page(dossier, anchor=None):
    html = parsed(Path(dossier, "dossier.html").read_text(encoding="utf-8"))
    return text_of(html.find(f".//*[@id='{anchor}']" if anchor else "body"))


def results(dossier):
    return json.loads(Path(dossier, "results.json").read_bytes())


def files(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def flip(path, at=None):
    content = bytearray(Path(path).read_bytes())
    content[len(content) // 2 if at is None else at] ^= 1
    Path(path).write_bytes(content)


def examples(page_name, language):
    text = (Path(__file__).parents[2] / "docs" / page_name).read_text(encoding="utf-8")
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
