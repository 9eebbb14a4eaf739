"""Step 9: a logit on the standardise log-odds of several models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from validator.builders.recipe.scorecard import StackRecipe
from validator.builders.regression import regress
from validator.builders.training import Fitted, TrainingData
from validator.development import MemberRecord, StackRecord
from validator.loans import Loans
from validator.models import Predictor
from validator.models.formats import composite
from validator.models.kinds import stack
from validator.stats.arrays import Flags, weighted_mean
from validator.stats.logit import standardise


@dataclass(frozen=True)
class FittedMember:
    name: str
    fitted: Fitted
    model: Predictor
    applies_to: str | None
    applies: Flags
    """For each row of the portfolio."""


def build_stack(material: TrainingData, settings: StackRecipe, parts: Sequence[FittedMember]) -> Fitted:
    train = material.train
    columns, fills = np.empty((len(train), len(parts))), []
    for at, part in enumerate(parts):
        margin, applies = part.model.margin(material.frame(part.model.features, train)), part.applies[train.rows]
        by_mean = settings.fill == "mean" or applies.all()
        fills.append(
            weighted_mean(margin[applies], train.weight[applies]) if by_mean else _implied(train.where(~applies))
        )
        columns[:, at] = np.where(applies, margin, fills[at])
    standard, mean, deviation = standardise(columns, train.weight)
    fit = regress(material.name, [part.name for part in parts], standard, train)
    members = [
        stack.Member(
            **dict(composite.link_to(part.fitted.file)),
            applies_to=part.applies_to,
            fill=fills[at],
            mean=mean[at],
            deviation=deviation[at],
            coefficient=fit.coefficient[at],
        )
        for at, part in enumerate(parts)
    ]
    file = material.file("stack.json")
    composite.write_json(stack.StackFile(format=1, kind="stack", members=members, intercept=fit.intercept), file)
    described = [
        MemberRecord(
            name=part.name,
            coverage=weighted_mean(part.applies[train.rows], train.weight),
            fill_pd=expit(fills[at]),
            coefficient=fit.coefficient[at],
            p_value=fit.p_value[at],
        )
        for at, part in enumerate(parts)
    ]
    return Fitted(file, material.record("stack", stack=StackRecord(members=described, fill=settings.fill)))


def _implied(loans: Loans) -> float:
    """The log-odds of these loans' default rate. With one class only, half a loan is added to both."""
    rate = weighted_mean(loans.outcome, loans.weight)
    return float(logit(rate if 0 < rate < 1 else (loans.defaults + 0.5) / (len(loans) + 1)))
