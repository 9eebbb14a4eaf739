from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import sentences
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import loan_book, resampled_totals, stated_payoffs
from validator.declaration import OUTCOMES, PD, PRICING, check
from validator.performance.periods import immaturity
from validator.results import Block, Cell, Table, Unit, caveat, exact, lead, say
from validator.stats.arrays import divide
from validator.stats.estimate import normal_quantile, percentile_estimate
from validator.stats.recalibration import in_cycle
from validator.study import Study


@check("economics.loss", say("Expected and realised loss"), needs=[PRICING, PD, OUTCOMES])
def loss(study: Study) -> Iterator[Block]:
    held, cycle, models = loan_book(study), study.spec.cycle, study.models_with_pd
    loans, by_rule = held.loans, all(map(study.spec.rule_of, models))
    exposures = [
        stated_payoffs(study).loss * ~np.isnan(loans.outcome) * (deployed_approvals(study, model) if by_rule else 1)
        for model in models
    ]
    pds = [study.pd(model)[loans.rows] for model in models]
    draws = resampled_totals(
        study, (exposure * share for exposure, pd in zip(exposures, pds, strict=True) for share in (pd, loans.outcome))
    )
    level = exact(cycle.loss_quantile * 100)

    rows: list[list[Cell]] = []
    for model, exposure, pd, expected, realised in zip(models, exposures, pds, draws[::2], draws[1::2], strict=True):
        stressed = held.total(exposure * in_cycle(pd, -normal_quantile(1 - cycle.loss_quantile), cycle.correlation))
        figures = {
            metric: study.measure(metric, value, unit, model=model, sample=study.headline)
            for metric, value, unit in (
                ("expected_loss", expected[0], Unit.MONEY),
                ("realised_loss", percentile_estimate(realised), Unit.MONEY),
                ("loss_ratio", percentile_estimate(divide(realised, expected)), Unit.NUMBER),
                ("loss_quantile", stressed, Unit.MONEY),
            )
        }
        if not rows:
            wording = say(
                "{model} expects a loss of {expected_loss}, and {realised_loss} is "
                "realised: a ratio of {loss_ratio:full}. "
                "At the {level}% quantile of the cycle the loss would be {loss_quantile}."
            )
            if not expected[0]:
                wording = say("{model} expects no loss, and {realised_loss} is realised.")
            yield lead(wording.given(model=model, level=level, **figures))
        rows.append([model, *figures.values()])

    if loans.known is not loans:
        yield caveat(say("Loans with no outcome are left out of both the expected and the realised loss."))
    if doubt := immaturity(study):
        yield caveat(sentences(doubt, say("The realised loss is then understated.")))
    title = say("Loss on the approved loans") if by_rule else say("Loss on all loans")
    yield Table(
        title=study.reviewed.caption(title),
        columns=[
            say("Model"),
            say("Expected loss"),
            say("Realised loss"),
            say("Realised over expected"),
            say("Loss at {level}%", level=level),
        ],
        rows=rows,
        note=say(
            "The quantile is that of a large portfolio under the one-factor model, with an assumed asset correlation "
            "of {correlation}. It is not a regulatory capital figure.",
            correlation=exact(cycle.correlation),
        ),
    )
