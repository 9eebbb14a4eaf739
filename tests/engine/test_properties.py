"""What must hold on any table."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st

from tests.support import ECONOMICS, TWO_MODELS, loans, run, words
from validator.results import Message, Unit

RULES = [
    *({"kind": "approval_rate", "rate": rate} for rate in (0.7, 0, 1)),
    {"kind": "cutoff", "pd": 0.15},
    {"kind": "expected_profit"},
]
CORE = "discrimination.gini,calibration.ece,economics.profit,economics.rules,comparison,stability.scores,data.split"
seeds, rules = st.integers(0, 1000), st.sampled_from(RULES)


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def awkward(seed, rows=600):
    """Ties, weights, repeated borrowers, dates and a few unknown outcomes."""
    random, table = np.random.default_rng(seed), loans(rows, seed).round({"pd": 2, "pd_weak": 2})
    return table.assign(
        y=table.y.mask(table.id % 50 == 49),
        weight=random.choice([0.5, 1, 3], rows),
        borrower=table.id // 6 * 2 + table.id % 2,
        date=pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 180, rows), "D"),
    )


def review(table, rule, only=CORE, **spec):
    spec = {"models": TWO_MODELS, "replicates": 100, "economics": ECONOMICS, "rule": rule} | spec
    return run(table, only, data={"segments": ["region"]}, **spec)


def figures(outcome, scale=1):
    return {
        (*one.key, part): np.nan if value is None else value / (scale if one.unit is Unit.MONEY else 1)
        for one in outcome.results.metrics
        for part, value in (("value", one.value), ("low", one.low), ("high", one.high))
    }


def same(expected):
    return pytest.approx(expected, rel=1e-6, abs=1e-6, nan_ok=True)


@seeded(3)
@given(seeds, rules, st.booleans())
def test_row_order_and_jobs_change_nothing(seed, rule, has_id):
    table = awkward(seed) if has_id else awkward(seed).drop(columns="id")
    shuffled = table.sample(frac=1, random_state=seed)
    assert review(table, rule).results.metrics == review(shuffled, rule, jobs=3).results.metrics


@seeded(4)
@given(seeds, rules, st.sampled_from([1e-3, 7, 1e4]))
def test_the_scale_of_weights_changes_only_money_totals(seed, rule, scale):
    table, only = awkward(seed), f"{CORE},factors.information,stability.over_time"
    plain, scaled = review(table, rule, only), review(table.assign(weight=table.weight * scale), rule, only)
    assert figures(scaled, scale) == same(figures(plain))
    assert [one.rating for one in scaled.results.metrics] == [one.rating for one in plain.results.metrics]


@seeded(3)
@given(seeds)
def test_a_monotone_change_of_score_leaves_ranking_and_money_alone(seed):
    table = awkward(seed).assign(points=lambda table: 800 - 500 * np.sqrt(table.pd))
    only = "discrimination.gini,economics.profit,comparison.profit,comparison.gini,comparison.curve,comparison.swap_set"
    as_points = TWO_MODELS | {"new": {"score": "points", "higher_is": "safer"}}
    plain, changed = figures(review(table, RULES[0], only)), figures(review(table, RULES[0], only, models=as_points))
    assert changed == same({key: value for key, value in plain.items() if key[:2] != ("expected_profit", "new")})


@seeded(4)
@given(seeds, rules)
def test_swapping_the_roles_flips_the_signs(seed, rule):
    table = awkward(seed)
    forth, back = (review(table, rule, models=dict(list(TWO_MODELS.items())[::step])) for step in (1, -1))
    for name in ("profit_difference", "gini_difference"):
        one, other = forth.metric(name), back.metric(name)
        assert (one.value, one.low, one.high) == same((-other.value, -other.high, -other.low))
    assert forth.value("delong_p") == same(back.value("delong_p"))
    assert forth.value("swap_profit", item="champion_only") == same(back.value("swap_profit", item="challenger_only"))


@seeded(6)
@given(seeds, rules, rules)
def test_swap_cells_and_the_parts_of_the_gain_add_up(seed, rule, own_rule):
    table = awkward(seed)
    outcome = review(table, rule, models=TWO_MODELS | {"new": {"pd": "pd", "rule": own_rule}})
    profit, test = {one.item: one.value for one in outcome.metrics("swap_profit")}, table[table["sample"] == "test"]
    assert sum(one.value for one in outcome.metrics("swap_rows")) == same(len(test))
    assert sum(one.value for one in outcome.metrics("swap_defaults")) == same(test.y.sum())
    assert sum(profit.values()) == same(outcome.value("profit_approve_all"))
    assert profit["both"] + profit["champion_only"] == same(outcome.value("profit", model="old"))
    assert profit["challenger_only"] - profit["champion_only"] == same(outcome.value("profit_difference"))
    parts = ("gain_within_bands", "gain_between_bands", "gain_from_approval_rate")
    assert sum(outcome.value(part, item="term") for part in parts) == same(outcome.value("profit_difference"))


def in_test(table, value):
    return table.y.mask(table["sample"] == "test", value)


ODDITIES = {
    "two rows": lambda t: t[:2].assign(y=[0, 1]),
    "nine rows": lambda t: t[:9].assign(y=t.id % 3 // 2),
    "no defaults": lambda t: t.assign(y=0),
    "all defaults": lambda t: t.assign(y=1),
    "no defaults in test": lambda t: t.assign(y=in_test(t, 0)),
    "no outcomes in test": lambda t: t.assign(y=in_test(t, np.nan)),
    "no outcomes in train": lambda t: t.assign(y=t.y.where(t["sample"] == "test", np.nan)),
    "constant scores": lambda t: t.assign(pd=0.1, pd_weak=0.0),
    "PDs of 0 and 1": lambda t: t.assign(pd=t.y.fillna(0), pd_weak=t.id % 3 // 2),
    "infinities": lambda t: t.assign(x1=t.x1.mask(t.x1 > 1, np.inf).mask(t.x1 < -1, -np.inf), x2=np.inf),
    "empty features": lambda t: t.assign(x1=np.nan, x2=t.x2.where(t["sample"] == "test")),
    "flags": lambda t: t.assign(x1=t.id % 3 // 2, x2=0, noise=-(t.id % 4 // 2)),
    "one borrower": lambda t: t.assign(borrower=1),
    "zero amounts": lambda t: t.assign(amount=0),
    "extreme weights": lambda t: t.assign(weight=10.0 ** (t.id % 7 * 3 - 9)),
    "one heavy row": lambda t: t.assign(weight=np.where(t.id == 1, 1e12, 1)),
}


def messages(part):
    if isinstance(part, Message):
        yield part
    elif isinstance(part, list | tuple) or hasattr(part, "model_fields_set"):
        for inner in part:
            yield from messages(inner)


def assert_sound(oddities, seed, rule):
    """Warnings are errors here, so one that is raised shows as a crash."""
    table = awkward(seed, 240)
    for name in oddities:
        table = ODDITIES[name](table)
    models = TWO_MODELS | {"new": {"pd": "pd", "factors": ["x1", "x2"]}}
    results = review(table, rule, None, models=models).results
    json.loads(results.model_dump_json(), parse_constant=pytest.fail)
    assert not [text for text in map(words, messages(results)) if "{" in text]
    assert len({one.key for one in results.metrics}) == len(results.metrics)
    flagged = {(one.check, one.limit, one.model) for one in results.metrics if one.flagged}
    assert flagged == {(one.check, one.limit, one.model) for one in results.findings}


@pytest.mark.parametrize("oddity", ODDITIES)
def test_an_odd_table_gives_a_sound_dossier(oddity):
    assert_sound([oddity], 0, RULES[list(ODDITIES).index(oddity) % len(RULES)])


@seeded(4)
@given(
    st.lists(st.sampled_from([name for name in ODDITIES if "no outcomes" not in name]), min_size=2, max_size=3),
    seeds,
    rules,
)
def test_several_oddities_at_once_give_a_sound_dossier(oddities, seed, rule):
    assert_sound(oddities, seed, rule)
