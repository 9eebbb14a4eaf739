from collections.abc import Iterator
from dataclasses import replace

from validator.checks.fairness.declared import ATTRIBUTES, comparable, group_label
from validator.checks.grading import immaturity_caveat
from validator.checks.presenting import sentences
from validator.checks.subgroups import (
    OFF_LEVEL,
    RANKS_WORSE,
    Subgroup,
    faults,
    gini_range,
    measures,
    read_all,
    side_by_side,
)
from validator.declaration import OUTCOMES, check
from validator.results import Block, lead, say
from validator.study import Study

_LAWFUL_FIX = say("Find which factors serve this group badly, and mend them without using the attribute itself.")
_RANKING = replace(
    RANKS_WORSE, title=say("The model ranks a protected group poorly"), action=_LAWFUL_FIX, cause="unequal_accuracy"
)
_LEVEL = replace(
    OFF_LEVEL,
    title=say("The model misjudges the risk of a protected group"),
    action=_LAWFUL_FIX,
    cause="unequal_accuracy",
)
_SHOWN = 24


@check(
    "fairness.accuracy",
    say("Gini and calibration by group"),
    needs=[ATTRIBUTES, OUTCOMES],
    limits=["group_gini_shortfall", "group_gap"],
)
def accuracy(study: Study) -> Iterator[Block]:
    known, parts = study.reviewed.known, list[Subgroup]()
    for attribute in comparable(study):
        loans = known.split(attribute.codes[known.rows], len(attribute.labels))
        parts += [
            Subgroup(attribute.item(group), group_label(attribute, group), loans[group], (study.headline,))
            for group in attribute.groups
        ]
    rows = read_all(study, "group", parts, _RANKING, _LEVEL)
    quiet = say("No group is shown to be ranked or calibrated materially worse than the whole.")
    yield lead(sentences(faults(study, rows) or quiet, gini_range(study, rows)))
    yield from immaturity_caveat(study)
    yield from measures(rows)
    yield from side_by_side(study, study.reviewed.caption(say("Each group")), say("Group"), rows, _SHOWN)
