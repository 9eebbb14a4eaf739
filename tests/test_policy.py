"""The rating rule, and a bank's own policy."""

import math

import pytest

from tests.support import loans, run, words
from validator.errors import InputError, Problems
from validator.policy import read_policy
from validator.results import say
from validator.stats.estimate import Estimate, normal_estimate
from validator.study import Concern, Trial, rating

BUILT_IN = read_policy(None, Problems())


def rate(limit, estimate, policy=BUILT_IN, **evidence):
    return rating.rate(policy, estimate, Trial(Concern(limit, say("a"), say("b"), say("c")), **evidence))[0]


@pytest.fixture
def own(tmp_path):
    def read(text):
        path, problems = tmp_path / "bank.toml", Problems()
        path.write_text(text)
        policy = read_policy(path, problems)
        problems.raise_if_any()
        return policy

    return read


@pytest.mark.parametrize(
    ("limit", "value", "error", "rating"),
    [
        # Amber above 0.10 and red above 0.25. The bounds lie 1.96 and 3.09 errors away.
        ("psi", 0.30, 0.064, "red"),
        ("psi", 0.30, 0.065, "amber"),
        ("psi", 0.30, 0.103, "inconclusive"),
        ("psi", 0.24, 0.001, "amber"),
        ("psi", 0.12, 0.010, "amber"),
        ("psi", 0.12, 0.011, "inconclusive"),
        ("psi", 0.09, 0.081, "green"),
        ("psi", 0.09, 0.082, "inconclusive"),
        ("psi", math.nan, 0.01, "inconclusive"),
        ("psi", 0.01, math.nan, "inconclusive"),
        ("gini", 0.10, 0.01, "red"),
        ("gini", 0.20, 0.01, "amber"),
        ("gini", 0.35, 0.11, "inconclusive"),
        ("gini", 0.35, 0.10, "green"),
        ("default_rate_gap", -0.4, 0.01, "red"),
        ("default_rate_gap", -0.4, 0.4, "inconclusive"),
        ("default_rate_gap", -0.05, 0.1, "green"),
        ("rule_shortfall", 5, 0.01, "amber"),
        ("profit", 100, 51, "green"),
        ("profit", 100, 52, "inconclusive"),
    ],
)
def test_size_and_noise_are_weighed_together(limit, value, error, rating):
    assert rate(limit, normal_estimate(value, error)) == rating


@pytest.mark.parametrize(
    ("limit", "value", "rating"),
    [("shared_ids", 0, "green"), ("shared_ids", 1, "red"), ("vif", 4, "green"), ("vif", math.inf, "red")],
)
def test_an_exact_fact_needs_no_interval(limit, value, rating):
    assert rate(limit, Estimate(value)) == rating


def test_a_rating_needs_twenty_defaults():
    assert [rate("gini", normal_estimate(0, 0.01), defaults=defaults) for defaults in (19, 20)] == [
        "inconclusive",
        "red",
    ]


def test_few_defaults_withhold_a_pass_from_an_exact_test_but_no_fail():
    ratings = [rate("psi", normal_estimate(value, 0.01), defaults=5, exact=True) for value in (0, 0.2, 0.3)]
    assert ratings == ["inconclusive", "amber", "red"]


def test_a_material_figure_is_amber_once_its_test_rejects():
    # The interval of 0.12 runs from 0.061 or from -0.017.
    assert [rate("psi", normal_estimate(0.12, error), null=0) for error in (0.03, 0.07)] == ["amber", "inconclusive"]


def test_a_symptom_is_amber_at_most_unless_the_bank_has_set_its_red(own):
    policies = [BUILT_IN, own("[limits.psi]\namber = 0.05"), own("[limits.psi]\nred = 0.2")]
    assert [rate("psi", Estimate(0.3), policy, symptom=True) for policy in policies] == ["amber", "amber", "red"]


@pytest.mark.parametrize(
    ("estimate", "noise", "times"),
    [
        (normal_estimate(0.12, 0.02), None, 4),  # (1.96 * 0.02 / 0.02)^2 = 3.8
        (normal_estimate(0.05, 0.25), None, 7),  # (1.96 * 0.25 / 0.20)^2 = 6.003
        (Estimate(0.3), 0.45, 5),  # The noise level falls as one over the rows.
    ],
)
def test_a_doubt_says_how_many_times_the_loans_would_settle_it(estimate, noise, times):
    _, doubt = rating.rate(BUILT_IN, estimate, Trial(Concern("psi", say("a"), say("b"), say("c")), noise=noise))
    assert words(doubt).endswith(f"About {times} times as many loans would settle it.")


