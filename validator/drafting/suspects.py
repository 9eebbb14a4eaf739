"""Leaks and codes in an unknown file, found by the dossier's own screens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from validator.drafting.columns import Sketch
from validator.errors import Problems
from validator.loaders import RawTable, load_portfolio
from validator.policy import read_policy
from validator.profiling.leaks import leaking_features
from validator.profiling.quality import feature_quality
from validator.spec import Spec
from validator.study import Study
from validator.workers import Workers

_FEWEST_ROWS = 20


@dataclass(frozen=True)
class Suspects:
    leaks: list[str]
    codes: dict[str, float]


def suspects(table: RawTable, reading: dict[str, Any], target: Sketch, features: Sequence[Sketch]) -> Suspects:
    """Which label is bad is not known, so each of the less common ones is tried against the commonest."""
    _, *others = target.labels.items()
    labels = [label for label, rows in others if rows >= _FEWEST_ROWS]
    names = [one.name for one in features]
    data = reading | {
        "target": target.name,
        "features": names,
        "special_values": {one.name: list(one.codes) for one in features if one.codes},
    }
    policy, leaks, codes = read_policy(None, Problems()), set(), {}
    for label in labels:
        outcome = {"bad": [label], "unknown": [other for other, _ in others if other != label]}
        spec = Spec.model_validate({"data": data | outcome})
        study = Study(spec, load_portfolio(spec, table, Problems()), policy, Workers())
        leaks |= set(leaking_features(study))
        if label == labels[0]:
            codes = {name: one.code[0] for name, one in feature_quality(study).items() if one.code}
    return Suspects([name for name in names if name in leaks], codes)
