"""The sign-off page, which sets out the proposal and its evidence for a credit committee."""

from collections.abc import Sequence

from validator.checks.comparison.settling import todays_profit
from validator.checks.comparison.wording import gain_in_scale
from validator.checks.presenting import sentences, value_of
from validator.decisions.arms import is_tested_live
from validator.decisions.volume import yearly_factor
from validator.engine import Assessment
from validator.results import (
    LEVEL_WORDS,
    RATING_WORDS,
    VERDICT_WORDS,
    Cell,
    Exhibit,
    Message,
    SignOff,
    Table,
    Text,
    caveat,
    count,
    lead,
    money,
    say,
)
from validator.reviews.conditions import Condition
from validator.reviews.faults import quoted_titles, red_findings
from validator.reviews.promotion import Case, Proposal

_BLOCKING_WORDS = {"amber": say("amber or red"), "red": say("red"), "severe": say("severe")}
"""The words for the findings that block a promotion, for each value of the policy's `blocked_by`."""
_EXCUSE_WORDS = {
    "shared": say("A fault that the champion shares does not block."),
    "calibration": say("For decisions, miscalibration blocks only where the rule uses PDs whose level is wrong."),
}
"""The sentence for each of the policy's `excuses`."""


def sign_off_page(assessment: Assessment, proposal: Proposal) -> SignOff:
    """The proposal with its conditions, the evidence on each model, and what the checks say of the leading one."""
    champion, leader, cases = assessment.study.spec.champion, proposal.challenger, proposal.cases
    lifted = [
        block.model_copy(update={"placement": "body"})
        for run in sorted(assessment.runs, key=lambda run: run.check.chapter != "comparison")
        for block in run.exhibits
        if block.placement == "sign_off" and block.about in (None, leader)
    ]
    evidence = Table(
        title=say("The evidence on each model"),
        columns=[
            say("Model"),
            say("Profit"),
            say("Gain over champion"),
            say("Relative"),
            *([say("A year")] if yearly_factor(assessment.study) else []),
            say("Gini gain, points"),
            say("Calibration"),
            say("Overall"),
            say("Proposal"),
        ],
        rows=[_evidence_row(assessment, name, cases.get(name)) for name in [champion, *cases]],
        emphasis=[1 + list(cases).index(leader)] if len(cases) > 1 else [],
        note=_promotion_rule_in_words(assessment),
    )
    conditions = [_conditions_table(proposal.leading.conditions)] if proposal.leading.conditions else []
    blocks: list[Exhibit] = [lead(proposal.in_words(champion)), *conditions, evidence, *lifted]
    # Sentences open the page and caveats close it.
    blocks.sort(key=lambda block: (2 if block.role == "caveat" else 0) if isinstance(block, Text) else 1)
    if proposal.leading.objections and (faults := red_findings(assessment, champion)):
        wording = say("Keeping {model} does not clear it. Still to be mended: {faults}.")
        blocks.append(caveat(wording.given(model=champion, faults=quoted_titles(faults))))
    verdicts = {name: case.verdict for name, case in cases.items()}
    return SignOff(verdict=verdicts[leader], challenger=leader, verdicts=verdicts, blocks=blocks)


def _conditions_table(conditions: Sequence[Condition]) -> Table:
    """The table that lists every condition of the promotion."""
    found = say("{title}. {observation}")
    return Table(
        title=say("The conditions"),
        columns=[say("No."), say("What was found"), say("What must be done")],
        rows=[
            [count(place), found.given(title=condition.title, observation=condition.observation), condition.action]
            for place, condition in enumerate(conditions, 1)
        ],
    )


def _promotion_rule_in_words(assessment: Assessment) -> Message:
    """The policy's rule for a promotion, for the note under the evidence."""
    rule = assessment.policy.promotion
    accepted = [RATING_WORDS[rating] for rating in rule.calibration]
    return sentences(
        say(
            "The policy proposes promotion when the whole interval of the gain clears its limit, no leak is suspected, "
            "and no {blocking} finding counts against the challenger.",
            blocking=_BLOCKING_WORDS[rule.blocked_by],
        ),
        *(_EXCUSE_WORDS[excuse] for excuse in rule.excuses),
        say("Its calibration must be rated one of {ratings}.", ratings=accepted)
        if set(RATING_WORDS) - set(rule.calibration)
        else None,
        say("The gain must also stay above zero in every scenario of margin and LGD.")
        if rule.must_survive_sensitivity
        else None,
    )


def _profit_cell(assessment: Assessment, name: str, case: Case | None) -> Cell:
    """A model's profit on the same footing as the gain beside it."""
    if case and case.gain.value is None:
        return case.gain.bare()
    if case and is_tested_live(assessment.study, name):
        return money(todays_profit(assessment.study, name) + value_of(case.gain))
    profits = (assessment.metric(metric, name) for metric in ("arm_profit", "estimated_profit", "profit"))
    return next((profit.bare() for profit in profits if profit), None)


def _evidence_row(assessment: Assessment, name: str, case: Case | None) -> list[Cell]:
    """One model's row in the sign-off page's table: its profit, gains, ratings and verdict."""
    share, yearly = (
        figure and figure.bare() for figure in (gain_in_scale(assessment.study, name) if case else (None, None))
    )
    calibration = assessment.chapter_standing("calibration", name)
    return [
        name,
        _profit_cell(assessment, name, case),
        case.gain if case else None,
        share,
        *([yearly] if yearly_factor(assessment.study) else []),
        assessment.metric("gini_difference", name),
        next((word for rating, word in RATING_WORDS.items() if rating == calibration), say("not tested")),
        LEVEL_WORDS[assessment.result_of(name).level],
        VERDICT_WORDS[case.verdict] if case else say("Champion"),
    ]
