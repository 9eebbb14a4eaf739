"""Outcomes, ids and rates that are spelt in another way than the spec or the reader expects."""

from decimal import Decimal

import pyarrow as pa
import pytest

from tests.loaders.support import feature, listed, load, refusal, shown
from tests.support import ECONOMICS


@pytest.mark.parametrize(
    ("bad", "other"),
    [
        ("Charged Off", "Charged-Off"),
        ("Charged Off", "CHARGED_OFF"),
        ("Charged Off", "ChargedOff"),
        ("Charged Off", "Charged  Off."),
        ("Charged Off", "Charge Off"),
        ("Charged Off", "Outside the policy. Status:Charged Off"),
        ("Charged Off", "Chrg Off"),
        ("Charged Off", "C/O"),
        ("WO", "Written off"),
        ("Default", "DEF"),
        ("Default", "Dflt"),
        ("Written off", "Write-off"),
        ("Write-off", "Written off"),
        ("Written off", "Writeoffs"),
        ("Charged Off", "Charge-offs"),
        ("Default", "Defaulted"),
        ("Default", "Defualt"),
        ("Défaut", "defaut"),
        ("Late (31-120 days)", "Late 31–120 days"),
        ("90+", "90 +"),
        ("W/O", "WO"),
        ("Yes", "Y"),
        (1, "true"),
    ],
)
def test_a_near_miss_of_a_bad_label_is_refused(bad, other):
    message = refusal({"y": ["Repaid", str(bad), other]}, bad=bad)
    assert f"also holds {other!r}, which is nearly '{bad}'" in message
    assert listed(load({"y": ["Repaid", str(bad), other]}, bad=[bad, other]).outcome) == [0, 1, 1]


def test_a_near_miss_of_an_unknown_label_is_refused():
    labels = {"y": ["good", "bad", "In Grace", "in-grace"]}
    assert "Add it to data.unknown" in refusal(labels, bad="bad", unknown="In Grace")


@pytest.mark.parametrize(
    ("bad", "good"),
    [
        ("Default", "No Default"),
        ("Default", "Nondefault"),
        ("Non-performing", "Performing"),
        ("Unpaid", "Paid"),
        ("Written off", "Written back"),
        ("Late 130", "Late 1-30"),
        ("Insolvent", "Solvent"),
        ("Late (31-120 days)", "Late (16-30 days)"),
        ("Overdue >90", "Overdue <90"),
        ("Status D", "Status A"),
        ("Category III", "Category II"),
        ("CCC-", "CCC"),
        ("1", "-1"),
        ("15", "1.5"),
        ("DPD 130", "DPD 1-30"),
        ("bad", "paid"),
        ("Charged Off", "Cured"),
        ("Repossessed", "Repaid"),
        ("Closed, loss", "Closed"),
        ("Delinquent", "D"),
    ],
)
def test_labels_that_mean_different_things_are_no_near_miss(bad, good):
    assert listed(load({"y": [good, bad]}, bad=bad).outcome) == [0, 1]


def test_a_failed_formula_is_no_good_loan():
    assert listed(load({"y": ["paid", "lost", "#REF!"]}, bad="lost").outcome) == [0, 1, None]


def test_decimals_are_the_numbers_that_they_spell():
    def decimals(*values):
        return pa.array(map(Decimal, values * 10), pa.decimal128(38, 10))

    table = pa.table(
        {"id": range(20), "y": decimals("0", "1"), "pd": decimals("0", "0.1"), "band": decimals("1.5", "10")}
    )
    portfolio = load(table, id="id", segments="band", decimal=",")
    assert (listed(portfolio.outcome)[:2], listed(portfolio.scores["m"].pd)[:2]) == ([0, 1], [0, 0.1])
    assert shown(portfolio.segments["band"])[:2] == ["1.5", "10"]


@pytest.mark.parametrize("written", [["0E-10", "1.0000000000"], ["0.000000e+00", "1.000000e+00"]])
def test_a_flag_may_be_written_with_an_exponent(written):
    assert listed(load({"y": written}).outcome) == [0, 1]


def test_ids_that_excel_has_rounded_are_refused():
    assert "Excel has rounded long ids" in refusal({"client": ["4.27638E+15"] * 2}, borrower="client")


@pytest.mark.parametrize("rate", ["24%", "24,0 %", "0.24"])
def test_a_rate_in_quotes_is_no_column(rate):
    assert "without quotes or a % sign: write 0.24" in refusal(
        {"x": [1]}, {"economics": ECONOMICS | {"interest_rate": rate}}
    )


def test_two_digit_years_that_wrap_round_a_century_are_refused():
    age = {"age": "2024 - year(born)"}
    assert "'15/03/65', and nothing shows which century" in refusal({"born": ["15/03/65", "15/03/72"]}, derived=age)
    assert shown(load({"born": ["15/03/01", "15/03/72"]}, derived=age).read_feature("age")) == [23, 52]


@pytest.mark.parametrize("gap", ["(null)", "[NULL]", "<null>", "(blank)", "(Missing)", "<nil>", ".A", ".z", "._"])
def test_a_tools_mark_for_a_gap_is_no_good_loan_and_no_number(gap):
    assert listed(load({"y": ["paid", "lost", gap]}, bad="lost").outcome) == [0, 1, None]
    assert listed(load({"y": ["0", "1", gap]}).outcome) == [0, 1, None]
    assert feature(["1.5", gap]) == [1.5, None]


@pytest.mark.parametrize("label", ["nil", "None", "(none)", "A", "(paid)"])
def test_a_label_that_may_mean_no_arrears_is_good(label):
    assert listed(load({"y": [label, "90+"]}, bad="90+").outcome) == [0, 1]


def test_nil_among_numbers_could_be_zero_or_a_gap():
    assert "'nil' where a number is expected" in refusal({"x": ["1", "2", "nil"]})


def test_a_declared_kind_of_gap_stays_special(tmp_path):
    (path := tmp_path / "a.csv").write_text("y,pd,x\n0,0.1,1\n1,0.1,.a\n")
    assert list(load(path, special_values={"x": [".a"]}).read_feature("x").special_names.values()) == [".a"]
