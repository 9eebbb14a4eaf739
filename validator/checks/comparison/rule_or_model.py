"""The gain from changing the model against the gain from changing the rule."""

from collections.abc import Iterator

from validator.checks.comparison.doubts import absence_doubt
from validator.checks.comparison.wording import (
    BACK_TESTED,
    ENOUGH_SWAPPED,
    GAIN_IS_KNOWN,
    back_tested_challengers,
    sign_off_text,
)
from validator.checks.economics.returns import rule_title
from validator.checks.economics.shortfall import advice_doubt
from validator.checks.presenting import measure_gain, money_with_interval, profit_caveat, sentences
from validator.checks.unknowns import stop_in_words, unknown_caveat
from validator.decisions.lifetime import outlives_horizon
from validator.decisions.rules import RULE_PHRASES, rule_results
from validator.declaration import CHALLENGER, ECONOMICS, OUTCOMES, RULE, check
from validator.results import Block, Cell, Message, Table, lead, money, say
from validator.study import Study


@check(
    "comparison.rule_or_model",
    say("Change the model, or the rule?"),
    needs=[CHALLENGER, ECONOMICS, RULE, OUTCOMES, ENOUGH_SWAPPED, GAIN_IS_KNOWN, BACK_TESTED],
)
def rule_or_model(study: Study) -> Iterator[Block]:
    """Show what each pairing of model and rule earns over the champion under its deployed rule."""
    results, champion = rule_results(study), study.spec.champion
    today = results[champion]["deployed"].profit
    # A cut-off in hindsight cannot be deployed as it stands, so it is the alternative only for want of another.
    alternative = "per_loan" if "per_loan" in results[champion] else "best_cutoff"
    rule_gain = money_with_interval(study, results[champion][alternative].profit.gain_over(today), signed=True)
    first = say("Keeping {model} and changing only the rule, to {rule}, would bring {gain:full}.").given(
        model=champion, rule=RULE_PHRASES[alternative], gain=rule_gain
    )
    verdicts = {name: _result_in_words(study, name, alternative) for name in back_tested_challengers(study)}
    yield lead(sentences(first, *list(verdicts.values())[:3], stop_in_words(study)))
    yield from profit_caveat(study)
    yield from unknown_caveat(study)
    if alternative == "per_loan" and (rule_gain.low or 0) > 0 and not advice_doubt(study, champion, alternative):
        cheaper = say("Keeping {model} and deciding loan by loan on calibrated PD would do better: {gain}.")
        for name in verdicts:
            earns_less = results[name]["deployed"].profit.estimate < results[champion][alternative].profit.estimate
            if earns_less and not absence_doubt(study, name):
                yield sign_off_text(name, cheaper.given(model=champion, gain=rule_gain.bare()))

    def cell(model: str, rule: str) -> Cell:
        if (model, rule) == (champion, "deployed"):
            return money(0)
        return measure_gain(study, model, "gain_on_today", results[model][rule].profit.gain_over(today), rule)

    yield Table(
        title=study.reviewed.caption(say("Gain over the champion under its deployed rule, for each model and rule")),
        columns=[say("Rule"), *study.models],
        rows=[
            [rule_title(study, champion, rule), *(cell(model, rule) for model in study.models)]
            for rule in results[champion]
        ],
        emphasis=[list(results[champion]).index("deployed")],
        note=sentences(
            say("Read across a row for the effect of the model, and down a column for that of the rule."),
            say("These intervals take the risk past the horizon as projected.") if outlives_horizon(study) else None,
        ),
    )


def _result_in_words(study: Study, name: str, alternative: str) -> Message:
    """A sentence that sets changing only the model against changing only the rule."""
    today, new_rule, new_model, both_new = (
        rule_results(study)[model][rule].profit
        for model in (study.spec.champion, name)
        for rule in ("deployed", alternative)
    )
    model_gain, rule_gain = new_model.gain_over(today).estimate, new_rule.gain_over(today).estimate
    if max(model_gain, rule_gain) <= 0:
        wording = say("Changing only the model, to {model}, would bring {gain}, so neither change pays.")
    elif not new_model.gain_over(new_rule).estimate:
        wording = say("Changing only the model, to {model}, would bring the same.")
    elif rule_gain > model_gain:
        wording = say(
            "Changing only the model, to {model}, would bring less ({gain}), and with "
            "both on that rule the gap between them is {gap:full}."
        )
    else:
        wording = say(
            "Changing only the model, to {model}, would bring more ({gain}), and with "
            "both on that rule the gap between them is {gap:full}."
        )
    gap = money_with_interval(study, both_new.gain_over(new_rule), signed=True)
    return absence_doubt(study, name) or wording.given(model=name, gain=money(model_gain, signed=True), gap=gap)
