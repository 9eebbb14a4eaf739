"""The agreement between a column of grades and the PDs beside it."""

from collections.abc import Iterator

import numpy as np

from validator.binning.grades import grade_codes_of, grades
from validator.binning.shown_grades import shown_grades, shown_places
from validator.checks.calibration.grade_ratings import grades_in_words
from validator.checks.grading import models_for, some_model
from validator.checks.presenting import about_models, flagged_items, sentences
from validator.declaration import check
from validator.loans import Loans
from validator.performance.periods import periods
from validator.results import Block, Cell, Measure, Message, Table, Unit, conclusion, count, lead, say
from validator.stats.arrays import Flags, Ints
from validator.stats.grade_ranges import GradeRanges
from validator.study import Concern, Study, Trial

_OFF_GRADE = Concern(
    limit="pd_off_grade",
    title=say("Some loans carry another grade's PD"),
    observation=say("In grade {item} of {model}, the PD of {value} of the {loans} loans is that of {others}."),
    action=say(
        "Find whether the grade or the PD is stale, and mend the mapping. If the grades were overridden, name the "
        "model's own as grade_before_override."
    ),
)
"""The concern that a loan's grade and its PD disagree."""
_GRADES_AND_PD = some_model(
    lambda model: model.grade and model.has_pd and model.central_tendency is None,
    say("No model has both a column of grades and PDs of its own."),
    "models.NAME.grade",
)
"""The need for a model with a column of grades, and PDs that were not drawn from its score here."""


@check("calibration.scale", say("Grades against their PDs"), needs=[_GRADES_AND_PD], limits=["pd_off_grade"])
def scale(study: Study) -> Iterator[Block]:
    """Test whether each loan's PD lies in the range of its grade."""
    rows: list[list[Cell]] = []
    faults, agreeing, unrelated = [], [], []
    for model in models_for(study, _GRADES_AND_PD):
        names, loans = shown_grades(study, model).names, grades(study, model).graded(study.everyone)
        if (implied := _implied_grades(study, model, loans)) is None:
            unrelated.append(model)
            continue
        own, places = grades(study, model).codes[loans.rows], shown_places(study, model)
        # A grade that is not under review may still be too small to name.
        sizes = np.bincount(places[own], minlength=len(names))
        is_shown = (sizes > 0) & ~study.portfolio.people.are_few_in((loans.rows, places[own]), len(names))
        stray = np.flatnonzero(own != implied)
        strays = [
            _strays(study, model, grade, int(sizes[grade]), places[implied[stray[places[own[stray]] == grade]]])
            for grade in np.flatnonzero(is_shown).tolist()
        ]
        rows += [[model, measure.item, count(size), measure] for measure, size in strays if measure.value]
        if items := flagged_items(measure for measure, _ in strays):
            wording = say("In {where} of {model}, some loans carry another grade's PD.")
            faults.append(wording.given(where=grades_in_words(study, model, items), model=model))
        else:
            agreeing.append(model)
    yield lead(_result_in_words(faults, agreeing, unrelated))
    yield from map(conclusion, faults)
    if rows:
        columns = [say("Model"), say("Grade"), say("Loans"), say("With another grade's PD")]
        yield Table(title=say("Loans whose grade and PD disagree"), columns=[*columns], rows=rows, groups=1)


def _result_in_words(faults: list[Message], agreeing: list[str], unrelated: list[str]) -> Message:
    overlapping = say("The grades of {models} are not ranges of its PD, so the two are not compared loan by loan.")
    return sentences(
        *faults,
        about_models(say("The grades and PDs of {models} agree, within the policy's limit."), agreeing),
        about_models(overlapping, unrelated),
    )


def _strays(study: Study, model: str, grade: int, size: int, implied: Ints) -> tuple[Measure, int]:
    """The rated number of a grade's loans that carry another's PD, given each one's `implied` grade, and its size."""
    names, by_grade = shown_grades(study, model).names, np.bincount(implied)
    others = [names[other] for other in np.argsort(-by_grade) if by_grade[other] >= study.portfolio.people.enough_rows]
    where = grades_in_words(study, model, others) if others else say("another grade")
    trial = Trial(_OFF_GRADE, details={"loans": count(size), "others": where})
    return study.measure("pd_off_grade", len(implied), Unit.COUNT, model=model, item=names[grade], trial=trial), size


def _implied_grades(study: Study, model: str, loans: Loans) -> Ints | None:
    """The grade that each loan's PD belongs to: its own where they agree. None if grades are not ranges of PD."""
    declared, codes, pd = study.spec.models[model], grades(study, model).codes, study.pd(model)
    given, grade_count = codes[loans.rows], len(grades(study, model).names)
    before = grade_codes_of(study, model, declared.grade_before_override) if declared.grade_before_override else codes
    # An overridden loan may carry the PD of either grade, so it neither sets a range nor breaks one.
    is_plain = (before == codes)[loans.rows]
    if not is_plain.any():
        return None
    if declared.master_scale:
        ranges = GradeRanges.of_scale(np.array([*list(declared.master_scale.values())[: grade_count - 1], 1]))
    else:
        ranges = GradeRanges.inferred(pd[loans.rows][is_plain], given[is_plain], grade_count)
    is_stray = is_plain & ranges.excludes(pd[loans.rows], given)
    if not declared.master_scale and is_stray.any():
        is_stray &= _stray_in_own_period(study, model, grade_count)[loans.rows]
        if not ranges.are_kept(pd[loans.rows], given, is_stray):
            return None
    return np.where(is_stray, ranges.grade_of(pd[loans.rows]), given)


def _stray_in_own_period(study: Study, model: str, grade_count: int) -> Flags:
    """Which rows lie outside their grade's range in their own period, since a scale may be recalibrated."""
    is_stray, own_scale = np.ones(study.portfolio.rows, bool), grades(study, model)
    for loans in map(own_scale.graded, periods(study)):
        pd, given = study.pd(model)[loans.rows], own_scale.codes[loans.rows]
        is_stray[loans.rows] = GradeRanges.inferred(pd, given, grade_count).excludes(pd, given)
    return is_stray
