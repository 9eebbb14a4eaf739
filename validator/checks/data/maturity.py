"""The check that the latest loans have had time to default."""

from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import DEFAULT_RATE_AXIS, interval_series, sentences
from validator.declaration import DATES, OUTCOMES, NotRunError, check
from validator.performance import periods
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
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


@check("data.maturity", say("Maturity of the outcomes"), needs=[DATES, OUTCOMES], limits=["cohort_fall"])
def maturity(study: Study) -> Iterator[Block]:
    """Tests whether the default rate tails off in the latest cohorts, as it does when loans are too young."""
    tail_off, has_horizon = periods.maturity(study), study.spec.data.horizon is not None
    if not (tail_off or has_horizon):
        reason = say(
            "Without a stated horizon it takes {least} periods, and both defaults and good loans.",
            least=count(periods.FEWEST_COHORTS),
        )
        raise NotRunError(reason, "data.horizon")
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
    yield lead(sentences(horizon if has_horizon else None, _result_in_words(tail_off) if tail_off else None))
    if tail_off:
        yield tail_off.fall
        if tail_off.fall.finding and periods.immaturity_doubt(study):
            warning = conclusion(
                sentences(tail_off.fall.finding.observation, say("No recalibration is advised on them.")), "caveat"
            )
            yield from (warning, warning.model_copy(update={"placement": "sign_off"}))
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
        defaults = study.measure("immature_defaults", np.nansum(recorded_outcome[young.rows]), Unit.COUNT, sample=name)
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


def _result_in_words(tail_off: periods.Maturity) -> Message:
    """A sentence on whether the default rate tails off in the latest cohorts."""
    if tail_off.fall.finding:
        return tail_off.fall.finding.observation
    if tail_off.sudden:
        return say(
            "The default rate falls in one step, in {start}. That points to a change in the portfolio or in the "
            "definition of default, not to loans that are too young.",
            start=tail_off.start,
        )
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
