"""The summary: the verdict in a sentence, the checks' own conclusions, and the one chart that decides."""

from collections.abc import Sequence

from validator.checks.presenting import sentences
from validator.engine import Assessment
from validator.results import Chart, Level, Message, ModelResult, Summary, Text, Verdict, conclusion, say
from validator.reviews.promotion import Proposal

_LEVEL_SENTENCES: dict[Level, Message] = {
    "none": say("The checks that could run found no deficiency in {model}."),
    "minor": say("Minor deficiencies were found in {model}."),
    "major": say("Major deficiencies were found in {model}."),
    "severe": say("Severe deficiencies were found: the results for {model} cannot be relied on."),
}
"""The headline's sentence for each overall level of the champion."""
_VERDICT_SENTENCES: dict[Verdict, Message] = {
    "promote": say("The evidence supports promoting {challenger} over {champion}."),
    "keep": say("The evidence does not support replacing {champion}."),
    "insufficient_evidence": say("The evidence is not enough to replace {champion}."),
}
"""The headline's sentence for each verdict on the leading challenger."""


def summarise(assessment: Assessment, proposal: Proposal | None, leading_chapters: Sequence[str]) -> Summary:
    """Gather what the checks have concluded, those of `leading_chapters` first, under a headline."""
    precedence = {chapter: place for place, chapter in enumerate(leading_chapters)}
    by_precedence = sorted(assessment.runs, key=lambda run: precedence.get(run.check.chapter, len(precedence)))
    texts = [
        block
        for role, runs in (("body", by_precedence), ("caveat", assessment.runs))
        for run in runs
        for block in run.exhibits
        if isinstance(block, Text) and (block.placement, block.role) == ("summary", role)
    ]
    champion = assessment.models[0]
    if proposal and not proposal.rests_on_gain_alone:
        texts.insert(0, conclusion(proposal.in_words(champion.name)))
    charts = (block for run in by_precedence for block in run.exhibits if isinstance(block, Chart) and block.decisive)
    return Summary(headline=_headline(champion, proposal), conclusion=texts, chart=next(charts, None))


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
    verdict = _VERDICT_SENTENCES[proposal.verdict].given(champion=champion.name, challenger=proposal.challenger)
    return sentences(verdict, state)
