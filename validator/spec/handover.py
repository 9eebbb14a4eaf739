"""The keys for the hand-over: last year's dossier, and the bank's own look."""

from pathlib import Path

from validator.settings import Section


class Handover(Section):
    """Part of the spec's top level."""

    previous: Path | None = None
    brand: Path | None = None
