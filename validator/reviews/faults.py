"""How each finding bears on a promotion: it voids the comparison, blocks the challenger, or is a condition."""

from collections.abc import Sequence
from dataclasses import dataclass

from validator.engine import Assessment
from validator.results import Finding, Measure, Value, first_few, say

_GRAVITIES = ["amber", "red", "severe"]
"""How grave a finding can be, in rising order."""
_OF_THE_COMPARISON = "comparison."
"""The start of the ids of the checks whose findings are the comparison's result, and no fault of a model."""
_LIMITS_ON_LEVEL = {"defaults_over_pd", "pd_over_defaults"}
"""The policy's limits on the overall level of the PDs."""


@dataclass(frozen=True)
class Faults:
    """The findings on a challenger and the champion, by what they mean for the challenger's promotion."""

    invalidating: list[Finding]
    """The severe findings that count against the challenger and not against the champion."""
    in_champion: list[Finding]
    """The leaks and invalid samples, found or suspected, that count against the champion. No comparison stands."""
    suspected: list[Finding]
    """The leaks that are suspected in the challenger alone."""
    blocking: list[Finding]
    """The challenger's other findings that the policy lets block it."""
    conditions: list[Finding]
    """The rest of the challenger's findings: the gravest first, and its own before those on the data."""


def faults_of(assessment: Assessment, challenger: str) -> Faults:
    """Sort the findings on a challenger, one for each cause."""
    champions = assessment.findings_against(assessment.study.spec.champion)
    in_champion = [finding for finding in champions if _is_on_validity(assessment, finding)]
    findings = [
        finding
        for finding in assessment.findings_against(challenger)
        if not finding.check.startswith(_OF_THE_COMPARISON)
    ]
    leaks = [finding for finding in findings if _is_on_validity(assessment, finding)]
    its_own = [finding for finding in leaks if finding not in in_champion]
    others = [finding for finding in findings if finding not in leaks]
    blocking = [finding for finding in others if _blocks(assessment, finding, challenger)]
    conditions = [finding for finding in _one_per_cause(others) if finding not in blocking]
    return Faults(
        invalidating=_one_per_cause([finding for finding in its_own if finding.severe]),
        in_champion=_one_per_cause(in_champion),
        suspected=_one_per_cause([finding for finding in its_own if not finding.severe]),
        blocking=_one_per_cause(blocking),
        conditions=sorted(conditions, key=lambda finding: (finding.rating != "red", finding.model is None)),
    )


def red_findings(assessment: Assessment, model: str) -> list[Finding]:
    """The red findings that count against the model, one for each cause."""
    return _one_per_cause([finding for finding in assessment.findings_against(model) if finding.rating == "red"])


def quoted_titles(findings: Sequence[Finding]) -> list[Value]:
    """The first findings' titles, for a sentence."""
    return first_few(list(map(_quoted_title, findings)), 2)


def _quoted_title(finding: Finding) -> Value:
    """A finding's title in quotation marks, with what it is about."""
    wording = say("“{title}” ({items})") if finding.items else say("“{title}”")
    return wording.given(title=finding.title, items=first_few(finding.items, 2))


def _is_on_validity(assessment: Assessment, finding: Finding) -> bool:
    """Whether the finding is of an invalid sample or of a leak, be that only suspected."""
    return finding.severe or (finding.check == "data.leakage" and assessment.policy.limits[finding.limit].severe)


def _one_per_cause(findings: list[Finding]) -> list[Finding]:
    """The findings less those that are shown under another one of them."""
    ids = {finding.id for finding in findings}
    return [finding for finding in findings if finding.part_of not in ids]


def _blocks(assessment: Assessment, finding: Finding, challenger: str) -> bool:
    """Whether the finding is grave enough to block the challenger, and the policy excuses it in no way."""
    rule = assessment.policy.promotion
    blocking = _GRAVITIES[_GRAVITIES.index(rule.blocked_by) :]
    return any(
        measure.bears_on(challenger)
        and assessment.gravity(measure) in blocking
        and not ("shared" in rule.excuses and _champion_shares(assessment, measure))
        and not ("calibration" in rule.excuses and _is_priced_in(assessment, measure, challenger))
        for measure in assessment.measures_behind(finding)
    )


def _champion_shares(assessment: Assessment, fault: Measure) -> bool:
    """Whether the champion has a fault of the same cause, or is not shown to do better on the very same figure."""
    assert fault.limit
    limit, champion = assessment.policy.limits[fault.limit], assessment.study.spec.champion
    ends = (fault.value, fault.value) if fault.low is None else (fault.low, fault.high)
    for measure in assessment.measures:
        if not measure.bears_on(champion):
            continue
        is_same_figure = (measure.metric, measure.sample, measure.item) == (fault.metric, fault.sample, fault.item)
        if measure.rating in (fault.rating, "red") and (
            is_same_figure or (fault.cause and measure.cause == fault.cause)
        ):
            return True
        if is_same_figure and measure.value is not None and ends[0] is not None and ends[1] is not None:
            at_best, _ = limit.best_and_worst(ends[0], ends[1])
            if limit.badness(measure.value) >= at_best:
                return True
    return False


def _is_priced_in(assessment: Assessment, fault: Measure, challenger: str) -> bool:
    """Whether the fault is in PDs that serve only to decide, so that the gain in money already bears its cost.

    A rule on PDs whose whole level is wrong is not the rule that the lender means, so that is not excused.
    """
    spec = assessment.study.spec
    if fault.cause != "miscalibration" or spec.use not in (None, "decisions"):
        return False
    rule = spec.rule_of(challenger)
    reds = {finding.limit for finding in assessment.findings if finding.model == challenger and finding.rating == "red"}
    return not (rule and rule.decides_on_pd and reds & _LIMITS_ON_LEVEL)
