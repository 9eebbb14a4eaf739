"""What one check is worth as evidence on a clause: its rating, less whatever a supervisor would hold against it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from validator.engine.execution import CheckRun
from validator.results import STANDING_WORDS, Message, Standing, count, exact, first_few, p_value, say, say_count
from validator.study import Study

_NO_FINDING = say("No finding")
"""The result of a check that passed its limits, where green would claim too much."""


class _Reservation(NamedTuple):
    """A reason why a check is not whole evidence on a clause."""

    result: Message
    """What stands in place of a green."""
    remark: Message
    """What was seen."""


@dataclass(frozen=True)
class Evidence:
    """A check's standing as evidence on one clause."""

    standing: Standing
    reservations: list[_Reservation]
    """The reasons why it is not whole evidence, the gravest first."""

    @classmethod
    def of(cls, study: Study, run: CheckRun, tests: Collection[str], *, on_grades: bool) -> "Evidence":
        """Weigh a check, given the metrics that are the clause's p-values and whether the clause asks for grades."""
        if run.result.state != "ran":
            return cls(run.result.standing, [])
        return cls(run.result.standing, [*_rejections(study, run, tests), *_gaps(study, run, on_grades=on_grades)])

    @property
    def is_clean(self) -> bool:
        """Whether the check ran, and nothing in it speaks against the clause or is left open."""
        return self.standing in ("green", "unrated") and not self.reservations

    def result(self, *, clause_is_clean: bool) -> Message:
        """The word for the result. It is green only if all the evidence on the clause is clean."""
        if self.standing in ("green", "unrated") and self.reservations:
            return self.reservations[0].result
        return _NO_FINDING if self.standing == "green" and not clause_is_clean else STANDING_WORDS[self.standing]

    @property
    def remark(self) -> Message | None:
        """Sentences on all the reservations, if there are any."""
        remark = None
        for _, sentence in self.reservations:
            remark = say("{first} {second}", first=remark, second=sentence) if remark else sentence
        return remark


def _rejections(study: Study, run: CheckRun, tests: Collection[str]) -> list[_Reservation]:
    """A reservation for each model with a test that rejects, first those that chance does not explain."""
    level, firm, by_chance = study.evidence_rules.significance, [], []
    for model in study.models:
        stated = [
            (measure.value, measure.item is None)
            for measure in run.measures
            if measure.metric in tests and measure.bears_on(model) and measure.value is not None
        ]
        if not (rejecting := [(value, is_overall) for value, is_overall in stated if value < level]):
            continue
        seen = say_count(
            "For {model}, {count} test of {all} rejects at {level}%, with a p-value of {p}.",
            "For {model}, {count} tests of {all} reject at {level}%; the lowest p-value is {p}.",
            len(rejecting),
            model=model,
            all=count(len(stated)),
            level=exact(100 * level),
            p=p_value(min(rejecting)[0]),
        )
        # A test on the whole sample stands alone. Those on grades or cells are many, and get Bonferroni's correction.
        parts = sum(not is_overall for _, is_overall in stated)
        if any(is_overall or value * parts < level for value, is_overall in rejecting):
            firm.append(_Reservation(say("Test rejects"), seen))
        else:
            excuse = say("{first} {second}", first=seen, second=say("Among so many tests, that may be chance."))
            by_chance.append(_Reservation(say("Rejects in part"), excuse))
    return [*firm, *by_chance]


def _gaps(study: Study, run: CheckRun, *, on_grades: bool) -> Iterator[_Reservation]:
    """The reservations for bands in place of grades, for inconclusive figures and for models that were left out."""
    declared = study.spec.models
    covered = [model for model in study.models if run.check.suits(declared[model])]
    if on_grades and (banded := [model for model in covered if not declared[model].has_grades]):
        remark = say("For {models}, it was run on bands of PD or score, and not on grades.", models=first_few(banded))
        yield _Reservation(say("On bands only"), remark)
    ratings = [measure.rating for measure in run.measures if measure.rating]
    if 0 < (unsure := ratings.count("inconclusive")) < len(ratings):
        remark = say_count(
            "{count} figure of {all} is inconclusive.",
            "{count} figures of {all} are inconclusive.",
            unsure,
            all=count(len(ratings)),
        )
        yield _Reservation(say("Partly inconclusive"), remark)
    if left_out := [model for model in study.models if model not in covered]:
        yield _Reservation(say("Partly covered"), say("It does not cover {models}.", models=first_few(left_out)))
