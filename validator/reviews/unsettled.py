"""What the evidence leaves open, and what would settle it."""

from collections.abc import Collection
from dataclasses import dataclass

from validator.checks.comparison.arm_balance import balance_doubt, unmeasurable_doubt
from validator.checks.comparison.doubts import absence_doubt, idle_rule_doubt
from validator.checks.comparison.earlier_test import won_live_test
from validator.checks.comparison.settling import hangs_on_later_risk, settling, settling_in_words
from validator.checks.presenting import sentences
from validator.decisions.arms import is_tested_live
from validator.decisions.declines import has_declines
from validator.engine import Assessment
from validator.engine.execution import first_doubt
from validator.performance.periods import immaturity_doubt
from validator.results import Measure, Message, ModelResult, Value, first_few, say

_CHECKS_EXPLAINED = 2
"""How many of the checks that leave a validation incomplete the summary explains."""
_LIVE_TEST = say("A live test would settle it: approve a random share of those whom only {model} would approve.")
"""The remedy where the gain hangs on applicants who were declined."""


@dataclass(frozen=True)
class Objection:
    """A reason not to promote a challenger, with what would remove it."""

    reason: Message
    """A clause that follows "it is not proposed for promotion"."""
    remedy: Message | None = None
    """A sentence on what would settle it, where anything would."""


def unsettled_gain(assessment: Assessment, name: str, gain: Measure) -> Objection:
    """The objection that a gain is not established, with the input, the wait or the loans that would settle it."""
    study = assessment.study
    if idle := idle_rule_doubt(study, name):
        remedy = idle
    elif study.reviewed.in_sample:
        remedy = say("It needs loans that neither model was fitted on: name them in data.sample.")
    elif immaturity_doubt(study):
        remedy = say("Compare again when the loans have had time to default, or on older ones.")
    elif absent := absence_doubt(study, name):
        remedy = sentences(absent, say("Add the declined applicants, with their scores and no outcome."))
    elif is_tested_live(study, name) and (unsound := unmeasurable_doubt(study, name) or balance_doubt(study, name)):
        remedy = unsound
    elif won_live_test(study, name):
        remedy = say("The live test as a whole does show a gain. To decide on it, give all its applicants one sample.")
    elif hangs_on_later_risk(study, name):
        remedy = say("It hangs on the risk past the horizon. A default curve, or a longer horizon, would settle it.")
    elif needed := settling(study, name):
        remedy = settling_in_words(study, name, needed)
    elif has_declines(study) and not is_tested_live(study, name):
        remedy = sentences(gain.doubt, _LIVE_TEST.given(model=name))
    else:
        remedy = gain.doubt or say("More loans with known outcomes would settle it.")
    return Objection(say("its gain in money is not established"), remedy)


def missing_comparison(assessment: Assessment) -> Message | None:
    """Why there are challengers and no proposal, with the input that it lacks."""
    result = next((run.result for run in assessment.runs if run.check.id == "comparison.profit"), None)
    if not (assessment.study.spec.challengers and result and result.explanation):
        return None
    return sentences(
        say(
            "No proposal is made on {models}, for want of a comparison in money.",
            models=assessment.study.spec.challengers,
        ),
        result.explanation,
        say("The spec key {key} would enable it.", key=result.enabled_by) if result.enabled_by else None,
    )


def why_incomplete(assessment: Assessment, model: ModelResult) -> Message | None:
    """Which checks leave the model's validation incomplete, and why each has no answer."""
    reasons = []
    for run in assessment.runs:
        if run.check.id in model.unsettled and not run.left_out:
            wording = say("“{title}” is inconclusive.") if run.result.state == "ran" else say("“{title}” did not run.")
            doubt = first_doubt(measure for measure in run.measures if measure.bears_on(model.name))
            reasons.append(sentences(wording.given(title=run.check.title), doubt or run.result.explanation))
    if left_out := [run.check.id for run in assessment.runs if run.left_out]:
        reasons.append(say("This run left out {checks}.", checks=check_titles(assessment, left_out)))
    return sentences(*reasons[:_CHECKS_EXPLAINED]) if reasons else None


def check_titles(assessment: Assessment, ids: Collection[str]) -> list[Value]:
    """The first titles of these checks, the required ones first, in quotation marks for a sentence."""
    runs = sorted((run for run in assessment.runs if run.check.id in ids), key=lambda run: not run.result.required)
    return first_few([say("“{title}”", title=run.check.title) for run in runs], 2)
