"""`results.json`, kept small by leaving out what a reader can take as the default."""

import json
from collections.abc import Sequence
from typing import Any

from validator.results import CheckResult, Results, SignOff
from validator.results.provenance import Changes

_PUBLISHED_KEYS = {
    "checks": ("id", "state", "reason", "rating"),
    "metrics": ("check", "metric", "model", "sample", "item", "value", "low", "high", "rating"),
    "findings": ("id", "check", "model", "item", "rating"),
}
"""The keys that programs can rely on in each check, metric and finding, written even when null."""


def results_json(results: Results) -> str:
    """The file's text. Results from a file of format 1 stay in that format, since their fingerprint depends on it."""
    if stored := results.stored_in_format_1:
        kept = {key: value for key, value in stored.items() if key not in ("brand", "review")}
        data = kept | results.model_dump(mode="json", include={"brand"}, exclude_defaults=True)
    else:
        data = _without_defaults(results)
    return json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":")) + "\n"


def _without_defaults(results: Results) -> dict[str, Any]:
    """The results as JSON data, less each value that is its field's default and that no reader needs."""
    data: dict[str, Any] = {"format": results.format} | results.model_dump(mode="json", exclude_defaults=True)
    for name, keys in _PUBLISHED_KEYS.items():
        data[name] = _with_keys(data[name], getattr(results, name), keys)
    # A block's `kind` is a default too, but it cannot be read back without it.
    for name in ("scope", "limits", "cross_reference"):
        data[name] = _with_keys(data.get(name, []), getattr(results, name), ["kind"])
    holders: list[CheckResult | SignOff | Changes | None] = [*results.checks, results.sign_off, results.changes]
    for entry, holder in zip(
        [*data["checks"], data.get("sign_off", {}), data.get("changes", {})], holders, strict=True
    ):
        if holder and holder.blocks:
            entry["blocks"] = _with_keys(entry["blocks"], holder.blocks, ["kind"])
    return data


def _with_keys(dumped: list[dict[str, Any]], records: Sequence[object], keys: Sequence[str]) -> list[dict[str, Any]]:
    """The dumped records with these keys put back first."""
    return [{key: getattr(record, key) for key in keys} | entry for entry, record in zip(dumped, records, strict=True)]
