"""Step 9: a logit on the standardised log-odds of several models."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from validator.builders.recipe.scorecard import StackRecipe
from validator.builders.regression import regress
from validator.builders.training import FittedModel, TrainingData
from validator.development import MemberRecord, StackRecord
from validator.loans import Loans
from validator.models.formats import composite
from validator.models.kinds import stack
from validator.stats.arrays import Flags, weighted_mean
from validator.stats.logit import standardise


@dataclass(frozen=True)
class FittedMember:
    """A fitted model that enters a stack."""

    name: str
    fitted: FittedModel
    applies_to: str | None
    """The column that is 1 for the loans that the model scores; None if it scores all."""
    applies: Flags
    """Whether the model scores each row of the portfolio."""


def build_stack(training: TrainingData, settings: StackRecipe, parts: Sequence[FittedMember]) -> FittedModel:
    """Build a stack: fill in each member's log-odds where it does not apply, and fit a logit on them."""
    train = training.train
    columns, fills = np.empty((len(train), len(parts))), np.empty(len(parts))
    for at, part in enumerate(parts):
        model = part.fitted.model
        margin, applies = model.margin(training.frame(model.features, train)), part.applies[train.rows]
        by_mean = settings.fill == "mean" or applies.all()
        mean_margin = weighted_mean(margin[applies], train.weight[applies])
        fills[at] = mean_margin if by_mean else _default_log_odds(train.where(~applies))
        columns[:, at] = np.where(applies, margin, fills[at])
    standard, mean, deviation = standardise(columns, train.weight)
    fit = regress(training.name, [part.name for part in parts], standard, train)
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
    file = training.file("stack.json")
    composite.write_json(stack.StackFile(format=1, kind="stack", members=members, intercept=fit.intercept), file)
    records = [
        MemberRecord(
            name=part.name,
            coverage=weighted_mean(part.applies[train.rows], train.weight),
            fill_pd=expit(fills[at]),
            coefficient=fit.coefficient[at],
            p_value=fit.p_value[at],
        )
        for at, part in enumerate(parts)
    ]
    return FittedModel(file, training.record("stack", stack=StackRecord(members=records, fill=settings.fill)))


def _default_log_odds(loans: Loans) -> float:
    """The log-odds of these loans' default rate. With one class only, half a loan is added to both."""
    rate = weighted_mean(loans.outcome, loans.weight)
    return float(logit(rate if 0 < rate < 1 else (loans.defaults + 0.5) / (len(loans) + 1)))
