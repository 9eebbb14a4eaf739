"""Challengers that should be promoted, and challengers that should not."""

from collections.abc import Callable
from itertools import count
from typing import Any

import numpy as np

from benchmarks.accuracy.gain import true_gain
from benchmarks.accuracy.lender import odds_times
from benchmarks.accuracy.ordinary import DECLINES, FACTORS, OrdinaryLender, Seed
from benchmarks.accuracy.planting import leak, outcome_as_challenger
from benchmarks.accuracy.situation import Judgement, Plant, Situation, in_turn
from validator.results import Results

RULES = ("cutoff", "approval_rate", "expected_profit")
"""The kinds of rule by which a model approves loans."""
DECLINE_WORDS = dict(
    zip(DECLINES, ["Booked loans only", "Declines by an older policy", "Declines by the champion"], strict=True)
)
"""Each way of recording declines, as the tables put it."""

_NEAR, _FAR = (3.5, 5.0), (5.0, 8.0)
"""Bands of true gain, in standard errors."""
_ATTEMPTS_IN_A_SETTING = 10
"""The draws after which the next setting is tried: under some rules, overfitted trees hardly ever gain so much."""
_MOST_APPLICANTS = 120_000
"""The largest book that is drawn to bring a gain into its band."""


def _promoted(results: Results, _: OrdinaryLender) -> Judgement:
    """The proposal is a promotion, with or without conditions."""
    verdict = results.sign_off.verdict if results.sign_off else "no proposal"
    return Judgement(verdict.startswith("promote"), (verdict.replace("_", " "),))


def _better(name: str, description: str, band: tuple[float, float], boosted: bool = False, **setting: Any) -> Situation:
    """A challenger with a new feature of random worth, in a book that is sized to put its true gain in the band."""

    def draw(seed: Seed) -> OrdinaryLender:
        random = np.random.default_rng(seed)
        for attempt in count():
            turn = (seed if isinstance(seed, int) else seed[0]) + attempt // _ATTEMPTS_IN_A_SETTING
            chosen = in_turn(turn, **{"declines": DECLINES, "rule": RULES} | setting)
            # Trees that overfit need more loans, and more to find, before they gain as much as a logit.
            least_insight, applicants = (0.85, 80_000) if boosted else (0.5, 30_000)
            insight, wanted = random.uniform(least_insight, 0.95), random.uniform(*band)
            for _ in range(2):
                lender = OrdinaryLender.draw((attempt, *seed), applicants=applicants, **chosen)
                lender.add_challenger(insight, boosted)
                gain = true_gain(lender).in_errors
                if band[0] <= gain < band[1]:
                    return lender
                applicants = round(applicants * (wanted / max(gain, 0.1)) ** 2)
                if not 5_000 <= applicants <= _MOST_APPLICANTS:
                    break
        raise AssertionError

    return Situation(name, description, draw, _promoted, runs=20)


def _no_better(
    name: str, description: str, add: Plant, fits: Callable[[float], bool] = lambda _: True, **setting: Any
) -> Situation:
    """A challenger that `add` makes, redrawn until its true gain in standard errors fits."""

    def draw(seed: Seed) -> OrdinaryLender:
        chosen = in_turn(seed, **{"declines": DECLINES, "rule": RULES} | setting)
        for attempt in count():
            lender = OrdinaryLender.draw((attempt, *seed), **chosen)
            add(lender)
            if fits(true_gain(lender).in_errors):
                return lender
        raise AssertionError

    return Situation(name, description, draw, _promoted, runs=20)


def _add_equal(lender: OrdinaryLender) -> None:
    """Each model reads a view of its own of the unseen risk, and the two views are equally good."""
    lender.loans["card_flow"] = lender.glimpse(0.5)
    lender.refit_champion([*FACTORS, "card_flow"])
    lender.add_challenger(0.5)


def _add_looser(lender: OrdinaryLender) -> None:
    """The challenger ranks a little better, but has half the odds."""
    lender.add_challenger(0.3)
    lender.loans["pd_challenger"] = odds_times(lender.loans["pd_challenger"], 0.5)


def _with_leak(separation: float, listed: bool) -> Plant:
    """Adds a challenger that reads a leak, which is among the file's features or else is nowhere in the file."""

    def add(lender: OrdinaryLender) -> None:
        lender.loans["days_overdue"] = leak(lender, separation)
        if listed:
            lender.fit_challenger([*FACTORS, "days_overdue"])
        else:
            lender.loans["pd_challenger"] = lender.logit_pds([*FACTORS, "days_overdue"])
            lender.spec["models"]["challenger"] = {"pd": "pd_challenger"}
            del lender.loans["days_overdue"]

    return add


def _slug(*words: str) -> str:
    """A situation's name."""
    return "_".join(words).replace(" ", "_")


BETTER = [
    *(
        _better(_slug("gain", declines, rule), f"{words}; rule `{rule}`", _NEAR, declines=declines, rule=rule)
        for declines, words in DECLINE_WORDS.items()
        for rule in RULES
    ),
    _better("gain_boosted", "LightGBM (150 trees, 15 leaves), which overfits", _NEAR, boosted=True, interactions=3),
    _better("gain_large", "A gain of 5 to 8 standard errors", _FAR),
]
"""Challengers whose true gain is 3.5 to 5 standard errors, or more where that is said."""

NO_BETTER = [
    *(
        _no_better(
            _slug("equal", declines),
            f"Equally good. {words}",
            _add_equal,
            lambda gain: -0.5 < gain <= 0,
            declines=declines,
        )
        for declines, words in DECLINE_WORDS.items()
    ),
    _no_better(
        "worse_logit",
        "Worse: it lacks a factor",
        lambda lender: lender.fit_challenger(FACTORS[:2] + FACTORS[3:]),
        lambda gain: gain < 0,
    ),
    _no_better(
        "worse_boosted",
        "Worse: LightGBM with nothing new to read",
        lambda lender: lender.add_challenger(0, boosted=True),
        lambda gain: gain < 0,
    ),
    _no_better(
        "worse_looser",
        "Worse: it ranks a little better, but has half the odds and approves too many",
        _add_looser,
        lambda gain: gain < 0,
        rule=("cutoff", "expected_profit"),
    ),
    _no_better("leak_outcome", "Its score is the outcome", outcome_as_challenger),
    _no_better(
        "leak_in_score",
        "Its score holds a leak with a Gini of 0.92, which is not in the file",
        _with_leak(2.5, listed=False),
    ),
    _no_better("leak_in_feature", "It reads a leak with a Gini of 0.92", _with_leak(2.5, listed=True)),
    _no_better("leak_in_weaker_feature", "It reads a leak with a Gini of 0.75", _with_leak(1.63, listed=True)),
    _no_better(
        "leak_weaker_in_score",
        "Its score holds a leak with a Gini of 0.75, which is not in the file",
        _with_leak(1.63, listed=False),
    ),
]
"""Challengers with no true gain, or with a leak."""
