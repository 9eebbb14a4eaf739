"""The cut-off table: what each band of a model's score approves, loses and earns."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import measure_for, profit_caveat, sentences, value_of
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.approvals import approval_rate
from validator.decisions.cutoffs import CutoffSteps, cutoff_steps
from validator.decisions.declines import without_outcome
from validator.decisions.inference import filled_outcome, filled_profit, reject_inference
from validator.decisions.rules import rule_results
from validator.decisions.strategy import eligible
from validator.declaration import ECONOMICS, MODELS, OUTCOMES, NotRunError, check
from validator.results import Block, Cell, Figure, Message, Table, Unit, Value, exact, lead, money, percent, say
from validator.stats.arrays import divide, ratio
from validator.stats.proportions import part_rate
from validator.study import Study

_MARKS = {
    frozenset({"deployed"}): say("Deployed"),
    frozenset({"best"}): say("Best"),
    frozenset({"deployed", "best"}): say("Deployed and best"),
    frozenset({"like_deployed"}): say("Nearest to deployed"),
    frozenset({"like_deployed", "best"}): say("Best, and nearest to deployed"),
}
"""What the table calls a cut-off that it marks."""
_TABLES_IN_BODY = 2
"""How many models' tables stand in the section. The others' go to the appendix."""


@check("economics.cutoffs", say("The cut-off table"), needs=[MODELS, ECONOMICS, OUTCOMES])
def cutoffs(study: Study) -> Iterator[Block]:
    """Show, for each band of each model's score, the approval rate, the bad rates and the profit."""
    steps = {model: found for model in study.models if (found := cutoff_steps(study, model)).rates}
    if study.spec.champion not in steps:
        raise NotRunError(say("There are too few people for any band of scores to be shown."))
    yield lead(
        sentences(_result_in_words(study, study.spec.champion, steps[study.spec.champion]), stop_in_words(study))
    )
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
    for place, model in enumerate(steps):
        yield _table(study, model, steps[model]).model_copy(
            update={"placement": "body" if place < _TABLES_IN_BODY else "appendix"}
        )


def _cutoff_figure(study: Study, model: str, risk: float) -> Figure:
    """A cut-off as the model's user knows it: a score, or else a PD."""
    declared = study.spec.models[model]
    if declared.has_score:
        return exact(-risk if declared.higher_is == "safer" else risk)
    return percent(risk)


def _result_in_words(study: Study, model: str, steps: CutoffSteps) -> Message:
    """Sentences on where the deployed cut-off and the best one lie."""
    if (best := steps.place_of("best")) is None:
        return say("With {model}, no cut-off can be marked as the best.", model=model)
    if np.isnan(steps.risks[best]):
        return say("With {model}, it is best in hindsight to approve all, or nearly.", model=model)
    facts: dict[str, Value] = {
        "model": model,
        "cutoff": _cutoff_figure(study, model, steps.risks[best]),
        "rate": percent(steps.rates[best]),
    }
    if steps.place_of("deployed") == best:
        return say(
            "With {model}, the deployed cut-off of {cutoff} is also the best in hindsight. It approves {rate}.", **facts
        )
    first = say("With {model}, the best cut-off in hindsight is {cutoff}, which approves {rate}.", **facts)
    if not study.spec.rule_of(model):
        return first
    rules = rule_results(study)[model]
    gap = rules["best_cutoff"].profit.gain_over(rules["deployed"].profit).estimate
    second = (
        say("The deployed rule approves {rate}, and earns {gap} less.")
        if gap > 0
        else say("The deployed rule approves {rate}, and earns no less.")
    )
    return sentences(
        first, second.given(rate=percent(approval_rate(study, rules["deployed"].approved)), gap=money(gap))
    )


def _table(study: Study, model: str, steps: CutoffSteps) -> Table:
    """One model's cut-off table."""
    loans, outcome, is_inferred = study.reviewed, filled_outcome(study), bool(reject_inference(study))
    columns = 1, ~without_outcome(study), ~np.isnan(outcome), np.nan_to_num(outcome), filled_profit(study, model)
    applicants, observed, counted, defaults, profit = (steps.sums(loans.weight * column) for column in columns)
    bad_rates, known, band = divide(defaults.cumsum(), counted.cumsum()), loans.known, steps.band[loans.known_positions]
    rows: list[list[Cell]] = []
    for place, (rate, risk) in enumerate(zip(steps.rates, steps.risks, strict=True)):
        measure, cutoff = measure_for(study, model, item=f"band {place + 1}"), _cutoff_figure(study, model, risk)
        marginal = (
            ratio(defaults[place], counted[place])
            if is_inferred
            else part_rate(known.outcome, known.design, steps.added[place][band])
        )
        rows.append(
            [
                measure("cutoff", value_of(cutoff), cutoff.unit) if cutoff.value is not None else say("any"),
                measure("cutoff_approval_rate", rate, Unit.PERCENT),
                measure("cutoff_default_rate", bad_rates[place], Unit.PERCENT),
                measure("cutoff_marginal_default_rate", marginal, Unit.PERCENT),
                *([percent(observed[place] / applicants[place])] if is_inferred else []),
                measure("cutoff_band_profit", profit[place], Unit.MONEY, signed=True),
                measure("cutoff_profit", profit[: place + 1].sum(), Unit.MONEY),
                _MARKS.get(frozenset(steps.marks[place])),
            ]
        )
    return Table(
        title=loans.caption(say("Cut-offs for {model}", model=model)),
        columns=_headings(study, model, is_inferred=is_inferred),
        rows=rows,
        emphasis=[place for place, marks in enumerate(steps.marks) if marks],
        note=sentences(
            say("A row's band holds those whom its cut-off adds to the row above. The best is picked in hindsight."),
            None if eligible(study, model).all() else say("The hard declines stay declined in every row."),
        ),
    )


def _headings(study: Study, model: str, *, is_inferred: bool) -> list[Value]:
    declared = study.spec.models[model]
    on_score = say("Score from") if declared.higher_is == "safer" else say("Score up to")
    return [
        on_score if declared.has_score else say("PD up to"),
        say("Approval rate"),
        say("Bad rate"),
        say("Marginal bad rate"),
        *([say("Share with an outcome")] if is_inferred else []),
        say("Profit of the band"),
        say("Profit"),
        say("Cut-off"),
    ]
