import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from tests.models.support import INF, card
from validator.errors import InputError
from validator.models import Bin, Factor, Interval, Scorecard, load_model, write_scorecard
from validator.models.columns import trimmed_label

TEXT = """\
factor,bin,woe,coefficient,points
intercept,,,-2,500
age,"(-inf, 30)",-0.4,-0.5,-10
age,"[30, 60] | missing",0.2,,5
age,"(60, inf)",0.6,,15
age,special: 45 | special: no file,0,,1
housing,own | NA,0.3,-1,6
housing,other,-0.2,-1,-4
"""


def loaded(tmp_path, text):
    path = tmp_path / "card.csv"
    path.write_text(text, encoding="utf-8")
    return load_model(path)


def test_every_kind_of_bin_scores_as_by_hand(tmp_path):
    model = loaded(tmp_path, TEXT)
    table = pd.DataFrame(
        {"Housing": ["own", " OWN", "NA", "boat", None, "own"], "age": [29.9, 30, 60, 45, None, "No file"]}
    )
    assert model.points(table).tolist() == [496, 511, 511, 497, 501, 507]
    assert model.predict(table) == pytest.approx(expit([-2.1, -2.4, -2.4, -1.8, -1.9, -2.3]))


def test_a_value_in_no_bin_has_no_score():
    assert np.isnan(card().predict(pd.DataFrame({"debt ratio": [None, 0], "housing": "own"}))).tolist() == [True, False]


def test_contributions_are_points_less_their_mean():
    table = pd.DataFrame({"debt ratio": [-1, 2], "housing": ["own", "rent"]})
    found = card(None).contributions(table, table)
    assert (found.base, found.values.tolist()) == (507.5, [[25, 2.5], [-25, -2.5]])


AWKWARD = st.sampled_from(
    ["missing", "Other", "a | b", "=1+1", "[0, 1)", '"', "special: 1", "intercept", "7.0", "é,\n"]
)
LABELS = st.lists(AWKWARD | st.text(min_size=1), min_size=2, max_size=5, unique_by=trimmed_label)
NUMBERS = st.floats(allow_nan=False, allow_infinity=False)


@settings(derandomize=True, max_examples=60, deadline=None, database=None)
@given(LABELS, st.lists(NUMBERS, min_size=2, max_size=2, unique=True), NUMBERS)
def test_what_is_written_reads_back_exactly(tmp_path_factory, labels, edges, woe):
    low, high = sorted(edges)
    numeric = (
        Bin(interval=Interval(-INF, low), missing=True, woe=woe, points=1),
        Bin(interval=Interval(low, high, False, True), woe=0.1, points=2.5),
        Bin(special=(high, "no | file"), other=True, woe=0, points=0),
    )
    groups = (Bin(labels=tuple(labels[1:]), woe=woe, points=3), Bin(special=(labels[0],), woe=1 / 3, points=-1))
    written = Scorecard([Factor("age", numeric, -0.7), Factor(labels[0], groups, woe)], woe, 12.5)
    path = tmp_path_factory.getbasetemp() / "card.csv"
    write_scorecard(written, path)
    read = load_model(path)
    assert (read.factors, read.intercept, read.base_points) == (written.factors, woe, 12.5)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("[30, 60]", "[29, 60]", "'age' has intervals that overlap at 29"),
        ("(60, inf)", "[60, inf)", "overlap at 60"),
        ("[30, 60]", "[30, sixty]", "row 4: .* is not an interval"),
        ('"(60, inf)"', "(60, inf)", "row 5: it has more cells"),
        ("0.6,,15", "0.6,-3,15", "row 5: 'age' has a different coefficient"),
        ("0.6,,15", "high,,15", "row 5: woe is 'high'"),
        ("0.6,,15", "0.6,,", "'age' needs points in every bin"),
        ("housing,other", "housing,own", "has 'own' in more than one bin"),
        ("factor,", "name,", "no row names a scorecard"),
    ],
)
def test_a_fault_is_named_with_its_place(tmp_path, old, new, complaint):
    with pytest.raises(InputError, match=rf"card\.csv: .*{complaint}"):
        loaded(tmp_path, TEXT.replace(old, new))


def test_a_workbook_reads_like_a_csv(tmp_path):
    xlsxwriter = pytest.importorskip("xlsxwriter")
    with xlsxwriter.Workbook(tmp_path / "card.xlsx") as workbook:
        sheet = workbook.add_worksheet()
        for at, row in enumerate([["Factor", "Bin", "Points"], ["grade", 1, 20], ["grade", "2 | 3", 7.5]]):
            sheet.write_row(at, 0, row)
    model = load_model(tmp_path / "card.xlsx")
    assert not model.gives_pd
    assert model.predict(pd.DataFrame({"grade": [3.0, 1.0]})).tolist() == [7.5, 20]


def test_a_damaged_workbook_is_named(tmp_path):
    zipfile.ZipFile(tmp_path / "card.xlsx", "w").close()
    with pytest.raises(InputError, match=r"card\.xlsx is damaged"):
        load_model(tmp_path / "card.xlsx")


@pytest.mark.parametrize(
    "text",
    [
        'Card of 2026\n\nfactor,bin,points\ndebt,"[0, 0.25)",\N{MINUS SIGN}1.5\ndebt,other,2\n',
        "factor\tbin\tpoints\ndebt\t[0, 0.25)\t-1.5\ndebt\tother\t2\n",
        'sep=;\nFactor;Bin;Points\ndebt;"[0; 0,25)";-1,5\ndebt;other;2\n',
        'factor,bin,points\ndebt,"[0, 0.25)",-1.5\nDEBT,other,2\n',
    ],
    ids=["title and minus sign", "tabs", "decimal commas", "two spellings of a factor"],
)
def test_a_table_as_people_save_it(tmp_path, text):
    assert loaded(tmp_path, text).points(pd.DataFrame({"debt": [0.2, 0.25]})).tolist() == [-1.5, 2]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("factor;bin;points\na;x;1,200\na;y;1.5\n", "row 2: points is '1,200'"),
        ("factor,bin,points,Points\na,x,1,2\n", "two columns are named points"),
    ],
)
def test_a_table_that_can_be_read_two_ways_is_refused(tmp_path, text, complaint):
    with pytest.raises(InputError, match=complaint):
        loaded(tmp_path, text)
