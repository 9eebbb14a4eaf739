from collections.abc import Iterator

import numpy as np

from validator.analyses import periods
from validator.checks.presenting import DEFAULT_RATE_AXIS, band
from validator.declaration import DATES, OUTCOMES, NotRunError, check
from validator.results import Axis, Block, Chart, Message, Series, conclusion, count, lead, say
from validator.study import Study


@check("data.maturity", say("Signs of immature outcomes"), needs=[DATES, OUTCOMES], limits=["cohort_fall"])
def maturity(study: Study) -> Iterator[Block]:
    found = periods.maturity(study)
    if found is None:
        reason = say("It takes {least} periods, and both defaults and good loans.", least=count(periods.FEWEST_COHORTS))
        raise NotRunError(reason, "stability.frequency")
    yield found.fall
    yield lead(_verdict(found))
    if found.fall.objection and periods.immaturity(study):
        warning = say(
            "{observation} No recalibration is advised on them.", observation=found.fall.objection.observation
        )
        yield conclusion(warning, "caveat")
        yield conclusion(warning, "caveat").model_copy(update={"placement": "sign_off"})

    cohorts = periods.cohorts(study)
    places = np.arange(len(cohorts.labels), dtype=np.float64)
    yield Chart(
        title=say("Default rate and mean PD of each cohort, all samples together"),
        x=Axis(categories=list(cohorts.labels)),
        y=DEFAULT_RATE_AXIS,
        series=[
            band(study, "line", places, map(cohorts.observed.estimate, range(len(places))), label=say("Observed")),
            *(
                Series(style="dashed", x=places, y=mean_pd, model=model, label=say("Mean PD of {model}", model=model))
                for model, mean_pd in cohorts.mean_pd.items()
            ),
        ],
    )


def _verdict(found: periods.Maturity) -> Message:
    if found.fall.objection:
        return found.fall.objection.observation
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
