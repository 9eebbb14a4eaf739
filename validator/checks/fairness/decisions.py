"""The check of approval rates and errors in each protected group."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from validator.checks.fairness.attributes import ATTRIBUTES, ProtectedAttribute, protected_attributes
from validator.checks.presenting import sentences, value_of
from validator.decisions.alike import differ_for_few
from validator.decisions.approvals import deployed_approvals
from validator.declaration import MODELS, RULE, check
from validator.performance.selection import selection
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    caveat,
    conclusion,
    count,
    first_few,
    lead,
    say,
)
from validator.stats.arrays import Flags, Floats, weighted_mean
from validator.stats.contrasts import UNDEFINED, independent_difference, ratio_of_rates
from validator.stats.estimate import Estimate
from validator.stats.proportions import GroupRates, group_rates
from validator.study import Concern, Study, Trial

_JUSTIFY_THE_GAP = say(
    "Find which factors drive the gap. Record why they are needed, and "
    "whether a model with a smaller gap would serve as well."
)
"""The action that a finding on the unequal treatment of a protected group recommends."""
_APPROVED_LESS = Concern(
    limit="approval_ratio",
    title=say("A protected group is approved less often"),
    observation=say(
        "In {sample}, under {model}, the approval rate for {group} is {value:full} times that for {reference}."
    ),
    action=_JUSTIFY_THE_GAP,
    cause="unequal_treatment",
)
"""The concern that a protected group is approved less often than its reference group."""
_GOOD_DECLINED = Concern(
    limit="good_declined_gap",
    title=say("A protected group's good borrowers are declined more often"),
    observation=say(
        "In {sample}, under {model}, the share of good loans declined is {value:full} "
        "points higher for {group} than for {reference}."
    ),
    action=_JUSTIFY_THE_GAP,
    cause="unequal_treatment",
)
"""The concern that a protected group's good loans are declined more often than its reference group's."""
_GROUPS_SHOWN = 30
_MOST_UNKNOWN_DECLINES = 0.2
"""The share of a model's declines that may lack an outcome before its errors count as unknown."""


@dataclass(frozen=True)
class _GroupRow:
    """One group's row of the table. The reference group has no ratio."""

    label: Message
    cells: list[Cell]
    ratio: Measure | None = None
    """The group's approval rate over that of the reference group."""
    flagged: bool = False
    """Whether its approval ratio, or its gap in good loans declined, is amber or red."""


@check(
    "fairness.decisions",
    say("Approvals and errors by group"),
    needs=[ATTRIBUTES, MODELS, RULE],
    limits=["approval_ratio", "good_declined_gap"],
)
def decisions(study: Study) -> Iterator[Block]:
    """Test whether a deployed rule approves a protected group less often, or declines more of its good loans."""
    attributes = protected_attributes(study)
    family = sum(len(attribute.groups) - 1 for attribute in attributes)
    by_model = {
        model: [row for attribute in attributes for row in _group_rows(study, model, attribute, family)]
        for model in study.models
    }
    yield lead(sentences(*(_result_in_words(study, model, rows) for model, rows in by_model.items())))
    if unequal := [
        say("{groups} under {model}", groups=first_few(groups, 2), model=model)
        for model, rows in by_model.items()
        if (groups := [row.label for row in rows if row.flagged])
    ]:
        wording = say("In {sample}, applicants are declined materially more often for {cases}.")
        yield conclusion(wording.given(sample=study.reviewed.phrase, cases=first_few(unequal, 2)))
    if any(_outcomes_doubt(study, model) for model in study.models):
        yield caveat(say("Many declined applicants have no outcome, so the errors shown are those among the rest."))
    if doubt := _absence_doubt(study):
        yield caveat(doubt)
    for attribute in attributes:
        if (group := attribute.reference) is not None and group not in attribute.groups:
            wording = say("The declared reference, {group}, has too few loans here. The most approved group stands in.")
            yield caveat(wording.given(group=attribute.label(group)))
    for model, rows in by_model.items():
        if len(rows) > _GROUPS_SHOWN:
            rows.sort(key=lambda row: not row.flagged)
        yield Table(
            title=study.reviewed.caption(say("Decisions of {model} under its deployed rule", model=model)),
            columns=[
                say("Group"),
                say("Rows"),
                say("Approved"),
                say("Ratio"),
                say("Good loans declined"),
                say("Gap, points"),
                say("Defaults approved"),
                say("Gap, points"),
            ],
            rows=[[row.label, *row.cells] for row in rows],
            shown=_GROUPS_SHOWN,
            note=say(
                "Ratios and gaps are against the reference group. A gap is evidence "
                "to explain, not proof of unlawful treatment."
            ),
        )


