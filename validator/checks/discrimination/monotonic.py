from collections.abc import Iterator
from itertools import pairwise

from validator.binning.grades import grade_heading, grade_outcomes, grades
from validator.checks.presenting import DEFAULT_RATE_AXIS, flagged_items, interval_series, sentences
from validator.declaration import OUTCOMES, check
from validator.performance.models import in_sample_doubt
from validator.results import (
    Axis,
    Block,
    Chart,
    Measure,
    Message,
    Series,
    Unit,
    Value,
    first_few,
    lead,
    percent,
    say,
    say_count,
)
from validator.stats.arrays import ratio
from validator.study import Concern, Study, Trial

_REVERSED = Concern(
    limit="grade_reversal",
    title=say("A riskier grade defaults less than a safer one"),
    observation=say(
        "Under {model}, the default rate falls from {first} in {safer} to {second} in the riskier {riskier}."
    ),
    action=say("Merge the grades concerned, or find what puts loans in the wrong one."),
    cause="weak_ranking",
)


@check(
    "discrimination.monotonic", say("Order of default rates across grades"), needs=[OUTCOMES], limits=["grade_reversal"]
)
def monotonic(study: Study) -> Iterator[Block]:
    steps = {model: list(_steps(study, model)) for model in study.models}
    verdicts = {model: _verdict(found) for model, found in steps.items()}
    alike = {verdict.model_dump_json(): verdict for verdict in verdicts.values()}.values()
    yield lead(sentences(*(one.given(model=[model for model in verdicts if verdicts[model] == one]) for one in alike)))
    for model, found in steps.items():
        yield from found
        if found:
            yield _chart(study, model)


def _steps(study: Study, model: str) -> Iterator[Measure]:
    found, names = grade_outcomes(study, model), grades(study, model).names
    observed = found.observed
    for safer, riskier in pairwise(range(len(found.grades))):
        first, second = names[found.grades[safer]], names[found.grades[riskier]]
        details: dict[str, Value] = {
            "safer": first,
            "riskier": second,
            "first": percent(observed.rate[safer]),
            "second": percent(observed.rate[riskier]),
        }
        defaults = int(observed.events[safer] + observed.events[riskier])
        trial = Trial(
            _REVERSED, defaults, len(found.grades) - 1, doubt=in_sample_doubt(study), screening=True, details=details
        )
        fall = observed.difference(safer, riskier).scaled(ratio(1, observed.rate[[safer, riskier]].max()))
        yield study.measure(
            "grade_reversal",
            fall,
            Unit.PERCENT,
            model=model,
            sample=study.headline,
            item=f"{first} → {second}",
            trial=trial,
        )


def _verdict(steps: list[Measure]) -> Message:
    if not steps:
        return say("Under {model}, these loans fall in fewer than two grades.")
    if all(step.value is None for step in steps):
        return say("There are no defaults to order the grades of {model} by.")
    if reversals := flagged_items(steps):
        return say("Under {model}, the default rate falls materially at {steps}.", steps=first_few(reversals))
    if dips := sum((step.value or 0) > 0 for step in steps):
        return say_count(
            "Under {model}, the default rate dips at {count} step, which is small or within chance.",
            "Under {model}, the default rate dips at {count} steps, each small or within chance.",
            dips,
        )
    return say("Under {model}, the default rate never falls from one grade or band to the next.")


def _chart(study: Study, model: str) -> Chart:
    found, scale = grade_outcomes(study, model), grades(study, model)
    places = range(len(found.grades))
    series = [
        interval_series(
            study, "points", places, map(found.observed.estimate, places), model=model, label=say("Default rate")
        )
    ]
    if model in study.models_with_pd:
        series.append(Series(style="dashed", x=list(places), y=found.mean_pd, label=say("Mean PD")))
    return Chart(
        title=say("Default rate by grade or band: {model}", model=model),
        x=Axis(
            label=say("Band, safest first") if scale.ranges else grade_heading(study, model),
            categories=[scale.names[grade] for grade in found.grades],
        ),
        y=DEFAULT_RATE_AXIS,
        series=series,
        width="half",
    )
