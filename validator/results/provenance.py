"""What went into a run: enough to recognise the inputs anywhere, and to run it again."""

from datetime import date
from typing import Annotated, Literal

from pydantic import Field

from validator.results.blocks import Exhibit
from validator.results.text import Record

Digest = Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]


class Input(Record):
    key: str
    """The spec key that names it, or the id of the check."""
    kind: Literal["file", "folder", "table", "object", "check"]
    """A table and an object were handed over in memory."""
    name: Annotated[str, Field(pattern=r"^[^/\x00]*$")]
    sha256: Digest | None
    """None for a Python object, and for a check that has no source file."""


class Provenance(Record):
    inputs: list[Input]
    spec: str
    """As TOML, with the bare name of each file in place of its path."""
    spec_sha256: Digest
    spec_file: Input | None = None
    """As it was written. It is no part of the fingerprint, since its paths depend on where the inputs lie."""
    withheld: list[str] = []
    """Keys that `spec` leaves out, because they hold loan ids or Python objects."""
    policy: str
    """As TOML: the built-in policy with the bank's changes."""
    policy_sha256: Digest
    own_policy: str | None = None
    """The bank's policy file, as it was written."""
    only: list[str] | None = None
    """The ids of the checks that were asked for, unless all were."""


class Changes(Record):
    """What has moved since an earlier dossier."""

    previous: Digest
    """Its fingerprint."""
    previous_created: date
    findings: dict[str, Literal["new", "still_open", "closed", "not_cleared"]]
    """By id."""
    blocks: list[Exhibit]
    """The first says how the findings have changed."""
