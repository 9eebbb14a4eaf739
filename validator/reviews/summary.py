"""The summary: the verdict in a sentence, the checks' own conclusions, and the one chart that decides."""

from collections.abc import Iterator, Sequence

from validator.checks.comparison.repricing import is_at_recorded_prices
from validator.checks.presenting import sentences
from validator.engine import Assessment
from validator.engine.execution import CheckRun
from validator.results import Chart, Level, Message, ModelResult, Summary, Text, Verdict, conclusion, first_few, say
from validator.reviews.promotion import Proposal
from validator.reviews.unsettled import missing_comparison, why_incomplete

_LEVEL_SENTENCES: dict[Level, Message] = {
    "none": say("The checks that could run found no deficiency in {model}."),
    "minor": say("Minor deficiencies were found in {model}."),
    "major": say("Major deficiencies were found in {model}."),
    "severe": say("Severe deficiencies were found: the results for {model} cannot be relied on."),
}
"""The headline's sentence for each overall level of the champion."""
_VERDICT_SENTENCES: dict[Verdict, Message] = {
    "promote": say("The evidence supports promoting {challenger} over {champion}."),
    "promote_with_conditions": say("The evidence supports promoting {challenger} over {champion}, with conditions."),
    "keep": say("The evidence does not support replacing {champion}."),
    "insufficient_evidence": say("The evidence is not enough to replace {champion}."),
}
"""The headline's sentence for each verdict on the leading challenger."""
_REDS_SHOWN = 3
"""The most red findings that open the summary."""


def summarise(assessment: Assessment, proposal: Proposal | None, leading_chapters: Sequence[str]) -> Summary:
    """A headline, the red findings, the proposal and what is left open; then the rest, `leading_chapters` first."""
    precedence = {chapter: place for place, chapter in enumerate(leading_chapters)}
    by_precedence = sorted(assessment.runs, key=lambda run: precedence.get(run.check.chapter, len(precedence)))
    champion = assessment.models[0]
    decision = _proposal_in_words(proposal, champion.name) if proposal else missing_comparison(assessment)
    if champion.level == "severe" or assessment.study.why_unfit(assessment.study.headline):  # Good news would mislead.
        by_precedence = [run for run in by_precedence if run.result.rating in ("amber", "red")]
    texts = [
        *_on_red_findings(assessment),
        *map(conclusion, filter(None, [decision, why_incomplete(assessment, champion)])),
        *(text for run in by_precedence for text in _conclusions(run, "body")),
        *(text for run in assessment.runs for text in _conclusions(run, "caveat")),
    ]
    charts = (block for run in by_precedence for block in run.exhibits if isinstance(block, Chart) and block.decisive)
    once_each = [text for place, text in enumerate(texts) if text not in texts[:place]]
    headline = _headline(champion, proposal)
    if (
        proposal
        and proposal.leading.gain.value is not None
        and is_at_recorded_prices(assessment.study, proposal.challenger)
    ):
        headline = sentences(headline, say("Money is compared at the recorded prices."))
    return Summary(headline=headline, conclusion=once_each, chart=next(charts, None))


def _proposal_in_words(proposal: Proposal, champion: str) -> Message:
    """The proposal, with the faults that its first conditions answer."""
    titles = [say("“{title}”", title=condition.title) for condition in proposal.leading.conditions]
    listed = say("The sign-off page says what must be done about {titles}.", titles=first_few(titles, 3))
    return sentences(proposal.in_words(champion), listed if titles else None)


def _conclusions(run: CheckRun, role: str) -> list[Text]:
    """The check's paragraphs for the summary that have this role."""
    texts = (block for block in run.exhibits if isinstance(block, Text))
    return [text for text in texts if (text.placement, text.role) == ("summary", role)]


def _on_red_findings(assessment: Assessment) -> Iterator[Text]:
    """What the checks with the gravest findings conclude; for one that concludes nothing, the finding itself."""
    runs = {run.check.id: run for run in assessment.runs}
    reds = [
        finding for finding in assessment.findings if finding.rating == "red" and finding.models and not finding.part_of
    ]
    reds.sort(key=lambda finding: (not finding.severe, assessment.models[0].name not in finding.models))
    for finding in reds[:_REDS_SHOWN]:
        in_brief = say("{title}. {observation}", title=finding.title, observation=finding.observations[0])
        run = runs[finding.check]
        yield from _conclusions(run, "body") or _conclusions(run, "caveat") or [conclusion(in_brief)]


def _headline(champion: ModelResult, proposal: Proposal | None) -> Message:
    """The summary's opening: the verdict on the leading challenger, if any, and the champion's level."""
    name = say("the champion") if proposal else champion.name
    state = _LEVEL_SENTENCES[champion.level].given(model=name)
    if champion.incomplete and champion.level == "none":
        state = say("The validation of {model} is incomplete, so no clean result can be given.", model=name)
    elif champion.incomplete:
        state = sentences(state, say("Its validation is also incomplete."))
    if proposal is None:
        return state
    verdict = _VERDICT_SENTENCES[proposal.leading.verdict]
    return sentences(verdict.given(champion=champion.name, challenger=proposal.challenger), state)
