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

_MODULE_TITLES: dict[ModuleName, Message] = {
    "financial": say("Financial"),
    "qualitative": say("Qualitative"),
    "signals": say("Signals"),
}


def _optional_figure(value: float | None, unit: Unit) -> Cell:
    """A table's cell with this figure, or an empty one where there is no value."""
    return None if value is None else Figure(value=value, unit=unit)


def modular_exhibits(model: str, record: ModularRecord) -> Iterator[Block]:
    """A modular rating's modules, factors and curve from score to PD."""
    samples = [sample for sample in SAMPLE_ORDER if any(sample in module.gini for module in record.modules)]
    yield Table(
        title=say("The modules of {model}, and the Gini of each alone", model=model),
        columns=[say("Module"), say("Factors"), say("Weight"), *(SAMPLE_TITLES[sample] for sample in samples)],
        rows=[
            [
                _MODULE_TITLES[module.name],
                count(len(module.factors)),
                _optional_figure(module.weight, Unit.PERCENT),
                *(_optional_figure(module.gini.get(sample), Unit.INDEX) for sample in samples),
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
                _MODULE_TITLES[module.name],
                factor.name,
                _optional_figure(factor.gini, Unit.INDEX),
                Figure(value=factor.coefficient, unit=Unit.FINE),
                _optional_figure(factor.p_value, Unit.P_VALUE),
                *([None, number(factor.weight)] if module.name == "signals" else [percent(factor.weight), None]),
            ]
            for module in record.modules
            for factor in module.factors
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


def stack_exhibits(model: str, record: StackRecord) -> Iterator[Block]:
    """A stack's members and their weights."""
    yield Table(
        title=say("The members of {model}", model=model),
        columns=[say("Member"), say("Loans scored"), say("PD for the rest"), say("Coefficient"), say("p-value")],
        rows=[
            [
                member.name,
                percent(member.coverage),
                percent(member.fill_pd) if member.coverage < 1 else None,
                number(member.coefficient),
                _optional_figure(member.p_value, Unit.P_VALUE),
            ]
            for member in record.members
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
    if negative := [member.name for member in record.members if member.coefficient < 0]:
        yield caveat(
            say("The stack gives a negative weight to {members}, reversing its ranking.", members=first_few(negative))
        )
