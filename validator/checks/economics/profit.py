from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.presenting import profit_caveat, sentences
from validator.decisions.approvals import approved_loans, deployed_approvals, deployed_profit
from validator.decisions.book import allowing_for_unknown, loan_book
from validator.declaration import ECONOMICS, OUTCOMES, RULE, check
from validator.performance.models import in_sample_doubt
from validator.performance.periods import immaturity
from validator.results import (
    SAMPLE_PHRASES,
    Block,
    Cell,
    Measure,
    Table,
    Unit,
    conclusion,
    lead,
    money,
    percent,
    say,
)
from validator.stats.arrays import Floats, ratio
from validator.stats.estimate import percentile_estimate
from validator.study import Concern, Study, Trial

_LOSS_MAKING = Concern(
    limit="profit",
    title=say("The deployed rule does not pay"),
    observation=say("On {sample}, the loans that {model} approves earn {value:full}."),
    action=say("Tighten the rule or reprice the loans, after confirming the economics in the spec."),
)


@check("economics.profit", say("Profit under the deployed rule"), needs=[ECONOMICS, RULE, OUTCOMES], limits=["profit"])
def profit(study: Study) -> Iterator[Block]:
    loans, draws, sample = study.reviewed, deployed_profit(study), study.headline
    trial = Trial(_LOSS_MAKING, loans.defaults, doubt=in_sample_doubt(study) or immaturity(study))
    approve_all = study.measure("profit_approve_all", percentile_estimate(draws[None]), Unit.MONEY, sample=sample)
    profits, approvals = {}, {}
    rows: list[list[Cell]] = []
    for model in study.models:
        approved = deployed_approvals(study, model)
        rate = partial(study.measure, "profit", unit=Unit.MONEY, model=model, sample=sample, trial=trial)
        profits[model] = allowing_for_unknown(study, approved, percentile_estimate(draws[model]), rate)
        approvals[model] = study.measure(
            "approval_rate", approved_loans(study, approved).approval_rate, Unit.PERCENT, model=model, sample=sample
        )
        rows.append([model, approvals[model], *_returns(study, approved, profits[model]), _expected(study, model)])
    rows.append([say("Approve all"), percent(1), *_returns(study, np.ones(len(loans)), approve_all), None])

    champion = study.spec.champion
    verdict = say(
        "On {sample}, {model} approves {rate} of the loans and earns {profit:full}, against {all} from approving all.",
        sample=SAMPLE_PHRASES[sample],
        model=champion,
        rate=approvals[champion],
        profit=profits[champion],
        all=approve_all,
    )
    if loans.known is not loans:
        verdict = sentences(verdict, say("Both sums leave out the loans with no outcome."))
    others = [say("{value} for {model}", value=profits[model], model=model) for model in study.spec.challengers]
    yield lead(sentences(verdict, say("The profit is {others}.", others=others) if others else None))
    yield conclusion(verdict)
    yield from profit_caveat(study)
    unknown = say("Rows with no outcome count in the approval rate and the expected profit only.")
    yield Table(
        title=study.samples[sample].caption(say("Profit under the deployed rule")),
        columns=[
            say("Model"),
            say("Approval rate"),
            say("Bad rate"),
            say("Volume"),
            say("Profit"),
            say("Return on volume"),
            say("Expected profit"),
        ],
        rows=rows,
        note=sentences(
            say("Expected profit is what the model's own PDs promise."), None if loans.known is loans else unknown
        ),
    )


def _returns(study: Study, approved: Floats, earned: Measure) -> list[Cell]:
    taken = approved_loans(study, approved)
    return [percent(taken.bad_rate), money(taken.volume), earned, percent(ratio(earned.value or 0, taken.volume))]


def _expected(study: Study, model: str) -> Measure | None:
    held = loan_book(study)
    if not held.stakes or model not in study.models_with_pd:
        return None
    expected = held.total(deployed_approvals(study, model) * held.stakes.expected(study.pd(model)[held.loans.rows]))
    return study.measure("expected_profit", expected, Unit.MONEY, model=model, sample=study.headline)
