"""The check of the reason codes that a model would give for its declines."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.explainability.context import (
    EXPLAINABLE,
    ExplanationContext,
    explanation_contexts,
    largest_first,
)
from validator.checks.explainability.feature_importance import reviewed_shap
from validator.checks.presenting import sentences
from validator.decisions.what_if import approved_shares
from validator.declaration import check
from validator.results import Block, Cell, Table, Unit, count, lead, percent, say
from validator.stats.approval import approve_best
from validator.stats.arrays import Flags, Floats, sum_columns_by, weighted_mean
from validator.stats.proportions import part_rate
from validator.stats.ranking import Ranking
from validator.study import Study

_REASONS_PER_DECLINE = 4
"""The most reason codes that one declined loan is given."""
_REASONS_SHOWN = 8
_ASSUMED_APPROVAL_RATE = 0.8
"""The share of loans that is taken as approved where the model has no deployed rule."""


@check("explainability.reasons", say("Reasons for declines"), needs=EXPLAINABLE)
def reasons(study: Study) -> Iterator[Block]:
    """Count how often each feature is a reason for a decline."""
    for model in explanation_contexts(study):
        rows = reviewed_shap(study, model).rows
        if study.spec.rule_of(model.name):
            approved = approved_shares(study, model.name, rows.loans.row_numbers)
        else:
            order = Ranking.of(model.risk_sign * rows.output)
            approved = approve_best(order, rows.loans.weight, _ASSUMED_APPROVAL_RATE)
        if approved.min() == 1 or approved.max() == 0:
            wording = say("The rule of {model} treats all {rows} loans explained alike, so no reason sets any apart.")
            yield lead(wording.given(model=model.name, rows=count(len(rows))))
        elif rows.loans.where(approved < 1).are_few:
            wording = say("Too few of the loans explained are declined by {model} for their reasons to be shown.")
            yield lead(wording.given(model=model.name))
        else:
            yield from _report(study, model, approved)


def _report(study: Study, model: ExplanationContext, approved: Floats) -> Iterator[Block]:
    """The opening paragraph and the table of reason codes, for a model that declines some loans and not others."""
    shap, declined = reviewed_shap(study, model), 1 - approved
    loans, risk = shap.rows.loans, model.risk_sign * shap.contributions.values
    wordings = [study.spec.explain.reasons.get(name, name) for name in model.features]
    names = list(dict.fromkeys(wordings))
    place = {name: at for at, name in enumerate(names)}
    # What each reason adds to a loan's risk beyond what it adds to an approved loan's on average.
    by_feature = risk - np.average(risk, axis=0, weights=loans.weight * approved)
    excess = sum_columns_by(np.array([place[wording] for wording in wordings]), by_feature, len(names))
    rank = np.argsort(np.argsort(-excess, axis=1, kind="stable"), axis=1)
    cited = (rank < _REASONS_PER_DECLINE) & (excess > 1e-12)
    cited_first = cited & (rank == 0)

    def share(flags: Flags) -> float:
        return weighted_mean(flags, loans.weight * declined)

    def row(reason: int) -> list[Cell]:
        measure = partial(study.measure, unit=Unit.PERCENT, model=model.name, sample=study.headline, item=names[reason])
        first, among = (
            part_rate(flags[:, reason].astype(float), loans.design, declined) for flags in (cited_first, cited)
        )
        return [names[reason], measure("first_reason_share", first), measure("reason_share", among)]

    first_share, any_share = (np.array(list(map(share, flags.T))) for flags in (cited_first, cited))
    order = largest_first(first_share + any_share)
    parts = []
    if order:
        commonest = max(order, key=first_share.__getitem__)
        wording = say("The commonest first reason for a decline by {model} is {reason}, in {share} of declines.")
        parts.append(wording.given(reason=names[commonest], share=percent(first_share[commonest])))
    if unexplained := share(cited.sum(axis=1) == 0):
        parts.append(say("{model} offers no reason for {share} of declines.", share=percent(unexplained)))
    if not study.spec.rule_of(model.name):
        parts.append(say("No rule is stated, so the riskiest fifth of the loans stand in for declines."))
    yield lead(sentences(*(part.given(model=model.name) for part in parts)))
    yield Table(
        title=say("Reason codes of {model}, as shares of its declines", model=model.name),
        columns=[say("Reason"), say("First reason"), say("Among the first four")],
        rows=list(map(row, order)),
        shown=_REASONS_SHOWN,
        note=say(
            "A reason is a feature that adds more risk to the loan than it does, on average, to approved loans. "
            "Of the {rows} loans explained, {declined} are declined.",
            rows=count(len(loans)),
            declined=count(int((declined > 0).sum())),
        ),
    )
