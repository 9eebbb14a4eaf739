"""How a check declares itself: its id, its chapter, what it needs, its limits and its method page."""

import inspect
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

from validator.portfolio import OutcomeKind
from validator.results import FRONT_PAGES, Block, Chart, Measure, Message, Value, say
from validator.spec import Model
from validator.study import Study
from validator.study.declining import NotRunError as NotRunError

ANY_OUTCOME: tuple[OutcomeKind, ...] = get_args(OutcomeKind)
"""Every kind of outcome: for a check that never takes it to be a default, such as one of drift."""


@dataclass(frozen=True)
class Need:
    """Something that a check cannot run without."""

    met: Callable[[Study], object]
    """A function that says whether a study has what is needed."""
    reason: Message
    """What the dossier says when it is not met."""
    key: str | None = None
    """The spec key that would meet it."""
    suits: Callable[[Model], bool] = lambda model: True
    """Whether the check concerns a model at all. A required check is not missed where it does not."""


@dataclass(frozen=True)
class Check:
    """A function that tests one thing about the models or the data, with all that `check` declares of it."""

    id: str
    title: Message
    function: Callable[[Study], Iterable[Block]]
    needs: Sequence[Need]
    """What it cannot run without."""
    limits: tuple[str, ...]
    """The names of the policy's limits that its measures are rated against."""
    outcomes: tuple[OutcomeKind, ...]
    """The kinds of outcome that it understands, such as defaults or amounts."""
    chapter_title: Value | None
    """The heading of its chapter, if the check opens a new one."""

    @property
    def chapter(self) -> str:
        return self.id.partition(".")[0]

    @property
    def method(self) -> str:
        """The method page: the Markdown file beside the check's own, or else its docstring."""
        page = Path(inspect.getfile(inspect.unwrap(self.function))).with_suffix(".md")
        return page.read_text(encoding="utf-8") if page.is_file() else inspect.getdoc(self.function) or ""

    def blocks(self, study: Study) -> list[Block]:
        """All that the check yields on the study. Raises `NotRunError` if a need is not met."""
        for need in self.needs:
            if not need.met(study):
                raise NotRunError(need.reason, need.key)
        return list(self.function(study))

    def run(self, study: Study) -> list[Block]:
        """The check's own section on some other loans, for another check to yield.

        What it has for the front pages is left out: there it would pass for a result on the sample under review.
        """
        try:
            blocks = self.blocks(study)
        except NotRunError as declined:
            wording = say(
                "It cannot be run on {sample}. {reason}", sample=study.reviewed.phrase, reason=declined.reason
            )
            raise NotRunError(wording) from None
        return [
            block.model_copy(update={"decisive": False}) if isinstance(block, Chart) else block
            for block in blocks
            if isinstance(block, Measure) or block.placement not in FRONT_PAGES
        ]

    def suits(self, model: Model) -> bool:
        """Whether the check concerns this model at all."""
        return all(need.suits(model) for need in self.needs)


@dataclass(frozen=True)
class Chapter:
    """The checks on one subject, in the order of the dossier."""

    id: str
    title: Value
    checks: Sequence[Check]
    optional: bool = False
    """Whether the documents leave it out when none of its checks can run, since that is no gap in the validation."""


def check(
    id: str,
    title: Message,
    *,
    needs: Sequence[Need] = (),
    limits: Sequence[str] = (),
    outcomes: tuple[OutcomeKind, ...] = ("default",),
    chapter_title: Value | None = None,
) -> Callable[[Callable[[Study], Iterable[Block]]], Check]:
    """Declare a function as a check.

    Args:
        id: `chapter.name`. A chapter that the dossier lacks is opened after the others.
        title: The heading of its section.
        needs: What it cannot run without.
        limits: The names of the policy's limits that its measures are rated against.
        outcomes: The kinds of outcome that it understands. A review of another kind leaves it out.
        chapter_title: The heading of a chapter that it opens; by default, that part of the id in words.
    """
    return lambda function: Check(id, title, function, needs, tuple(limits), outcomes, chapter_title)


# The needs that checks of several chapters have, each named for what is needed.
TRAIN_AND_HOLDOUT = Need(
    lambda study: study.has_reference,
    say("The data is not divided into a training sample and a holdout."),
    "data.sample",
)
"""The need for a training sample, or another reference, and a holdout to set against it."""
SEVERAL_SAMPLES = Need(lambda study: study.holdouts, say("The data is a single sample."), "data.sample")
"""The need for more than one sample."""
DATES = Need(lambda study: study.portfolio.calendar, say("The loans have no dates."), "data.date")
"""The need for each loan's date or period."""
FEATURES = Need(lambda study: study.portfolio.features, say("The data holds no features."), "data.features")
"""The need for features in the data."""
SEGMENTS = Need(lambda study: study.portfolio.segments, say("No segments are declared."), "data.segments")
"""The need for declared segments."""
AMOUNTS = Need(lambda study: study.portfolio.amount is not None, say("The loans have no amounts."), "data.amount")
"""The need for each loan's amount."""
OUTCOMES = Need(
    lambda study: len(study.reviewed.known),
    say("No loan in the sample under review has a known outcome."),
    "data.target",
)
"""The need for known outcomes in the sample under review."""
MODELS = Need(lambda study: study.models, say("There is no model."))
"""The need for at least one model."""
SUPPLIED = Need(
    lambda study: study.portfolio.supplied,
    say("No model is supplied itself, only its scores."),
    "models.NAME.file",
    suits=lambda model: model.is_supplied,
)
"""The need for a model that is at hand itself, and not only as scores."""
FACTORS = Need(
    lambda study: any(model.all_factors for model in study.spec.models.values()),
    say("The spec lists no model's factors."),
    "models.NAME.factors",
    suits=lambda model: bool(model.all_factors),
)
"""The need for a model whose factors the spec lists."""
PD = Need(
    lambda study: study.models_with_pd,
    say("No model gives a probability of default."),
    "models.NAME.central_tendency",
    suits=lambda model: model.has_pd,
)
"""The need for a model that gives a probability of default."""
CHALLENGER = Need(lambda study: study.spec.challengers, say("There is no challenger."), "models.NAME")
"""The need for a challenger to set against the champion."""
ECONOMICS = Need(lambda study: study.spec.economics, say("The loans' economics are not stated."), "economics")
"""The need for the spec to state what loans earn and lose."""
PRICING = Need(
    lambda study: study.spec.is_priced,
    say("No interest rate and loss given default are stated."),
    "economics.interest_rate",
)
"""The need for the loans' interest rate and loss given default."""
RULE = Need(
    lambda study: all(map(study.spec.rule_of, study.models)), say("No approval rule is stated for every model."), "rule"
)
"""The need for an approval rule for every model."""
