"""The check that the loans do not crowd into a few grades."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from validator.binning.grades import Grades, grades
from validator.binning.shown_grades import shown_grades, shown_places
from validator.checks.grading import models_for, some_model, ungraded_caveat
from validator.checks.presenting import sentences
from validator.declaration import ANY_OUTCOME, NotRunError, check
from validator.loans import Loans
from validator.performance.latest import latest_period, period_item, period_range
from validator.results import (
    Axis,
    Block,
    Cell,
    Chart,
    Measure,
    Series,
    Table,
    Unit,
    Value,
    count,
    lead,
    number,
    percent,
    say,
)
from validator.stats.arrays import Floats, divide
from validator.stats.grade_structure import (
    coefficient_of_variation,
    concentration_p,
    effective_units,
    herfindahl,
    herfindahl_noise,
)
from validator.study import Concern, Study, Trial

_GRADES = some_model(lambda model: model.has_grades, say("No model has grades of its own."), "models.NAME.grade")
"""The need for a model with grades of its own."""
_CROWDED = Concern(
    limit="concentration",
    title=say("The loans crowd into few grades"),
    observation=say("The Herfindahl index of {model} by {basis} is {value:full}; grade {grade} holds {share}."),
    action=say("Split the crowded grades, or show that the loans in each are of like risk."),
)
"""The concern that the loans crowd into few grades."""
_CROWDED_LATELY = replace(
    _CROWDED,
    observation=say("In {item}, the Herfindahl index of {model} is {value:full}; grade {grade} holds {share}."),
)
"""The concern that the latest period's loans crowd into few grades."""
_BASES = {"count": say("number"), "exposure": say("exposure")}
"""The word for each basis on which concentration is measured: the number of loans, or their exposure."""


@check(
    "stability.concentration",
    say("Concentration in grades"),
    needs=[_GRADES],
    limits=["concentration"],
    outcomes=ANY_OUTCOME,
)
def concentration(study: Study) -> Iterator[Block]:
    """Tests how evenly the loans, by number and by exposure, are spread over each model's grades."""
    sample, amount = study.reviewed, study.portfolio.amount
    models = [model for model in models_for(study, _GRADES) if len(grades(study, model).graded(sample))]
    if not models:
        raise NotRunError(say("No loan in the sample under review has a grade."), "models.NAME.grade")
    rows: list[list[Cell]] = []
    readings, charts, lately = [], [], []
    for model in models:
        scale = grades(study, model)
        loans, size, shown = scale.graded(sample), len(scale.names), shown_grades(study, model)
        series = []
        for basis in list(_BASES)[: 1 if amount is None else 2]:
            measure = partial(study.measure, model=model, sample=sample.name, item=basis)
            by_count, label = basis == "count", _BASES[basis]
            exposure = None if by_count else amount
            weight, shares = 1.0 if exposure is None else exposure[loans.rows], _grade_shares(shown, sample, exposure)
            facts: dict[str, Value] = {"basis": label, **_largest_grade(shown, shares)}
            index = herfindahl(scale.codes[loans.rows], size, loans.design, weight)
            # A few large loans crowd the exposure whatever the grades do, so that is a symptom.
            noise = herfindahl_noise(size, effective_units(loans.design, weight))
            trial = Trial(_CROWDED, noise=noise, details=facts, symptom=not by_count)
            level = measure("herfindahl", index, Unit.INDEX, trial=trial)
            if by_count and (latest := _latest_concentration(study, model)):
                if level.rating == "red" and latest.rating in ("green", "amber"):
                    level = measure("herfindahl", index, Unit.INDEX, trial=replace(trial, symptom=True))
                lately.append((model, latest))
            variation = coefficient_of_variation(_grade_shares(scale, sample, exposure))
            test: list[Cell] = [None, None]
            if by_count and (initial := _initial_variation(study, model)) is not None:
                test = [
                    number(initial),
                    measure("concentration_p", concentration_p(variation, initial, size), Unit.P_VALUE),
                ]
            rows.append([model, label, facts["share"], level, measure("grade_cv", variation, Unit.NUMBER), *test])
            series.append(
                Series(style="bars", x=range(len(shares)), y=shares, label=label, model=model if by_count else None)
            )
            if by_count:
                wording = say("The largest of the {grades} grades of {model}, {grade}, holds {share} of the loans.")
                if (shown_places(study, model) == shares.argmax()).sum() > 1:
                    wording = say("Of the {grades} grades of {model}, {grade} together hold {share} of the loans.")
                readings.append(wording.given(grades=count(size), model=model, **facts))
        charts.append(
            Chart(
                title=say("Share of each grade: {model}", model=model),
                x=Axis(label=say("Grade"), categories=[*shown.names]),
                y=Axis(label=say("Share"), unit=Unit.PERCENT, span=(0, None)),
                series=series,
                width="half" if len(models) > 1 else "full",
            )
        )
    in_latest = say("In {period} alone, the Herfindahl index of {model} is {index}.")
    readings += [in_latest.given(period=latest.item or "", model=model, index=latest) for model, latest in lately]
    yield lead(sentences(*readings))
    yield from ungraded_caveat(study, models)
    yield Table(
        title=sample.caption(say("Concentration")),
        columns=[
            say("Model"),
            say("By"),
            say("Largest share"),
            say("Herfindahl index"),
            say("CV"),
            say("Initial CV"),
            say("P-value"),
        ],
        rows=rows,
        groups=1,
        note=say(
            "CV is the coefficient of variation of the shares. Unless the spec states an initial value, that of the "
            "reference sample stands in. The test of a rise has little power, so the level is rated instead."
        ),
    )
    yield from charts


def _latest_concentration(study: Study, model: str) -> Measure | None:
    """The Herfindahl index of the latest period by number, if the sample under review holds earlier ones too."""
    latest, scale = latest_period(study), grades(study, model)
    if (
        not latest
        or period_range(study.reviewed)[0] >= period_range(latest)[0]
        or not len(loans := scale.graded(latest))
    ):
        return None
    shown, size = shown_grades(study, model), len(scale.names)
    facts = _largest_grade(shown, _grade_shares(shown, latest))
    noise = herfindahl_noise(size, effective_units(loans.design))
    trial = Trial(_CROWDED_LATELY, noise=noise, screening=True, details=facts)
    index = herfindahl(scale.codes[loans.rows], size, loans.design)
    return study.measure("latest_herfindahl", index, Unit.INDEX, model=model, item=period_item(latest), trial=trial)


def _grade_shares(scale: Grades, loans: Loans, amount: Floats | None = None) -> Floats:
    """Each grade's share of those of the loans that have one: by number, or by `amount`."""
    loans = scale.graded(loans)
    totals = scale.ranking(loans).totals(loans.weight * (1.0 if amount is None else amount[loans.rows]))
    return divide(totals, totals.sum())


def _largest_grade(scale: Grades, shares: Floats) -> dict[str, Value]:
    """The name and the share of the largest grade, for a sentence."""
    return {"grade": scale.names[shares.argmax()], "share": percent(shares.max())}


def _initial_variation(study: Study, model: str) -> float | None:
    """The coefficient of variation of the grades' shares at the start: as stated, or else the reference's."""
    stated, scale = study.spec.models[model].initial_cv, grades(study, model)
    if stated is not None or not study.has_reference or study.reviewed is study.reference:
        return stated
    return coefficient_of_variation(_grade_shares(scale, study.reference))
