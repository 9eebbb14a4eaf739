import pytest

from tests.support import ECONOMICS, MONEY, TWO_MODELS, counted, loans, odds_times, prose, run, words

pytestmark = pytest.mark.usefixtures("few_checks")
TABLE = loans(samples=None).assign(
    inflated=lambda table: odds_times(table.pd, 6), jittered=lambda table: odds_times(table.pd_weak, 1.2**table.noise)
)


@pytest.fixture
def decide(tmp_path):
    def proposal(table=TABLE, policy="", **spec):
        (tmp_path / "bank.toml").write_text(policy)
        spec = MONEY | {"models": TWO_MODELS, "policy": tmp_path / "bank.toml"} | spec
        page = run(table, **spec).results.sign_off
        return page.verdict, " ".join([prose(page.blocks), *conditions(page)])

    return proposal


def conditions(page):
    tables = [block for block in page.blocks if block.kind == "table" and words(block.title) == "The conditions"]
    return [" ".join(map(words, row[1:])) for table in tables for row in table.rows]


def against(champion="pd_weak", **challengers):
    return {"old": {"pd": champion}} | {name: {"pd": column} for name, column in challengers.items()}


def test_an_established_gain_is_promoted_with_money_first(decide):
    verdict, page = decide()
    assert verdict == "promote"
    assert page.index("meets every condition") < page.index("earns") < page.index("survives")


def test_the_summary_gives_the_reason_when_an_established_gain_is_not_enough(planted):
    summary = run(TABLE, models=TWO_MODELS, checks=[planted("psi", 0.3, "new")], **MONEY).summary
    assert (
        "new is not proposed for promotion: it is unfit as it stands, in view of “Planted fault”. Mend it." in summary
    )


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
        (("psi", 0.3, "new"), "", "keep", "unfit as it stands, in view of “Planted fault”"),
        (("psi", 0.3, "old"), "", "promote", "meets every condition"),
        (("psi", 0.2, "new"), "", "promote_with_conditions", "It is 0.20. Mend it."),
        (("psi", 0.3), "", "promote_with_conditions", "on 1 condition."),
        (("shared_ids", 1, "new"), "", "keep", "it is invalid in view of “Planted fault”"),
        (("shared_ids", 1, "old"), "", "insufficient_evidence", "no gain or loss can be established"),
        (("psi", 0.2, "new"), '[promotion]\nblocked_by = "amber"', "keep", "unfit"),
        (("psi", 0.3, "new"), '[promotion]\nblocked_by = "severe"', "promote_with_conditions", "Mend it."),
        (("psi", 0.3), '[promotion]\nblocked_by = "red"', "keep", "unfit"),
        (("psi", 0.3), '[promotion]\nblocked_by = "red"\nexcuses = ["shared"]', "promote_with_conditions", "Mend it."),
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


def test_wrong_pds_are_a_condition_where_only_the_ranking_decides(decide):
    verdict, page = decide(models=against(new="inflated"))
    assert verdict == "promote_with_conditions"
    assert "ecalibrate" in page


@pytest.mark.parametrize(
    "spec",
    [
        {"use": "provisions"},
        {"models": {"old": {"pd": "pd_weak"}, "new": {"pd": "inflated", "rule": {"kind": "cutoff", "pd": 0.62}}}},
    ],
)
def test_wrong_pds_block_where_they_are_used(decide, spec):
    verdict, page = decide(**{"models": against(new="inflated")} | spec)
    assert verdict == "keep"
    assert "unfit as it stands" in page


def test_pds_of_the_wrong_spread_are_a_condition_even_where_they_decide(decide):
    stretched = odds_times(TABLE.pd, (TABLE.pd / (1 - TABLE.pd) / 0.3) ** 1.5)
    verdict, page = decide(TABLE.assign(new=stretched), models=against(new="new"), rule={"kind": "cutoff", "pd": 0.22})
    assert verdict == "promote_with_conditions"
    assert "ecalibrate" in page


def test_wrong_pds_do_not_block_where_the_champions_are_as_wrong(decide):
    table = TABLE.assign(old=odds_times(TABLE.pd_weak, 6))
    assert decide(table, models=against("old", new="inflated"), use="provisions")[0] == "promote_with_conditions"


def test_the_same_decisions_show_a_challenger_to_be_no_better(decide):
    assert decide(models=against(new="pd_weak"))[0] == "keep"


def test_keeping_the_champion_does_not_clear_it(decide):
    assert "Keeping old does not clear it" in decide(models=against("inflated", new="pd_weak"))[1]


def test_a_gain_that_other_economics_could_undo_is_promoted_on_that_condition(decide):
    """The swap-ins earn 60 on 92% and lose 600 on 8%, which turns to a loss at a lower margin."""
    table = counted(
        (3000, 60, {"a": 0.02, "b": 0.02}), (9200, 800, {"a": 0.09, "b": 0.08}), (1000, 1000, {"a": 0.5, "b": 0.5})
    ).assign(amount=1000, term_months=12)
    spec = {"models": against("a", new="b"), "rule": {"kind": "cutoff", "pd": 0.085}, "economics": ECONOMICS}
    verdict, page = decide(table, **spec)
    assert verdict == "promote_with_conditions"
    assert "In at least one scenario of margin and LGD, the gain is not above zero" in page
    verdict, page = decide(table, "[promotion]\nmust_survive_sensitivity = true", **spec)
    assert verdict == "insufficient_evidence"
    assert "not shown to survive" in page


def test_the_policy_may_ask_for_a_least_gain(decide):
    verdict, page = decide(policy="[limits.profit_difference]\namber = 1e9")
    assert verdict == "keep"
    assert "not enough to establish a gain" in page


def test_an_incomplete_validation_promotes_nobody(decide, crashing):
    for verdict, page in (
        decide(only="discrimination,calibration,comparison"),
        decide(checks=[crashing], may_crash=True),
    ):
        assert verdict == "insufficient_evidence"
        assert "the validation is incomplete" in page


_STRICT = "[limits.ece]\namber = 0.02\nred = 0.02\n"


def test_an_inconclusive_calibration_is_a_condition_that_says_so(decide):
    verdict, page = decide(policy=_STRICT)
    assert verdict == "promote_with_conditions"
    assert "There is no answer from “Calibration error”" in page


def test_an_amber_elsewhere_does_not_hide_an_inconclusive_calibration(decide, planted):
    strict = _STRICT + '[promotion]\ncalibration = ["green", "amber"]'
    verdict, page = decide(policy=strict, checks=[planted("psi", 0.2, "new", "calibration")])
    assert verdict == "insufficient_evidence"
    assert "calibration is not shown to be as good as the policy asks" in page


def test_of_several_challengers_the_one_with_the_strongest_case_is_proposed():
    page = run(TABLE, models=against(flawed="inflated", alike="jittered", best="pd"), **MONEY).results.sign_off
    assert page.verdicts == {"flawed": "promote_with_conditions", "alike": "insufficient_evidence", "best": "promote"}
    assert (page.verdict, page.challenger) == ("promote", "best")
    assert "alike" not in prose(page.blocks)
