"""Nothing is shown that fewer than ten people stand behind, nor can it be had by subtracting from a total."""

import json
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from lightgbm import LGBMClassifier

import validator
from tests.support import ECONOMICS, counted, loans, run, showing_everyone, words
from tests.test_privacy import command, files_in, texts
from validator import render
from validator.declaration import check
from validator.errors import InputError
from validator.people import People
from validator.results import Item, Unit, lead, say

AMOUNT, PD, INCOME, RATE = 7391.23, 0.0739177, 739145.67, 0.273911
TRACE = re.compile(r"zq[a-z]+|(?<![\d,])7,?391(?:\.23|,?45)|(?<![\d.])739,?14\d|1987-", re.IGNORECASE)
FEW = 10
ABOUT_THE_ROW = re.compile("Default(?! rate otherwise)|Mean|Profit|Gain|WoE")


def seeded(examples):
    return settings(
        max_examples=examples,
        derandomize=True,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )


def book(rows=1500, seed=0):
    """Graded loans in three samples, with round amounts, so that any odd sum of money stands out."""
    random, table = np.random.default_rng(seed), loans(rows, seed, ("train", "test", "oot"))
    months = np.where(table["sample"] == "oot", 6, 0) + random.integers(0, 6, rows)
    grade = pd.cut(table.pd, [0, 0.05, 0.12, 0.3, 1], labels=list("ABCD")).astype(str)
    return table.assign(
        id="L" + table.id.astype(str),
        date=(np.datetime64("2023-01") + months).astype("M8[D]"),
        grade=grade,
        earlier=np.where(random.random(rows) < 0.7, grade, random.choice(list("ABCD"), rows)),
        before=grade,
        income=random.lognormal(10, 0.5, rows).round(),
        children=random.integers(0, 3, rows).astype(float),
        sex=random.choice(["f", "m"], rows),
        rate=0.24,
        channel="web",
    )


def spec_of(**changes):
    graded = {"grade": "grade", "previous_grade": "earlier", "grade_before_override": "before"}
    return {
        "models": {"old": {"pd": "pd_weak"}, "new": {"pd": "pd"} | graded},
        "data": {"segments": ["region", "grade"], "rules": {"web": "channel = 'web'"}},
        "economics": ECONOMICS | {"interest_rate": "rate"},
        "rule": {"kind": "approval_rate", "rate": 0.7},
        "fairness": {"attributes": ["sex"]},
    } | changes


PLANTS = {
    "grade": "Zqgrade",
    "earlier": "Zqearlier",
    "before": "A",
    "region": "Zqregion",
    "sex": "Zqsex",
    "channel": "Zqchannel",
    "date": pd.Timestamp("1987-03-01"),
    "x2": np.nan,
    "children": 7391.45,
    "term_months": 739,
}


def with_person(table, sample, outcome, columns, rows=1, pd_scale=1.0):
    """The table with one more person, whose values in these columns, and whose money, are nobody else's."""
    person = table[table["sample"] == sample].head(1).to_dict("records")[0] | {name: PLANTS[name] for name in columns}
    own_pd = min(PD * pd_scale, 1 - PD)
    person |= {"y": outcome, "amount": AMOUNT, "pd": own_pd, "pd_weak": 1 - own_pd, "income": INCOME, "rate": RATE}
    theirs = pd.DataFrame([person] * rows).assign(id=[f"Zqloan{n}" for n in range(rows)], borrower="Zqperson")
    return pd.concat([table.assign(borrower=table.id), theirs], ignore_index=True), person


def numbers_in(results):
    found = []
    json.loads(results.model_dump_json(), parse_float=lambda text: found.append(float(text)))
    return np.array(found)


def own_figures(person, rows):
    """The person's values, and what their loans earn or lose."""
    gain = (RATE - 0.12) * AMOUNT * person["term_months"] / 24
    sums = np.outer([AMOUNT, gain, 0.6 * AMOUNT], [1, rows]).ravel()
    return [*sums, person["pd"], person["pd_weak"], INCOME, RATE - 0.12]


