"""A logit on top of several models, each of which scores the loans that it applies to."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field, PositiveFloat
from scipy.special import expit

from validator.models.columns import Feature, match_names
from validator.models.predictor import DataFrame, Predictor, Scale
from validator.results import say_count
from validator.settings import Section
from validator.stats.arrays import Flags, Floats

FileName = Annotated[str, Field(pattern=r"^\w[^/\\:]*$")]
"""The name of a file with no folder, so that it cannot point elsewhere."""


class LinkedFile(Section):
    """Another model's file in the same folder."""

    file: FileName
    sha256: str


class Member(LinkedFile):
    """One model of a stack: its file, and how its log-odds are filled in, standardised and weighted."""

    applies_to: str | None
    """The column that is 1 for the loans that the member scores; None if it scores all."""
    fill: float
    """The log-odds of default that stand in for the loans that the member does not score."""
    mean: float
    """The mean of the member's log-odds on the training loans, for standardising them."""
    deviation: PositiveFloat
    """The standard deviation of the member's log-odds on the training loans."""
    coefficient: float
    """The stack's slope on the member's standardised log-odds."""


class StackFile(Section):
    """The JSON file of a stack."""

    format: Literal[1]
    """The version of this file's layout."""
    kind: Literal["stack"]
    members: Annotated[list[Member], Field(min_length=1, max_length=50)]
    intercept: float


class Stack(Predictor):
    """A logit on the standardised log-odds of several models."""

    scale: Scale = "log_odds"

    def __init__(self, saved: StackFile, models: Sequence[Predictor]) -> None:
        self._intercept, self._members = saved.intercept, list(zip(saved.members, models, strict=True))
        self.description = say_count("Stack of {count} model", "Stack of {count} models", len(models))
        features: dict[str, Feature] = {}
        flags = [Feature(member.applies_to) for member in saved.members if member.applies_to]
        for needed in (*(feature for model in models for feature in model.features), *flags):
            labels = features.get(needed.name, needed).labels + needed.labels
            features[needed.name] = replace(needed, labels=tuple(dict.fromkeys(labels)))
        self.features = list(features.values())

    def predict(self, frame: DataFrame) -> Floats:
        return expit(self.margin(frame))

    def margin(self, frame: DataFrame) -> Floats:
        """Each row's log-odds of default."""
        margin = np.full(len(frame), self._intercept)
        for member, model in self._members:
            log_odds = np.where(_applies(member, frame), model.margin(frame), member.fill)
            margin += member.coefficient * (log_odds - member.mean) / member.deviation
        return margin


def _applies(member: Member, frame: DataFrame) -> Flags:
    """The rows that a member scores."""
    if not member.applies_to:
        return np.ones(len(frame), bool)
    (at,) = match_names([member.applies_to], list(frame.columns))
    return np.asarray(Feature(member.applies_to).numbers(frame.iloc[:, at]) == 1)
