"""The spec: which data, which models, which economics."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from validator.errors import Problems
from validator.settings import S, Section, parse, read_toml
from validator.spec.consistency import inconsistencies
from validator.spec.data import Data
from validator.spec.schema import SAMPLE_ORDER, Economics, Model, Rule, Spec
from validator.spec.values import DeclaredBins, Label, Mention, SampleName

__all__ = [
    "SAMPLE_ORDER",
    "Data",
    "DeclaredBins",
    "Economics",
    "Label",
    "Mention",
    "Model",
    "Rule",
    "SampleName",
    "Spec",
    "SpecSource",
    "read_spec",
]

SpecSource = str | os.PathLike[str] | Mapping[str, Any] | Spec


def read_spec(source: SpecSource, problems: Problems) -> Spec:
    """The typed spec, with a file's paths resolved against its folder. Faults that leave it readable are noted."""
    origin = "spec"
    if isinstance(source, Spec):
        spec = source
    elif isinstance(source, Mapping):
        spec = parse(Spec, source, origin, problems)
    else:
        path = Path(source)
        origin = str(path)
        spec = _relative_to(path.parent, parse(Spec, read_toml(path), origin, problems))
    problems.add(*(f"{origin}: {problem}" for problem in inconsistencies(spec)))
    return spec


def _relative_to(folder: Path, section: S) -> S:
    """The same settings, with every path in them resolved against the folder."""

    def resolved(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: resolved(one) for key, one in value.items()}
        if isinstance(value, Section):
            return _relative_to(folder, value)
        return folder / value if isinstance(value, Path) else value

    return section.model_copy(update={key: resolved(getattr(section, key)) for key in section.model_fields_set})
