import pytest

from validator.errors import InputError, Problems
from validator.spec import read_spec

LEAST = {"data": {"target": "y"}, "models": {"m": {"pd": "pd"}}}
POINTS = {"models": {"m": {"score": "points", "higher_is": "safer"}}}


def read(source):
    problems = Problems()
    spec = read_spec(source, problems)
    problems.raise_if_any()
    return spec


def test_defaults():
    spec = read(LEAST)
    assert (spec.seed, spec.confidence, spec.replicates, spec.champion, spec.challengers) == (0, 0.95, 1000, "m", [])


@pytest.mark.parametrize(("roles", "order"), [({}, "abc"), ({"c": "Champion"}, "cab"), ({"a": "challenger"}, "bac")])
def test_the_first_model_is_the_champion_unless_a_role_says_otherwise(roles, order):
    models = {name: {"pd": name, "role": roles.get(name)} for name in "abc"}
    assert read(LEAST | {"models": models}).model_names == list(order)


def test_a_models_own_rule_overrides_the_common_one():
    models = {"a": {"pd": "a"}, "b": {"pd": "b", "rule": {"kind": "cutoff", "pd": 0.1}}}
    spec = read(LEAST | {"models": models, "rule": {"kind": "approval_rate", "rate": 0.7}})
    assert [spec.rule_of(name).kind for name in "ab"] == ["approval_rate", "cutoff"]


def test_paths_are_relative_to_the_file(tmp_path):
    path = tmp_path / "spec.toml"
    path.write_text('policy = "bank.toml"\n[data]\npath = "in/loans.csv"\ntarget = "y"\n[models.m]\npd = "pd"')
    assert (read(path).policy, read(path).data.path) == (tmp_path / "bank.toml", tmp_path / "in" / "loans.csv")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"replicats": 500}, "unknown key 'replicats'. Did you mean 'replicates'"),
        ({"models": {"m": {"pd": "pd", "factor": ["x"]}}}, "'models.m.factor'. Did you mean 'factors'"),
        ({"data": {}}, "'data.target' is required"),
        ({"data": {"target": ""}}, "'data.target' is required"),
        ({"models": {}}, "'models' is required, with at least one"),
        ({"confidence": 95}, "for 95% write 0.95"),
        ({"bins": {"age": [35, 25]}}, "edges should rise"),
        ({"bins": {"home": [["own"], ["Own"]]}}, "one group only"),
        ({"data": {"target": "y", "date": "d", "period": "p"}}, "not both"),
        ({"split": {"shares": {"train": 0.6, "test": 0.2}}}, "add up to 1"),
        ({"models": {"m": {}}}, "models.m needs pd"),
        ({"models": {"m": {"pd": "y"}}}, "uses the target"),
        ({"models": {"m": {"score": "points"}}}, "no direction"),
        ({"models": {"m": {"pd": "pd", "higher_is": "safer"}}}, "higher PD is always riskier"),
        ({"models": {"m": {"pd": "pd", "central_tendency": 0.05}}}, "this model has a PD"),
        ({"models": {name: {"pd": name, "role": "champion"} for name in "ab"}}, "exactly one model"),
        ({"economics": {"interest_rate": 0.2, "lgd": 0.5}}, "without data.amount and data.term_months"),
        ({"rule": {"kind": "approval_rate", "rate": 70}}, "for 70% write 0.7"),
        ({"rule": {"kind": "approval_rate", "pd": 0.1}}, "takes the key 'rate', but has pd"),
        ({"rule": {"kind": "cutoff"}}, "'pd' or 'score', but has none"),
        ({"rule": {"kind": "cutoff", "score": 600}}, "models.m has none"),
        ({"rule": {"kind": "expected_profit"}}, "needs .economics."),
        (POINTS | {"rule": {"kind": "cutoff", "pd": 0.1}}, "Add models.m.central_tendency"),
    ],
)
def test_a_faulty_spec_is_refused_with_the_fix(change, message):
    with pytest.raises(InputError, match=message):
        read(LEAST | change)


def test_every_problem_is_listed_at_once():
    with pytest.raises(InputError) as raised:
        read(LEAST | {"titel": "x", "models": {"m": {"score": "points"}}, "rule": {"kind": "cutoff"}})
    assert len(raised.value.problems) == 3
