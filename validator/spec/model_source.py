"""The keys that hand over the model itself, and say how to explain it."""

from pathlib import Path

from validator.settings import Section


class ModelSource(Section):
    """Part of `[models.NAME]`."""

    file: Path | None = None

    @property
    def is_supplied(self) -> bool:
        """Whether the model itself is at hand, and not only its scores."""
        return self.file is not None

    @property
    def computes_pd(self) -> bool:
        """Whether the supplied model is the source of a PD."""
        return self.is_supplied


class Explain(Section):
    """The spec's `[explain]` table."""
