"""Model validation dossiers from scored loans."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from validator.api import Dossier, validate
    from validator.errors import InputError
    from validator.spec import Spec

__all__ = ["Dossier", "InputError", "Spec", "validate"]

# Loaded on first use, so that `validator --help` does not wait for the numerical libraries.
_HOMES = {"Dossier": "api", "InputError": "errors", "Spec": "spec", "validate": "api"}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
