"""Hand-built results that use every kind of block and series. All figures are made up."""

from datetime import date

import numpy as np

from validator.checks import CHAPTERS
from validator.results import (
    Axis,
    Chart,
    CheckResult,
    Figure,
    Finding,
    Link,
    Measure,
    ModelResult,
    Results,
    Series,
    SignOff,
    Summary,
    Table,
    Text,
    Unit,
    caveat,
    count,
    index,
    lead,
    money,
    percent,
    say,
)

METHOD = """# A method

## Purpose

Shows how well the score **ranks** borrowers.

## Method

The area under the curve, from `score`,
with ties counted as halves.

- One step.
- Another step.

## How to read it

Higher is better.

## Limits

It says nothing of calibration.

## References

- A first source.
- A second source.
"""
TWO = ("scorecard", "full")
SIX = tuple(f"gradient_boosting_with_bureau_and_transactions_v{number}" for number in range(1, 7))


def check(name, title, *blocks, **fields):
    return CheckResult(
        **{"state": "ran", "rating": "green", "method": METHOD} | fields, id=name, title=say(title), blocks=list(blocks)
    )


def not_run(name, title, key="economics"):
    why = say("The spec gives no loan economics.")
    return check(name, title, state="not_run", rating=None, reason=why.text, explanation=why, enabled_by=key)


def gini(value, rating=None):
    return Figure(value=value, low=value - 0.031, high=value + 0.028, unit=Unit.INDEX, rating=rating)


def profit_chart(models):
    rates = np.linspace(0, 1, 41)
    series = []
    for at, model in enumerate(models):
        profit = (9e7 + at * 6e6) * rates * (1.5 - rates)
        series += [
            Series(style="line", label=model, model=model, x=rates, y=profit, low=profit * 0.9, high=profit * 1.1),
            Series(style="marker", label=say("Deployed rule"), model=model, x=[rates[28]], y=[profit[28]]),
        ]
    series.append(Series(style="guide", label=say("Approve all"), y=[4.5e7]))
    x, y = Axis(label=say("Approval rate"), unit=Unit.PERCENT), Axis(label=say("Profit"), unit=Unit.MONEY)
    return Chart(title=say("Profit by approval rate"), x=x, y=y, series=series, note=say("Bands are intervals."))


def other_charts(models):
    rate = Axis(label=say("Default rate"), unit=Unit.PERCENT)
    months = [f"{2019 + month // 12}-{month % 12 + 1:02}" for month in range(60)]
    trend = [None if month in (20, 22) else 0.1 + 0.02 * np.sin(month / 5) for month in range(60)]
    grid = np.linspace(0.02, 0.4, 10)
    features = ["age", "income", "months since the most recent delinquency on any revolving account", "debt_to_income"]
    yield Chart(
        title=say("Default rate by month"),
        x=Axis(categories=months),
        y=rate,
        series=[
            Series(style="line", label=say("Observed"), x=range(60), y=trend),
            Series(style="dashed", label=say("Expected"), model=models[0], x=[0, 59], y=[0.1, 0.11]),
            Series(style="guide", x=[47.5]),
        ],
    )
    yield Chart(
        title=say("Reliability"),
        width="half",
        x=Axis(label=say("Mean PD"), unit=Unit.PERCENT),
        y=rate.model_copy(update={"span": (0, 0.35)}),
        series=[
            Series(style="guide", label=say("Perfect calibration"), x=[0, 0.4], y=[0, 0.4]),
            *(
                Series(
                    style="points", label=model, model=model, x=grid + at / 99, y=grid * 0.9, low=grid * 0.8, high=grid
                )
                for at, model in enumerate(models)
            ),
        ],
    )
    yield Chart(
        title=say("Default rate by band of income, in the training and out-of-time samples"),
        width="half",
        y=rate,
        x=Axis(label="income", categories=["under 10,000", "10,000 to 20,000", "20,000 and over", say("Missing")]),
        series=[
            Series(
                style="bars",
                label=sample,
                sample=sample,
                x=range(4),
                y=[0.2, 0.15, 0.1, None],
                low=[0.18, 0.13, 0.08, None],
                high=[0.22, 0.17, 0.12, None],
            )
            for sample in ("train", "oot")
        ],
    )
    yield Chart(
        title=say("Stability of features"),
        x=Axis(label=say("PSI"), unit=Unit.INDEX),
        y=Axis(categories=features),
        series=[
            Series(style="bars", x=[0.3, 0.12, 0.05, 0.01], y=range(4)),
            Series(style="guide", label=say("Limit"), x=[0.25]),
        ],
    )
    yield Chart(
        title=say("Correlations"),
        x=Axis(categories=features),
        y=Axis(categories=features),
        shade=Axis(label=say("Correlation"), span=(-1, 1)),
        series=[
            Series(style="cells", x=range(4), y=[row] * 4, shade=[1 - 0.55 * abs(row - at) for at in range(4)])
            for row in range(4)
        ],
    )


