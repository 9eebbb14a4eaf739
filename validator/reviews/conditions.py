"""The conditions of a promotion: what must be done, or watched, if the challenger goes live."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from validator.checks.comparison.earlier_test import won_live_test
from validator.checks.comparison.gaps import gain_is_from_rule
from validator.checks.comparison.repricing import gain_from_terms
from validator.checks.leaks import inputs_in_use
from validator.decisions.absent import swap_ins_are_absent
from validator.decisions.arms import is_tested_live
from validator.decisions.prices import has_own_prices
from validator.engine import Assessment
from validator.profiling.leaks import is_confirmed
from validator.results import Finding, Measure, Message, first_few, say
from validator.reviews.unsettled import check_titles
from validator.study import Study


@dataclass(frozen=True)
class Condition:
    """One condition of a promotion."""

    title: Message
    """The fault, or the open question, that it answers."""
    observation: Message
    """What was seen."""
    action: Message
    """What must be done about it."""


def conditions_on(assessment: Assessment, name: str, gain: Measure, findings: Sequence[Finding]) -> list[Condition]:
    """The conditions on a challenger whose gain is established: its red findings, what is open, then its ambers."""
    on_findings = [Condition(finding.title, finding.observations[0], finding.action) for finding in findings]
    reds = sum(finding.rating == "red" for finding in findings)
    return [*on_findings[:reds], *_open_questions(assessment, name, gain), *on_findings[reds:]]


def fails_sensitivity(assessment: Assessment, name: str) -> bool:
    """Whether other economics can be tried, and the challenger's gain is not above zero under all of them."""
    worst = assessment.metric("worst_profit_difference", name)
    return assessment.study.spec.is_priced and not (worst and (worst.value or 0) > 0)


def _open_questions(assessment: Assessment, name: str, gain: Measure) -> Iterator[Condition]:
    """The conditions that come from what the data could not settle, and not from a finding."""
    is_estimated = gain.metric == "estimated_profit_difference"
    is_live = is_tested_live(assessment.study, name) or won_live_test(assessment.study, name)
    if not is_live and (is_estimated or swap_ins_are_absent(assessment.study, name)):
        yield Condition(
            say("The gain is partly an estimate") if is_estimated else say("The gain covers approved loans only"),
            say("Some whom the challenger would approve were declined, and so have no outcome."),
            say("Approve such applicants in a limited live test first, and compare again on its outcomes."),
        )
    if gain_is_from_rule(assessment.study, name):
        yield Condition(
            say("The gain comes mostly from the rule"),
            say("At the champion's approval rate, less than half of it would remain."),
            say("Confirm that the new approval rate is wanted, and weigh moving the champion's cut-off instead."),
        )
    if (
        not is_live
        and has_own_prices(assessment.study, name)
        and gain_from_terms(assessment.study, name) > (gain.value or 0) / 2
    ):
        yield Condition(
            say("The gain comes mostly from prices and limits"),
            say("It holds only if applicants take the new offers as they took the old, and repay them as well."),
            say("Make the new offers in a limited live test first, and compare again on its outcomes."),
        )
    if new_inputs := _unconfirmed_new_inputs(assessment.study, name):
        yield Condition(
            say("The gain may rest on new inputs"),
            say(
                "Only the challenger reads {names}, and a weak leak looks like a good feature.",
                names=first_few(new_inputs),
            ),
            say("Confirm that each is known when the loan is decided, and list it in data.known_at_decision."),
        )
    if fails_sensitivity(assessment, name):
        yield Condition(
            say("The gain depends on the economics"),
            say("In at least one scenario of margin and LGD, the gain is not above zero."),
            say("Have the margin and the LGD confirmed, and compare again if either moves."),
        )
    if unsettled := assessment.result_of(name).unsettled:
        titles = check_titles(assessment, unsettled)
        yield Condition(
            say("A required check is inconclusive"),
            say("There is no answer from {checks}.", checks=titles),
            say("Repeat the test when more outcomes are in, and do not rely on what it would show until then."),
        )


def _unconfirmed_new_inputs(study: Study, name: str) -> list[str]:
    """The columns that the challenger is known to read and the champion is known not to, of unconfirmed timing."""
    champion = study.spec.champion
    new = (column for column in inputs_in_use(study, name) if champion not in study.possible_users(column))
    return [column for column in new if not is_confirmed(study, column)]
