"""Expected loss against realised loss."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import caveat_if_immature, measure_for
from validator.decisions.approvals import deployed_approvals
from validator.decisions.book import stated_payoffs, total
from validator.decisions.earnings import resampled_totals
from validator.decisions.lifetime import follows_cash_flows
from validator.declaration import OUTCOMES, PD, PRICING, check
from validator.results import Block, Cell, Table, Unit, caveat, exact, lead, say
from validator.stats.estimate import normal_quantile
from validator.stats.recalibration import in_cycle
from validator.study import Study


@check("economics.loss", say("Expected and realised loss"), needs=[PRICING, PD, OUTCOMES])
def loss(study: Study) -> Iterator[Block]:
    """Compare the loss that the PDs predict with the realised one, and show the loss in a very bad year."""
    cycle, models = study.spec.cycle, study.models_with_pd
    loans, by_rule = study.reviewed, all(map(study.spec.rule_of, models))
    exposures = [
        stated_payoffs(study, model).loss_at_outset
        * ~np.isnan(loans.outcome)
        * (deployed_approvals(study, model) if by_rule else 1)
        for model in models
    ]
    pds = [study.pd(model)[loans.rows] for model in models]
    draws = resampled_totals(
        study,
        (exposure * share for exposure, pd in zip(exposures, pds, strict=True) for share in (pd, loans.outcome == 1)),
    )
    level = exact(cycle.loss_quantile * 100)

    rows: list[list[Cell]] = []
    for model, exposure, pd, expected, realised in zip(models, exposures, pds, draws[::2], draws[1::2], strict=True):
        stressed = total(study, exposure * in_cycle(pd, -normal_quantile(1 - cycle.loss_quantile), cycle.correlation))
        measure = measure_for(study, model)
        # The realised loss is a sum over the defaults alone.
        lost = loans.where((exposure > 0) & (loans.outcome == 1))
        figures = [
            measure("expected_loss", expected.estimate, Unit.MONEY),
            measure("realised_loss", realised.with_interval(), Unit.MONEY, of=lost),
            measure("loss_ratio", (realised / expected).with_interval(), Unit.NUMBER, of=lost),
            measure("loss_quantile", stressed, Unit.MONEY),
        ]
        if not rows:
            wording = say(
                "{model} expects a loss of {expected_loss}, and {realised_loss} is "
                "realised: a ratio of {loss_ratio:full}. "
                "At the {level}% quantile of the cycle the loss would be {loss_quantile}."
            )
            if not expected.estimate:
                wording = say("{model} expects no loss, and {realised_loss} is realised.")
            if lost.are_few:
                wording = say("{model} expects a loss of {expected_loss}. Too few defaulted to show the realised one.")
            yield lead(wording.given(model=model, level=level, **{figure.metric: figure for figure in figures}))
        rows.append([model, *figures])

    if loans.known is not loans:
        yield caveat(say("Loans with no outcome are left out of both the expected and the realised loss."))
    if follows_cash_flows(study):
        yield caveat(say("These losses are of the defaults that the target counts, on the amount at the outset."))
    yield from caveat_if_immature(study, say("The realised loss is then understated."))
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
