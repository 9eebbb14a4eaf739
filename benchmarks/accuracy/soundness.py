"""Champions that are truly sound, each under a whole dossier with every input given."""

from typing import Any

from benchmarks.accuracy.false_alarms import add_records
from benchmarks.accuracy.judges import labels
from benchmarks.accuracy.ordinary import DECLINES, OrdinaryLender, Seed
from benchmarks.accuracy.proposals import DECLINE_WORDS, RULES
from benchmarks.accuracy.situation import Judgement, Situation, in_turn
from validator.results import Results


def _rated_major(results: Results, _: OrdinaryLender) -> Judgement:
    """The champion's level is major or severe."""
    reds = [finding for finding in results.findings if finding.rating == "red" and "model" in finding.models]
    is_major = results.models[0].level in ("major", "severe")
    return Judgement(is_major, labels(reds) if is_major else ())


def _champion(name: str, description: str, runs: int = 30, sound: bool = True, **setting: Any) -> Situation:
    """A champion beside a challenger that is a little better."""

    def draw(seed: Seed) -> OrdinaryLender:
        chosen = in_turn(seed, **{"declines": DECLINES, "rule": RULES} | setting)
        lender = (OrdinaryLender.draw_sound if sound else OrdinaryLender.draw)(seed, **chosen)
        add_records(lender)
        lender.add_challenger(0.3)
        return lender

    return Situation(name, description, draw, _rated_major, runs=runs)


SOUND = [
    *(
        _champion(f"sound_{declines.replace(' ', '_')}", f"For decisions. {words}", declines=declines)
        for declines, words in DECLINE_WORDS.items()
    ),
    _champion("sound_small", "For decisions, with 4,000 applicants", applicants=4_000),
    _champion("sound_large", "For decisions, with 100,000 applicants", runs=20, applicants=100_000),
    _champion("sound_low_default", "For decisions, at a default rate of 1.5%", default_rate=0.015),
    _champion(
        "sound_capital",
        "For capital: long-run PDs, at an asset correlation of 0.12",
        runs=60,
        pds="long run",
        correlation=0.12,
    ),
]
"""Champions whose level is truly in the green zone, or that give long-run PDs for capital."""

CYCLE_BLIND = [
    _champion(
        "blind_bad_year",
        "In a bad year, 1.5 standard deviations below normal",
        10,
        False,
        pds="cycle-blind",
        state=-1.5,
    ),
    _champion("blind_normal_year", "In a normal year", 10, False, pds="cycle-blind", state=0.0),
    _champion(
        "blind_good_year",
        "In a good year, 1.5 standard deviations above normal",
        10,
        False,
        pds="cycle-blind",
        state=1.5,
    ),
]
"""Champions that keep the level of their training years, and are used for decisions."""