def test_many_tries_ask_for_more_evidence():
    assert [rate("psi", normal_estimate(0.15, 0.02), family=family) for family in (1, 20)] == ["amber", "inconclusive"]


@pytest.mark.parametrize(("errors", "rating"), [(3.88, "amber"), (3.90, "red")])
def test_many_tries_ask_for_more_evidence_for_red_too(errors, rating):
    # Of 20 tries, the one-sided tail is 0.001 / 20, which lies 3.891 errors out.
    assert rate("psi", normal_estimate(0.10 + errors * 0.05, 0.05), family=20) == rating


@pytest.mark.parametrize(("errors", "rating"), [(2.23, "inconclusive"), (2.25, "green")])
def test_two_challengers_each_need_more_proof_of_a_gain(errors, rating):
    # The one-sided tail is 0.025 / 2, which lies 2.241 errors out.
    assert rate("profit_difference", normal_estimate(errors, 1), family=2) == rating


def test_a_value_under_its_noise_level_is_no_finding():
    assert rate("psi", normal_estimate(0.05, 0.2), noise=0.06) == "green"
    assert rate("psi", normal_estimate(0.30, 0.001), noise=0.34) == "inconclusive"


def test_a_doubt_withholds_green_but_excuses_no_fault():
    assert [rate("psi", Estimate(value), doubt=say("d")) for value in (0, 1)] == ["inconclusive", "red"]


def test_a_limit_that_is_never_amber(own):
    policy = own('[limits.psi]\namber = "never"')
    ratings = [rate("psi", normal_estimate(value, 0.02), policy) for value in (0.2, 0.3, 0.4)]
    assert ratings == ["green", "inconclusive", "red"]


def test_an_override_changes_one_key_and_the_source(own):
    policy = own("[limits.gini]\namber = 0.5")
    assert words(policy.describe("gini")) == "Gini of a model: amber below 0.5, red below 0.15."
    assert words(policy.limits["gini"].source) == "Set in bank.toml"
    assert policy.limits["psi"] == BUILT_IN.limits["psi"]


def test_a_policy_reaches_the_ratings_and_levels(tmp_path):
    (tmp_path / "bank.toml").write_text('[limits.gini]\namber = 0.9\n[levels]\namber = "major"')
    outcome = run(loans(1000), "discrimination.gini", policy=tmp_path / "bank.toml")
    assert (outcome.finding().rating, outcome.results.models[0].level) == ("amber", "major")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[limits.ginni]\namber = 0.4", "unknown limit 'ginni'. Did you mean 'gini'"),
        ("[limits.psi]\nambre = 0.2", "Did you mean 'amber'"),
        ("[limits.psi]\namber = 0.3", r"red \(0.25\) should lie beyond amber \(0.3\)"),
        ("[limits.gini]\nred = 0.4", "should lie beyond amber"),
        ("[rating]\nred_confidence = 99.9", "rating.red_confidence = 99.9"),
        ('[promotion]\nblocked_by = "pink"', "promotion.blocked_by"),
        ("limits = 3", "limits = 3"),
        ("[limits", "not valid TOML"),
    ],
)
def test_a_faulty_policy_is_refused(own, text, message):
    with pytest.raises(InputError, match=f"bank.toml.*{message}"):
        own(text)


def test_the_dossier_lists_the_rules_of_evidence_that_a_bank_has_changed(tmp_path):
    (tmp_path / "bank.toml").write_text("[evidence]\npd_tolerance = 0.5\nsignificance = 0.05")
    table = run(loans(50), "data.samples", policy=tmp_path / "bank.toml").results.limits[-1]
    assert [list(map(words, row)) for row in table.rows] == [["evidence.pd_tolerance", "0.001", "0.5"]]


def test_a_required_check_must_exist(tmp_path):
    (tmp_path / "bank.toml").write_text('[rating]\nrequired = ["discrimination.ginni"]')
    with pytest.raises(InputError, match=r"Did you mean 'discrimination\.gini'"):
        run(loans(50), policy=tmp_path / "bank.toml")
