"""Leaks and codes in an unknown file, found by the dossier's own screens."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from validator.drafting.columns import ColumnSummary
from validator.errors import Problems
from validator.loaders import RawTable, load_portfolio
from validator.policy import built_in_policy
from validator.profiling.leaks import dominant_features, leaking_features
from validator.profiling.quality import feature_quality
from validator.spec import Spec
from validator.study import Study
from validator.workers import Workers

_FEWEST_ROWS_OF_A_LABEL = 20
"""The fewest rows that a label of the target needs to be tried as the bad one."""


@dataclass(frozen=True)
class Suspects:
    """The features that seem to leak the outcome, and the values that seem to be codes."""

    leaks: list[str]
    """The features that seem to give the outcome away."""
    dominant: list[str]
    """The other features that are far stronger than the rest."""
    codes: dict[str, float]
    """By feature, a value that seems to be a special code and not an amount."""


def find_suspects(
    table: RawTable, reading: dict[str, Any], target: ColumnSummary, features: Sequence[ColumnSummary]
) -> Suspects:
    """Screen the features. The bad label is not known, so each less common one is tried against the commonest."""
    _, *others = target.labels.items()
    labels = [label for label, rows in others if rows >= _FEWEST_ROWS_OF_A_LABEL]
    names = [feature.name for feature in features]
    data = reading | {
        "target": target.name,
        "features": names,
        "special_values": {feature.name: feature.codes for feature in features if feature.codes},
    }
    policy, leaks, dominant, codes = built_in_policy(), set(), set(), {}
    for label in labels:
        outcome = {"bad": [label], "unknown": [other for other, _ in others if other != label]}
        spec = Spec.model_validate({"data": data | outcome})
        study = Study(spec, load_portfolio(spec, table, Problems()), policy, Workers())
        leaks |= set(leaking_features(study))
        dominant |= set(dominant_features(study))
        if label == labels[0]:
            codes = {name: quality.code[0] for name, quality in feature_quality(study).items() if quality.code}
    return Suspects(
        [name for name in names if name in leaks], [name for name in names if name in dominant - leaks], codes
    )
