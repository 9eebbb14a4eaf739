"""Notices of holdouts that have no outcomes to test a model on."""

from collections.abc import Iterator

import numpy as np

from validator.builders.loading import PreparedLoans
from validator.builders.recipe import Recipe


def holdouts_without_outcomes(recipe: Recipe, loaded: PreparedLoans) -> Iterator[str]:
    """A notice, with the cause and the remedy, for each test or out-of-time sample in which no outcome is known."""
    portfolio, data = loaded.portfolio, loaded.spec.data
    calendar, immature = portfolio.calendar, portfolio.immature
    for name in loaded.samples:
        rows = loaded.in_sample(name)
        if name not in ("test", "oot") or not np.isnan(portfolio.outcome[rows]).all():
            continue
        cause, remedy = (
            f"data.target ('{data.target}') is unknown for all of them",
            "so that it takes in known outcomes",
        )
        if calendar and immature and calendar.codes[rows].min() >= immature.first_period:
            start = calendar.labels[immature.first_period]
            cause = f"those from {start} on are younger than data.horizon = {data.horizon} at data.observed_until"
            remedy = f"so that it starts well before {start}"
        key = "data.sample" if not recipe.split else "split.oot_from" if name == "oot" else "split.shares"
        yield (
            f"No loan in the sample '{name}' has an outcome: {cause}. It has no Gini, and the dossier's conclusions "
            f"will rest on another sample, which may have shaped the models. Set {key} {remedy}."
        )
