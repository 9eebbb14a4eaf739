"""The summary: the verdict in a sentence, the checks' own conclusions, and the one chart that decides."""

from collections.abc import Sequence

from validator.engine.execution import CheckRun
from validator.engine.sign_off import reasons_beyond_money
from validator.results import Chart, Level, Message, ModelResult, SignOff, Summary, Text, Verdict, conclusion, say

_MONEY_FIRST = ["comparison", "economics", "discrimination", "calibration", "stability"]
_CHAMPION: dict[Level, Message] = {
    "none": say("The checks that could run found no deficiency in {model}."),
    "minor": say("Minor deficiencies were found in {model}."),
    "major": say("Major deficiencies were found in {model}."),
    "severe": say("Severe deficiencies were found: the results for {model} cannot be relied on."),
}
_PROPOSALS: dict[Verdict, Message] = {
    "promote": say("The evidence supports promoting {challenger} over {champion}."),
    "keep": say("The evidence does not support replacing {champion}."),
    "insufficient_evidence": say("The evidence is not enough to replace {champion}."),
}


def summarise(outcomes: Sequence[CheckRun], models: Sequence[ModelResult], sign_off: SignOff | None) -> Summary:
    def precedence(outcome: CheckRun) -> int:
        chapter = outcome.result.chapter
        return _MONEY_FIRST.index(chapter) if chapter in _MONEY_FIRST else len(_MONEY_FIRST)

    exhibits = [block for outcome in sorted(outcomes, key=precedence) for block in outcome.exhibits]
    findings, caveats = (
        [block for block in blocks if isinstance(block, Text) and block.placement == "summary" and block.role == role]
        for role, blocks in (("body", exhibits), ("caveat", [block for one in outcomes for block in one.exhibits]))
    )
    reasons = list(map(conclusion, reasons_beyond_money(sign_off))) if sign_off else []
    return Summary(
        headline=_headline(models[0], sign_off),
        conclusion=reasons + findings + caveats,
        chart=next((block for block in exhibits if isinstance(block, Chart) and block.decisive), None),
    )


def _headline(champion: ModelResult, sign_off: SignOff | None) -> Message:
    name = say("the champion") if sign_off else champion.name
    state = _CHAMPION[champion.level].given(model=name)
    if champion.incomplete and champion.level == "none":
        state = say("The validation of {model} is incomplete, so no clean result can be given.", model=name)
    elif champion.incomplete:
        state = say("{first} {second}", first=state, second=say("Its validation is also incomplete."))
    if sign_off is None:
        return state
    proposal = _PROPOSALS[sign_off.verdict].given(champion=champion.name, challenger=sign_off.challenger)
    return say("{first} {second}", first=proposal, second=state)
