"""The files of SAS, Stata and SPSS."""

import struct
from datetime import date

import lightgbm
import numpy as np
import pandas as pd
import pyreadstat
import pytest
import skops.io
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder

from tests.loaders.support import listed, load, refusal, shown
from validator import builders
from validator.errors import InputError

ROWS = 20
LOANS = pd.DataFrame({"id": range(ROWS), "y": [0, 1] * 10, "pd": 0.25})
WRITERS = {".dta": pyreadstat.write_dta, ".sav": pyreadstat.write_sav, ".xpt": pyreadstat.write_xport}


@pytest.fixture(params=[".dta", ".sav"])
def labelled(request, tmp_path):
    def write(name, codes, labels):
        path = tmp_path / f"a{request.param}"
        WRITERS[request.param](LOANS.assign(**{name: codes * (ROWS // 2)}), path, variable_value_labels={name: labels})
        return path

    return write


@pytest.mark.parametrize(
    ("codes", "labels", "keys", "values"),
    [
        ([1, 2], {1: "north", 2: "south", 3: "east"}, {}, ["north", "south"]),
        ([640, -9], {-9: "no hit"}, {}, [640, -9]),
        ([0, 1], {0: "no", 1: "yes"}, {}, [0, 1]),
        ([0, 1], {0: "yes", 1: "no"}, {}, ["yes", "no"]),
        ([0, 1], {0: "rent", 1: "own"}, {}, ["rent", "own"]),
        ([0, 1], {0: "12", 1: "24"}, {}, [12, 24]),
        ([1, 2], {1: "north", 2: "north"}, {}, ["north", "north"]),
        ([0, 1], {0: "rent", 1: "own"}, {"categorical": "x"}, ["rent", "own"]),
        ([1, 9], {1: "one", 9: "not asked"}, {"special_values": {"x": [9]}}, [1, 9]),
    ],
)
def test_value_labels_make_categories_of_codes(labelled, codes, labels, keys, values):
    assert shown(load(labelled("x", codes, labels), id="id", **keys).read_feature("x"))[:2] == values


@pytest.mark.parametrize("codes", [[1, 2], [36, 60]])
def test_a_term_is_what_its_label_says(labelled, codes):
    path = labelled("term", codes, dict(zip(codes, ["36 months", "60 months"], strict=True)))
    assert listed(load(path, id="id", term_months="term").term_months)[:2] == [36, 60]


def test_numeric_roles_take_the_codes(labelled):
    score = {"models": {"m": {"score": "x", "higher_is": "riskier"}}}
    assert listed(load(labelled("x", [1, 2], {1: "A", 2: "B"}), score, id="id").scores["m"].risk)[:2] == [1, 2]
    path = labelled("x", [1, 2], {1: "2022 Q1", 2: "2022 Q2"})
    assert listed(load(path, id="id", period="x").calendar.moment)[:2] == [1, 2]
    path = labelled("x", [12, 24], {12: "1 year", 24: "2 years"})
    assert listed(load(path, id="id", term_months="x").term_months)[:2] == [12, 24]


def test_codes_in_years_are_months_only_once_derived(labelled):
    path = labelled("x", [3, 5], {3: "3 years", 5: "5 years"})
    assert "value labels" in refusal(path, term_months="x")
    assert listed(load(path, id="id", term_months="t", derived={"t": "x * 12"}).term_months)[:2] == [36, 60]


STATUS = {1: "Current", 2: "Repaid"}


@pytest.mark.parametrize("keys", [{}, {"categorical": "x"}, {"special_values": {"x": [2]}}])
@pytest.mark.parametrize(
    ("labels", "sql"),
    [
        *((STATUS, sql) for sql in ["x >= 2", "x > 1.5", "X = '2'", "x in (2, 7)", "coalesce(x, 0) = 2"]),
        *((STATUS, sql) for sql in ["x::varchar = '2'", "x = 'repaid'", "x like 'Rep%'", "copy = '2'"]),
        ({2: "no hit"}, "x = 'no hit'"),
    ],
)
def test_sql_takes_codes_or_labels_as_it_is_written(labelled, labels, sql, keys):
    path = labelled("x", [1, 2], labels)
    portfolio = load(path, id="id", derived={"copy": "x"}, exclusions={"second": sql}, **keys)
    assert listed(portfolio.table_row) == list(range(0, ROWS, 2))


@pytest.mark.parametrize(
    ("labels", "sql"),
    [
        (STATUS, "x = 2 or x = 'Current'"),
        (STATUS, "x like '2%'"),
        (STATUS, "x > id"),
        ({1: "30", 2: "60"}, "x = 2"),
        ({1: "36 months", 2: "60 months"}, "x = '2'"),
        ({1: "under 90 days", 2: "90+ days"}, "x >= 90"),
    ],
)
def test_sql_that_could_mean_codes_or_labels_is_refused(labelled, labels, sql):
    assert "value labels" in refusal(labelled("x", [1, 2], labels), exclusions={"second": sql})


def test_sql_takes_labels_that_are_numbers(labelled):
    assert load(labelled("x", [1, 2], {1: "30", 2: "60"}), exclusions={"late": "x >= 60"}).rows == ROWS // 2


def test_the_codes_of_a_term_in_words_are_not_taken_for_months(labelled):
    path = labelled("term", [1, 2], {1: "one year", 2: "two years"})
    assert "'one year'" in refusal(path, term_months="term")


def test_a_decision_is_what_its_label_says(labelled):
    rule = {"rule": {"kind": "column", "column": "d"}}
    path = labelled("d", [0, 1], {0: "approved", 1: "declined"})
    assert listed(load(path, rule, id="id").recorded_decisions["m"])[:2] == [True, False]
    assert "'1 (no label)'" in refusal(labelled("d", [0, 1], {0: "approved"}), rule)


@pytest.mark.parametrize(
    ("codes", "keys"),
    [([0, 1], {"bad": 1}), ([0, 1], {"bad": "written off"}), ([1, 2], {"bad": 2}), ([1, 2], {"bad": "Written off"})],
)
def test_a_labelled_target_is_named_by_code_or_by_label(labelled, codes, keys):
    path = labelled("y", codes, dict(zip(codes, ["Repaid", "Written off"], strict=True)))
    assert listed(load(path, id="id", **keys).outcome)[:2] == [0, 1]


@pytest.mark.parametrize("keys", [{}, {"unknown": 9}])
@pytest.mark.parametrize("labels", [("bad", "good"), ("Charged Off", "Current"), ("Repaid", "Written off")])
def test_the_codes_of_a_target_in_words_do_not_say_which_is_bad(labelled, labels, keys):
    assert "Say which of them mean a default" in refusal(labelled("y", [0, 1], dict(enumerate(labels))), **keys)


def test_a_target_may_be_named_by_a_label_and_a_code(labelled):
    path = labelled("y", [0, 9], {0: "Charged Off", 1: "Current", 9: "Open"})
    assert listed(load(path, id="id", bad="Charged Off", unknown=9).outcome)[:2] == [1, None]


@pytest.mark.parametrize("on_labels", [True, False])
@pytest.mark.parametrize("kind", ["LightGBM", "one-hot"])
def test_a_model_gets_what_it_was_trained_on(tmp_path, kind, on_labels):
    draw, path = np.random.default_rng(0).integers, tmp_path / "a.sav"
    loans = pd.DataFrame({"id": range(400), "owner": draw(0, 2, 400), "purpose": draw(1, 4, 400)})
    loans["y"] = (loans.owner + (loans.purpose == 2) + draw(0, 3, 400) > 2).astype(int)
    labels = {"owner": {0: "No", 1: "Yes"}, "purpose": {1: "car", 2: "cash", 3: "house"}}
    pyreadstat.write_sav(loans, path, variable_value_labels=labels)
    inputs = pd.read_spss(path, convert_categoricals=on_labels)[["owner", "purpose"]]
    if kind == "LightGBM":
        model = lightgbm.LGBMClassifier(n_estimators=5, verbose=-1, n_jobs=1).fit(inputs, loans.y)
        model.booster_.save_model(file := tmp_path / "m.txt")
    else:
        model = make_pipeline(OneHotEncoder(handle_unknown="ignore"), LogisticRegression()).fit(inputs, loans.y)
        skops.io.dump(model, file := tmp_path / "m.skops")
    own, spec = model.predict_proba(inputs)[:, 1], {"models": {"m": {"file": file}}}
    assert builders.score(file, path)["pd_m"].to_numpy() == pytest.approx(own)
    assert load(path, spec, id="id").scores["m"].pd == pytest.approx(own)
    stacked = load(None, spec, sample_files={"train": path, "oot": path})
    assert np.sort(stacked.scores["m"].pd) == pytest.approx(np.sort([*own, *own]))


def test_a_model_that_could_take_either_numbers_is_refused(labelled, tmp_path):
    skops.io.dump(LogisticRegression().fit(pd.DataFrame({"x": [1, 2]}), [0, 1]), tmp_path / "m.skops")
    with pytest.raises(InputError, match="trained on the labels or on the codes"):
        builders.score(tmp_path / "m.skops", labelled("x", [1, 2], {1: "36", 2: "60"}))


def test_user_missing_codes_are_gaps(tmp_path):
    pyreadstat.write_sav(LOANS.assign(y=[0, 9] * 10), tmp_path / "a.sav", missing_ranges={"y": [9]})
    pyreadstat.write_dta(LOANS.assign(y=[0, "a"] * 10), tmp_path / "a.dta", missing_user_values={"y": ["a"]})
    assert [listed(load(path, id="id").outcome)[:2] for path in tmp_path.iterdir()] == [[0, None]] * 2


APRIL = date(2024, 4, 1)
SAS_DAY, SPSS_SECOND = (APRIL - date(1960, 1, 1)).days, (APRIL - date(1582, 10, 14)).total_seconds()


@pytest.mark.parametrize(
    ("ending", "display_format", "number"),
    [
        (".xpt", "DATE9.", SAS_DAY),
        (".xpt", "MONYY7.", SAS_DAY),
        (".xpt", "YYMMN6.", SAS_DAY),
        (".xpt", "DATETIME22.3", SAS_DAY * 86_400 + 86_399),
        (".dta", "%tdDD/NN/CCYY", SAS_DAY),
        (".dta", "%tc", SAS_DAY * 86_400_000),
        (".dta", "%tm", 64 * 12 + 3),
        (".dta", "%tq", 64 * 4 + 1),
        (".sav", "EDATE10", SPSS_SECOND),
        (".sav", "MOYR8", SPSS_SECOND),
    ],
)
def test_a_display_format_marks_a_date(tmp_path, ending, display_format, number):
    path = tmp_path / f"a{ending}"
    WRITERS[ending](LOANS.assign(d=[float(number), None] * 10), path, variable_format={"d": display_format})
    calendar = load(path, date="d", exclusions={"undated": "d is null"}).calendar
    assert listed(calendar.moment.astype("datetime64[D]")) == [APRIL] * 10


def test_sas_reaches_the_last_day_of_9999(tmp_path):
    never = 2_936_547.0  # '31DEC9999'd: SAS has no leap day in 4000 or 8000.
    pyreadstat.write_xport(LOANS.assign(d=never), tmp_path / "a.xpt", variable_format={"d": "DATE9."})
    assert listed(load(tmp_path / "a.xpt", derived={"y": "d < date '9999-12-31'"}).outcome) == [0] * ROWS


def test_statas_single_precision_meets_a_cut_off_as_typed(tmp_path):
    LOANS.assign(pd=0.3).astype({"pd": "float32"}).to_stata(tmp_path / "a.dta", write_index=False)
    assert load(tmp_path / "a.dta").scores["m"].pd[0] == 0.3


def test_a_transport_file_with_two_data_sets_is_refused(tmp_path):
    pyreadstat.write_xport(LOANS, path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes() + path.read_bytes()[240:])  # All but the library's three header records.
    assert "several data sets" in refusal(path)


def test_text_in_another_encoding(tmp_path):
    pyreadstat.write_xport(LOANS.assign(x="cafe"), path := tmp_path / "a.xpt")
    path.write_bytes(path.read_bytes().replace(b"cafe", "café".encode("latin-1")))
    assert "data.encoding" in refusal(path)
    assert load(path, encoding="latin-1").read_feature("x").labels == ("café",)


def sas_data_set(rows, deleted):
    """A 32-bit .sas7bdat file of the numbers `y` and `pd`: a header, a page that describes them, and a page of rows."""
    size, names = 4096, bytes(36) + b"y\0\0\0pd\0\0"
    header = bytearray(1024)
    header[12:32] = bytes.fromhex("c2ea8160b31411cfbd92080009c7318c181f1011")
    header[37], header[70], header[84:92], header[216:224] = 1, 20, b"SAS FILE", b"9.0401M0"
    struct.pack_into("<iii", header, 196, len(header), size, 2)
    row_size = bytearray(b"\xf7" * 4 + bytes(476))
    struct.pack_into("<iii", row_size, 20, 16, len(rows), len(deleted))

    def described(signature, body):
        return struct.pack("<iH6x", signature, len(body) + 8) + body + bytes(8)

    parts = [
        row_size,
        b"\xf6" * 4 + struct.pack("<i4x", 2),
        described(-3, names[8:]),
        described(-1, struct.pack("<3H2x3H2x", 0, 36, 1, 0, 40, 2)),
        described(-4, struct.pack("<iiHBxiiHBx", 0, 8, 0, 1, 8, 8, 0, 1)),
    ]
    about, end = bytearray(size), size
    struct.pack_into("<HHH", about, 16, 0, len(parts), len(parts))
    for index, part in enumerate(parts):
        end -= len(part)
        about[end : end + len(part)] = part
        struct.pack_into("<ii", about, 24 + 12 * index, end, len(part))
    cells = b"".join(struct.pack("<dd", *row) for row in rows)
    page = struct.pack("<16xHHH2x", 0x180, len(rows), 0) + cells + bytes([sum(0x80 >> row for row in deleted)])
    return header + about + page.ljust(size, b"\0")


def test_rows_that_sas_has_deleted_are_no_loans(tmp_path):
    (tmp_path / "a.sas7bdat").write_bytes(sas_data_set([(0, 0.1), (0, 0.2), (1, 0.3), (1, 0.4)], deleted=[1, 3]))
    assert listed(load(tmp_path / "a.sas7bdat").scores["m"].pd) == [0.1, 0.3]
