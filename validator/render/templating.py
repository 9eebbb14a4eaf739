"""The templates, with any of the bank's own in their place, in Jinja's sandbox."""

import re
import traceback
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from jinja2 import ChoiceLoader, FunctionLoader, PackageLoader, PrefixLoader, StrictUndefined
from jinja2.sandbox import ImmutableSandboxedEnvironment
from markupsafe import Markup
from pydantic import BaseModel

from validator.errors import InputError, did_you_mean
from validator.render import fonts, panels, style
from validator.render.outline.parts import plain_text

REPLACEABLE = (
    "brand.css",
    "cover.html",
    "dossier.html",
    "section.html",
    "parts.html",
    "parts.css",
    "paper.css",
    "screen.css",
    "browser.css",
)
"""The templates that a bank may override: not the outer shells, which forbid a browser to fetch anything."""
_FETCHING_ELEMENT = re.compile(r"<(?:meta|link|base|iframe)\b", re.IGNORECASE)
"""An element that could make a browser fetch something in spite of the page's security policy."""
_BUILT_IN = PackageLoader("validator")
"""The loader of the package's own templates."""


class _Sandbox(ImmutableSandboxedEnvironment):
    """Jinja's sandbox, in which a template also sees nothing of a record but its fields."""

    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        """Whether a template may read this attribute of an object."""
        # A record's methods include some that read files.
        if BaseModel in type(obj).__mro__ and attr not in type(obj).model_fields:
            return False
        return super().is_safe_attribute(obj, attr, value)


class Templates:
    """The built-in templates, with the bank's overrides, given as source by file name, in their place."""

    def __init__(self, overrides: Mapping[str, str]) -> None:
        self._overrides = overrides
        for name in overrides:
            if name not in REPLACEABLE:
                hint = did_you_mean(name, REPLACEABLE) or f" Those that can are: {', '.join(REPLACEABLE)}."
                raise InputError(f"The template '{name}' replaces none that can be replaced.{hint}")
        loader = FunctionLoader(lambda name: (overrides[name], name, None) if name in overrides else None)
        self._jinja = _Sandbox(
            loader=ChoiceLoader([loader, _BUILT_IN, PrefixLoader({"built-in": _BUILT_IN})]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters |= {
            "panels": panels.panels,
            "tied_rows": panels.tied_rows,
            "css_string": _css_string,
            "plain": plain_text,
            "breakable": _breakable,
        }
        self._jinja.globals |= {name: value for name, value in vars(style).items() if name.isupper()}
        self._jinja.globals["FAMILY"] = fonts.FAMILY
        with self._blaming_overrides():
            for name in overrides:
                self._jinja.get_template(name)

    def render(self, name: str, values: Mapping[str, object]) -> Markup:
        """Fill in a template, and refuse the page if an override added an element that fetches."""
        with self._blaming_overrides():
            page = self._jinja.get_template(name).render(values)
        if self._overrides:
            source = "" if name in REPLACEABLE else _BUILT_IN.get_source(self._jinja, name)[0]
            if len(_FETCHING_ELEMENT.findall(page)) > len(_FETCHING_ELEMENT.findall(source)):
                raise InputError("A template of the bank's has a meta, link, base or iframe element. Remove it.")
        return Markup(page)

    @contextmanager
    def _blaming_overrides(self) -> Iterator[None]:
        """Report an error as bad input in the bank's templates, if it has any."""
        try:
            yield
        except Exception as error:
            if not self._overrides:
                raise
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self._overrides]
            place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else " or ".join(self._overrides)
            raise InputError(f"The template {place}: {type(error).__name__}: {error}") from None


def _breakable(text: str) -> Markup:
    """The text with a place to break after each underscore of a very long name."""
    return Markup("<wbr>").join(fonts.split_long_words(text))


def _css_string(text: str) -> Markup:
    """The text as a quoted CSS string, with all but letters and digits escaped."""
    return Markup('"{}"'.format("".join(char if char.isalnum() else f"\\{ord(char):06x}" for char in text)))
