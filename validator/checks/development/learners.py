"""The training of LightGBM and of a random forest."""

from collections.abc import Iterator

from validator.checks.presenting import sentences
from validator.development import BoostingRecord, ForestRecord
from validator.results import (
    Block,
    Figure,
    Table,
    Text,
    Unit,
    count,
    exact,
    first_few,
    index,
    money,
    percent,
    say,
    say_count,
)

_LEADING_FEATURES_SHOWN = 4


def boosting_exhibits(model: str, record: BoostingRecord) -> Iterator[Block]:
    """A LightGBM model's size, leading features and constraints, and its spread over seeds."""
    size = (
        say_count(
            "Early stopping, on training loans set aside for it, chose {count} tree.",
            "Early stopping, on training loans set aside for it, chose {count} trees.",
            record.trees,
        )
        if record.stopped_early
        else say_count(
            "It has {count} tree, the most that the recipe allows.",
            "It has {count} trees, the most that the recipe allows.",
            record.trees,
        )
    )
    leading = [
        say("{name} ({share})", name=name, share=percent(share))
        for name, share in list(record.gain_shares.items())[:_LEADING_FEATURES_SHOWN]
    ]
    gains = say("The largest shares of its splits' gain go to {features}.", features=leading) if leading else None
    monotone = (
        say("It is held monotone in {features}.", features=first_few(record.monotone)) if record.monotone else None
    )
    yield Text(message=sentences(size, gains, monotone))
    yield from _seed_exhibits(model, record)


def _seed_exhibits(model: str, record: BoostingRecord) -> Iterator[Block]:
    """How far the Gini and the profit move when only the training seed changes."""
    ginis = [run.gini for run in record.seeds if run.gini is not None]
    profits = [run.profit for run in record.seeds if run.profit is not None]
    if len(ginis) < 2:
        return
    spread = say(
        "Over {seeds} training seeds, its Gini on the sample under review spans {gap} points.",
        seeds=count(len(ginis)),
        gap=Figure(value=max(ginis) - min(ginis), unit=Unit.POINTS),
    )
    in_money = (
        say("Its profit under the deployed rule spans {gap}.")
        if record.profit_rule == "deployed"
        else say("Its profit from deciding loan by loan spans {gap}.")
    )
    yield Text(message=sentences(spread, in_money.given(gap=money(max(profits) - min(profits))) if profits else None))
    yield Table(
        title=say("{model} trained with other seeds", model=model),
        columns=[say("Seed"), say("Gini"), *([say("Profit")] if profits else [])],
        rows=[
            [
                exact(run.seed),
                Figure(value=run.gini, unit=Unit.INDEX),
                *([Figure(value=run.profit, unit=Unit.MONEY)] if profits else []),
            ]
            for run in record.seeds
        ],
        emphasis=[0],
        note=say("The first is the model under review. The samples and the number of trees stay the same."),
    )


def forest_exhibits(model: str, record: ForestRecord) -> Iterator[Block]:
    """A random forest's grid search and calibration."""
    yield Table(
        title=say("The grid search of {model}, the chosen forest first", model=model),
        columns=[say("Trees"), say("Depth"), say("Inputs tried at a split"), say("Gini on validation")],
        rows=[
            [count(point.trees), count(point.depth), count(point.features), index(point.gini)] for point in record.grid
        ],
        emphasis=[0],
        shown=12,
    )
    wording = (
        say(
            "The trees' vote averages {vote} on validation, and is no PD. A "
            "logistic curve fitted there takes it to {pd}."
        )
        if record.calibration == "platt"
        else say(
            "The trees' vote averages {vote} on validation, and is no PD. An "
            "isotonic curve fitted there takes it to {pd}."
        )
    )
    yield Text(message=wording.given(vote=percent(record.mean_vote), pd=percent(record.mean_pd)))
