"""The proposal to promote a challenger or keep the champion, by the policy's rule."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from validator.engine.assessment import Assessment, standing
from validator.results import Finding, Measure, Message, Value, Verdict, first_few, say, say_count

_GRAVITIES = ["amber", "red", "severe"]
"""How grave a finding can be, in rising order."""
_STRONGEST_FIRST: list[Verdict] = ["promote", "insufficient_evidence", "keep"]
"""The verdicts, from the best for a challenger to the worst."""
_NOT_ESTABLISHED = say("its gain in money is not established")
"""The reason given against a challenger whose gain in profit is inconclusive."""


@dataclass(frozen=True)
class Proposal:
    """The verdict on each challenger, with the reasons against the one whose case is strongest."""

    verdicts: dict[str, Verdict]
    """The verdict on each challenger, by name."""
    challenger: str
    """The name of the challenger whose case is strongest."""
    reasons: list[Message]
    """Why that challenger is not proposed for promotion; empty if it is."""

    @property
    def verdict(self) -> Verdict:
        """The verdict on the challenger whose case is strongest."""
        return self.verdicts[self.challenger]

    @property
    def rests_on_gain_alone(self) -> bool:
        """Whether the only reason is that the gain is not established, which its interval already tells."""
        return self.reasons == [_NOT_ESTABLISHED]

    def in_words(self, champion: str) -> Message:
        """A sentence on whether the strongest challenger should replace the champion, and if not, why."""
        wording = (
            say("{model} is not proposed for promotion: {reasons}.")
            if self.reasons
            else say("{model} meets every condition of the policy for replacing {champion}.")
        )
        return wording.given(model=self.challenger, reasons=self.reasons, champion=champion)


def propose(assessment: Assessment) -> Proposal | None:
    """Weigh each challenger against the champion. There is no proposal where none was compared in money."""
    challengers = assessment.study.spec.challengers
    gains = {name: gain for name in challengers if (gain := assessment.metric("profit_difference", name))}
    cases = {name: _weigh(assessment, name, gain) for name, gain in gains.items()}
    verdicts = {name: verdict for name, (verdict, _) in cases.items()}

    def weakness(name: str) -> tuple[int, float]:
        gain = gains[name].value
        return _STRONGEST_FIRST.index(verdicts[name]), math.inf if gain is None else -gain

    leader = min(cases, key=weakness, default=None)
    return None if leader is None else Proposal(verdicts, leader, cases[leader][1])


def blocking_findings(assessment: Assessment, model: str) -> list[Finding]:
    """The findings against the model that are grave enough to block a promotion, one for each cause."""
    blocking = _GRAVITIES[_GRAVITIES.index(assessment.policy.promotion.blocked_by) :]
    grave = {
        (measure.check, measure.limit, measure.model)
        for measure in assessment.measures
        if measure.bears_on(model) and assessment.gravity(measure) in blocking
    }
    findings = {
        finding.id: finding for finding in assessment.findings if (finding.check, finding.limit, finding.model) in grave
    }
    return [finding for finding in findings.values() if finding.part_of not in findings]


def must_survive_sensitivity(assessment: Assessment) -> bool:
    """Whether the policy asks that a gain hold under other economics, and the data lets that be tested."""
    return bool(assessment.policy.promotion.must_survive_sensitivity and assessment.study.portfolio.pricing)


def quoted_titles(findings: Sequence[Finding]) -> list[Value]:
    """The first findings' titles in quotation marks, for a sentence."""
    return first_few([say("“{title}”", title=finding.title) for finding in findings], 2)


def _weigh(assessment: Assessment, name: str, gain: Measure) -> tuple[Verdict, list[Message]]:
    """The verdict on one challenger, and every reason for it."""
    blockers, runs = blocking_findings(assessment, name), assessment.runs
    against, doubts = [], []
    if gain.flagged:
        against.append(say("it earns less than the policy asks of a challenger"))
    elif gain.rating != "green":
        doubts.append(_NOT_ESTABLISHED)
    if its_own := [finding for finding in blockers if finding.model]:
        against.append(_standing_against(its_own))
    if common := [finding for finding in blockers if not finding.model]:
        doubts.append(_standing_against(common))
    unsettled = {run.check.chapter for run in runs if run.result.required and standing([run], name) == "inconclusive"}
    # An amber from another calibration check must not hide that the required one is inconclusive.
    calibration = {assessment.chapter_standing("calibration", name), *["inconclusive"] * ("calibration" in unsettled)}
    if assessment.study.spec.models[name].has_pd and not calibration <= set(assessment.policy.promotion.calibration):
        doubts.append(say("its calibration is not shown to be adequate"))
    if must_survive_sensitivity(assessment) and gain.rating == "green":
        worst = assessment.metric("worst_profit_difference", name)
        if worst is None or not (worst.value or 0) > 0:
            doubts.append(say("its gain is not shown to survive a change in margin or loss given default"))
    if unsettled - {"calibration"} or any(
        run.left_out or run.result.state == "failed" or (run.result.required and run.result.state != "ran")
        for run in runs
    ):
        doubts.append(say("the validation is incomplete"))
    if against and not any(finding.severe for finding in common):
        return "keep", against + doubts
    return ("insufficient_evidence", against + doubts) if doubts else ("promote", [])


def _standing_against(findings: Sequence[Finding]) -> Message:
    """The reason against a promotion that names these blocking findings."""
    wording = say_count(
        "the finding {titles} stands against it", "the findings {titles} stand against it", len(findings)
    )
    return wording.given(titles=quoted_titles(findings))
