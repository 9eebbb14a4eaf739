"""The spec: which data, which models, which economics."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from validator.errors import InputError, Problems
from validator.settings import parse_section, read_toml, with_paths
from validator.spec.consistency import inconsistencies
from validator.spec.data import Data
from validator.spec.economics import Economics
from validator.spec.model import Model
from validator.spec.rule import Rule
from validator.spec.schema import Spec
from validator.spec.values import SAMPLE_ORDER, DeclaredBins, Label, SampleName

__all__ = [
    "SAMPLE_ORDER",
    "Data",
    "DeclaredBins",
    "Economics",
    "Label",
    "Model",
    "Rule",
    "SampleName",
    "Spec",
    "SpecSource",
    "read_spec",
]

SpecSource = str | os.PathLike[str] | Mapping[str, Any] | Spec
"""What a user may give as a spec: a TOML file's path, a mapping, or a `Spec`."""


def read_spec(source: SpecSource, problems: Problems) -> Spec:
    """The typed spec, with a file's paths resolved against its folder. Faults that leave it readable are noted."""
    origin = "spec"
    if isinstance(source, Spec):
        spec = source
    elif isinstance(source, Mapping):
        spec = _parse_spec(source, origin, problems)
    elif isinstance(source, str | os.PathLike):
        path = Path(source)
        origin = str(path)
        spec = with_paths(_parse_spec(read_toml(path), origin, problems), lambda _, named: path.parent / named)
    else:
        raise InputError(f"The spec comes first, as a path, a mapping or a Spec, not {type(source).__name__}.")
    problems.add(*(f"{origin}: {problem}" for problem in inconsistencies(spec)))
    return spec


def _parse_spec(raw: Mapping[str, Any], origin: str, problems: Problems) -> Spec:
    """The typed spec of a mapping. A recipe is refused, with a pointer to `validator build`."""
    models = raw.get("models")
    for name, model in models.items() if isinstance(models, Mapping) else ():
        if isinstance(model, Mapping) and "kind" in model:
            raise InputError(
                f"{origin}: models.{name} has a kind, so this is a recipe. Give it to `validator build`, "
                "and run the validation.toml that it writes."
            )
    return parse_section(Spec, raw, origin, problems)
