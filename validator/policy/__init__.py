"""The policy: each limit with its source, the required checks, and how ratings add up."""

from functools import cache
from pathlib import Path
from typing import Any

from validator.errors import Problems, did_you_mean
from validator.policy.schema import Limit, Policy
from validator.results import Message, say
from validator.settings import parse_section, read_toml

__all__ = ["Limit", "Policy", "built_in_policy", "read_policy"]

_BUILT_IN = Path(__file__).with_name("default.toml")
"""The file of the built-in policy."""


def read_policy(path: Path | None, problems: Problems) -> Policy:
    """The built-in policy, overridden key by key by the file at `path`. A faulty file is noted in `problems`."""
    if path:
        with problems.gathering():
            return parse_section(Policy, _overridden(_built_in_tables(), path, problems), str(path), problems)
    return built_in_policy()


def built_in_policy() -> Policy:
    """The policy that applies where a bank gives none."""
    return Policy.model_validate(_built_in_tables())


@cache
def _built_in_tables() -> dict[str, Any]:
    """The built-in policy's file, read once. Its users copy what they change."""
    tables = read_toml(_BUILT_IN)
    for limit in tables["limits"].values():
        # Our own wording is translated; a bank's is its own text.
        limit.update(title=Message(text=limit["title"]), source=Message(text=limit["source"]))
    return tables


def _overridden(built_in: dict[str, Any], path: Path, problems: Problems) -> dict[str, Any]:
    """The built-in policy with the changes of the bank's file, which no built-in allowance softens."""
    own = read_toml(path)
    limits = own.get("limits")
    for name, limit in list(limits.items()) if isinstance(limits, dict) else []:
        if not isinstance(limit, dict):
            continue
        if name not in built_in["limits"] and "title" not in limit:
            hint = did_you_mean(name, built_in["limits"]) or " A limit of your own needs a title."
            problems.add(f"{path}: unknown limit '{name}'.{hint}")
            del own["limits"][name]
        # A moved limit must not go on citing the built-in source.
        limit.setdefault("source", say("Set in {file}", file=path.name))
        if "red" in limit:
            limit.setdefault("red_for_symptoms", True)
        if limit.keys() & {"amber", "red"}:
            limit.setdefault("set_by_bank", True)
    promotion = own.get("promotion")
    if isinstance(promotion, dict) and "blocked_by" in promotion:
        promotion.setdefault("excuses", [])
    return _merged(built_in, own)


def _merged(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Nested tables, with the changes in place key by key."""
    return base | {
        key: _merged(base[key], value) if isinstance(value, dict) and isinstance(base.get(key), dict) else value
        for key, value in changes.items()
    }
