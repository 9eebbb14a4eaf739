"""The proposal to promote a challenger or keep the champion, by the policy's rule."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from validator.engine.assessment import gravity, standing
from validator.engine.execution import CheckRun
from validator.policy import Policy
from validator.results import (
    RATING_WORDS,
    VERDICT_WORDS,
    Cell,
    Exhibit,
    Finding,
    Measure,
    Message,
    SignOff,
    Standing,
    Table,
    Text,
    Verdict,
    caveat,
    count,
    first_few,
    lead,
    say,
    say_count,
)
from validator.study import Study

_BLOCKING = {"amber": ("amber", "red", "severe"), "red": ("red", "severe"), "severe": ("severe",)}
_BLOCKING_WORDS = {"amber": say("amber or red"), "red": say("red"), "severe": say("severe")}
_NOT_ESTABLISHED = say("its gain in money is not established")
_STRONGEST_FIRST: list[Verdict] = ["promote", "insufficient_evidence", "keep"]


@dataclass(frozen=True)
class _Dossier:
    """The finished checks, as the rule reads them."""

    study: Study
    policy: Policy
    outcomes: Sequence[CheckRun]
    findings: Sequence[Finding]

    def metric(self, name: str, model: str) -> Measure | None:
        key = (name, model, self.study.headline, None)
        return next((one for outcome in self.outcomes for one in outcome.measures if one.key == key), None)

    def blockers(self, model: str) -> list[Finding]:
        blocking = _BLOCKING[self.policy.promotion.blocked_by]
        grave = {
            (one.check, one.limit, one.model)
            for outcome in self.outcomes
            for one in outcome.measures
            if one.bears_on(model) and gravity(self.policy, one) in blocking
        }
        found = [one for one in self.findings if (one.check, one.limit, one.model) in grave]
        return [one for one in found if one.part_of not in {other.id for other in found}]

    def calibration(self, model: str) -> Standing:
        return standing([one for one in self.outcomes if one.result.chapter == "calibration"], model)

    def unsettled(self, model: str) -> set[str]:
        """The chapters in which a required check is inconclusive on the model."""
        required = [one for one in self.outcomes if one.result.required]
        return {one.result.chapter for one in required if standing([one], model) == "inconclusive"}


def sign_off(study: Study, policy: Policy, outcomes: Sequence[CheckRun], findings: Sequence[Finding]) -> SignOff | None:
    """None where no challenger was compared in money."""
    dossier = _Dossier(study, policy, outcomes, findings)
    gains = {name: gain for name in study.spec.challengers if (gain := dossier.metric("profit_difference", name))}
    if not gains:
        return None
    cases = {name: _weigh(dossier, name, gain) for name, gain in gains.items()}
    verdicts = {name: verdict for name, (verdict, _) in cases.items()}

    def strength(name: str) -> tuple[int, float]:
        gain = gains[name].value
        return _STRONGEST_FIRST.index(verdicts[name]), math.inf if gain is None else -gain

    leader = min(cases, key=strength)
    blocks = list(_page(dossier, leader, cases[leader][1], verdicts))
    return SignOff(verdict=verdicts[leader], challenger=leader, verdicts=verdicts, blocks=blocks)


def reasons_beyond_money(page: SignOff) -> list[Message]:
    """The page's opening sentence, unless the gain and its interval tell the same."""
    opening = [block.message for block in page.blocks[:1] if isinstance(block, Text)]
    return [one for one in opening if one.values.get("reasons") != [_NOT_ESTABLISHED]]


