"""A logit on top of several models, each of which scores the loans that it applies to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.special import expit

from validator.models.columns import Feature, match_names
from validator.models.predictor import Predictor, Scale
from validator.results import say_count
from validator.settings import Section
from validator.stats.arrays import Flags, Floats

if TYPE_CHECKING:
    import pandas as pd


class LinkedFile(Section):
    """Another model's file in the same folder."""

    file: Annotated[str, Field(pattern=r"^\w[^/\\:]*$")]
    sha256: str


class Member(LinkedFile):
    applies_to: str | None
    """A column that is 1 for the loans that it scores."""
    fill: float
    """The log-odds of default that stand in for the other loans."""
    mean: float
    deviation: PositiveFloat
    coefficient: float


class StackFile(Section):
    format: Literal[1]
    kind: Literal["stack"]
    members: Annotated[list[Member], Field(min_length=1, max_length=50)]
    intercept: float


class Stack(Predictor):
    scale: Scale = "log_odds"

    def __init__(self, saved: StackFile, models: Sequence[Predictor]) -> None:
        self._intercept, self._members = saved.intercept, list(zip(saved.members, models, strict=True))
        self.description = say_count("Stack of {count} model", "Stack of {count} models", len(models))
        features: dict[str, Feature] = {}
        switches = [Feature(member.applies_to) for member in saved.members if member.applies_to]
        for one in (*(feature for model in models for feature in model.features), *switches):
            labels = features.get(one.name, one).labels + one.labels
            features[one.name] = replace(one, labels=tuple(dict.fromkeys(labels)))
        self.features = list(features.values())

    def predict(self, frame: pd.DataFrame) -> Floats:
        return expit(self.margin(frame))

    def margin(self, frame: pd.DataFrame) -> Floats:
        margin = np.full(len(frame), self._intercept)
        for member, model in self._members:
            filled = np.where(_applies(member, frame), model.margin(frame), member.fill)
            margin += member.coefficient * (filled - member.mean) / member.deviation
        return margin


def _applies(member: Member, frame: pd.DataFrame) -> Flags:
    if not member.applies_to:
        return np.ones(len(frame), bool)
    (at,) = match_names([member.applies_to], list(frame.columns))
    return np.asarray(Feature(member.applies_to).numbers(frame.iloc[:, at]) == 1)
