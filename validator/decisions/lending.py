"""Decisions together with the prices that they lend at, so that two models can be set against each other in money."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from validator.decisions.approvals import at_champions_rate, deployed_approvals
from validator.decisions.prices import price_setter, repriced
from validator.decisions.strategy import review_costs
from validator.stats.arrays import Flags, Floats
from validator.study import Study, shared


@dataclass(frozen=True)
class Lending:
    """How much of each loan under review is made, and at whose prices. One less another is a change of lending."""

    shares: Mapping[str, Floats]
    """Each loan's share, by the model whose prices it is made at. It is negative for a loan that is given up."""
    cost: Floats | float = 0.0
    """What is spent on deciding each applicant."""

    def __sub__(self, other: "Lending") -> "Lending":
        shares = dict(self.shares)
        for model, share in other.shares.items():
            shares[model] = shares.get(model, 0) - share
        return Lending(shares, self.cost - other.cost)

    def among(self, chosen: Flags) -> "Lending":
        """The part that concerns some of the loans."""
        return Lending(
            {model: share * chosen for model, share in self.shares.items()},
            np.where(chosen, self.cost, 0.0) if np.any(self.cost) else 0.0,
        )

    def of(self, values: Callable[[str], Floats]) -> Floats:
        """Each loan's part in a sum, given its value at each model's prices. The cost of deciding is not in it."""
        first, *rest = (share * values(model) for model, share in self.shares.items())
        return sum(rest, first)


def lending_by(study: Study, model: str, approved: Floats) -> Lending:
    """A decision, or a change of decision, at the model's prices."""
    return Lending({price_setter(study, model): approved})


@shared
def deployed_lending(study: Study, model: str) -> Lending:
    """What the model's deployed rule lends, at its prices and with the cost of its reviews."""
    return Lending(lending_by(study, model, deployed_approvals(study, model)).shares, review_costs(study, model))


@shared
def change_of_model(study: Study, challenger: str) -> Lending:
    """The challenger's deployed lending less the champion's."""
    return deployed_lending(study, challenger) - deployed_lending(study, study.spec.champion)


def change_at_equal_rate(study: Study, challenger: str) -> Lending:
    """The same if the challenger approved as many as the champion does, and without the cost of reviews."""
    champion = study.spec.champion
    today = lending_by(study, champion, deployed_approvals(study, champion))
    return lending_by(study, challenger, at_champions_rate(study, challenger)) - today


def reach(study: Study, lending: Lending) -> Floats:
    """How much of each loan a lending, or a change of it, touches: by making it, by giving it up or by repricing it."""
    (model, share), *others = lending.shares.items()
    if not others:
        return np.abs(share)
    ((other, other_share),) = others  # A change sets two models against each other, and never more.
    return np.where(repriced(study, model, other), np.maximum(abs(share), abs(other_share)), abs(share + other_share))


def changes_nothing(study: Study, challenger: str) -> bool:
    """Whether the challenger makes the champion's very loans, on the same terms and at the same cost."""
    change = change_of_model(study, challenger)
    return not reach(study, change).any() and not np.any(change.cost)
