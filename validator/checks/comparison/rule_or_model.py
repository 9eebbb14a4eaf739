from collections.abc import Iterator

from validator.checks.comparison.gaps import unknown_caveat
from validator.checks.presenting import money_with_interval, profit_caveat, sentences
from validator.decisions.rules import RULE_PHRASES, RULE_TITLES, rule_results
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, check
from validator.performance.periods import immaturity
from validator.results import Block, Cell, Message, Table, Text, Unit, lead, money, say
from validator.stats.arrays import Floats, difference_beyond_rounding
from validator.stats.estimate import percentile_estimate
from validator.study import Study


@check("comparison.rule_or_model", say("Change the model, or the rule?"), needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES])
def rule_or_model(study: Study) -> Iterator[Block]:
    profits = {
        model: {name: one.profit for name, one in by_rule.items()} for model, by_rule in rule_results(study).items()
    }
    champion = profits[study.spec.champion]
    # A cut-off in hindsight cannot be deployed as it stands, so it is the alternative only for want of another.
    alternative = "per_loan" if "per_loan" in champion else "best_cutoff"
    rule_gain = money_with_interval(
        study, difference_beyond_rounding(champion[alternative], champion["deployed"]), signed=True
    )
    first = say("Keeping {model} and changing only the rule, to {rule}, would bring {gain:full}.").given(
        model=study.spec.champion, rule=RULE_PHRASES[alternative], gain=rule_gain
    )
    verdicts = {name: _verdict(study, name, profits[name], champion, alternative) for name in study.spec.challengers}
    yield lead(sentences(first, *list(verdicts.values())[:3]))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
    if not immaturity(study):
        yield from (
            Text(message=sentences(first, one), placement="sign_off", about=name) for name, one in verdicts.items()
        )

    def cell(model: str, rule: str) -> Cell:
        if (model, rule) == (study.spec.champion, "deployed"):
            return money(0)
        gain = percentile_estimate(difference_beyond_rounding(profits[model][rule], champion["deployed"]))
        return study.measure(
            "gain_on_today", gain, Unit.MONEY, model=model, sample=study.headline, item=rule, signed=True
        )

    yield Table(
        title=study.reviewed.caption(say("Gain over the champion under its deployed rule, for each model and rule")),
        columns=[say("Rule"), *study.models],
        rows=[[RULE_TITLES[rule], *(cell(model, rule) for model in study.models)] for rule in champion],
        emphasis=[list(champion).index("deployed")],
        note=say("Read across a row for the effect of the model, and down a column for that of the rule."),
    )


def _verdict(study: Study, name: str, own: dict[str, Floats], champion: dict[str, Floats], alternative: str) -> Message:
    model_gain, rule_gain = (
        difference_beyond_rounding(one, champion["deployed"]) for one in (own["deployed"], champion[alternative])
    )
    if max(model_gain[0], rule_gain[0]) <= 0:
        wording = say("Changing only the model, to {model}, would bring {gain}, so neither change pays.")
    elif not difference_beyond_rounding(own["deployed"], champion[alternative])[0]:
        wording = say("Changing only the model, to {model}, would bring the same.")
    elif rule_gain[0] > model_gain[0]:
        wording = say(
            "Changing only the model, to {model}, would bring less ({gain}), and with "
            "both on that rule the gap between them is {gap:full}."
        )
    else:
        wording = say(
            "Changing only the model, to {model}, would bring more ({gain}), and with "
            "both on that rule the gap between them is {gap:full}."
        )
    gap = money_with_interval(study, difference_beyond_rounding(own[alternative], champion[alternative]), signed=True)
    return wording.given(model=name, gain=money(model_gain[0], signed=True), gap=gap)
