"""What the dossier says of the span over which loans are priced, and of the risk past the horizon."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from validator.checks.presenting import measure_for, sentences
from validator.decisions.approvals import deployed_approvals
from validator.decisions.declines import without_outcome
from validator.decisions.default_fit import common_pds
from validator.decisions.earnings import measured_total
from validator.decisions.evidence import later_risk_effects
from validator.decisions.few import declines_few
from validator.decisions.lending import lending_by
from validator.decisions.lifetime import follows_cash_flows, horizon_months, later_risk_doubt, outlives_horizon, timing
from validator.decisions.prices import economics_of
from validator.decisions.strategy import review_costs
from validator.results import Block, Cell, Message, Table, Text, Unit, caveat, conclusion, count, exact, money, say
from validator.stats.arrays import weighted_mean
from validator.stats.cash_flows import MonthlyCashFlows, Timing
from validator.study import Study

_NAMED_HORIZON = re.compile(r"(?<![\d.])(\d{1,3})[ _-]?(?:m|mo|mob|months?)(?![a-z])|mob_?(\d{1,3})", re.IGNORECASE)
"""A pattern for the months in a target's name or definition, like "bad_12m" or "within 24 months"."""


def undeclared_horizon_doubt(study: Study) -> Message | None:
    """Why profit is probably overstated, if the target's name or definition gives a horizon that the spec does not."""
    spec, term = study.spec, study.portfolio.term_months
    if (
        horizon_months(study)
        or term is None
        or not spec.is_priced
        or economics_of(study, spec.champion).realised_profit
    ):
        return None
    named = _NAMED_HORIZON.findall(f"{spec.data.target} {spec.card.target_definition or ''}")
    months = max((int(before or after) for before, after in named), default=0)
    if not 6 <= months < term[study.reviewed.rows].max():
        return None
    return say(
        "The target seems to count defaults within {months} months, and loans run for longer. If so, profit is "
        "overstated: state data.horizon.",
        months=count(months),
    )


def span_in_words(study: Study) -> Message | None:
    """Sentences on what the money takes the target to be, and on how risk is carried past its horizon."""
    economics, horizon = economics_of(study, study.spec.champion), horizon_months(study)
    if economics.realised_profit or not study.spec.is_priced:
        return None
    if not horizon:
        return say("No horizon is declared, so the money takes the target as default over the loan's whole life.")
    if not outlives_horizon(study):
        return None
    wording = (
        say(
            "Outcomes cover {months} months. Later defaults are projected along the stated curve, alike for every "
            "model."
        )
        if economics.default_curve
        else say(
            "Outcomes cover {months} months. Later defaults are projected at a constant hazard, alike for every model."
        )
    )
    return wording.given(months=count(horizon))


def lifetime_blocks(study: Study) -> Iterator[Block]:
    """What is said of the loans' span in their own section and on the front pages, with the projection's table."""
    if not (span := span_in_words(study)):
        return
    doubt = undeclared_horizon_doubt(study)
    yield caveat(sentences(span, doubt)) if doubt else Text(message=span)
    yield Text(message=span, role="caveat", placement="sign_off")
    if doubt or outlives_horizon(study):
        yield conclusion(doubt or span, "caveat")
    if outlives_horizon(study) and follows_cash_flows(study) and len(study.reviewed.known) and not declines_few(study):
        yield _projection_table(study)


def _projection_table(study: Study) -> Table:
    """A table of each model's bad rate within the horizon and over the loans' lives, and of its profit."""
    loans, term, factor = study.reviewed, study.portfolio.term_months, exact(later_risk_doubt(study))
    assert term is not None
    undiscounted = Timing(timing(study).hazard, timing(study).horizon, timing(study).monthly_prepayment)
    flows, slopes = MonthlyCashFlows(term[loans.rows], None, undiscounted).flows(common_pds(study))
    ever = np.nan_to_num(flows.defaulted + slopes.defaulted * (loans.outcome - common_pds(study)))
    rows: list[list[Cell]] = []
    for model in study.models:
        approved = ~without_outcome(study) * (deployed_approvals(study, model) if study.spec.rule_of(model) else 1.0)
        measure, weight = measure_for(study, model), approved * loans.weight
        lending = replace(lending_by(study, model, approved), cost=review_costs(study, model))
        profit = measured_total(study, lending)
        rows.append(
            [
                model,
                study.figure(weighted_mean(np.nan_to_num(loans.outcome), weight), Unit.PERCENT),
                measure("lifetime_default_rate", weighted_mean(ever, weight), Unit.PERCENT),
                money(profit),
                *(money(profit + move) for move in later_risk_effects(study, lending)),
            ]
        )
    return Table(
        title=loans.caption(say("The risk past the horizon, on approved loans with an outcome")),
        columns=[
            say("Model"),
            say("Bad rate within the horizon"),
            say("Projected over the whole life"),
            say("Profit"),
            say("If later risk ÷ {factor}", factor=factor),
            say("If later risk × {factor}", factor=factor),
        ],
        rows=rows,
        note=say("The intervals of each model's profit, and of a challenger's gain, allow for an error of this size."),
    )
