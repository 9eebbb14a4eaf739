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

from validator.errors import InputError, suggestion
from validator.render import fonts, panels, style
from validator.render.outline.parts import plain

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
"""Not the pages' outer shells, which hold the rule that a browser fetches nothing."""
_PAST_THE_RULE = re.compile(r"<(?:meta|link|base|iframe)\b", re.IGNORECASE)
_BUILT_IN = PackageLoader("validator")


class _Sandbox(ImmutableSandboxedEnvironment):
    def is_safe_attribute(self, obj: Any, attr: str, value: Any) -> bool:
        # A record's methods include some that read files.
        if BaseModel in type(obj).__mro__ and attr not in type(obj).model_fields:
            return False
        return super().is_safe_attribute(obj, attr, value)


class Templates:
    def __init__(self, own: Mapping[str, str]) -> None:
        self._own = own
        for name in own:
            if name not in REPLACEABLE:
                hint = suggestion(name, REPLACEABLE) or f" Those that can are: {', '.join(REPLACEABLE)}."
                raise InputError(f"The template '{name}' replaces none that can be replaced.{hint}")
        overrides = FunctionLoader(lambda name: (own[name], name, None) if name in own else None)
        self._jinja = _Sandbox(
            loader=ChoiceLoader([overrides, _BUILT_IN, PrefixLoader({"built-in": _BUILT_IN})]),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        self._jinja.filters |= {
            "panels": panels.panels,
            "tied_rows": panels.tied_rows,
            "css_string": _css_string,
            "plain": plain,
            "breakable": _breakable,
        }
        self._jinja.globals |= {name: value for name, value in vars(style).items() if name.isupper()}
        self._jinja.globals["FAMILY"] = fonts.FAMILY
        with self._blaming_own():
            for name in own:
                self._jinja.get_template(name)

    def render(self, name: str, values: Mapping[str, object]) -> Markup:
        with self._blaming_own():
            page = self._jinja.get_template(name).render(values)
        if self._own:
            source = "" if name in REPLACEABLE else _BUILT_IN.get_source(self._jinja, name)[0]
            if len(_PAST_THE_RULE.findall(page)) > len(_PAST_THE_RULE.findall(source)):
                raise InputError("A template of the bank's has a meta, link, base or iframe element. Remove it.")
        return Markup(page)

    @contextmanager
    def _blaming_own(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if not self._own:
                raise
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename in self._own]
            place = f"{frames[-1].filename}, line {frames[-1].lineno}" if frames else " or ".join(self._own)
            raise InputError(f"The template {place}: {type(error).__name__}: {error}") from None


def _breakable(text: str) -> Markup:
    return Markup("<wbr>").join(fonts.pieces(text))


def _css_string(text: str) -> Markup:
    return Markup('"{}"'.format("".join(one if one.isalnum() else f"\\{ord(one):06x}" for one in text)))
