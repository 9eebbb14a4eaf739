import json
import re
from pathlib import Path

import pytest

from tests.support import loans, odds_times
from validator.cli import main


@pytest.fixture
def specs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    loans(6000).assign(low=lambda table: odds_times(table.pd, 0.4)).to_parquet("loans.parquet")
    for name, column in (("cards", "pd"), ("broken", "absent"), ("cars #2", "low")):
        Path(name).mkdir()
        Path(name, "spec.toml").write_text(
            f'title = "<b>{name}</b>"\nreplicates = 100\n'
            f'[data]\npath = "../loans.parquet"\ntarget = "y"\n[models.m]\npd = "{column}"\n'
        )
    return [f"{name}/spec.toml" for name in ("cards", "broken", "cars #2")]


def run(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["run", *arguments, "-o", "all", "--format", "json", "--only", "discrimination.gini,calibration.ece"])
    return stop.value.code


def test_one_bad_spec_does_not_stop_the_rest(specs, capsys):
    assert run(*specs) == 2
    assert "'absent'" in capsys.readouterr().err
    assert json.loads(Path("all/cars #2-spec/results.json").read_bytes())["models"][0]["level"] == "major"
    page = Path("all/index.html").read_text(encoding="utf-8")
    assert re.findall(r'href="([^"]+)"', page) == ["cards-spec/results.json", "cars%20%232-spec/results.json"]
    assert re.search(r"(?s)No deficiencies found.*broken-spec.*Not validated.*Major deficiencies", page)
    assert "&lt;b&gt;cards&lt;/b&gt;" in page


def test_the_exit_code_is_the_gravest(specs):
    assert run(specs[0], specs[2]) == 0
    assert run(specs[0], specs[2], "--fail-on", "red") == 1


@pytest.mark.parametrize(
    ("other", "complaint"), [("cards/spec.toml", "named twice"), ("loans.parquet", "only be .toml")]
)
def test_a_list_that_makes_no_sense_is_refused(specs, capsys, other, complaint):
    assert run(specs[0], other) == 2
    assert complaint in capsys.readouterr().err
    assert not Path("all").exists()
