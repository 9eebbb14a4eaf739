"""The proposal to promote a challenger or keep the champion, by the policy's rule."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

from validator.checks.comparison.earlier_test import lost_live_test
from validator.checks.comparison.gaps import deciding_gap
from validator.checks.comparison.repricing import needs_recorded_prices
from validator.checks.comparison.reversal import reversed_gap
from validator.checks.comparison.settling import is_no_better, lead_over_moved_champion, trifle
from validator.checks.presenting import sentences
from validator.decisions.arms import is_tested_live
from validator.decisions.few import swaps_few
from validator.engine import Assessment
from validator.results import Finding, Measure, Message, Verdict, say, say_count
from validator.reviews.conditions import Condition, conditions_on, fails_sensitivity
from validator.reviews.faults import Faults, faults_of, quoted_titles
from validator.reviews.unsettled import Objection, check_titles, unsettled_gain
from validator.study import Study

_STRONGEST_FIRST: list[Verdict] = ["promote", "promote_with_conditions", "insufficient_evidence", "keep"]
"""The verdicts, from the best for a challenger to the worst."""
_RULE_ALONE = Objection(
    say("the champion would earn as much or more if it approved as many"),
    say("If that approval rate is wanted, move the champion's cut-off."),
)
"""The objection to a challenger that owes its whole gain to its rule."""


@dataclass(frozen=True)
class Case:
    """The verdict on one challenger, and what it rests on."""

    verdict: Verdict
    gain: Measure
    """Its gain in profit: as measured or, where declined applicants leave that open, as estimated."""
    objections: list[Objection] = field(default_factory=list)
    """Why it is not proposed for promotion; empty if it is."""
    conditions: list[Condition] = field(default_factory=list)
    """What its promotion is conditional on."""


@dataclass(frozen=True)
class Proposal:
    """The case for each challenger, and which of them is the strongest."""

    cases: dict[str, Case]
    """The case for each challenger, by name."""
    challenger: str
    """The name of the challenger whose case is strongest."""

    @property
    def leading(self) -> Case:
        """The strongest case."""
        return self.cases[self.challenger]

    def in_words(self, champion: str) -> Message:
        """Whether the strongest challenger should replace the champion, and on what conditions or else why not."""
        case, names = self.leading, {"model": self.challenger, "champion": champion}
        if case.conditions:
            wording = say_count(
                "{model} is proposed to replace {champion}, on {count} condition.",
                "{model} is proposed to replace {champion}, on {count} conditions.",
                len(case.conditions),
            )
            return wording.given(**names)
        if not case.objections:
            return say("{model} meets every condition of the policy for replacing {champion}.").given(**names)
        reasons = [objection.reason for objection in case.objections]
        refusal = say("{model} is not proposed for promotion: {reasons}.").given(reasons=reasons, **names)
        return sentences(refusal, *(objection.remedy for objection in case.objections))


def propose(assessment: Assessment) -> Proposal | None:
    """Weigh each challenger against the champion. There is no proposal where none was compared in money."""
    compared = [name for name in assessment.study.spec.challengers if assessment.metric("profit_difference", name)]
    cases = {name: _weigh(assessment, name) for name in compared}

    def weakness(name: str) -> tuple[int, float]:
        gain = cases[name].gain.value
        return _STRONGEST_FIRST.index(cases[name].verdict), math.inf if gain is None else -gain

    return Proposal(cases, min(cases, key=weakness)) if cases else None


def _weigh(assessment: Assessment, name: str) -> Case:
    """The verdict on one challenger. Keeping the champion needs proof too: that the other is no better, or unfit."""
    faults, gain = faults_of(assessment, name), deciding_gap(assessment.study, name)
    if faults.invalidating and not any(finding.severe for finding in faults.in_champion):
        return Case("keep", gain, [_on_findings(say("it is invalid in view of {titles}"), faults.invalidating)])
    if faults.in_champion:
        voided = _on_findings(say("no gain or loss can be established in view of {titles}"), faults.in_champion)
        return Case("insufficient_evidence", gain, [voided])
    if unfit := assessment.study.why_unfit(assessment.study.headline) or assessment.study.lost_holdout:
        return Case("insufficient_evidence", gain, [Objection(say("these loans can establish nothing"), unfit)])
    if against := list(_reasons_to_keep(assessment, name, gain, faults)):
        return Case("keep", gain, against)
    if doubts := list(_doubts(assessment, name, gain, faults)):
        return Case("insufficient_evidence", gain, doubts)
    conditions = conditions_on(assessment, name, gain, faults.conditions)
    return Case("promote_with_conditions" if conditions else "promote", gain, conditions=conditions)


def _reasons_to_keep(assessment: Assessment, name: str, gain: Measure, faults: Faults) -> Iterator[Objection]:
    """What shows that the challenger is no better, or is unfit as it stands."""
    if not reversed_gap(assessment.study, name):
        yield from _no_better_in_money(assessment.study, name, gain)
    if lost_live_test(assessment.study, name) and not gain.flagged and not _has_won_since(assessment.study, name, gain):
        yield Objection(say("it earned less than the champion in the live test"))
    if faults.blocking:
        yield _on_findings(say("it is unfit as it stands, in view of {titles}"), faults.blocking)


def _has_won_since(study: Study, name: str, gain: Measure) -> bool:
    """Whether the part of a live test that is under review establishes a gain, whatever the rest of it showed."""
    return is_tested_live(study, name) and gain.rating == "green"


def _no_better_in_money(study: Study, name: str, gain: Measure) -> Iterator[Objection]:
    """What shows that the challenger earns no more than the champion does, or would with its cut-off moved."""
    lead = lead_over_moved_champion(study, name)
    if gain.flagged:
        yield Objection(say("it earns less than the policy asks of a challenger"))
    elif is_no_better(study, name) and swaps_few(study, name):
        yield Objection(say("it changes too few decisions to gain anything that matters"))
    elif is_no_better(study, name):
        yield Objection(
            say("it is shown to earn about the same as the champion at best"),
            say("No more loans are needed to rule out a gain that matters."),
        )
    elif lead and lead.between(study.tail)[1] < trifle(study, name):
        yield _RULE_ALONE


def _doubts(assessment: Assessment, name: str, gain: Measure, faults: Faults) -> Iterator[Objection]:
    """What is still open, each with what would settle it."""
    rule = assessment.policy.promotion
    if faults.suspected:
        yield _on_findings(say("its gain may come from a leak, in view of {titles}"), faults.suspected)
    elif reversed_gap(assessment.study, name) or lost_live_test(assessment.study, name):
        yield Objection(
            say("the latest loans contradict the earlier ones"),
            say("Find what changed. If it is there to stay, compare the models on the loans since then."),
        )
    elif gain.rating != "green":
        yield unsettled_gain(assessment, name, gain)
    elif lead_over_moved_champion(assessment.study, name):
        yield _RULE_ALONE
    elif needs_recorded_prices(assessment.study, name):
        yield Objection(
            say("its gain holds only at the recorded prices, which the champion's score has set"),
            say(
                "State the prices that it would charge under [models.{model}.economics], and compare again.", model=name
            ),
        )
    elif rule.must_survive_sensitivity and fails_sensitivity(assessment, name):
        yield Objection(
            say("its gain is not shown to survive a change in margin or loss given default"),
            say("The policy asks for a gain in every scenario of the two."),
        )
    if assessment.study.spec.models[name].has_pd and not _calibration(assessment, name) <= set(rule.calibration):
        yield Objection(say("its calibration is not shown to be as good as the policy asks"))
    if missing := [
        run.check.id
        for run in assessment.runs
        if run.left_out or run.result.state == "failed" or (run.result.required and run.result.state != "ran")
    ]:
        titles = check_titles(assessment, missing)
        yield Objection(say("the validation is incomplete"), say("It needs a result from {checks}.", checks=titles))


def _calibration(assessment: Assessment, name: str) -> set[str]:
    """The model's standing in calibration, and that of a required check there, which an amber must not hide."""
    unsettled = any(check.startswith("calibration.") for check in assessment.result_of(name).unsettled)
    return {assessment.chapter_standing("calibration", name), *["inconclusive"] * unsettled}


def _on_findings(wording: Message, findings: list[Finding]) -> Objection:
    """The objection that names these findings, with the action on the first as its remedy."""
    return Objection(wording.given(titles=quoted_titles(findings)), findings[0].action)
