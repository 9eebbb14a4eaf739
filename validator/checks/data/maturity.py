"""The check that the latest loans have had time to default."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import DEFAULT_RATE_AXIS, interval_series, sentences
from validator.declaration import DATES, OUTCOMES, NotRunError, check
from validator.performance import periods
from validator.performance.open_loans import open_loans_doubt, open_share
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Message,
    Series,
    Table,
    Unit,
    conclusion,
    count,
    lead,
    percent,
    say,
)
from validator.stats.arrays import Flags, Floats
from validator.study import Study


@check("data.maturity", say("Maturity of the outcomes"), needs=[OUTCOMES], limits=["cohort_fall", "open_loans"])
def maturity(study: Study) -> Iterator[Block]:
    """Tests whether many loans are still open, and whether the default rate tails off in the latest cohorts."""
    still_open = open_share(study)
    has_cohorts = periods.maturity(study) or study.spec.data.observed_until is not None
    if not (still_open or has_cohorts):
        if not DATES.met(study):
            raise NotRunError(DATES.reason, DATES.key)
        reason = say(
            "Without a stated horizon it takes {least} periods, and both defaults and good loans.",
            least=count(periods.FEWEST_COHORTS),
        )
        raise NotRunError(reason, "data.observed_until" if study.spec.data.horizon else "data.horizon")
    if still_open:
        yield from _open_loans(still_open)
    if has_cohorts:
        yield from _cohorts(study)


def _open_loans(share: Measure) -> Iterator[Block]:
    """The share of the loans that are still open, with a warning for the front pages if it is large."""
    yield share
    if not share.finding:
        yield lead(say("Of the loans under review, {share} seem to be still open, and have no outcome.", share=share))
        return
    yield lead(share.finding.observation)
    warning = say(
        "Of the loans under review, {share} have no outcome yet. The closed ones do not show the book's default rate, "
        "so calibration and profit cannot be judged on them.",
        share=share,
    )
    yield from _on_front_pages(warning)


def _on_front_pages(warning: Message) -> Iterator[Block]:
    """A warning for both the summary and the sign-off page."""
    on_summary = conclusion(warning, "caveat")
    yield from (on_summary, on_summary.model_copy(update={"placement": "sign_off"}))


def _cohorts(study: Study) -> Iterator[Block]:
    """The cohorts that the horizon leaves out, and the test of the others for a slide in the default rate."""
    tail_off, has_horizon = periods.maturity(study), study.spec.data.observed_until is not None
    immature, calendar = study.portfolio.immature, study.portfolio.calendar
    assert calendar
    horizon = say("Every cohort has been observed for the stated horizon.")
    if immature:
        too_young = calendar.codes >= immature.first_period
        horizon = say(
            "The cohorts from {start} on, {rows} rows, have not been observed for the stated horizon. "
            "They are left out of every test of outcomes.",
            start=calendar.labels[immature.first_period],
            rows=count(too_young.sum()),
        )
    slide = _result_in_words(tail_off, has_horizon=has_horizon) if tail_off else None
    if open_loans_doubt(study) and tail_off and not tail_off.fall.flagged:
        slide = say("The cohorts' default rates are those of their closed loans alone.")
    yield lead(sentences(horizon if has_horizon else None, slide))
    if tail_off:
        yield tail_off.fall
        if tail_off.fall.finding and periods.immaturity_doubt(study) and not open_loans_doubt(study):
            advice = say("No recalibration is advised on them.")
            yield from _on_front_pages(sentences(tail_off.fall.finding.observation, advice))
    if immature:
        yield conclusion(horizon)
        yield _immature_table(study, too_young, immature.recorded)
    if tail_off:
        yield _chart(study)


def _immature_table(study: Study, too_young: Flags, recorded_outcome: Floats) -> Table:
    """A table of each sample's rows that are too young to have an outcome, and their defaults so far."""
    rows: list[list[Cell]] = []
    for name, sample in study.populations.items():
        young = sample.where(too_young[sample.rows])
        size = study.measure("immature_rows", len(young), Unit.COUNT, sample=name)
        defaults = study.measure(
            "immature_defaults", np.nansum(recorded_outcome[young.rows]), Unit.COUNT, sample=name, of=young
        )
        rows.append([sample.title, size, percent(len(young) / len(sample)), defaults])
    return Table(
        title=say("Immature rows in each sample"),
        columns=[say("Sample"), say("Rows left out"), say("Share"), say("Defaults so far")],
        rows=rows,
        note=say(
            "Their early defaults go too: keeping those alone would overstate the default "
            "rate. The rows still count in the tests of stability."
        ),
    )


def _chart(study: Study) -> Chart:
    """A chart of each cohort's default rate and mean PD."""
    cohorts = periods.cohorts(study)
    places = list(range(len(cohorts.labels)))
    return Chart(
        title=say("Default rate and mean PD of each cohort, all samples together"),
        x=Axis(categories=list(cohorts.labels)),
        y=DEFAULT_RATE_AXIS,
        series=[
            interval_series(study, "line", places, map(cohorts.observed.estimate, places), label=say("Observed")),
            *(
                Series(style="dashed", x=places, y=mean_pd, model=model, label=say("Mean PD of {model}", model=model))
                for model, mean_pd in cohorts.mean_pd.items()
            ),
        ],
    )


def _result_in_words(tail_off: periods.Maturity, *, has_horizon: bool) -> Message:
    """A sentence on whether the default rate tails off in the latest cohorts."""
    if tail_off.fall.finding:
        return tail_off.fall.finding.observation
    if tail_off.sudden:
        return say(
            "The default rate falls in one step, in {start}. That points to a change in the portfolio or in the "
            "definition of default, not to loans that are too young.",
            start=tail_off.start,
        )
    if tail_off.recovery:
        fall = say("From {start} on, defaults fall by {fall} against what earlier cohorts lead one to expect.")
        cause = (
            say("Those outcomes are complete, so the fall is real.")
            if has_horizon
            else say(
                "That looks more like better times than like loans that are too young; data.horizon and "
                "data.observed_until would settle it."
            )
        )
        return sentences(fall.given(start=tail_off.start, fall=tail_off.fall), cause)
    if tail_off.fall.rating is None:
        return say("The default rate shows no clear slide towards the end of the data.")
    if tail_off.fall.rating == "green":
        return say(
            "The default rate does not slide towards the end of the data, as it "
            "would if the latest loans were too young."
        )
    return say(
        "The last cohort defaults {fall:full} less than the earlier ones lead one to expect, which is too little "
        "evidence to say whether the latest loans are too young.",
        fall=tail_off.fall,
    )