def _weigh(dossier: _Dossier, name: str, gain: Measure) -> tuple[Verdict, list[Message]]:
    """The verdict on one challenger, and every reason for it."""
    rule, blockers = dossier.policy.promotion, dossier.blockers(name)
    own, shared = [one for one in blockers if one.model], [one for one in blockers if not one.model]
    against, doubts = [], []
    if gain.rating in ("amber", "red"):
        against.append(say("it earns less than the policy asks of a challenger"))
    elif gain.rating != "green":
        doubts.append(_NOT_ESTABLISHED)
    if own:
        against.append(_standing_against(own))
    if shared:
        doubts.append(_standing_against(shared))
    unsettled = dossier.unsettled(name)
    # An amber from another calibration check must not hide that the required one is inconclusive.
    calibration = {dossier.calibration(name), *(["inconclusive"] if "calibration" in unsettled else [])}
    if dossier.study.spec.models[name].has_pd and not calibration <= set(rule.calibration):
        doubts.append(say("its calibration is not shown to be adequate"))
    if rule.must_survive_sensitivity and dossier.study.portfolio.pricing and gain.rating == "green":
        worst = dossier.metric("worst_profit_difference", name)
        if worst is None or not (worst.value or 0) > 0:
            doubts.append(say("its gain is not shown to survive a change in margin or loss given default"))
    if unsettled - {"calibration"} or any(
        one.left_out or one.result.state == "failed" or (one.result.required and one.result.state != "ran")
        for one in dossier.outcomes
    ):
        doubts.append(say("the validation is incomplete"))
    if against and not any(one.severe for one in shared):
        return "keep", against + doubts
    return ("insufficient_evidence", against + doubts) if doubts else ("promote", [])


def _standing_against(findings: Sequence[Finding]) -> Message:
    titles = first_few([say("“{title}”", title=one.title) for one in findings], 2)
    return say_count(
        "the finding {titles} stands against it", "the findings {titles} stand against it", len(findings), titles=titles
    )


def _page(dossier: _Dossier, leader: str, reasons: list[Message], verdicts: dict[str, Verdict]) -> Iterator[Exhibit]:
    champion = dossier.study.spec.champion
    if reasons:
        yield lead(say("{model} is not proposed for promotion: {reasons}.", model=leader, reasons=reasons))
    else:
        yield lead(
            say(
                "{model} meets every condition of the policy for replacing {champion}.", model=leader, champion=champion
            )
        )
    lifted = [
        block.model_copy(update={"placement": "body"})
        for outcome in sorted(dossier.outcomes, key=lambda one: one.result.chapter != "comparison")
        for block in outcome.exhibits
        if block.placement == "sign_off" and block.about in (None, leader)
    ]
    yield from (block for block in lifted if isinstance(block, Text) and block.role != "caveat")
    yield Table(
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
        rows=[_evidence(dossier, name, verdicts.get(name)) for name in [champion, *verdicts]],
        emphasis=[1 + list(verdicts).index(leader)] if len(verdicts) > 1 else [],
        note=_conditions(dossier),
    )
    yield from (block for block in lifted if not isinstance(block, Text))
    yield from (block for block in lifted if isinstance(block, Text) and block.role == "caveat")
    if verdicts[leader] != "promote" and (
        faults := [say("“{title}”", title=one.title) for one in dossier.blockers(champion) if one.model]
    ):
        yield caveat(
            say(
                "Keeping {model} does not clear it. Still to be mended: {faults}.",
                model=champion,
                faults=first_few(faults, 2),
            )
        )


def _conditions(dossier: _Dossier) -> Message:
    rule = dossier.policy.promotion
    conditions = say(
        "The policy proposes promotion when the whole interval of the gain clears its limit, no {blocking} finding "
        "counts against the challenger, and its calibration has a rating that the policy accepts ({ratings}).",
        blocking=_BLOCKING_WORDS[rule.blocked_by],
        ratings=[RATING_WORDS[rating] for rating in rule.calibration],
    )
    if not (rule.must_survive_sensitivity and dossier.study.portfolio.pricing):
        return conditions
    survival = say("The gain must also stay above zero in every scenario of margin and LGD.")
    return say("{first} {second}", first=conditions, second=survival)


def _evidence(dossier: _Dossier, name: str, verdict: Verdict | None) -> list[Cell]:
    profit = dossier.metric("profit", name)
    won, resamples = dossier.metric("replicates_won", name), dossier.study.spec.replicates
    return [
        name,
        profit and profit.bare(),
        dossier.metric("profit_difference", name),
        won and say("{part} of {all}", part=count((won.value or 0) * resamples), all=count(resamples)),
        dossier.metric("gini_difference", name),
        count(len(dossier.blockers(name))),
        next((word for rating, word in RATING_WORDS.items() if rating == dossier.calibration(name)), say("not tested")),
        VERDICT_WORDS[verdict] if verdict else say("Champion"),
    ]