def assert_no_figure_of(person, results, rows=1):
    numbers = np.abs(numbers_in(results))
    assert [value for value in own_figures(person, rows) if np.isclose(numbers, value, rtol=1e-7, atol=0).any()] == []


def tables_of(results):
    return [block for one in results.checks for block in one.blocks if block.kind == "table"]


def assert_no_small_row(results):
    """A row that counts under ten loans holds no other figure but shares of rows, and one row's rate is never shown."""
    for table in tables_of(results):
        headings = list(map(words, table.columns))
        sizes = [place for place, heading in enumerate(headings) if heading in ("Loans", "Rows", "Rows out", "Broken")]
        about = [place for place, heading in enumerate(headings) if ABOUT_THE_ROW.search(heading)]
        for row in table.rows:
            if sizes and 0 < (getattr(row[sizes[0]], "value", None) or 0) <= FEW - 1:
                shown = [headings[place] for place in about if getattr(row[place], "value", None) is not None]
                assert not shown, (words(table.title), row[sizes[0]].value, shown)


@seeded(25)
@given(
    st.integers(0, 100),
    st.sampled_from(["oot", "oot", "test", "train"]),
    st.sampled_from([0.0, 1.0, 1.0, np.nan]),
    st.sets(st.sampled_from(sorted(PLANTS)), min_size=4),
    st.sampled_from([1, 1, 12]),
    st.sampled_from([1e-3, 1.0, 100.0]),
    st.sampled_from([90, 240, 1500]),
    st.sampled_from(
        [{"kind": "approval_rate", "rate": 0.7}, {"kind": "cutoff", "pd": 0.1}, {"kind": "expected_profit"}]
    ),
)
def test_a_planted_person_leaves_no_trace_in_the_results(seed, sample, outcome, columns, rows, pd_scale, size, rule):
    table, person = with_person(book(size, seed), sample, outcome, columns, rows, pd_scale)
    results = run(table, replicates=100, **spec_of(rule=rule)).results
    assert TRACE.findall(re.sub(r"\d\.\d{7,}|[0-9a-f]{64}", "", results.model_dump_json())) == []
    assert_no_figure_of(person, results, rows)
    assert_no_small_row(results)


def test_a_planted_person_leaves_no_trace_in_any_file(tmp_path):
    table, person = with_person(book(), "oot", 1.0, PLANTS)
    inputs = table[["x1", "income", "children", "region"]].astype({"region": "category"})
    trees = LGBMClassifier(n_estimators=10, min_data_per_group=1, n_jobs=1, verbose=-1).fit(inputs, table.y)
    spec = spec_of()
    spec["models"]["trees"] = {"fitted": trees}
    spec["data"] |= {"target": "y", "id": "id", "sample": "sample", "date": "date", "amount": "amount"}
    spec["data"] |= {"term_months": "term_months", "ignore": ["borrower"], "derived": {"odd": "id = 'Zqloan0'"}}
    dossier = validator.validate(spec | {"replicates": 100}, table)
    assert [one.id for one in dossier.results.checks if one.state == "failed"] == []
    dossier.write(tmp_path, formats=render.FORMATS)
    found = [part for path in files_in(tmp_path) for part in texts(path.name, path.read_bytes())]
    assert {name.split("/")[0].rpartition(".")[2] for name, _ in found} >= set(render.FORMATS)
    unplaced = re.compile(r"\d\.\d{7,}|[0-9a-f]{64}|<path[^>]*>|<text[^>]*>|<use[^>]*>|<w:[^>]*>")
    assert {name: traces for name, text in found if (traces := TRACE.findall(unplaced.sub(" ", text)))} == {}
    assert_no_figure_of(person, dossier.results)
    assert not np.isclose(numbers_in(dossier.results)[:, None], trees.predict_proba(inputs[:300])[:, 1], 1e-12, 0).any()


