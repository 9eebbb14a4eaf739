"""Model validation dossiers from scored loans."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from validator.api.dossier import Dossier, load
    from validator.api.handover import diff, rerender, sign, verify
    from validator.api.reproduction import reproduce
    from validator.api.validation import validate
    from validator.builders import Build, build, score
    from validator.errors import InputError
    from validator.spec import Spec

__all__ = [
    "Build",
    "Dossier",
    "InputError",
    "Spec",
    "build",
    "diff",
    "load",
    "reproduce",
    "rerender",
    "score",
    "sign",
    "validate",
    "verify",
]

# Loaded on first use, so that `validator --help` does not wait for the numerical libraries.
_HOMES = {
    **dict.fromkeys(["Dossier", "load"], "api.dossier"),
    **dict.fromkeys(["diff", "rerender", "sign", "verify"], "api.handover"),
    **dict.fromkeys(["Build", "build", "score"], "builders"),
    "InputError": "errors",
    "Spec": "spec",
    "reproduce": "api.reproduction",
    "validate": "api.validation",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
