"""The cut-off table: what each band of a model's score approves, loses and earns."""

from collections.abc import Iterator
from itertools import chain, pairwise

import numpy as np

from validator.checks.presenting import measure_for, profit_caveat, sentences, value_of
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.approvals import approval_rate
from validator.decisions.book import total
from validator.decisions.cutoffs import CutoffStep, cutoff_steps, step_decision
from validator.decisions.declines import without_outcome
from validator.decisions.inference import filled_outcome, filled_profit, reject_inference
from validator.decisions.rules import rule_results
from validator.decisions.strategy import eligible
from validator.declaration import ECONOMICS, MODELS, OUTCOMES, NotRunError, check
from validator.results import Block, Cell, Figure, Message, Table, Unit, Value, exact, lead, money, percent, say
from validator.stats.arrays import divide
from validator.stats.estimate import Estimate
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
    steps = {model: found for model in study.models if (found := cutoff_steps(study, model))}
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


def _cutoff_figure(study: Study, model: str, step: CutoffStep) -> Figure:
    """The step's cut-off as the model's user knows it: a score, or else a PD."""
    declared = study.spec.models[model]
    if declared.has_score:
        return exact(-step.risk if declared.higher_is == "safer" else step.risk)
    return percent(step.risk)


def _result_in_words(study: Study, model: str, steps: list[CutoffStep]) -> Message:
    """Sentences on where the deployed cut-off and the best one lie."""
    marked = {mark: step for step in steps for mark in step.marks}
    if "best" not in marked:
        return say("With {model}, no cut-off can be marked as the best.", model=model)
    best, deployed = marked["best"], marked.get("deployed")
    facts: dict[str, Value] = {"model": model, "cutoff": _cutoff_figure(study, model, best), "rate": percent(best.rate)}
    if np.isnan(best.risk):
        return say("With {model}, it is best in hindsight to approve all, or nearly.", model=model)
    if deployed is best:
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


def _table(study: Study, model: str, steps: list[CutoffStep]) -> Table:
    """One model's cut-off table."""
    loans, outcome, is_inferred = study.reviewed, filled_outcome(study), bool(reject_inference(study))
    columns = np.array(
        [~without_outcome(study), ~np.isnan(outcome), np.nan_to_num(outcome), filled_profit(study, model)]
    )
    decisions = chain([np.zeros(len(loans))], (step_decision(study, model, step) for step in steps))
    rows: list[list[Cell]] = []
    so_far = np.zeros(len(columns))
    for step, (earlier, approved) in zip(steps, pairwise(decisions), strict=True):
        band = approved - earlier
        sums = np.array([total(study, band * column) for column in columns])
        so_far += sums
        marginal: Estimate | float = float(divide(sums[2], sums[1]))
        if not is_inferred:
            marginal = part_rate(loans.known.outcome, loans.known.design, band[loans.known_positions])
        measure, cutoff = measure_for(study, model, item=f"band {len(rows) + 1}"), _cutoff_figure(study, model, step)
        rows.append(
            [
                measure("cutoff", value_of(cutoff), cutoff.unit) if cutoff.value is not None else say("any"),
                measure("cutoff_approval_rate", step.rate, Unit.PERCENT),
                measure("cutoff_default_rate", float(divide(so_far[2], so_far[1])), Unit.PERCENT),
                measure("cutoff_marginal_default_rate", marginal, Unit.PERCENT),
                *([percent(sums[0] / total(study, band))] if is_inferred else []),
                measure("cutoff_band_profit", sums[3], Unit.MONEY, signed=True),
                measure("cutoff_profit", so_far[3], Unit.MONEY),
                _MARKS.get(frozenset(step.marks)),
            ]
        )
    return Table(
        title=loans.caption(say("Cut-offs for {model}", model=model)),
        columns=_headings(study, model, is_inferred=is_inferred),
        rows=rows,
        emphasis=[place for place, step in enumerate(steps) if step.marks],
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
        *([say("Of the band, with an outcome")] if is_inferred else []),
        say("Profit of the band"),
        say("Profit"),
        say("Cut-off"),
    ]
