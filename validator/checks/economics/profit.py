"""Each model's profit under its deployed rule."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from validator.checks.economics.returns import RETURN_COLUMNS, return_cells
from validator.checks.presenting import measure_for, per_model, profit_caveat, sentences
from validator.decisions.approvals import approval_rate, deployed_approvals, deployed_profit
from validator.decisions.book import loan_book, rated_profit
from validator.declaration import ECONOMICS, MODELS, OUTCOMES, RULE, check
from validator.performance.models import outcome_doubt
from validator.results import Block, Cell, Table, Unit, conclusion, lead, percent, say
from validator.study import Concern, Study, Trial

_LOSS_MAKING = Concern(
    limit="profit",
    title=say("The deployed rule does not pay"),
    observation=say("On {sample}, the loans that {model} approves earn {value:full}."),
    action=say("Tighten the rule or reprice the loans, after confirming the economics in the spec."),
)
"""The concern that the loans that the deployed rule approves do not make a profit."""


@check(
    "economics.profit",
    say("Profit under the deployed rule"),
    needs=[MODELS, ECONOMICS, RULE, OUTCOMES],
    limits=["profit"],
)
def profit(study: Study) -> Iterator[Block]:
    """Test whether the loans that each model's deployed rule approves make a profit."""
    loans, draws, book = study.reviewed, deployed_profit(study), loan_book(study)
    trial = Trial(_LOSS_MAKING, loans.defaults, doubt=outcome_doubt(study))
    approve_all = study.measure("profit_approve_all", draws[None].with_interval(), Unit.MONEY, sample=study.headline)
    profits, approvals = {}, {}
    rows: list[list[Cell]] = []
    for model in study.models:
        measure, approved = measure_for(study, model), deployed_approvals(study, model)
        rate = partial(measure, "profit", unit=Unit.MONEY, trial=trial)
        profits[model] = rated_profit(study, approved, draws[model], rate)
        approvals[model] = measure("approval_rate", approval_rate(study, approved), Unit.PERCENT)
        expected = None
        if book.payoffs and model in study.models_with_pd:
            promised = book.total(approved * book.payoffs.expected(study.pd(model)[loans.rows]))
            expected = measure("expected_profit", promised, Unit.MONEY)
        rows.append([model, approvals[model], *return_cells(study, approved, profits[model]), expected])
    rows.append([say("Approve all"), percent(1), *return_cells(study, np.ones(len(loans)), approve_all), None])

    champion = study.spec.champion
    verdict = say(
        "On {sample}, {model} approves {rate} of the loans and earns {profit:full}, against {all} from approving all.",
        sample=loans.phrase,
        model=champion,
        rate=approvals[champion],
        profit=profits[champion],
        all=approve_all,
    )
    if loans.known is not loans:
        verdict = sentences(verdict, say("Both sums leave out the loans with no outcome."))
    others = per_model(profits)[1:]
    yield lead(sentences(verdict, say("The profit is {others}.", others=others) if others else None))
    yield conclusion(verdict)
    yield from profit_caveat(study)
    unknown = say("Rows with no outcome count in the approval rate and the expected profit only.")
    yield Table(
        title=loans.caption(say("Profit under the deployed rule")),
        columns=[say("Model"), say("Approval rate"), *RETURN_COLUMNS, say("Expected profit")],
        rows=rows,
        note=sentences(
            say("Expected profit is what the model's own PDs promise."), None if loans.known is loans else unknown
        ),
    )
