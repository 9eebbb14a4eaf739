"""Models that are made of parts: a modular rating and a stack."""

from collections.abc import Iterator

from validator.development import ModularRecord, ModuleName, StackRecord
from validator.results import (
    SAMPLE_TITLES,
    Block,
    Cell,
    Figure,
    Message,
    Table,
    Text,
    Unit,
    caveat,
    count,
    first_few,
    number,
    percent,
    say,
)
from validator.spec import SAMPLE_ORDER

_MODULES: dict[ModuleName, Message] = {
    "financial": say("Financial"),
    "qualitative": say("Qualitative"),
    "signals": say("Signals"),
}


def _figure(value: float | None, unit: Unit) -> Cell:
    return None if value is None else Figure(value=value, unit=unit)


def modular(model: str, record: ModularRecord) -> Iterator[Block]:
    samples = [sample for sample in SAMPLE_ORDER if any(sample in module.gini for module in record.modules)]
    yield Table(
        title=say("The modules of {model}, and the Gini of each alone", model=model),
        columns=[say("Module"), say("Factors"), say("Weight"), *(SAMPLE_TITLES[sample] for sample in samples)],
        rows=[
            [
                _MODULES[module.name],
                count(len(module.factors)),
                _figure(module.weight, Unit.PERCENT),
                *(_figure(module.gini.get(sample), Unit.INDEX) for sample in samples),
            ]
            for module in record.modules
        ],
        note=say("The score is the weighted sum of the modules, plus the points of any signal that is present."),
    )
    yield Table(
        title=say("The factors of {model}", model=model),
        columns=[
            say("Module"),
            say("Factor"),
            say("Gini alone"),
            say("Coefficient"),
            say("p-value"),
            say("Weight in module"),
            say("Points"),
        ],
        rows=[
            [
                _MODULES[module.name],
                one.name,
                _figure(one.gini, Unit.INDEX),
                Figure(value=one.coefficient, unit=Unit.FINE),
                _figure(one.p_value, Unit.P_VALUE),
                *([None, number(one.weight)] if module.name == "signals" else [percent(one.weight), None]),
            ]
            for module in record.modules
            for one in module.factors
        ],
        groups=1,
        note=say("On the training loans. The coefficients are those of one logit of no default."),
    )
    wording = (
        say(
            "The log-odds of default are {intercept} at a score of 0 and fall by {slope} with each point. "
            "The curve is set to a mean PD of {target} on the training loans."
        )
        if record.central_tendency
        else say("The log-odds of default are {intercept} at a score of 0 and fall by {slope} with each point.")
    )
    slope, target = Figure(value=-record.slope, unit=Unit.FINE), percent(record.central_tendency or 0)
    yield Text(message=wording.given(intercept=number(record.intercept), slope=slope, target=target))


def stack(model: str, record: StackRecord) -> Iterator[Block]:
    yield Table(
        title=say("The members of {model}", model=model),
        columns=[say("Member"), say("Loans scored"), say("PD for the rest"), say("Coefficient"), say("p-value")],
        rows=[
            [
                one.name,
                percent(one.coverage),
                percent(one.fill_pd) if one.coverage < 1 else None,
                number(one.coefficient),
                _figure(one.p_value, Unit.P_VALUE),
            ]
            for one in record.members
        ],
        note=say(
            "Each member's log-odds are standardised. A loan that it does not "
            "score gets the mean of those that it does."
        )
        if record.fill == "mean"
        else say(
            "Each member's log-odds are standardised. A loan that it does not "
            "score gets the default rate of such loans."
        ),
    )
    if reversed_ := [one.name for one in record.members if one.coefficient < 0]:
        yield caveat(
            say("The stack gives a negative weight to {members}, reversing its ranking.", members=first_few(reversed_))
        )
