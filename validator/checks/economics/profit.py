"""Each model's profit under its deployed rule."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from validator.checks.economics.returns import RETURN_COLUMNS, return_cells, rule_title
from validator.checks.presenting import measure_for, per_model, profit_caveat, sentences, value_of
from validator.decisions.absent import second_cut_doubt
from validator.decisions.approvals import approval_rate, deployed_approvals
from validator.decisions.arms import is_tested_live
from validator.decisions.book import loan_book, total
from validator.decisions.declines import declined_share, has_declines, without_outcome
from validator.decisions.earnings import deployed_profit
from validator.decisions.evidence import cautious_interval, estimated_profit, rated_profit, with_later_risk
from validator.decisions.few import (
    declines_few,
    made_alike_in_words,
    without_few_unknowns,
)
from validator.decisions.inference import reject_inference
from validator.decisions.lending import deployed_lending
from validator.decisions.strategy import eligible, review_costs
from validator.decisions.volume import yearly_factor
from validator.declaration import ECONOMICS, MODELS, OUTCOMES, RULE, check
from validator.performance.models import outcome_doubt
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Text,
    Unit,
    caveat,
    conclusion,
    lead,
    money,
    percent,
    say,
)
from validator.stats.arrays import Floats
from validator.study import Concern, Study, Trial

_LOSS_MAKING = Concern(
    limit="profit",
    title=say("The deployed rule does not pay"),
    observation=say("On {sample}, the loans that {model} approves earn {value:full}."),
    action=say("Tighten the rule or reprice the loans, after confirming the economics in the spec."),
    cause="rule",
)
"""The concern that the loans that the deployed rule approves do not make a profit."""
_UNFORESEEN_LOSS = replace(
    _LOSS_MAKING,
    observation=say(
        "On {sample}, the loans that {model} approves earn {value:full}, where its PDs promised {promised}."
    ),
    action=say("Find out whether this was a bad year or the PDs are too low, before tightening the rule or repricing."),
)
"""The concern that those loans lose money, though by the model's PDs they should earn."""


@check(
    "economics.profit",
    say("Profit under the deployed rule"),
    needs=[MODELS, ECONOMICS, RULE, OUTCOMES],
    limits=["profit"],
)
def profit(study: Study) -> Iterator[Block]:
    """Test whether the loans that each model's deployed rule approves make a profit."""
    loans, draws, inference = study.reviewed, deployed_profit(study), reject_inference(study)
    champion, can_approve_all = study.spec.champion, not (has_declines(study) or declines_few(study))
    from_all = draws[None].with_interval() if can_approve_all else np.nan
    approve_all = study.measure("profit_approve_all", from_all, Unit.MONEY, sample=study.headline)
    profits, approvals, estimates = {}, {}, {}
    rows: list[list[Cell]] = []
    for model in study.models:
        measure, approved = measure_for(study, model), deployed_approvals(study, model)
        profits[model] = _rated(study, model)
        approvals[model] = measure("approval_rate", approval_rate(study, approved), Unit.PERCENT)
        promised = _promised(study, model, without_few_unknowns(study, approved))
        expected = None if promised is None else measure("expected_profit", promised, Unit.MONEY)
        rows.append([model, approvals[model], *return_cells(study, model, approved, profits[model]), expected])
        if inference and declined_share(study, approved):
            estimate = estimated_profit(study, inference, deployed_lending(study, model), draws[model])
            estimates[model] = measure("estimated_profit", estimate, Unit.MONEY)
    if can_approve_all:
        everyone = 1.0 * eligible(study, champion)
        returns = return_cells(study, champion, everyone, approve_all)
        rows.append(
            [rule_title(study, champion, "approve_all"), percent(approval_rate(study, everyone)), *returns, None]
        )

    yearly = {model: _yearly(study, model, estimates.get(model, profits[model])) for model in study.models}
    a_year = (
        say("That is a year's lending.")
        if yearly_factor(study) == 1
        else say("For a year's lending, its profit comes to {profit}.")
    )
    a_year = a_year.given(profit=yearly[champion] or "")
    inferred = say("With those that it approves and that have no outcome, it is estimated to earn {profit}.")
    whole = estimates.get(champion, profits[champion])
    moves_profit = not np.isclose(value_of(whole), value_of(profits[champion]), rtol=0.005)
    verdict = sentences(
        _result_in_words(study, approvals[champion], profits[champion], approve_all),
        inferred.given(profit=whole) if champion in estimates and moves_profit else None,
        a_year if yearly[champion] else None,
    )
    # Profits that leave out different declined applicants cannot be set side by side.
    others = [] if has_declines(study) else per_model(profits)[1:]
    challengers = per_model({model: profit for model, profit in estimates.items() if model != champion})
    estimated = say("With declined applicants inferred, the profit is estimated at {profits}.")
    yield lead(
        sentences(
            verdict,
            say("The profit is {others}.", others=others) if others else None,
            estimated.given(profits=challengers) if challengers else None,
        )
    )
    second_cut = next(filter(None, (second_cut_doubt(study, model) for model in study.models)), None)
    if not any(is_tested_live(study, name) for name in study.spec.challengers):  # Its arm then speaks for it.
        yield conclusion(sentences(verdict, second_cut))
    if second_cut:
        yield caveat(sentences(second_cut, say("State the rule as a cut-off, or add the declined applicants.")))
        yield Text(message=second_cut, role="caveat", placement="sign_off")
    yield from map(caveat, filter(None, (made_alike_in_words(study, model) for model in study.models)))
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


