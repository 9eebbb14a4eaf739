from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from validator.checks.fairness.attributes import Attribute
from validator.checks.fairness.declared import ATTRIBUTES, comparable, group_label
from validator.checks.presenting import sentences, value_of
from validator.decisions.approvals import deployed_approvals
from validator.declaration import RULE, check
from validator.portfolio import RARE_LABEL_ROWS
from validator.results import (
    Block,
    Cell,
    Measure,
    Message,
    Table,
    Unit,
    conclusion,
    count,
    first_few,
    lead,
    say,
)
from validator.stats.arrays import Flags, Floats
from validator.stats.contrasts import UNDEFINED, independent_difference, ratio_of_rates
from validator.stats.estimate import Estimate
from validator.stats.proportions import GroupRates, group_rates
from validator.study import Concern, Study, Trial

_JUSTIFY = say(
    "Find which factors drive the gap. Record why they are needed, and "
    "whether a model with a smaller gap would serve as well."
)
_APPROVED_LESS = Concern(
    limit="approval_ratio",
    title=say("A protected group is approved less often"),
    observation=say("Under {model}, the approval rate for {group} is {value:full} times that for {reference}."),
    action=_JUSTIFY,
    cause="unequal_treatment",
)
_GOOD_DECLINED = Concern(
    limit="good_declined_gap",
    title=say("A protected group's good borrowers are declined more often"),
    observation=say(
        "Under {model}, the share of good loans declined is {value:full} "
        "points higher for {group} than for {reference}."
    ),
    action=_JUSTIFY,
    cause="unequal_treatment",
)
# A tiny group would top the approval rates by luck, and make every other group look bad.
_SMALLEST_REFERENCE = 0.05
_SHOWN = 30


@dataclass(frozen=True)
class _Line:
    label: Message
    cells: list[Cell]
    ratio: Measure | None = None
    good_gap: Measure | None = None

    @property
    def flagged(self) -> bool:
        return any(one and one.flagged for one in (self.ratio, self.good_gap))


@check(
    "fairness.decisions",
    say("Approvals and errors by group"),
    needs=[ATTRIBUTES, RULE],
    limits=["approval_ratio", "good_declined_gap"],
)
def decisions(study: Study) -> Iterator[Block]:
    found = comparable(study)
    family = sum(len(attribute.groups) - 1 for attribute in found)
    lines = {model: [line for one in found for line in _lines(study, model, one, family)] for model in study.models}
    yield lead(sentences(*(_verdict(model, own) for model, own in lines.items())))
    if unequal := [_verdict(model, own) for model, own in lines.items() if any(line.flagged for line in own)]:
        yield conclusion(unequal[0])
    for model, own in lines.items():
        if len(own) > _SHOWN:
            own.sort(key=lambda line: not line.flagged)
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
            rows=[[line.label, *line.cells] for line in own],
            shown=_SHOWN,
            note=say(
                "Ratios and gaps are against the reference group. A gap is evidence "
                "to explain, not proof of unlawful treatment."
            ),
        )


def _lines(study: Study, model: str, attribute: Attribute, family: int) -> Iterator[_Line]:
    loans, approved = study.reviewed, deployed_approvals(study, model)

    def among(chosen: Flags, event: Floats) -> GroupRates:
        part = loans.where(chosen)
        return group_rates(event[chosen], part.design, attribute.codes[part.rows], len(attribute.labels))

    approval = group_rates(approved, loans.design, attribute.codes[loans.rows], len(attribute.labels))
    declined, accepted = among(loans.outcome == 0, 1 - approved), among(loans.outcome == 1, approved)
    reference = _reference(attribute, approval)
    for group in attribute.groups:
        measure = partial(study.measure, model=model, sample=study.headline, item=attribute.item(group))
        label, size = group_label(attribute, group), count(approval.rows[group])
        rate = measure("group_approval_rate", approval.estimate(group), Unit.PERCENT)
        good = measure("good_declined", _estimate(declined, group), Unit.PERCENT)
        bad = measure("bad_approved", _estimate(accepted, group), Unit.PERCENT)
        if group == reference:
            yield _Line(say("{group} (reference)", group=label), [size, rate, None, good, None, bad, None])
            continue
        trial = partial(Trial, family=family, details={"group": label, "reference": group_label(attribute, reference)})
        relative = ratio_of_rates(approval.estimate(group), approval.estimate(reference))
        ratio = measure(
            "approval_ratio",
            relative,
            Unit.NUMBER,
            trial=trial(
                _APPROVED_LESS,
                doubt=_doubt(approval, group),
                screening=approval.rows[group] < _SMALLEST_REFERENCE * len(loans),
            ),
        )
        good_more, bad_more = (
            independent_difference(_estimate(one, group), _estimate(one, reference)) for one in (declined, accepted)
        )
        good_gap = measure(
            "good_declined_gap",
            good_more,
            Unit.POINTS,
            signed=True,
            trial=trial(_GOOD_DECLINED, int(declined.rows[group]), screening=True),
        )
        bad_gap = measure("bad_approved_gap", bad_more, Unit.POINTS, signed=True)
        yield _Line(label, [size, rate, ratio, good, good_gap, bad, bad_gap], ratio, good_gap)


def _doubt(approval: GroupRates, group: int) -> Message | None:
    return say("The group is too small for a gap to show.") if approval.effective[group] < 3 * RARE_LABEL_ROWS else None


def _estimate(found: GroupRates, group: int) -> Estimate:
    return found.estimate(group) if found.rows[group] >= RARE_LABEL_ROWS else UNDEFINED


def _reference(attribute: Attribute, approval: GroupRates) -> int:
    """As declared, or else the sizeable group that is approved most often."""
    if attribute.reference is not None:
        return attribute.reference
    least = min(_SMALLEST_REFERENCE * approval.weight.sum(), approval.weight[attribute.groups].max())
    return max(attribute.groups, key=lambda group: (approval.weight[group] >= least, approval.rate[group]))


def _verdict(model: str, lines: list[_Line]) -> Message:
    ratios = [(line.ratio, line.label) for line in lines if line.ratio and line.ratio.value is not None]
    if not ratios:
        return say("{model} approves no one in the reference groups, so no ratio is defined.", model=model)
    lowest, label = min(ratios, key=lambda pair: (not pair[0].flagged, value_of(pair[0])))
    first = say(
        "Under {model}, {group} is approved {ratio:full} times as often as its reference group.",
        model=model,
        group=label,
        ratio=lowest,
    )
    if flagged := [line.label for line in lines if line.flagged]:
        return sentences(
            first,
            say(
                "The gap in approvals or in good loans declined is past the limit for {groups}.",
                groups=first_few(flagged, 3),
            ),
        )
    return sentences(first, say("That is the lowest ratio, and no gap is shown to be past a limit."))
