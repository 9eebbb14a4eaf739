"""The check of each model's ranking and calibration in each protected group."""

from collections.abc import Iterator
from dataclasses import replace

from validator.binning.segments import with_a_few_others
from validator.binning.shown_bins import pooled_bins
from validator.checks.fairness.attributes import ATTRIBUTES, protected_attributes
from validator.checks.grading import immaturity_caveat
from validator.checks.presenting import sentences
from validator.checks.subgroup_reports import describe_doubts, describe_faults, describe_gini_range, subgroup_tables
from validator.checks.subgroups import MISJUDGED_RISK, POOR_RANKING, Subgroup, measure_subgroups
from validator.declaration import MODELS, OUTCOMES, check
from validator.performance.open_loans import open_loans_doubt
from validator.results import Block, lead, say
from validator.study import Study

_LAWFUL_FIX = say("Find which factors serve this group badly, and mend them without using the attribute itself.")
"""The action that a finding recommends: to mend the model without using the protected attribute."""
_POOR_RANKING = replace(
    POOR_RANKING,
    title=say("The model ranks a protected group poorly"),
    observation=say("For {where} in {sample}, {model} has a Gini of {gini:full}, where its scores imply {implied}."),
    action=_LAWFUL_FIX,
    cause="unequal_accuracy",
)
"""The concern that a protected group's Gini is lower than its scores imply."""
_MISJUDGED_RISK = replace(
    MISJUDGED_RISK,
    title=say("The model misjudges the risk of a protected group"),
    observation=say("For {where} in {sample}, the default rate is {rate:full}, where {model} accounts for {expected}."),
    action=_LAWFUL_FIX,
    cause="unequal_accuracy",
)
"""The concern that a protected group's default rate is not what the model accounts for."""


@check(
    "fairness.accuracy",
    say("Gini and calibration by group"),
    needs=[ATTRIBUTES, OUTCOMES, MODELS],
    limits=["group_gini_shortfall", "group_gap"],
)
def accuracy(study: Study) -> Iterator[Block]:
    """Test whether any model ranks worse, or misjudges the risk, in a protected group."""
    known, subgroups = study.reviewed.known, []
    for attribute in protected_attributes(study):
        codes = attribute.codes[known.rows]
        loans = known.split(
            pooled_bins(attribute.bins, study.portfolio.people, [(known.rows, codes)])[codes], len(attribute.bins)
        )
        for group in attribute.groups:
            item, label = attribute.item(group), attribute.label(group)
            is_own = attribute.own_codes[loans[group].rows] == group
            own = None if is_own.all() else loans[group].where(is_own)
            label = label if own is None else with_a_few_others(label)
            subgroups.append(Subgroup(item, label, loans[group], (study.headline,), {}, protected=True, own=own))
    measure_subgroups(study, "group", subgroups, _POOR_RANKING, _MISJUDGED_RISK)
    quiet = say("No group is shown to be ranked or calibrated materially worse than the whole.")
    yield lead(
        sentences(
            describe_faults(study, subgroups) or quiet,
            describe_doubts(study, subgroups),
            describe_gini_range(study, subgroups),
        )
    )
    if not open_loans_doubt(study):
        yield from immaturity_caveat(study)
    yield from subgroup_tables(study, study.reviewed.caption(say("Each group")), say("Group"), subgroups)
