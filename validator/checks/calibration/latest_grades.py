"""The grades whose latest loans default more than their PDs, where the whole sample averages that away."""

from validator.binning.shown_grades import GradeOutcomes, shown_grades
from validator.checks.calibration.allowances import handful_doubt
from validator.checks.calibration.grade_ratings import RatedGrade, grades_in_words, rate_grades, rated_grades
from validator.checks.presenting import is_graver
from validator.performance.latest import latest_reviewed, may_show_latest_part, missing_outcomes_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Cell, Message, Table, count, percent, say
from validator.study import Study, shared


@shared
def latest_grade_misses(study: Study, model: str) -> list[RatedGrade]:
    """Each grade that a latest span rates worse than the whole sample does, on its gravest and then shortest span."""
    if immaturity_doubt(study) or not (spans := latest_reviewed(study)):
        return []
    to_beat = {grade.test.name: grade.understated for grade in rated_grades(study, model)[:-1]}
    # The whole sample is tested as well, so it counts in the family.
    family, misses = len(to_beat) * (len(spans) + 1), {}
    for span in spans:
        graded = GradeOutcomes.of(study, model, shown_grades(study, model), span)
        for place, grade in zip(graded.grades, rate_grades(study, model, graded, family, span.name), strict=True):
            is_news = is_graver(grade.understated, to_beat[grade.test.name])
            is_news = is_news and may_show_latest_part(study, span, graded.scale.codes == place)
            if is_news and not (handful_doubt(span) or missing_outcomes_doubt(study, span)):
                misses[grade.test.name], to_beat[grade.test.name] = grade, grade.understated
    return [misses[name] for name in to_beat if name in misses]


def grade_misses_in_words(study: Study, model: str, misses: list[RatedGrade]) -> list[Message]:
    """A sentence for each span that names the grades which miss in it."""
    names: dict[str, list[str]] = {}
    for grade in misses:
        names.setdefault(grade.test.period or "", []).append(grade.test.name or "")
    wording = say("In the latest loans ({period}), {model} materially understates the default rate in {where}.")
    return [
        wording.given(period=period, model=model, where=grades_in_words(study, model, missing))
        for period, missing in names.items()
    ]


def grade_misses_table(misses: dict[str, list[RatedGrade]]) -> Table:
    """The table of each model's grades that miss in the latest loans."""

    def cells(grade: RatedGrade) -> list[Cell]:
        test = grade.test
        counts = count(test.rows), count(test.events)
        return [test.name, test.period, *counts, percent(test.pd), percent(test.rate), grade.understated]

    in_cycle = any(grade.in_cycle for missing in misses.values() for grade in missing)
    return Table(
        title=say("Grades that fare worse in the latest loans than in the whole sample"),
        columns=[
            say("Model"),
            say("Grade or band"),
            say("Period"),
            say("Loans"),
            say("Defaults"),
            say("Mean PD"),
            say("Default rate"),
            say("Excess, given the cycle") if in_cycle else say("Excess over PD"),
        ],
        rows=[[model, *cells(grade)] for model, missing in misses.items() for grade in missing],
        groups=1,
    )
