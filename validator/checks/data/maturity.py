from collections.abc import Iterator

import numpy as np

from validator.checks.presenting import DEFAULT_RATE_AXIS, interval_series, sentences
from validator.declaration import DATES, OUTCOMES, NotRunError, check
from validator.performance import periods
from validator.portfolio import ImmatureCohorts
from validator.results import (
    SAMPLE_TITLES,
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
from validator.study import Study


@check("data.maturity", say("Maturity of the outcomes"), needs=[DATES, OUTCOMES], limits=["cohort_fall"])
def maturity(study: Study) -> Iterator[Block]:
    found, stated = periods.maturity(study), study.spec.data.horizon is not None
    if found is None and not stated:
        reason = say(
            "Without a stated horizon it takes {least} periods, and both defaults and good loans.",
            least=count(periods.FEWEST_COHORTS),
        )
        raise NotRunError(reason, "data.horizon")
    yield lead(sentences(_left_out(study) if stated else None, _verdict(found) if found else None))
    if found:
        yield found.fall
    if found and found.fall.finding and periods.immaturity(study):
        warning = sentences(found.fall.finding.observation, say("No recalibration is advised on them."))
        yield conclusion(warning, "caveat")
        yield conclusion(warning, "caveat").model_copy(update={"placement": "sign_off"})
    if study.portfolio.immature:
        yield conclusion(_left_out(study))
        yield _immature_table(study, study.portfolio.immature)
    if found:
        yield _chart(study)


def _left_out(study: Study) -> Message:
    immature, calendar = study.portfolio.immature, study.portfolio.calendar
    if not (immature and calendar):
        return say("Every cohort has been observed for the stated horizon.")
    return say(
        "The cohorts from {start} on, {rows} rows, have not been observed for the stated horizon. "
        "They are left out of every test of outcomes.",
        start=calendar.labels[immature.first_period],
        rows=count((calendar.codes >= immature.first_period).sum()),
    )


def _immature_table(study: Study, immature: ImmatureCohorts) -> Table:
    calendar = study.portfolio.calendar
    assert calendar
    rows: list[list[Cell]] = []
    for sample, place in study.portfolio.samples.items():
        young = calendar.codes[place] >= immature.first_period
        rows.append(
            [
                SAMPLE_TITLES[sample],
                study.measure("immature_rows", int(young.sum()), Unit.COUNT, sample=sample),
                percent(float(young.mean())),
                study.measure(
                    "immature_defaults", int(np.nansum(immature.recorded[place][young])), Unit.COUNT, sample=sample
                ),
            ]
        )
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
    cohorts = periods.cohorts(study)
    places = np.arange(len(cohorts.labels), dtype=np.float64)
    return Chart(
        title=say("Default rate and mean PD of each cohort, all samples together"),
        x=Axis(categories=list(cohorts.labels)),
        y=DEFAULT_RATE_AXIS,
        series=[
            interval_series(
                study, "line", places, map(cohorts.observed.estimate, range(len(places))), label=say("Observed")
            ),
            *(
                Series(style="dashed", x=places, y=mean_pd, model=model, label=say("Mean PD of {model}", model=model))
                for model, mean_pd in cohorts.mean_pd.items()
            ),
        ],
    )


def _verdict(found: periods.Maturity) -> Message:
    if found.fall.finding:
        return found.fall.finding.observation
    if found.sudden:
        return say(
            "The default rate falls in one step, in {start}. That points to a change in the portfolio or in the "
            "definition of default, not to loans that are too young.",
            start=found.start,
        )
    if found.fall.rating == "green":
        return say(
            "The default rate does not slide towards the end of the data, as it "
            "would if the latest loans were too young."
        )
    return say(
        "The last cohort defaults {fall:full} less than the earlier ones lead one to expect, which is too little "
        "evidence to say whether the latest loans are too young.",
        fall=found.fall,
    )