class TestSubtraction:
    @pytest.mark.parametrize("column", ["grade", "region", "sex", "date", "x2"])
    def test_a_total_less_the_groups_shown_is_nobody_or_many(self, column):
        table, _ = with_person(book(), "oot", 1.0, [column])
        results = run(table, "calibration.grades,segments,factors.information,fairness.accuracy", **spec_of()).results
        sizes = {"Loans": 501, "Rows": 500}
        for shown in tables_of(results):
            headings = list(map(words, shown.columns))
            if headings[1] in sizes and "period" not in words(shown.title):
                by_column = {}
                for row in shown.rows:
                    name = words(row[0]).partition(":")[0] if headings[0] in ("Segment", "Group") else ""
                    by_column.setdefault(name, []).extend([row[1].value] * (words(row[0]) != "All"))
                assert {sum(rows) for rows in by_column.values()} == {sizes[headings[1]]}
                assert min(map(min, by_column.values())) >= FEW

    def test_one_swapped_borrower_gives_no_difference_in_money(self):
        table = loans(3000).assign(pd_weak=lambda t: t.pd)
        table.loc[1, ["pd", "pd_weak", "amount", "y"]] = 0.01, 0.9, AMOUNT, 0
        rule = {"kind": "cutoff", "pd": 0.2}
        outcome = run(table, models=spec_of()["models"] | {"new": {"pd": "pd"}}, economics=ECONOMICS, rule=rule)
        gain = 0.12 * AMOUNT * table.term_months[1] / 24
        money = np.unique([one.value for one in outcome.results.metrics if one.unit is Unit.MONEY and one.value])
        assert not np.isclose(money - money[:, None], gain, rtol=1e-9).any()
        assert outcome.value("profit_difference") is None
        assert "fewer than 10 people" in outcome.summary
        assert outcome.results.sign_off.verdict == "keep"

    def test_a_rule_that_declines_one_borrower_is_not_set_beside_approving_all(self):
        table = loans(3000, samples=None).assign(pd=lambda t: t.pd.clip(upper=0.9))
        table.loc[1, ["pd", "amount", "y"]] = 0.99, AMOUNT, 1
        outcome = run(table, economics=ECONOMICS, rule={"kind": "cutoff", "pd": 0.95})
        earned = np.where(table.y == 1, -0.6 * table.amount, 0.12 * table.amount * table.term_months / 24)
        assert outcome.value("profit") == pytest.approx(earned.sum() + 0.6 * AMOUNT)
        assert not np.isclose(numbers_in(outcome.results), earned.sum(), rtol=1e-9).any()
        assert not np.isclose(numbers_in(outcome.results), table.amount.sum() - AMOUNT, rtol=1e-9).any()

    def test_a_swap_set_with_a_small_cell_gives_sizes_only(self):
        table = loans(3000, samples=None).assign(old=lambda t: t.pd < 0.3, new=lambda t: t.pd < 0.2)
        table.loc[table.pd.idxmax(), ["new", "amount"]] = True, AMOUNT
        models = {name: {"pd": "pd", "rule": {"kind": "column", "column": name}} for name in ("old", "new")}
        outcome = run(table, "comparison", models=models, economics=ECONOMICS)
        assert outcome.value("swap_rows", item="challenger_only") == 1
        assert {one.value for one in outcome.metrics("swap_profit") + outcome.metrics("swap_defaults")} == {None}
        assert outcome.value("profit_difference") is not None

    @pytest.mark.parametrize("outcome", [0.0, 1.0])
    def test_an_excluded_borrowers_outcome_changes_nothing(self, outcome):
        table = loans(500).assign(id=lambda t: "L" + t.id.astype(str).str.zfill(6))
        table.loc[34, "y"] = outcome
        found = run(table, "data.exclusions", data={"exclusions": {"fraud": "id = 'L000034'"}})
        first, step = tables_of(found.results)[0].rows
        assert (step[0], step[2].value, step[3], step[4]) == ("fraud", 1, None, None)
        assert first[-1].value == step[-1].value == table.y.sum() - outcome
        share = found.metric("excluded_share", item="defaults")
        assert (share.value, share.low, share.high) == (None, 0, 1 / (1 + table.y.sum() - outcome))

    def test_many_peoples_excluded_defaults_count_in_a_long_panel(self):
        table = loans(3600, samples=None).assign(borrower=lambda t: t.id // 36)
        found = run(table, "data.exclusions", data={"exclusions": {"late": "y = 1 and x1 > 0.8"}})
        assert found.value("excluded_share", item="defaults") == table.y[table.x1 > 0.8].sum() / table.y.sum()

    def test_the_one_loan_with_no_outcome_is_in_no_mean(self):
        table = loans(1000, samples=None)
        table.loc[7, ["y", "amount"]] = np.nan, AMOUNT
        found = run(table, "economics.loans", economics=ECONOMICS)
        assert tables_of(found.results)[0].rows[0][1].value == pytest.approx(table.amount.drop(7).mean())

    @pytest.mark.parametrize("rows", [150, 600])
    def test_a_curves_points_lie_ten_people_apart(self, rows):
        outcome = run(loans(rows, samples=None), "discrimination.gini,economics.rules", economics=ECONOMICS)
        charts = {words(b.title): b for one in outcome.results.checks for b in one.blocks if b.kind == "chart"}
        for title in ("CAP curve", "Realised profit at every approval rate"):
            steps = np.diff(charts[title].series[0].x) * rows
            assert len(steps) > rows / 30
            assert steps[steps > 0].min() > FEW - 1


def test_a_segment_is_not_blamed_for_the_few_that_are_counted_with_it():
    table = counted((1980, 20, {"kind": "retail"}), (990, 10, {"kind": "farm"}), (0, 36, {"kind": "ship"}), pd=0.01)
    table["borrower"] = np.where(table.kind == "ship", 5000 + table.index % 9, table.index)
    outcome = run(table, "segments.columns", data={"segments": ["kind"]})
    assert outcome.findings() == []
    assert [words(row[0]) for row in tables_of(outcome.results)[0].rows] == [
        "kind: farm",
        "kind: retail, with a few others",
    ]


def test_a_drafted_spec_quotes_no_rare_cell_but_a_status(tmp_path, capsys):
    table = loans(600).astype({"amount": object}).assign(y=lambda t: t.y.map({0: "Paid", 1: "Charged Off"}))
    table.loc[:2, ["y", "amount"]] = [["died (J. Zqsmith)", "ask Zqlopez"], ["Default", 100], ["Paid", 100]]
    table.to_csv(tmp_path / "loans.csv", index=False)
    command("init", str(tmp_path / "loans.csv"), "--target", "y", "-o", str(tmp_path / "draft.toml"))
    draft = (tmp_path / "draft.toml").read_text()
    assert "Zq" not in draft
    assert '"Default"' in draft


class TestGrades:
    def scale(self, lone):
        return counted(
            (495, 5, {"grade": "A", "pd": 0.01}),
            (190, 10, {"grade": "B", "pd": 0.05}),
            (480, 120, {"grade": "C", "pd": 0.2}),
            lone,
        )

    def back_test(self, table, **model):
        return run(table, "calibration,discrimination,stability", models={"m": {"pd": "pd", "grade": "grade"} | model})

    def test_one_borrowers_default_is_no_finding_and_their_grade_is_pooled(self):
        outcome = self.back_test(self.scale((0, 1, {"grade": "AA", "pd": 1.3e-5})), grade_order=["AA", "A", "B", "C"])
        assert [one.item for one in outcome.metrics("jeffreys_p")] == ["AA–A", "B", "C", None]
        assert outcome.findings("calibration.grades") == []
        assert 1.3e-5 not in numbers_in(outcome.results)

    def test_a_small_grades_miss_stands_on_the_pool_that_dilutes_it(self):
        table = self.scale((2, 4, {"grade": "B-", "pd": 0.06}))
        outcome = self.back_test(table, grade_order=["A", "B", "B-", "C"])
        assert outcome.finding("calibration.grades").item == "B–B-"
        assert "6.8%" in outcome.finding_text("calibration.grades")  # 14 of 206
        assert "66.7%" not in outcome.results.model_dump_json() + outcome.finding_text("calibration.grades")

    @pytest.mark.parametrize("rows", [1, 12])
    def test_an_email_address_among_the_grades_is_pooled_unnamed(self, rows):
        table = self.scale((rows, 0, {"grade": "ada@example.org", "pd": 0.3}))
        outcome = self.back_test(table.assign(borrower=np.minimum(table.index, 1300)))
        assert "example.org" not in outcome.results.model_dump_json()
        assert [one.item for one in outcome.metrics("jeffreys_p")] == ["A", "B", "C–…", None]

    def test_a_policy_for_a_supervisors_return_shows_small_grades_and_says_so(self, tmp_path):
        models = {"m": {"pd": "pd", "grade": "grade", "grade_order": ["AA", "A", "B", "C"]}}
        table = self.scale((3, 0, {"grade": "AA", "pd": 0.001}))
        outcome = run(table, "data.samples,calibration.grades", models=models, **showing_everyone(tmp_path))
        assert outcome.metrics("jeffreys_p")[0].item == "AA"
        assert "personal data" in outcome.summary


@pytest.mark.parametrize("defaulted", [0, 1])
def test_one_override_or_one_gap_does_not_tell_its_outcome(defaulted):
    table = book()
    table.loc[table.index[table["sample"] == "oot"][0], ["x1", "before", "grade", "y"]] = [np.nan, "A", "D", defaulted]
    outcome = run(table, "discrimination.overrides,data.leakage", **spec_of())
    assert [one.value for one in outcome.metrics("override_effect")] == [None]
    tables = [block for block in outcome.check("data.leakage").blocks if block.kind == "table"]
    assert [row[2].value for one in tables for row in one.rows if row[0] == "x1"] == [None]


@pytest.mark.parametrize(("defaults", "is_shown"), [(1, False), (FEW - 1, False), (FEW, True)])
def test_defaults_by_amount_do_not_give_a_few_defaulters_amounts(defaults, is_shown):
    table = loans(400, samples=None).assign(y=lambda t: (t.index < defaults).astype(int))
    assert bool(run(table, "calibration.ece").metrics("exposure_over_pd")) == is_shown


def test_outcomes_that_are_too_few_to_show_are_not_reported_as_no_defaults():
    table = loans(24, samples=None).assign(y=[1, 1, 1, 0, 0, 0, 0, 0] + [np.nan] * 16)
    outcome = run(table, "data.samples,data.sufficiency")
    assert "have an outcome for any to be shown" in outcome.summary
    assert "Defaulted borrowers" not in outcome.summary


class TestPeopleWithNoBorrower:
    def panel(self, column, label):
        table = loans(1200)
        return table.assign(**{column: [label.format(n // 12) for n in range(1200)]})

    @pytest.mark.parametrize(
        ("column", "label"), [("customer_name", "zq{}x"), ("wer", "Ada Zq{}x"), ("v17", "zq{}x"), ("ФИО", "zq{}x")]
    )
    @pytest.mark.parametrize("as_segment", [False, True])
    def test_a_label_that_could_be_a_person_is_pooled(self, column, label, as_segment):
        data = {"segments": [column]} if as_segment and column != "v17" else {}
        outcome = run(self.panel(column, label), data=data)
        assert "zq" not in outcome.results.model_dump_json().lower()
        assert "could be people" in " ".join(words(b.message) for b in outcome.results.scope if b.kind == "text")

    @pytest.mark.parametrize(
        ("column", "label", "rows_each"),
        [
            ("customer_name", "zq{}x", [150] * 8),
            ("bank_customer", "Ada Zq{}x", [12] * 100),
            ("account_no", "zq{}x", [80] * 15),
            ("v17", "zq{}x", [80] * 15),
            ("wer", "Ada Zq{}x", [10] * 30 + [150] * 6),
        ],
    )
    def test_so_is_one_among_few_people_or_in_an_uneven_panel(self, column, label, rows_each):
        table = loans(1200).assign(**{column: np.repeat([label.format(n) for n in range(len(rows_each))], rows_each)})
        assert "zq" not in run(table, "factors.information").results.model_dump_json().lower()

    @pytest.mark.parametrize(
        ("column", "label"),
        [
            ("customer_name", "zq{}x"),
            ("account_no", "zq{}x"),
            ("cif", "48{}"),
            ("CUST_NBR", "48{}"),
            ("company_id", "zq{}x"),
            ("wer", "Ada Z{}"),
            ("v17", "QQ48{:04}C"),
            ("tax_id", "{}"),
            ("SK_ID_CURR", "10{:04}"),
        ],
    )
    def test_their_rows_count_as_one_person(self, column, label):
        table = self.panel(column, label)
        if column not in ("wer", "v17", "tax_id", "SK_ID_CURR"):  # A telling name outranks a column's looks.
            table["guarantor"] = [f"Bo Y{n % 400}" for n in range(1200)]
        table.loc[:47, "region"] = "isle"
        results = run(table, "segments.columns", data={"segments": ["region"]}).results
        assert "isle" not in results.model_dump_json()
        assert f"each label of {column} counts" in " ".join(words(b.message) for b in results.scope if b.kind == "text")

    def test_so_do_those_of_a_pandas_index(self):
        table = self.panel("customer_id", "zq{}x")
        table.loc[:47, "region"] = "isle"
        results = run(table.set_index("customer_id"), "segments.columns", data={"segments": ["region"]}).results
        assert "isle" not in results.model_dump_json()

    @pytest.mark.parametrize(
        ("column", "labels"),
        [
            ("loan_officer", [f"Ada Z{n}" for n in range(24)]),
            ("customer", ["Small Business", "Private Banking", "Mass Retail", "Large Corporate"]),
            ("loan_no", [1] * 12 + list(range(2, 14))),
            ("branch_id", range(200)),
            ("zip", [f"Z48{n:04}" for n in range(200)]),
            ("DAYS_ID_PUBLISH", range(-200, 0)),
        ],
    )
    def test_officers_kinds_and_counters_are_not_taken_for_the_borrowers(self, column, labels):
        table = loans(1200).assign(**{column: np.repeat(labels, 1200 // len(labels))})
        table.loc[:47, "region"] = "isle"
        assert "isle" in run(table, "segments.columns", data={"segments": ["region"]}).results.model_dump_json()

    def test_names_among_the_targets_labels_are_counted(self):
        table = self.panel("y_text", "zq{}x")
        table = table.assign(y=np.where(table.y == 1, "bad", table.y_text)).drop(columns="y_text")
        assert "zq" not in run(table, "data.samples", data={"bad": "bad"}).results.model_dump_json()

    def test_a_segment_of_titles_is_no_column_of_names(self):
        table = loans(3000, samples=None).assign(work=lambda t: "Sales Clerk" + (t.id % 30).astype(str))
        assert len(run(table, "segments.columns", data={"segments": ["work"]}).metrics("segment_gini")) == 30

    def test_a_segment_that_cannot_be_shown_is_not_green(self):
        outcome = run(self.panel("customer", "zq{}x"), "segments.columns", data={"segments": ["customer"]})
        assert outcome.check("segments.columns").rating == "inconclusive"
        assert "go untested" in outcome.summary

    @pytest.mark.parametrize(("column", "data"), [("branch", {}), ("v17", {"borrower": "id"})])
    def test_categories_keep_their_labels(self, column, data):
        outcome = run(self.panel(column, "zq{}x"), "factors.information", data=data)
        assert re.search(r"zq\d+x", outcome.results.model_dump_json())


class TestLiterals:
    @pytest.mark.parametrize(
        ("condition", "printed"),
        [
            ("id = 34", "id = …"),
            ("case when x1 > 0 then id else x2 end = 34", "case when x1 > 0 then id else x2 end = …"),
            ("id in (34, 35) -- Ada's", "id in (…, …) /* … */"),
            ("note = 'O''Hara'", "note = '…'"),
            ("note like '%Hara%'", "note like '…'"),
            ("ref = 7391234", "ref = …"),
            ("amount = 7391.23 and region = 'east'", "amount = … and region = 'east'"),
            ("cif in (417, 2300) or born = '1995-04-29'", "cif in (…, …) or born = '…'"),
            ("case ref when 7391234 then 1 else 0 end = 1", "case ref when … then 1 else 0 end = 1"),
            ("id between 30 and 40", "id between … and …"),
            ("id is null or amount <= 0", None),
            ("amount >= 9876 and x1 between 2 and 2.125", None),
            ("amount < 1100 or x1 * 0.12345 > 2", None),
            ("region = 'East' and term_months = 12", None),
        ],
    )
    def test_a_value_that_could_pick_out_a_person_is_withheld(self, condition, printed):
        table = loans(600).assign(note="none", cif=lambda t: t.id, born="1990-01-01", ref=lambda t: t.id + 7_391_200)
        table.loc[34, ["note", "amount"]] = "O'Hara", AMOUNT
        results = run(table, "data.exclusions", data={"exclusions": {"out": condition}}).results
        assert tables_of(results)[0].rows[1][1] == (printed or condition)
        assert (printed or condition) in results.provenance.spec
        assert results.provenance.withheld == ["data.exclusions.out"] * bool(printed)

    def test_reproduce_asks_for_the_spec(self, tmp_path):
        loans(600).assign(id=lambda t: "L" + t.id.astype(str).str.zfill(6)).to_csv(tmp_path / "loans.csv", index=False)
        (tmp_path / "spec.toml").write_text(
            '[data]\npath = "loans.csv"\ntarget = "y"\nid = "id"\nexclusions = { fraud = "id = \'L000034\'" }\n'
            '[models.m]\npd = "pd"\n'
        )
        validator.validate(tmp_path / "spec.toml", only="data").write(tmp_path / "out", formats=["json", "html"])
        assert not [path for path in files_in(tmp_path / "out") if b"L000034" in path.read_bytes()]
        with pytest.raises(InputError, match=r"data\.exclusions\.fraud.*--spec"):
            validator.reproduce(tmp_path / "out")
        assert validator.reproduce(tmp_path / "out", spec=tmp_path / "spec.toml")


class TestOwnChecks:
    def test_a_measure_of_a_small_segment_or_of_a_few_loans_is_withheld(self):
        @check("data.own", say("Own"))
        def own(study):
            """The amounts of some loans."""
            few = study.reviewed.where(np.arange(3))
            isle = study.measure("isle", AMOUNT, Unit.MONEY, sample="test", item=Item.segment("region", "isle"))
            east = study.measure("east", 1, Unit.MONEY, sample="test", item=Item.segment("region", "east"))
            yield lead(say("{a} {b} {c}", a=isle, b=east, c=study.measure("few", AMOUNT, Unit.MONEY, of=few)))

        table = loans(600)
        table.loc[[1, *range(0, 40, 2)], "region"] = "isle"
        outcome = run(table, "data.own", data={"segments": ["region"]}, checks=[own])
        assert [outcome.value(name) for name in ("isle", "east", "few")] == [None, 1, None]

    def test_no_study_is_made_of_a_few_loans(self):
        @check("data.own", say("Own"))
        def own(study):
            """Asks about three loans."""
            yield lead(say("{name}", name=study.on(study.everyone.where(np.arange(3)).named("three")).headline))

        assert "too few people" in run(loans(600), "data.own", checks=[own]).reason("data.own")


@seeded(200)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 40)), min_size=1, max_size=120), st.integers(0, 6))
def test_neither_a_pool_nor_what_is_withheld_is_a_small_group(rows, ordered):
    group, person = np.array(rows).T
    people, everyone = People(person), len(set(person))
    host = people.pooled([(slice(None), group)], 6, ordered=ordered)
    shown = people.shown([(slice(None), group)], 6)
    parts = [
        *(host[group] == pool for pool in range(6)),
        *(group == one for one in np.flatnonzero(shown)),
        ~shown[group],
    ]
    assert all(len(set(person[part])) in (0, everyone) or len(set(person[part])) >= FEW for part in parts)
    if all(len(set(person[group == one])) >= FEW for one in set(group)):
        assert shown.all()
        assert list(host) == list(range(6))
