"""What went into a run: enough to recognise the inputs anywhere, and to run it again."""

import tomllib
from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from validator.results.blocks import Exhibit
from validator.results.text import Record

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]
"""A SHA-256 hash, in hexadecimal."""


class Input(Record):
    """A file, table, model object or check that went into a run, with its hash."""

    key: str
    """The spec key that names it, or the id of the check."""
    kind: Literal["file", "folder", "table", "object", "check"]
    """What sort of input it is. A table and an object were handed over in memory."""
    name: Annotated[str, Field(pattern=r"^[^/\x00]*$")]
    """The file's or folder's name without its path, or an object's class; empty where it has neither."""
    sha256: Digest | None
    """The hash of its contents; None for a Python object, and for a check that has no source file."""


class RunSettings(Record):
    """The settings and the software that a run's figures depend on."""

    seed: int
    replicates: int
    """The number of bootstrap resamples."""
    policy: str | None
    """The name of the bank's policy file, if there is one."""
    software: dict[str, str]
    """The version of Python and of each library, by name."""


class Provenance(Record):
    """The inputs, spec and policy of a run."""

    inputs: list[Input]
    spec: str
    """The spec as TOML, with the bare name of each file in place of its path."""
    spec_sha256: Digest
    spec_file: Input | None = None
    """The name and hash of the spec's own file. It is outside the fingerprint, since its paths may vary."""
    withheld: list[str] = []
    """Keys that `spec` leaves out, whole or in part, because they hold Python objects or could name a person."""
    policy: str
    """The built-in policy with the bank's changes, as TOML."""
    policy_sha256: Digest
    own_policy: str | None = None
    """The bank's policy file, as it was written."""
    only: list[str] | None = None
    """The ids of the checks that were asked for, unless all were."""
    source_sha256: Digest | None = None
    """The hash of this package's own code and built-in policy, which tells one release from another."""

    @property
    def guards_people(self) -> bool:
        """Whether the run kept small groups and literal values out of its results, as its policy then says."""
        return "min_people" in tomllib.loads(self.policy).get("evidence", {})


class Changes(Record):
    """What has moved since an earlier dossier."""

    previous: Digest
    """The earlier dossier's fingerprint."""
    previous_created: date
    findings: dict[str, Literal["new", "still_open", "closed", "not_cleared"]]
    """What has become of each finding, by id."""
    blocks: list[Exhibit]
    """The chapter that shows the changes. Its first block says how the findings have changed."""
