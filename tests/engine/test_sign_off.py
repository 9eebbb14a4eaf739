import pytest

from tests.support import ECONOMICS, MONEY, TWO_MODELS, counted, loans, odds_times, prose, run

pytestmark = pytest.mark.usefixtures("few_checks")
TABLE = loans(samples=None).assign(
    inflated=lambda table: odds_times(table.pd, 3), jittered=lambda table: odds_times(table.pd_weak, 1.2**table.noise)
)


@pytest.fixture
def decide(tmp_path):
    def proposal(table=TABLE, policy="", **spec):
        (tmp_path / "bank.toml").write_text(policy)
        spec = MONEY | {"models": TWO_MODELS, "policy": tmp_path / "bank.toml"} | spec
        page = run(table, **spec).results.sign_off
        return page.verdict, prose(page.blocks)

    return proposal


def against(champion="pd_weak", **challengers):
    return {"old": {"pd": champion}} | {name: {"pd": column} for name, column in challengers.items()}


def test_an_established_gain_is_promoted_with_money_first(decide):
    verdict, page = decide()
    assert verdict == "promote"
    assert page.index("meets every condition") < page.index("earns") < page.index("Gini") < page.index("survives")


def test_the_summary_gives_the_reason_when_an_established_gain_is_not_enough():
    summary = run(TABLE, models=against(new="inflated"), **MONEY).summary
    assert "the gain is established" in summary
    assert "new is not proposed for promotion: the finding" in summary


def test_a_challenger_that_earns_less_is_turned_down(decide):
    verdict, page = decide(models=against("pd", new="pd_weak"))
    assert verdict == "keep"
    assert "earns less than the policy asks" in page


def test_a_gap_within_noise_decides_nothing(decide):
    verdict, page = decide(models=against(new="jittered"))
    assert verdict == "insufficient_evidence"
    assert "within noise" in page


@pytest.mark.parametrize(
    ("fault", "policy", "expected", "reason"),
    [
        (("psi", 0.3, "new"), "", "keep", "the finding “Planted fault” stands against it"),
        (("psi", 0.3, "old"), "", "promote", "meets every condition"),
        (("psi", 0.2, "new"), "", "promote", "meets every condition"),
        (("psi", 0.2, "new"), '[promotion]\nblocked_by = "amber"', "keep", "stands against it"),
        (("psi", 0.3, "new"), '[promotion]\nblocked_by = "severe"', "promote", "meets every condition"),
        (("psi", 0.3), "", "insufficient_evidence", "stands against it"),
        (
            ("psi", 0.2, "new", "calibration"),
            '[promotion]\ncalibration = ["green"]',
            "insufficient_evidence",
            "calibration",
        ),
    ],
)
def test_findings_block_as_the_policy_says(decide, planted, fault, policy, expected, reason):
    verdict, page = decide(policy=policy, checks=[planted(*fault)])
    assert verdict == expected
    assert reason in page


def test_on_invalid_data_not_even_the_champion_wins(decide, planted):
    verdict, _ = decide(models=against("pd", new="pd_weak"), checks=[planted("shared_ids", 1)])
    assert verdict == "insufficient_evidence"


def test_miscalibration_blocks_a_challenger_that_earns_more(decide):
    verdict, page = decide(models=against(new="inflated"))
    assert verdict == "keep"
    assert "calibration is not shown to be adequate" in page


def test_keeping_the_champion_does_not_clear_it(decide):
    assert "Keeping old does not clear it" in decide(models=against("inflated", new="pd_weak"))[1]


def test_a_gain_must_survive_other_economics(decide):
    """The swap-ins earn 60 on 92% and lose 600 on 8%, which turns to a loss at a lower margin."""
    table = counted(
        (3000, 60, {"a": 0.02, "b": 0.02}), (9200, 800, {"a": 0.09, "b": 0.08}), (1000, 1000, {"a": 0.5, "b": 0.5})
    ).assign(amount=1000, term_months=12)
    spec = {"models": against("a", new="b"), "rule": {"kind": "cutoff", "pd": 0.085}, "economics": ECONOMICS}
    verdict, page = decide(table, **spec)
    assert verdict == "insufficient_evidence"
    assert "not shown to survive" in page
    assert decide(table, "[promotion]\nmust_survive_sensitivity = false", **spec)[0] == "promote"


def test_the_policy_may_ask_for_a_least_gain(decide):
    verdict, page = decide(policy="[limits.profit_difference]\namber = 1e9")
    assert verdict == "keep"
    assert "not enough to establish a gain" in page


def test_an_incomplete_validation_promotes_nobody(decide, crashing):
    for verdict, page in (
        decide(only="discrimination,calibration,comparison"),
        decide(checks=[crashing], may_crash=True),
        decide(policy="[limits.gini]\namber = 0.615\nred = 0.615"),
    ):
        assert verdict == "insufficient_evidence"
        assert "the validation is incomplete" in page


def test_an_amber_elsewhere_does_not_hide_an_inconclusive_calibration(decide, planted):
    strict = "[limits.ece]\namber = 0.02\nred = 0.02"
    verdict, page = decide(policy=strict, checks=[planted("psi", 0.2, "new", "calibration")])
    assert verdict == "insufficient_evidence"
    assert "calibration is not shown to be adequate" in page


def test_of_several_challengers_the_one_with_the_strongest_case_is_proposed():
    page = run(TABLE, models=against(blocked="inflated", alike="jittered", best="pd"), **MONEY).results.sign_off
    assert page.verdicts == {"blocked": "keep", "alike": "insufficient_evidence", "best": "promote"}
    assert (page.verdict, page.challenger) == ("promote", "best")
    assert "alike" not in prose(page.blocks)
