"""How a check declares itself: its id, what it needs, its limits and its method page."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from validator.results import Block, Message, say
from validator.spec import Model
from validator.study import Study


@dataclass(frozen=True)
class Need:
    met: Callable[[Study], object]
    reason: Message
    key: str | None = None
    """The spec key that would meet it."""
    suits: Callable[[Model], bool] = lambda model: True
    """Whether the check concerns a model at all. A required check is not missed where it does not."""


class NotRunError(Exception):
    """Raised by a check that finds, once under way, that it has nothing to work on."""

    def __init__(self, reason: Message, key: str | None = None) -> None:
        super().__init__(reason.text)
        self.reason = reason
        self.key = key


@dataclass(frozen=True)
class Check:
    id: str
    title: Message
    function: Callable[[Study], Iterable[Block]]
    needs: Sequence[Need]
    limits: tuple[str, ...]

    @property
    def method(self) -> str:
        """The Markdown page beside the check's file, or else its docstring."""
        page = Path(inspect.getfile(self.function)).with_suffix(".md")
        return page.read_text(encoding="utf-8") if page.is_file() else inspect.getdoc(self.function) or ""

    def run(self, study: Study) -> list[Block]:
        for need in self.needs:
            if not need.met(study):
                raise NotRunError(need.reason, need.key)
        return list(self.function(study))

    def suits(self, model: Model) -> bool:
        return all(need.suits(model) for need in self.needs)


def check(
    id: str, title: Message, *, needs: Sequence[Need] = (), limits: Sequence[str] = ()
) -> Callable[[Callable[[Study], Iterable[Block]]], Check]:
    """Declare a check. `id` is `chapter.name`; `limits` names the policy's limits that its measures are tried on."""
    return lambda function: Check(id, title, function, needs, tuple(limits))


TRAIN_AND_HOLDOUT = Need(
    lambda study: study.has_reference,
    say("The data is not divided into a training sample and a holdout."),
    "data.sample",
)
SEVERAL_SAMPLES = Need(lambda study: study.holdouts, say("The data is a single sample."), "data.sample")
DATES = Need(lambda study: study.portfolio.calendar, say("The loans have no dates."), "data.date")
FEATURES = Need(lambda study: study.portfolio.features, say("The data holds no features."), "data.features")
AMOUNTS = Need(lambda study: study.portfolio.amount is not None, say("The loans have no amounts."), "data.amount")
OUTCOMES = Need(
    lambda study: len(study.reviewed.known),
    say("No loan in the sample under review has a known outcome."),
    "data.target",
)
FACTORS = Need(
    lambda study: any(model.all_factors for model in study.spec.models.values()),
    say("The spec lists no model's factors."),
    "models.NAME.factors",
    suits=lambda model: bool(model.all_factors),
)
PD = Need(
    lambda study: study.models_with_pd,
    say("No model gives a probability of default."),
    "models.NAME.central_tendency",
    suits=lambda model: model.has_pd,
)
CHALLENGER = Need(lambda study: study.spec.challengers, say("There is no challenger."), "models.NAME")
ECONOMICS = Need(lambda study: study.spec.economics, say("The loans' economics are not stated."), "economics")
PRICING = Need(
    lambda study: study.portfolio.pricing,
    say("No interest rate and loss given default are stated."),
    "economics.interest_rate",
)
RULE = Need(
    lambda study: all(map(study.spec.rule_of, study.models)), say("No approval rule is stated for every model."), "rule"
)
