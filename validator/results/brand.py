"""The bank's own look. It travels in `results.json`, outside the fingerprint."""

from typing import Annotated, Literal

from pydantic import Field

from validator.results.text import Record

Colour = Annotated[str, Field(pattern=r"^#[0-9a-fA-F]{6}$")]
"""A colour in the form `#rrggbb`."""
Paper = Literal["a4", "letter"]
_PAGES: dict[Paper, tuple[float, float]] = {"a4": (595.3, 841.9), "letter": (612.0, 792.0)}
"""The width and height of each size of paper, in points."""


class Brand(Record):
    """The bank's name, logo, colours, paper and templates."""

    name: str | None = None
    logo: Annotated[str, Field(pattern=r"^iVBORw0KGgo[A-Za-z0-9+/]+=*$")] | None = None
    """A PNG, in base 64."""
    colour: Colour = "#12304f"
    """The colour of headings and the cover."""
    model_colours: list[Colour] = []
    """The colours that models are drawn in, used before the built-in ones."""
    paper: Paper = "a4"
    templates: dict[str, str] = {}
    """The text of each template that stands in for a built-in one."""

    @property
    def page(self) -> tuple[float, float]:
        """The paper's width and height, in points."""
        return _PAGES[self.paper]
