"""The order of default rates from the safest grade to the riskiest."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from validator.binning.grades import grade_heading
from validator.binning.shown_grades import grade_outcomes, shown_grades
from validator.checks.presenting import DEFAULT_RATE_AXIS, flagged_items, interval_series, measure_for, sentences
from validator.declaration import MODELS, OUTCOMES, check
from validator.performance.models import in_sample_doubt
from validator.results import (
    Axis,
    Block,
    Chart,
    Item,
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
from validator.stats.contrasts import excess_p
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
"""The concern that a riskier grade defaults less than a safer one."""


@check(
    "discrimination.monotonic",
    say("Order of default rates across grades"),
    needs=[MODELS, OUTCOMES],
    limits=["grade_reversal"],
)
def monotonic(study: Study) -> Iterator[Block]:
    """Test whether any grade defaults materially less than the safer one before it."""
    steps = {model: list(_reversals(study, model)) for model in study.models}
    verdicts = {model: _result_in_words(steps[model]) for model in steps}
    distinct = {verdict.model_dump_json(): verdict for verdict in verdicts.values()}.values()
    merged = (verdict.given(model=[model for model in steps if verdicts[model] == verdict]) for verdict in distinct)
    yield lead(sentences(*merged))
    for model in steps:
        yield from steps[model]  # Keeps the findings in the order of the grades.
        if steps[model]:
            yield _chart(study, model)


def _reversals(study: Study, model: str) -> Iterator[Measure]:
    """The rated relative fall in the default rate from each grade to the next riskier one."""
    graded, names = grade_outcomes(study, model), shown_grades(study, model).names
    observed, measure = graded.observed, measure_for(study, model)
    for safer, riskier in pairwise(range(len(graded.grades))):
        first, second = names[graded.grades[safer]], names[graded.grades[riskier]]
        details: dict[str, Value] = {
            "safer": first,
            "riskier": second,
            "first": percent(observed.rate[safer]),
            "second": percent(observed.rate[riskier]),
        }
        defaults = int(observed.events[safer] + observed.events[riskier])
        family = len(graded.grades) - 1
        trial = Trial(_REVERSED, defaults, family, doubt=in_sample_doubt(study), screening=True, details=details)
        fall = observed.difference(safer, riskier).scaled(ratio(1, observed.rate[[safer, riskier]].max()))
        rate = partial(measure, "grade_reversal", fall, Unit.PERCENT, item=Item.pair(first, "→", second))
        # The normal interval is too narrow for a small grade, so the exact test must agree. It then needs no minimum.
        sizes, rates = observed.effective[[safer, riskier]], observed.rate[[safer, riskier]]
        is_shown = excess_p(rates, sizes) < (1 - study.rating_rule.amber_confidence) / 2 / family
        step = rate(trial=replace(trial, exact=is_shown))
        yield rate(trial=replace(trial, noise=1.0)) if step.flagged and not is_shown else step


def _result_in_words(steps: list[Measure]) -> Message:
    """A sentence on whether the default rate ever falls from one grade to the next riskier one."""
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
    """A chart of the default rate and mean PD of each of the model's grades."""
    graded, scale = grade_outcomes(study, model), shown_grades(study, model)
    places = range(len(graded.grades))
    series = [
        interval_series(
            study, "points", places, map(graded.observed.estimate, places), model=model, label=say("Default rate")
        )
    ]
    if model in study.models_with_pd:
        series.append(Series(style="dashed", x=list(places), y=graded.mean_pd, label=say("Mean PD")))
    return Chart(
        title=say("Default rate by grade or band: {model}", model=model),
        x=Axis(
            label=say("Band, safest first") if scale.bands else grade_heading(study, model),
            categories=[scale.names[grade] for grade in graded.grades],
        ),
        y=DEFAULT_RATE_AXIS,
        series=series,
        width="half",
    )
