"""`validator score` on one model's file, and on new files that differ from the old."""

from pathlib import Path

import pandas as pd
import pytest

import validator
from validator.cli import main

CARD = 'factor,bin,points\nage,"[0, inf)",10\nage,special: no file,1\ncity,Köln,200\ncity,other,100\n'


@pytest.fixture(autouse=True)
def card(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("card.csv").write_text(CARD, encoding="utf-8")


def score(*options):
    with pytest.raises(SystemExit) as stop:
        main(["score", "card.csv", "new.csv", *options])
    return stop.value.code


def test_a_models_own_special_words_need_no_declaring():
    scored = validator.score("card.csv", pd.DataFrame({"age": ["30", "No file"], "city": "Köln"}), keep="city")
    assert scored.to_dict("list") == {"city": ["Köln", "Köln"], "score_card": [210, 201]}


def test_a_complaint_names_the_option_that_settles_it_and_unknown_labels_are_counted(capsys):
    Path("new.csv").write_text("age,city\n30,Köln\n40,Koeln\n", encoding="cp1252")
    assert score() == 2
    assert "Set --encoding to" in capsys.readouterr().err
    assert score("--encoding", "cp1252") == 0
    assert "In 1 of 2 rows, 'city' has a label that the model 'card' does not know: 'Koeln'" in capsys.readouterr().err
    assert pd.read_csv("scores.csv").score_card.tolist() == [210, 110]


def test_a_kept_column_is_never_replaced_by_a_new_score():
    with pytest.raises(validator.InputError, match="'score_card' cannot be kept"):
        validator.score("card.csv", pd.DataFrame({"age": [30], "city": "Köln", "score_card": 5}), keep=["score_card"])


def test_scores_line_up_with_a_pandas_table_that_has_its_own_index_and_an_empty_row():
    Path("card.csv").write_text(CARD + "age,missing,5\n", encoding="utf-8")
    table = pd.DataFrame({"age": [30, None, None], "city": ["Köln", None, "Köln"]}, index=[2, 1, 0])
    table["score"] = validator.score("card.csv", table).score_card
    assert table.score.tolist() == [210, 105, 205]


def test_an_input_that_is_empty_throughout_is_named():
    with pytest.warns(UserWarning, match="'city' is empty in every row"):
        validator.score("card.csv", pd.DataFrame({"age": [30] * 100, "city": None}))
