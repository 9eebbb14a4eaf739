from collections.abc import Iterator

import numpy as np

from validator.checks.explainability.common import EXPLAINABLE
from validator.checks.explainability.context import ExplanationContext, deployed_approval, explanation_contexts
from validator.checks.explainability.feature_importance import explained
from validator.checks.presenting import sentences
from validator.declaration import check
from validator.results import Block, Cell, Table, Unit, count, lead, percent, say
from validator.stats.approval import approve_best
from validator.stats.arrays import Flags, Floats, weighted_mean
from validator.stats.proportions import part_rate
from validator.stats.ranking import Ranking
from validator.study import Study

_REASONS = 4
_SHOWN = 8
_ASSUMED_APPROVAL = 0.8


@check("explainability.reasons", say("Reasons for declines"), needs=EXPLAINABLE)
def reasons(study: Study) -> Iterator[Block]:
    for model in explanation_contexts(study):
        drawn = explained(study, model).drawn
        if study.spec.rule_of(model.name):
            approved = deployed_approval(study, model, drawn)
        else:
            approved = approve_best(Ranking.of(model.riskier * drawn.output), drawn.loans.weight, _ASSUMED_APPROVAL)
        if approved.min() == 1 or approved.max() == 0:
            wording = say("The rule of {model} treats all {rows} loans explained alike, so no reason sets any apart.")
            yield lead(wording.given(model=model.name, rows=count(len(drawn))))
        else:
            yield from _report(study, model, approved)


def _shortfalls(study: Study, model: ExplanationContext, approved: Floats) -> tuple[list[str], Floats]:
    """The reasons, and how much each adds to each loan's risk beyond what it adds to an approved loan's on average."""
    found = explained(study, model)
    risk = model.riskier * found.contributions.values
    wordings = [study.spec.explain.reasons.get(name, name) for name in model.features]
    names = list(dict.fromkeys(wordings))
    beyond = risk - np.average(risk, axis=0, weights=found.drawn.loans.weight * approved)
    return names, beyond @ np.equal.outer(wordings, names)


def _report(study: Study, model: ExplanationContext, approved: Floats) -> Iterator[Block]:
    loans, declined = explained(study, model).drawn.loans, 1 - approved
    names, shortfall = _shortfalls(study, model, approved)
    rank = np.argsort(np.argsort(-shortfall, axis=1, kind="stable"), axis=1)
    given = (rank < _REASONS) & (shortfall > 1e-12)
    first = given & (rank == 0)

    def share(cited: Flags) -> float:
        return weighted_mean(cited, loans.weight * declined)

    order = sorted(range(len(names)), key=lambda at: -share(first[:, at]) - share(given[:, at]))
    commonest = max(order, key=lambda at: share(first[:, at]))
    rows: list[list[Cell]] = [
        [
            names[at],
            *(
                study.measure(
                    metric,
                    part_rate(cited[:, at].astype(np.float64), loans.design, declined),
                    Unit.PERCENT,
                    model=model.name,
                    sample=study.headline,
                    item=names[at],
                )
                for metric, cited in (("first_reason_share", first), ("reason_share", given))
            ),
        ]
        for at in order
        if share(given[:, at])
    ]
    unexplained = share(given.sum(axis=1) == 0)
    yield lead(
        sentences(
            say(
                "The commonest first reason for a decline by {model} is {reason}, in {share} of declines.",
                model=model.name,
                reason=names[commonest],
                share=percent(share(first[:, commonest])),
            )
            if rows
            else None,
            say("{model} offers no reason for {share} of declines.", model=model.name, share=percent(unexplained))
            if unexplained
            else None,
            None
            if study.spec.rule_of(model.name)
            else say("No rule is stated, so the riskiest fifth of the loans stand in for declines."),
        )
    )
    yield Table(
        title=say("Reason codes of {model}, as shares of its declines", model=model.name),
        columns=[say("Reason"), say("First reason"), say("Among the first four")],
        rows=rows,
        shown=_SHOWN,
        note=say(
            "A reason is a feature that adds more risk to the loan than it does, on average, to approved loans. "
            "Of the {rows} loans explained, {declined} are declined.",
            rows=count(len(loans)),
            declined=count(int((declined > 0).sum())),
        ),
    )
