"""The spec: which data, which models, which economics."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from validator.errors import Problems
from validator.settings import parse, read_toml
from validator.spec.consistency import inconsistencies
from validator.spec.data import Data
from validator.spec.schema import SAMPLE_ORDER, Economics, Model, Rule, Spec
from validator.spec.values import DeclaredBins, Label, SampleName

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


def _relative_to(folder: Path, spec: Spec) -> Spec:
    data = spec.data.model_copy(update={"path": spec.data.path and folder / spec.data.path})
    return spec.model_copy(update={"data": data, "policy": spec.policy and folder / spec.policy})
