"""The sign-off page, which sets out the proposal and its evidence for a credit committee."""

from validator.checks.presenting import sentences
from validator.engine import Assessment
from validator.results import (
    RATING_WORDS,
    VERDICT_WORDS,
    Cell,
    Exhibit,
    Message,
    SignOff,
    Table,
    Text,
    Verdict,
    caveat,
    count,
    lead,
    say,
)
from validator.reviews.promotion import Proposal, blocking_findings, must_survive_sensitivity, quoted_titles

_BLOCKING_WORDS = {"amber": say("amber or red"), "red": say("red"), "severe": say("severe")}
"""The words for the findings that block a promotion, for each value of the policy's `blocked_by`."""


def sign_off_page(assessment: Assessment, proposal: Proposal) -> SignOff:
    """The proposal, a table of the evidence on each model, and what the checks say of the leading challenger."""
    champion, leader, verdicts = assessment.study.spec.champion, proposal.challenger, proposal.verdicts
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
            say("Resamples won"),
            say("Gini gain, points"),
            say("Blocking findings"),
            say("Calibration"),
            say("Proposal"),
        ],
        rows=[_evidence_row(assessment, name, verdicts.get(name)) for name in [champion, *verdicts]],
        emphasis=[1 + list(verdicts).index(leader)] if len(verdicts) > 1 else [],
        note=_promotion_rule_in_words(assessment),
    )
    blocks: list[Exhibit] = [lead(proposal.in_words(champion)), evidence, *lifted]
    # Sentences open the page and caveats close it.
    blocks.sort(key=lambda block: (2 if block.role == "caveat" else 0) if isinstance(block, Text) else 1)
    faults = [finding for finding in blocking_findings(assessment, champion) if finding.model]
    if faults and proposal.verdict != "promote":
        wording = say("Keeping {model} does not clear it. Still to be mended: {faults}.")
        blocks.append(caveat(wording.given(model=champion, faults=quoted_titles(faults))))
    return SignOff(verdict=proposal.verdict, challenger=leader, verdicts=verdicts, blocks=blocks)


def _promotion_rule_in_words(assessment: Assessment) -> Message:
    rule = assessment.policy.promotion
    conditions = say(
        "The policy proposes promotion when the whole interval of the gain clears its limit, no {blocking} finding "
        "counts against the challenger, and its calibration has a rating that the policy accepts ({ratings}).",
        blocking=_BLOCKING_WORDS[rule.blocked_by],
        ratings=[RATING_WORDS[rating] for rating in rule.calibration],
    )
    survival = say("The gain must also stay above zero in every scenario of margin and LGD.")
    return sentences(conditions, survival if must_survive_sensitivity(assessment) else None)


def _evidence_row(assessment: Assessment, name: str, verdict: Verdict | None) -> list[Cell]:
    """One model's row in the sign-off page's table: its profit, gains, findings, calibration and verdict."""
    profit, calibration = assessment.metric("profit", name), assessment.chapter_standing("calibration", name)
    won, resamples = assessment.metric("replicates_won", name), assessment.study.spec.replicates
    return [
        name,
        profit and profit.bare(),
        assessment.metric("profit_difference", name),
        won and say("{part} of {all}", part=count((won.value or 0) * resamples), all=count(resamples)),
        assessment.metric("gini_difference", name),
        count(len(blocking_findings(assessment, name))),
        next((word for rating, word in RATING_WORDS.items() if rating == calibration), say("not tested")),
        VERDICT_WORDS[verdict] if verdict else say("Champion"),
    ]