def _promised(study: Study, model: str, approved: Floats) -> float | None:
    """The profit that the model's own PDs promise from a decision; None without PDs or pricing."""
    if not (payoffs := loan_book(study, model).payoffs) or model not in study.models_with_pd:
        return None
    return total(study, approved * payoffs.expected(study.pd(model)[study.reviewed.rows]) - review_costs(study, model))


def _yearly(study: Study, model: str, profit: Measure) -> Measure | None:
    """State what a year of such lending earns, where the data tells how long a year is."""
    factor = yearly_factor(study)
    return measure_for(study, model)("profit_per_year", value_of(profit) * factor, Unit.MONEY) if factor else None


def _rated(study: Study, model: str) -> Measure:
    """State what the model's deployed rule earns on the loans with an outcome, with its rating."""
    approved, lending, draws = (
        deployed_approvals(study, model),
        deployed_lending(study, model),
        deployed_profit(study)[model],
    )
    observed = with_later_risk(study, lending, draws.with_interval())
    promised = (_promised(study, model, approved * ~without_outcome(study)) or 0) if observed.value < 0 else 0
    trial = Trial(
        _UNFORESEEN_LOSS if promised > 0 else _LOSS_MAKING,
        study.reviewed.defaults,
        doubt=outcome_doubt(study),
        details={"promised": money(promised)},
        exact=True,
    )
    rate = partial(measure_for(study, model), "profit", unit=Unit.MONEY, trial=trial)
    return rated_profit(study, lending, observed, cautious_interval(study, lending, draws), rate)


def _result_in_words(study: Study, rate: Measure, profit: Measure, approve_all: Measure) -> Message:
    """A sentence on what the champion approves and earns, against approving all where that can be measured."""
    loans = study.reviewed
    facts = {"sample": loans.phrase, "model": study.spec.champion, "rate": rate, "profit": profit, "all": approve_all}
    if has_declines(study):
        wording = say(
            "On {sample}, {model} approves {rate} of the applicants, and those with an outcome earn {profit}."
        )
        return wording.given(**facts)
    wording = say(
        "On {sample}, {model} approves {rate} of the loans and earns {profit}, against {all} from approving all."
    )
    if approve_all.value is None:
        wording = say("On {sample}, {model} approves {rate} of the loans and earns {profit}.")
    left_out = say("Both sums leave out the loans with no outcome.")
    return sentences(wording.given(**facts), None if loans.known is loans or approve_all.value is None else left_out)
