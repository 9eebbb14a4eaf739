"""A situation whose truth is known: how to draw it, and what the dossier should conclude in it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple
from zlib import crc32

from benchmarks.accuracy.ordinary import DECLINES, OrdinaryLender, Seed
from validator.results import Results


class Judgement(NamedTuple):
    """Whether a dossier concluded what was asked of it, and what it concluded."""

    met: bool
    remarks: tuple[str, ...] = ()
    """Short labels, which the table counts."""


Judge = Callable[[Results, OrdinaryLender], Judgement]
"""Holds a dossier against the truth."""
Plant = Callable[[OrdinaryLender], None]
"""Changes a lender in place. Its docstring is the situation's line in the published table."""


@dataclass(frozen=True)
class Situation:
    """One row of a table of verdicts."""

    name: str
    description: str
    draw: Callable[[Seed], OrdinaryLender]
    judge: Judge
    only: str | None = None
    """The chapters or checks that decide it; by default the whole dossier is run."""
    runs: int = 40
    """The usual number of seeds."""

    def lender(self, seed: int) -> OrdinaryLender:
        """The lender for a seed. No two situations share one."""
        return self.draw((seed, crc32(self.name.encode())))

    def run(self, seed: int) -> Judgement:
        """Draws a lender, validates it and judges the dossier."""
        lender = self.lender(seed)
        return self.judge(lender.validate(self.only), lender)


def in_turn(seed: Seed, **setting: Any) -> dict[str, Any]:
    """The setting, where each tuple of choices has given way to one of them. Seeds go through every combination."""
    turn = seed if isinstance(seed, int) else seed[0]
    for key, choices in setting.items():
        if isinstance(choices, tuple):
            turn, chosen = divmod(turn, len(choices))
            setting[key] = choices[chosen]
    return setting


def planted(
    table: list[Situation], judge: Judge, only: str | None, runs: int, *, sound: bool = True, **setting: Any
) -> Callable[[Plant], None]:
    """A decorator that adds a situation to a table. It is planted in a lender with 330 defaults under review."""
    setting = {"declines": DECLINES} | ({} if "applicants" in setting else {"defaults": 330}) | setting

    def register(plant: Plant) -> None:
        def draw(seed: Seed) -> OrdinaryLender:
            lender = (OrdinaryLender.draw_sound if sound else OrdinaryLender.draw)(seed, **in_turn(seed, **setting))
            plant(lender)
            return lender

        table.append(Situation(plant.__name__, plant.__doc__ or "", draw, judge, only, runs))

    return register
