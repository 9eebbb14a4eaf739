"""The targets for the dossier's conclusions, each with the situations that it is measured on."""

import sys
from dataclasses import dataclass

from benchmarks.accuracy.conclusions import QUIET, REPORTED
from benchmarks.accuracy.defects import DEFECTS
from benchmarks.accuracy.proposals import BETTER, NO_BETTER
from benchmarks.accuracy.situation import Judgement, Situation
from benchmarks.accuracy.soundness import CYCLE_BLIND, SOUND


@dataclass(frozen=True)
class Target:
    """How often something should happen, over a table of situations."""

    title: str
    event: str
    """The heading of the column that counts it."""
    situations: list[Situation]
    least: float = 0.0
    most: float = 1.0

    @property
    def wanted(self) -> str:
        """The target in words."""
        return f"at least {self.least:.0%}" if self.least else f"at most {self.most:.0%}" if self.most < 1 else "none"

    def is_met(self, times: int, runs: int) -> bool:
        """Whether so many in so many runs meet it."""
        return self.least <= times / runs <= self.most


TARGETS = [
    Target("A challenger with a true gain of 3.5 standard errors or more", "Promoted", BETTER, least=0.90),
    Target("A challenger with no true gain, or with a leak", "Promoted", NO_BETTER, most=0.04),
    Target("A sound model", "Rated major", SOUND, most=0.03),
    Target("A model that ignores the cycle, used for decisions", "Rated major", CYCLE_BLIND),
    Target("A planted defect", "Caught", DEFECTS, least=0.95),
    Target("A fault that asks for a certain conclusion", "Concluded", REPORTED, least=0.95),
    Target("A situation that only looks like a fault", "Left alone", QUIET, least=0.95),
]
"""The targets, in the order of their tables."""
SITUATIONS = {situation.name: situation for target in TARGETS for situation in target.situations}
"""Every situation, by name."""


def judge(name: str, seed: int) -> Judgement | None:
    """One run of a situation, or None if the validator crashed or refused the data."""
    try:
        return SITUATIONS[name].run(seed)
    except Exception as error:
        print(f"{name}, seed {seed}: {error!r}", file=sys.stderr)
        return None
