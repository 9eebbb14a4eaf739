"""Records the inputs of a run by their hashes, and the spec and the policy in full."""

import inspect
import re
import tomllib
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tomlkit
from pydantic import BaseModel

from validator.declaration import Check
from validator.governance.stored import digest_of, read
from validator.language import Language
from validator.loaders import RawTable
from validator.loaders.sources import files_read
from validator.policy import Policy
from validator.results import Message
from validator.results.provenance import Input, Provenance
from validator.settings import paths_in
from validator.spec import Spec


def record_provenance(
    spec: Spec,
    withheld_sql: Mapping[tuple[str, ...], str],
    spec_file: Path | None,
    policy: Policy,
    table: RawTable | None,
    own_checks: Sequence[Check],
    only: Collection[str] | None,
) -> Provenance:
    """Hash each input of a run, and write out its spec and policy.

    `spec` is as it was read, before its models were opened. `table` stands in for the loans' files. `withheld_sql`
    stands in for the expressions that could name a person.
    """
    spec = spec.with_sql(withheld_sql)
    # The look and the previous dossier have records of their own in the results.
    settings = spec.model_dump(exclude_unset=True, exclude={"brand": True, "previous": True, "explain": {"cases"}})
    settings = {"seed": spec.seed, "replicates": spec.replicates} | settings
    inputs = []
    if table is not None:
        inputs.append(Input(key="data", kind="table", name="", sha256=table_digest(table)))
        for key in ("path", "sample_files"):
            settings["data"].pop(key, None)
    inputs += [hash_input(key, path) for key, path in paths_in(settings).items()]
    objects = {f"models.{name}.fitted": model.fitted for name, model in spec.models.items() if model.fitted is not None}
    inputs += [
        Input(key=key, kind="object", name=type(fitted).__name__, sha256=None) for key, fitted in objects.items()
    ]
    inputs += map(_check_as_input, own_checks)
    spec_text, policy_text = _as_toml(settings), _as_toml(policy)
    return Provenance(
        inputs=inputs,
        spec=spec_text,
        spec_sha256=sha256(spec_text.encode()).hexdigest(),
        spec_file=hash_input("spec", spec_file) if spec_file else None,
        withheld=[
            *objects,
            *(["explain.cases"] if spec.explain.cases else []),
            *map(".".join, withheld_sql),
        ],
        policy=policy_text,
        policy_sha256=sha256(policy_text.encode()).hexdigest(),
        own_policy=read(spec.policy).decode() if spec.policy else None,
        only=None if only is None else sorted(only),
        source_sha256=_source_digest(),
    )


def comparable_specs(old: Provenance, new: Provenance) -> tuple[dict[str, Any], dict[str, Any]]:
    """Two recorded specs. Where only the new one withholds an expression's values, the old one's are dropped too."""
    then, now = tomllib.loads(old.spec), tomllib.loads(new.spec)
    for key in ("derived", "exclusions", "rules"):
        earlier = then.get("data", {}).get(key, {})
        for name, sql in now.get("data", {}).get(key, {}).items():
            is_newly_withheld = f"data.{key}.{name}" in {*new.withheld} - {*old.withheld}
            if is_newly_withheld and re.fullmatch(
                ".*".join(map(re.escape, sql.split("…"))), earlier.get(name, ""), re.S
            ):
                earlier[name] = sql
    return then, now


def recorded_name(path: Path) -> str:
    """A file's or folder's name as text that can be stored, with U+FFFD for each byte that is not UTF-8."""
    name = path.name or path.resolve().name
    return name.encode(errors="surrogateescape").decode(errors="replace")


def hash_input(key: str, path: Path) -> Input:
    """A file, a folder of Parquet parts or a Delta table, with its hash."""
    if not path.is_dir():
        return Input(key=key, kind="file", name=recorded_name(path), sha256=digest_of(path))
    # The same files that the loader reads, listed as `sha256sum` would. Their paths hold the partitions' values.
    parts = sorted(file.relative_to(path.resolve()).as_posix() for file in files_read(path))
    listing = "".join(f"{digest_of(path / part)}  {part}\n" for part in parts)
    return Input(
        key=key, kind="folder", name=recorded_name(path.resolve()), sha256=sha256(listing.encode()).hexdigest()
    )


def table_digest(table: RawTable) -> str:
    """The hash of a table's names and values in their order, whichever library held them and however."""
    whole = sha256()
    for column in table.columns:
        whole.update(f"{_column_digest(column.read())} {column.name}\n".encode())
    return whole.hexdigest()


def _column_digest(values: pa.ChunkedArray) -> str:
    if pa.types.is_dictionary(values.type):
        values = values.cast(values.type.value_type)
    gaps = pc.is_null(values, nan_is_null=True)
    digest = sha256(np.packbits(gaps.to_numpy(zero_copy_only=False)).tobytes())
    values = values.filter(pc.invert(gaps))
    if pa.types.is_string(values.type) or pa.types.is_large_string(values.type):
        text = values.cast(pa.large_string())
        digest.update(pc.binary_length(text).to_numpy(zero_copy_only=False).tobytes())
        for chunk in filter(len, text.chunks if isinstance(text, pa.ChunkedArray) else [text]):
            _, offsets, letters = chunk.buffers()
            ends = np.frombuffer(offsets, np.int64, len(chunk) + 1, 8 * chunk.offset)
            digest.update(letters[ends[0] : ends[-1]])
    else:
        plain = values.to_numpy(zero_copy_only=False)
        digest.update(plain.dtype.str.encode())
        digest.update(repr(values.to_pylist()).encode() if plain.dtype == object else plain.tobytes())
    return digest.hexdigest()


def _check_as_input(check: Check) -> Input:
    """One of the bank's own checks as an input of the run, with the hash of its source file."""
    path = Path(inspect.getfile(check.function))
    if not path.is_file():
        return Input(key=check.id, kind="check", name="", sha256=None)
    return Input(key=check.id, kind="check", name=recorded_name(path), sha256=digest_of(path))


@cache
def _source_digest() -> str:
    """The hash of this package's code and built-in policy. Method pages, templates and translations move no result."""
    package = Path(__file__).parents[1]
    files = sorted([*package.rglob("*.py"), *package.rglob("*.toml")], key=Path.as_posix)
    return sha256("".join(path.read_text(encoding="utf-8") for path in files).encode()).hexdigest()


def _as_toml(settings: Any) -> str:
    """A spec or a policy as TOML text, with the bare name of each file in place of its path."""
    english = Language()

    def plain(value: Any) -> Any:
        if isinstance(value, Message):
            return english.text(value)
        if isinstance(value, BaseModel | dict):
            return {key: plain(entry) for key, entry in dict(value).items() if entry is not None}
        if isinstance(value, list | tuple):
            return list(map(plain, value))
        return recorded_name(value) if isinstance(value, Path) else value

    return tomlkit.dumps(plain(settings))
