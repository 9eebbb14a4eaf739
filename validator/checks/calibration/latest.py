"""The level of the PDs on the latest loans with an outcome, judged on their own."""

from collections.abc import Iterator
from dataclasses import replace

from validator.checks.calibration.allowances import bias_caveats, for_capital, softened, withheld
from validator.checks.calibration.latest_grades import grade_misses_in_words, grade_misses_table, latest_grade_misses
from validator.checks.calibration.level import TOO_HIGH, TOO_LOW, PdLevel, rate_level, reviewed_level
from validator.checks.presenting import about_models, is_graver, per_model, sentences
from validator.declaration import DATES, OUTCOMES, PD, NotRunError, check
from validator.loans import Sample
from validator.performance.latest import latest_outcomes, missing_outcomes_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Block, Cell, Measure, Message, Table, Value, conclusion, count, lead, percent, say
from validator.study import Study, shared

_CONCERNS = (
    replace(TOO_LOW, title=say("The PDs are too low in {item}: defaults are {value} times the PDs")),
    replace(TOO_HIGH, title=say("The PDs are too high in {item}: {value} times the default rate")),
)
"""The concerns that the latest loans default more, and less, than their PDs."""
_PERHAPS_UNRIPE = say("Check first that these loans have had time to default.")
"""Why too few defaults among the latest loans are amber at most."""


@check(
    "calibration.latest",
    say("Calibration in the latest period"),
    needs=[PD, OUTCOMES, DATES],
    limits=["defaults_over_pd", "pd_over_defaults", "pd_understated"],
)
def latest(study: Study) -> Iterator[Block]:
    """Test whether the latest loans with an outcome default as often as their PDs say, in all and in each grade."""
    if doubt := immaturity_doubt(study):
        raise NotRunError(doubt)
    if not (spans := _spans(study)):
        raise NotRunError(
            say("Outside training, the latest loans with an outcome are just those under review, or none.")
        )
    levels = {model: latest_levels(study, model) for model in study.models_with_pd}
    misses = {model: miss for model in levels if (miss := _gravest(levels[model]))}
    by_grade = {model: missing for model in levels if (missing := latest_grade_misses(study, model))}
    on_grades = (said for model in by_grade for said in grade_misses_in_words(study, model, by_grade[model]))
    yield lead(sentences(_result_in_words(spans, levels, misses), *on_grades))
    for model, miss in misses.items():
        overall = reviewed_level(study, model)
        # Where the whole sample misses as gravely, the summary says so already.
        if is_graver(miss, overall.too_low if miss.limit == TOO_LOW.limit else overall.too_high):
            yield conclusion(_miss_in_words(model, miss))
    for model, missing in by_grade.items():
        # So it does where a level is as gravely too low.
        told = [level.too_low for level in (reviewed_level(study, model), *levels[model]) if not level.past]
        news = [grade for grade in missing if all(is_graver(grade.understated, too_low) for too_low in told)]
        yield from map(conclusion, grade_misses_in_words(study, model, news))
    yield from bias_caveats(study)
    columns: list[Value] = [say("Model"), say("Period"), say("Loans"), say("Defaults"), say("Mean PD")]
    columns += [say("Default rate"), say("Defaults over PDs"), say("PDs over defaults")]
    yield Table(
        title=say("Defaults against PDs in the latest loans"),
        columns=columns + [say("P-value, with the cycle")] * for_capital(study),
        rows=[_row(model, span, level) for model in levels for span, level in zip(spans, levels[model], strict=True)],
        groups=1,
    )
    if by_grade:
        yield grade_misses_table(by_grade)


def _spans(study: Study) -> list[Sample]:
    """The latest spans of time that can be rated, and that are not simply the sample under review."""
    known = study.reviewed.known

    def is_reviewed(span: Sample) -> bool:
        return len(span) == len(known) and bool((span.row_numbers == known.row_numbers).all())

    return [] if immaturity_doubt(study) else [span for span in latest_outcomes(study) if not is_reviewed(span)]


@shared
def latest_levels(study: Study, model: str) -> list[PdLevel]:
    """The model's level in each of the latest spans of time, the shortest first."""
    spans = _spans(study)
    # The sample under review is tested as well, so it counts in the family.
    rated = (
        rate_level(study, model, span, span.phrase, period=span.name, family=len(spans) + 1, concerns=_CONCERNS)
        for span in spans
    )
    return [_allowing_for_youth(study, span, level) for span, level in zip(spans, rated, strict=True)]


def _allowing_for_youth(study: Study, span: Sample, level: PdLevel) -> PdLevel:
    """The span's level, without the misses that young loans would show under right PDs."""
    doubt = missing_outcomes_doubt(study, span) if level.flagged else None
    too_high = softened(level.too_high, _PERHAPS_UNRIPE)
    return replace(level, too_low=withheld(level.too_low, doubt), too_high=withheld(too_high, doubt))


def _gravest(levels: list[PdLevel]) -> Measure | None:
    """The worst miss, and of equally grave ones that of the shortest span."""
    flagged = [measure for level in levels for measure in level.measures if measure.flagged]
    return min(flagged, key=lambda measure: measure.rating != "red", default=None)


def _miss_in_words(model: str, miss: Measure) -> Message:
    if miss.limit == TOO_LOW.limit:
        wording = say("In the latest loans ({period}), defaults are {ratio} times the PDs of {model}.")
    else:
        wording = say("In the latest loans ({period}), the PDs of {model} are {ratio} times the default rate.")
    return wording.given(period=miss.item or "", ratio=miss.bare(), model=model)


def _result_in_words(spans: list[Sample], levels: dict[str, list[PdLevel]], misses: dict[str, Measure]) -> Message:
    """Sentences on each model's worst miss, and on the level of the others in the shortest span."""
    quiet = {model: levels[model][0] for model in levels if model not in misses}
    unsure = [
        model for model, level in quiet.items() if "inconclusive" in (level.too_low.rating, level.too_high.rating)
    ]
    ratios = per_model({model: level.too_low.bare() for model, level in quiet.items()})
    return sentences(
        *(_miss_in_words(model, miss) for model, miss in misses.items()),
        say("In {period}, defaults over PDs are {ratios}.", period=spans[0].name, ratios=ratios) if quiet else None,
        about_models(say("For {models} that is within the policy's limits."), [m for m in quiet if m not in unsure]),
        about_models(say("For {models} that period alone settles nothing."), unsure),
    )


def _row(model: str, span: Sample, level: PdLevel) -> list[Cell]:
    rates = percent(level.counted.mean_pd), percent(level.counted.rate.value)
    return [model, span.name, count(len(span)), count(span.defaults), *rates, *level.measures]