def gini_table(models):
    rows = [
        [model, say(sample), count(6425), gini(0.39 + at / 50, rating), percent(0.198), money(2.27e7 / (at + 1))]
        for model in models
        for at, (sample, rating) in enumerate([("Train", None), ("Test", "green"), ("Out of time", "amber")])
    ]
    heads = [say("Model"), say("Sample"), say("Loans"), say("Gini"), say("Default rate"), say("Profit")]
    return Table(title=say("Ranking power"), columns=heads, rows=rows, groups=1, emphasis=[2], note=say("A note."))


def wide_table():
    rows = [
        [f"row {row}", *(gini(row / 10 + at / 1000, "red" if at == row else None) for at in range(23))]
        for row in range(5)
    ]
    return Table(
        title=say("A wide table"), columns=["Feature", *(f"col{at:02}" for at in range(23))], rows=rows, shown=3
    )


def finding(number, model, name="discrimination.gini"):
    return Finding(
        id=f"{name}:{model}:{number}",
        check=name,
        model=model,
        item=None,
        items=[],
        severe=False,
        limit="gini",
        models=[model],
        rating="red" if number < 2 else "amber",
        title=say("{model} ranks borrowers worse out of time", model=model),
        observations=[say("The Gini of {model} is {gini:full}, a fifth below training.", model=model, gini=gini(0.29))],
        criterion=say("Amber under 0.30 and red under 0.15, by convention."),
        action=say("Find the factors that have weakened, and refit the model on recent loans."),
    )


def results(models=TWO, **changes):
    """A dossier with a little of everything."""
    gain = Figure(value=2.27e7, low=-6.2e6, high=5.22e7, unit=Unit.MONEY)
    sentence = say(
        "Under the deployed rule {model} earns {gain:full} more, so the gain is not established.",
        model=models[-1],
        gain=gain,
    )
    sheet = [
        Text(message=say("Factor {name}", name="income"), role="heading", placement="appendix"),
        gini_table(models).model_copy(update={"placement": "appendix"}),
    ]
    hidden = Text(message=say("Only for programs."), placement="data")
    checks = [
        check(
            "data.split",
            "Split quality",
            lead(say("The samples are alike.")),
            caveat(say("Recent outcomes may be immature.")),
            *other_charts(models),
            hidden,
        ),
        check(
            "factors.woe",
            "Weight of evidence",
            lead(say("Two bins overlap.")),
            wide_table(),
            *sheet,
            rating="inconclusive",
            explanation=say("There are too few defaults."),
        ),
        check(
            "discrimination.gini",
            "Gini, AUC and KS",
            lead(sentence),
            gini_table(models),
            profit_chart(models),
            rating="red",
        ),
        not_run("economics.profit", "Profit under the deployed rule"),
        not_run("economics.swap", "The swap set"),
    ]
    chapters = {"data": "green", "factors": "inconclusive", "discrimination": "red", "economics": "not_run"}
    fields = {
        "title": "Cash loans: 2026 PD model",
        "created": date(2026, 3, 31),
        "synthetic": True,
        "confidence": 0.95,
        "currency": "EUR",
        "control": [(say("Data"), "loans.parquet"), (say("Loans"), count(30000))],
        "models": [
            ModelResult(
                name=name,
                role="challenger" if at else "champion",
                version=None if at else "2.1",
                level="major" if at else "none",
                incomplete=not at,
                chapters=chapters,
            )
            for at, name in enumerate(models)
        ],
        "summary": Summary(
            headline=say("The challenger’s gain in profit is not established."),
            conclusion=[Text(message=sentence), caveat(say("Recent outcomes may be immature."))],
            chart=profit_chart(models),
        ),
        "sign_off": SignOff(
            verdict="insufficient_evidence",
            challenger=models[-1],
            verdicts={models[-1]: "insufficient_evidence"},
            blocks=[lead(sentence), gini_table(models), profit_chart(models)],
        ),
        "scope": [Text(message=say("This dossier covers the models named on its cover."))],
        "checks": checks,
        "metrics": [Measure(check="discrimination.gini", metric="gini", value=float("nan"), unit=Unit.INDEX)],
        "findings": [finding(number, models[number % len(models)]) for number in range(10)],
        "limits": [
            Table(title=say("Limits applied"), columns=[say("Measure"), say("Amber")], rows=[[say("Gini"), index(0.3)]])
        ],
        "cross_reference": [
            Table(
                title=say("Rules"),
                columns=["rule", "check"],
                rows=[["a", Link(check="factors.woe")], ["b", Link(check="data.absent")]],
            )
        ],
        "settings": {"seed": 0, "replicates": 1000, "policy": None, "software": {"Python": "3.11.7"}},
        "chapters": {chapter.id: {"title": chapter.title, "optional": chapter.optional} for chapter in CHAPTERS},
    }
    return Results(**fields | changes)


def holding(*blocks, **changes):
    """The smallest dossier that can show these blocks."""
    summary = Summary(headline=say("A headline."), conclusion=[], chart=None)
    fields = {
        "summary": summary,
        "sign_off": None,
        "findings": [],
        "checks": [check("data.split", "Split quality", *blocks)],
    }
    return results(**{"models": TWO[:1]} | fields | changes)
