"""Reads a `results.json` of format 1: its migration to format 2, and the fingerprint that it was signed with."""

from hashlib import sha256
from typing import Any

from pydantic_core import to_json

from validator.results.text import say

Json = dict[str, Any]

_CHAPTER_TITLES = {
    "data": say("Data and samples"),
    "development": say("Development record"),
    "stability": say("Stability"),
    "factors": say("Factors"),
    "discrimination": say("Discrimination"),
    "calibration": say("Calibration"),
    "economics": say("Economics"),
    "comparison": say("Champion against challenger"),
    "segments": say("Segments and periods"),
    "fairness": say("Fairness"),
    "explainability": say("Explainability"),
    "implementation": say("Implementation"),
}
"""The title of each chapter that format 1 had, by id, since its files do not list them."""
_HASHED_FIRST = {
    "checks": ["id", "title", "state"],
    "metrics": ["value", "unit", "low", "high", "signed", "rating", "edges"],
}
"""The keys that led each check and each metric when a fingerprint of format 1 was taken."""


def migrate(stored: Json) -> Json:
    """The same results in format 2, which lists its chapters and holds as facts what the table `manifest` showed."""
    (_, seed), (_, replicates), (_, policy), *software = stored["manifest"]["rows"]
    policy = policy if isinstance(policy, str) else None
    return _without(stored, "manifest") | {
        "format": 2,
        "chapters": {
            name: {"title": title, "optional": name == "development"} for name, title in _CHAPTER_TITLES.items()
        },
        "settings": {"seed": seed, "replicates": replicates, "policy": policy, "software": dict(software)},
    }


def fingerprint(stored: Json) -> str:
    """The SHA-256 of the whole file, wording included, but for the day, the software and the look.

    It was taken before the keys that programs can rely on were filled in and put first, so that is undone here.
    """
    hashed = _without(stored, "format", "created", "manifest", "brand", "review")
    for name, first in _HASHED_FIRST.items():
        entries = ({key: entry[key] for key in first if key in entry} | entry for entry in stored[name])
        hashed[name] = [
            _without_block_kinds({key: value for key, value in entry.items() if value is not None or key == "value"})
            for entry in entries
        ]
    for name in {"sign_off", "changes"} & hashed.keys():
        hashed[name] = _without_block_kinds(hashed[name])
    if "provenance" in hashed:
        hashed["provenance"] = _without(hashed["provenance"], "spec_file")
    hashed = _without_block_kinds(hashed, ("scope", "limits", "cross_reference"))
    return sha256(to_json(hashed if hashed.get("cross_reference") else _without(hashed, "cross_reference"))).hexdigest()


def _without(entry: Json, *keys: str) -> Json:
    """A copy of a JSON object without these keys."""
    return {key: value for key, value in entry.items() if key not in keys}


def _without_block_kinds(entry: Json, lists: tuple[str, ...] = ("blocks",)) -> Json:
    """A copy of a JSON object in which the blocks of these lists lack their key `kind`."""
    return entry | {name: [_without(block, "kind") for block in entry[name]] for name in lists if name in entry}