def _group_rows(study: Study, model: str, attribute: ProtectedAttribute, family: int) -> Iterator[_GroupRow]:
    """Measure each group's approvals and errors, and compare them with the reference group's."""
    loans, approved = study.reviewed, deployed_approvals(study, model)

    # The errors of all the groups would add up to the outcomes of those few.
    declines_few = np.bool_(differ_for_few(loans, approved, np.ones(len(loans))))

    def rates(event: Floats, among: Flags) -> GroupRates:
        part = loans.where(among)
        codes, groups = attribute.codes[part.rows], len(attribute.bins)
        found = group_rates(event[among], part.design, codes, groups)
        return replace(
            found, event_weight=np.where(part.shown_groups(codes, groups) & ~declines_few, found.event_weight, np.nan)
        )

    approval = group_rates(approved, loans.design, attribute.codes[loans.rows], len(attribute.bins))
    declined, accepted = rates(1 - approved, loans.outcome == 0), rates(approved, loans.outcome == 1)
    doubt = _outcomes_doubt(study, model) or _absence_doubt(study)
    reference = _reference_group(attribute, approval, study.evidence_rules.min_group_share)
    for group in attribute.groups:
        measure = partial(study.measure, model=model, sample=study.headline, item=attribute.item(group))
        label, size = attribute.label(group), count(approval.rows[group])
        rate = measure("group_approval_rate", approval.estimate(group), Unit.PERCENT)
        good = measure("good_declined", _shown_rate(declined, group), Unit.PERCENT)
        bad = measure("bad_approved", _shown_rate(accepted, group), Unit.PERCENT)
        if group == reference:
            yield _GroupRow(say("{group} (reference)", group=label), [size, rate, None, good, None, bad, None])
            continue
        trial = partial(Trial, family=family, details={"group": label, "reference": attribute.label(reference)})
        too_small = approval.effective[group] < study.evidence_rules.min_group_rows
        ratio_trial = trial(
            _APPROVED_LESS,
            doubt=say("The group is too small for a gap to show.") if too_small else _absence_doubt(study),
            screening=approval.rows[group] < study.evidence_rules.min_group_share * len(loans),
        )
        relative = ratio_of_rates(approval.estimate(group), approval.estimate(reference))
        ratio = measure("approval_ratio", relative, Unit.NUMBER, trial=ratio_trial)
        good_more, bad_more = (
            independent_difference(_shown_rate(errors, group), _shown_rate(errors, reference))
            for errors in (declined, accepted)
        )
        gap_trial = trial(_GOOD_DECLINED, int(declined.rows[group]), screening=True, doubt=doubt)
        good_gap = measure("good_declined_gap", good_more, Unit.POINTS, signed=True, trial=gap_trial)
        bad_gap = measure("bad_approved_gap", bad_more, Unit.POINTS, signed=True)
        cells: list[Cell] = [size, rate, ratio, good, good_gap, bad, bad_gap]
        yield _GroupRow(label, cells, ratio, ratio.flagged or good_gap.flagged)


def _absence_doubt(study: Study) -> Message | None:
    """Why no comparison of approvals can be green, if the declined applicants are not in the data."""
    doubt = say("The declined applicants seem to be missing from the data, so a gap in approvals would not show.")
    return doubt if (selected := selection(study)) and selected.absent else None


def _outcomes_doubt(study: Study, model: str) -> Message | None:
    """Why the share of good loans declined cannot be green, if many of the model's declines have no outcome."""
    loans = study.reviewed
    unknown = weighted_mean(np.isnan(loans.outcome), loans.weight * (1 - deployed_approvals(study, model)))
    return say("Many of the declined applicants have no outcome.") if unknown > _MOST_UNKNOWN_DECLINES else None


def _shown_rate(rates: GroupRates, group: int) -> Estimate:
    """The group's rate; undefined where it is withheld."""
    return UNDEFINED if np.isnan(rates.rate[group]) else rates.estimate(group)


def _reference_group(attribute: ProtectedAttribute, approval: GroupRates, least_share: float) -> int:
    """The group to compare with: the declared one if it can be shown, or else the sizeable one approved most often."""
    if attribute.reference in attribute.groups:
        return attribute.reference
    least = min(least_share * approval.weight.sum(), approval.weight[attribute.groups].max())
    return max(attribute.groups, key=lambda group: (approval.weight[group] >= least, approval.rate[group]))


def _result_in_words(study: Study, model: str, rows: list[_GroupRow]) -> Message:
    """Sentences on the model's worst approval ratio, and on which groups are past a limit."""
    ratios = [(row.ratio, row.label) for row in rows if row.ratio and row.ratio.value is not None]
    if not ratios:
        return say("{model} approves no one in the reference groups, so no ratio is defined.", model=model)
    lowest, label = min(ratios, key=lambda pair: (not pair[0].flagged, value_of(pair[0])))
    first = say(
        "In {sample}, {model} approves {group} {ratio:full} times as often as its reference group.",
        sample=study.reviewed.phrase,
        model=model,
        group=label,
        ratio=lowest,
    )
    if flagged := [row.label for row in rows if row.flagged]:
        wording = say("The gap in approvals or in good loans declined is past the limit for {groups}.")
        return sentences(first, wording.given(groups=first_few(flagged, 3)))
    if lowest.rating == "inconclusive":
        return sentences(first, say("That is the lowest ratio, and the evidence on it is inconclusive."))
    return sentences(first, say("That is the lowest ratio, and no gap is shown to be past a limit."))
