"""What users stored with earlier releases still works: dossiers, builds, recipes, policies and their own checks.

Each `format_*` folder was written by `store.py`. What is expected is read from the stored files, with no help from the
package. A later release may write another format and rate a fresh run differently, so neither is asserted.
"""

import json
import lzma
import shutil
import tomllib
from contextlib import chdir, redirect_stderr, redirect_stdout
from functools import lru_cache
from io import StringIO
from pathlib import Path

import docx
import openpyxl
import pandas as pd
import pytest
from pypdf import PdfReader

import validator
from tests.render.reading import parsed, text_of
from validator.cli import main
from validator.results import Results

HERE = Path(__file__).parent
SOURCES = [*sorted(HERE.glob("format_*")), HERE.parents[2] / "shared" / "released" / "a2290ad"]
METRIC_KEY = ["check", "metric", "model", "sample", "item"]
ESTIMATE = ["value", "low", "high"]
FINDING_KEYS = ["id", "check", "model", "item", "rating"]
CHECK_KEYS = ["id", "state", "reason", "rating"]
OF_WHOLE_SAMPLES = ("data", "stability", "factors", "discrimination.gini", "calibration.ece", "economics.profit")
OF_WHOLE_SAMPLES += ("comparison.profit", "comparison.gini", "implementation", "explainability.importance")
DOCUMENTS = {"dossier.html", "dossier.pdf", "dossier.docx", "evidence.xlsx"}

parsed_once = lru_cache(maxsize=1)(parsed)


class Project:
    """A writable copy of a stored folder, and what its dossier said when it was signed."""

    def __init__(self, source, folder):
        self.folder = folder
        for path in filter(Path.is_file, source.rglob("*")):
            copy, content = folder / path.relative_to(source), path.read_bytes()
            if copy.suffix == ".xz":
                copy, content = copy.with_suffix(""), lzma.decompress(content)
            copy.parent.mkdir(exist_ok=True)
            copy.write_bytes(content)
        self.results = self.json("dossier/results.json")
        self.review = tomllib.loads(self.text("dossier/review.toml"))
        self.fingerprint = self.json("dossier/manifest.json")["fingerprint"]
        (self.waiver,) = (answer["waiver"] for answer in self.review["findings"].values() if "waiver" in answer)
        (self.own_finding,) = self.review["own_findings"].values()

    def text(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def json(self, name):
        return json.loads(self.text(name))

    def page(self, dossier, anchor=None):
        html = parsed_once(self.text(f"{dossier}/dossier.html"))
        return text_of(html.find(f".//*[@id='{anchor}']" if anchor else "body"))

    def cli(self, line, code=0):
        """What a command prints, on one line. It must exit with `code`."""
        printed = StringIO()
        with pytest.MonkeyPatch.context() as patch, chdir(self.folder):
            patch.setenv("COLUMNS", "250")
            patch.delenv("FORCE_COLOR", raising=False)
            with redirect_stdout(printed), redirect_stderr(printed), pytest.raises(SystemExit) as stop:
                main(line.split())
        assert stop.value.code == code, printed.getvalue()
        return " ".join(printed.getvalue().split())


@pytest.fixture(scope="module", params=SOURCES, ids=lambda source: source.name)
def project(request, tmp_path_factory):
    if not request.param.is_dir():
        pytest.skip(f"../shared/released/{request.param.name} is not at hand")
    return Project(request.param, tmp_path_factory.mktemp(request.param.name))


@pytest.fixture(scope="module")
def rendered(project):
    """The name of the folder with the stored dossier rendered in every format."""
    project.cli("render dossier -o new --format html,pdf,docx,xlsx")
    return "new"


@pytest.fixture(scope="module")
def rerun(project):
    """The name of the folder with a fresh run of the stored spec."""
    project.cli("run build/validation.toml -o again --checks bank_checks.py --format json")
    return "again"


def picked(entries, keys):
    return [[entry[key] for key in keys] for entry in entries]


def estimates(metrics):
    """Each figure and each end of its interval that is defined, by name."""
    numbers = {(*map(metric.get, METRIC_KEY), part): metric[part] for metric in metrics for part in ESTIMATE}
    return {name: number for name, number in numbers.items() if number is not None}


def sheet_rows(path, name, first_heading):
    """The rows under a sheet's headings, each by heading in lower case."""
    with path.open("rb") as file:
        rows = list(openpyxl.load_workbook(file, read_only=True)[name].values)
    start = [row[0] for row in rows].index(first_heading)
    return [dict(zip(map(str.lower, rows[start]), row, strict=True)) for row in rows[start + 1 :]]


def document_text(path):
    if path.suffix == ".html":
        return text_of(parsed_once(path.read_text(encoding="utf-8")).find("body"))
    if path.suffix == ".pdf":
        parts = (page.extract_text() for page in PdfReader(path).pages)
    else:
        parts = (paragraph.text for paragraph in docx.Document(path).element.xpath("//w:p"))
    return " ".join(" ".join(parts).split())


def assert_same_conclusions(results, stored):
    """The keys that docs/formats.md promises, each model's level and the proposal are exactly as they were signed."""
    for name, keys in {
        "metrics": [*METRIC_KEY, *ESTIMATE, "rating"],
        "findings": FINDING_KEYS,
        "checks": CHECK_KEYS,
        "models": ["name", "level", "chapters"],
    }.items():
        assert stored[name]
        assert picked(results[name], keys) == picked(stored[name], keys)
    assert results["sign_off"]["verdicts"] == stored["sign_off"]["verdicts"]


def assert_same_final_dossier(project, dossier):
    manifest = project.json(f"{dossier}/manifest.json")
    assert (manifest["fingerprint"], manifest["draft"]) == (project.fingerprint, False)
    assert project.text(f"{dossier}/review.toml") == project.text("dossier/review.toml")
    assert_same_conclusions(project.json(f"{dossier}/results.json"), project.results)
    assert project.review["opinion"]["text"].strip() in project.page(dossier)
    report = project.cli(f"verify {dossier}")
    assert "Intact" in report
    assert project.fingerprint in report
    assert "draft" not in report


def test_a_stored_format_is_in_the_repository():
    assert HERE / "format_1" in SOURCES


def test_the_signed_dossier_is_intact_and_trusted(project):
    report = project.cli("verify dossier --trust root.crt")
    assert "Intact and trusted" in report
    assert f"Signed by {project.review['opinion']['by']}" in report
    assert project.review["fingerprint"] == project.fingerprint
    assert project.fingerprint in report
    assert "draft" not in report


@pytest.mark.parametrize("name", ["results.json", "review.toml"])
def test_a_change_to_a_signed_file_is_still_caught(project, tmp_path, name):
    changed = shutil.copytree(project.folder / "dossier", project.folder / tmp_path.name)
    (changed / name).write_bytes((changed / name).read_bytes() + b"\n")
    assert name in project.cli(f"verify {changed.name} --trust root.crt", code=1)


def test_load_gives_the_stored_figures_and_findings(project):
    dossier = validator.load(project.folder / "dossier")
    assert_same_conclusions(dossier.results.model_dump(mode="json"), project.results)
    columns = [*METRIC_KEY, *ESTIMATE, "rating"]
    pd.testing.assert_frame_equal(
        dossier.metrics[columns], pd.DataFrame(project.results["metrics"])[columns], check_exact=True
    )
    assert picked(dossier.findings.to_dict("records"), ["id", "rating"]) == picked(
        project.results["findings"], ["id", "rating"]
    )


def test_the_stored_results_can_be_read_with_types(project):
    results = Results.model_validate_json(project.text("dossier/results.json"))
    assert results.title == project.results["title"]
    assert_same_conclusions(results.model_dump(mode="json"), project.results)


def test_rendering_keeps_the_fingerprint_the_conclusions_and_the_review(project, rendered):
    assert DOCUMENTS.issubset(project.json(f"{rendered}/manifest.json")["files"])
    assert_same_final_dossier(project, rendered)
    assert "Intact and trusted" in project.cli("verify dossier --trust root.crt")


@pytest.mark.parametrize("name", ["dossier.html", "dossier.pdf", "dossier.docx"])
def test_each_document_is_final_and_shows_the_figures_and_the_review(project, rendered, name):
    text, opinion = document_text(project.folder / rendered / name), project.review["opinion"]
    ginis = [
        metric for metric in project.results["metrics"] if (metric["metric"], metric["sample"]) == ("gini", "test")
    ]
    assert len(ginis) == len(project.results["models"])
    expected = [
        project.results["title"],
        project.fingerprint[:12],
        *(f"{gini['value']:.3f}" for gini in ginis),
        *(opinion["by"], opinion["text"].strip(), *opinion["conditions"]),
        *("In force until", project.waiver["approver"], project.waiver["reason"]),
        *(project.own_finding[part] for part in ("title", "observation", "action")),
    ]
    assert [words for words in expected if words not in text] == []
    assert "Draft" not in text
    assert "DRAFT" not in text


def test_the_page_keeps_the_comparison_with_the_previous_dossier(project, rendered):
    html = parsed_once(project.text(f"{rendered}/dossier.html"))
    if changes := project.results.get("changes"):
        assert f"{list(changes['findings'].values()).count('still_open')} still open" in project.page(
            rendered, "changes"
        )
        assert project.json(f"{rendered}/results.json")["changes"]["findings"] == changes["findings"]
    else:
        assert html.find(".//*[@id='changes']") is None


def test_the_workbook_has_every_figure_with_its_rating(project, rendered):
    rows, metrics = (
        sheet_rows(project.folder / rendered / "evidence.xlsx", "Metrics", "Metric"),
        project.results["metrics"],
    )
    assert estimates(rows) == pytest.approx(estimates(metrics), rel=1e-14, abs=0)
    assert [row["rating"] and row["rating"].lower() for row in rows] == [metric["rating"] for metric in metrics]


def test_the_workbook_has_the_findings_and_the_review(project, rendered):
    register = sheet_rows(project.folder / rendered / "evidence.xlsx", "Findings", "No.")
    rows = {row["id"]: row for row in register}
    for finding in project.results["findings"]:
        assert rows[finding["id"]]["rating"].lower() == finding["rating"]
    waiver = " ".join(row["waiver"] for row in register if row["waiver"])
    assert all(words in waiver for words in ("In force until", project.waiver["approver"], project.waiver["reason"]))
    (own_id,) = project.review["own_findings"]
    assert rows[own_id]["finding"] == project.own_finding["title"]


def test_a_rendered_folder_can_be_rendered_again_in_place(project, rendered):
    shutil.copytree(project.folder / rendered, project.folder / "twice")
    project.cli("render twice --format html")
    assert_same_final_dossier(project, "twice")
    assert project.text("twice/dossier.html") == project.text(f"{rendered}/dossier.html")
    assert not list(project.folder.glob("twice/*superseded*"))


def test_another_brand_and_then_russian_leave_it_the_same_dossier(project, rendered):
    (project.folder / "brand.toml").write_text('name = "Another Bank"\ncolour = "#123456"\n')
    project.cli(f"render {rendered} -o branded --format html --brand brand.toml")
    assert "Another Bank" in project.page("branded")
    assert_same_final_dossier(project, "branded")

    project.cli("render branded -o russian --language ru")
    assert parsed_once(project.text("russian/dossier.html")).get("lang") == "ru"
    page = project.page("russian")
    assert all(words in page for words in ("Another Bank", "Джини", project.waiver["reason"]))
    assert_same_final_dossier(project, "russian")


def test_the_dossier_is_reproduced_from_its_inputs(project):
    report = project.cli("reproduce dossier --inputs . --checks bank_checks.py")
    assert "Reproduced" in report
    assert f"{len(project.results['metrics']):,} figures" in report


def test_the_stored_spec_policy_and_check_give_the_stored_figures(project, rerun):
    results, stored = project.json(f"{rerun}/results.json"), estimates(project.results["metrics"])
    fresh = estimates(results["metrics"])
    # Figures by group and by rule may be those of a few people, which a fresh run withholds. `reproduce` has them all.
    stored = {name: value for name, value in stored.items() if name[0].startswith(OF_WHOLE_SAMPLES)}
    assert len(stored) > 500
    for name in [name for name in stored if name[1] == "profit_difference" and name[-1] != "value"]:
        # On skewed amounts, a gain's interval may be wider than the release made it.
        assert (fresh[name] - stored.pop(name)) * (1 if name[-1] == "high" else -1) > -1e-6
    assert {name: fresh[name] for name in stored} == pytest.approx(stored, rel=1e-9, abs=1e-12)
    assert [check["id"] for check in results["checks"] if check["state"] == "failed"] == []
    for limit in tomllib.loads(project.text("bank.toml"))["limits"].values():
        assert limit.get("source", "") in json.dumps(results["limits"], ensure_ascii=False)


def test_diff_follows_each_stored_finding_into_a_fresh_run(project, rerun):
    before, after = (
        {finding["id"] for finding in project.json(f"{dossier}/results.json")["findings"]}
        for dossier in ("dossier", rerun)
    )
    report = project.cli(f"diff dossier {rerun}")
    assert f"{len(after - before)} new, {len(after & before)} still open" in report
    assert f"Waived until {project.waiver['expires']}" in report
    assert project.own_finding["title"] in report
    assert "evidence." not in report
    changes = validator.diff(project.folder / "dossier", project.folder / rerun)
    assert (changes.previous, set(changes.findings)) == (project.fingerprint, before | after)


def test_a_spec_can_name_the_stored_dossier_as_previous(project):
    spec = f'previous = "../dossier"\n{project.text("build/validation.toml")}'
    (project.folder / "build/next.toml").write_text(spec, encoding="utf-8")
    project.cli("run build/next.toml -o next --checks bank_checks.py --only data,discrimination.gini --format html")
    changes = project.json("next/results.json")["changes"]
    assert changes["previous"] == project.fingerprint
    assert {finding["id"] for finding in project.results["findings"]} <= set(changes["findings"])
    chapter = project.page("next", "changes")
    assert f"Waived until {project.waiver['expires']}" in chapter
    assert project.own_finding["title"] in chapter


def assert_gives_stored_scores(project, build, tolerance):
    project.cli(f"score {build} loans.csv.gz -o {build}.csv")
    scores, stored = (pd.read_csv(project.folder / name) for name in (f"{build}.csv", "scores.csv.gz"))
    pd.testing.assert_frame_equal(scores, stored, rtol=tolerance, atol=tolerance)


def test_the_stored_models_give_the_stored_scores(project):
    assert_gives_stored_scores(project, "build", tolerance=1e-12)  # Another processor may add in another order.


def test_the_stored_recipe_builds_the_same_models_of_all_five_kinds(project):
    models = tomllib.loads(project.text("recipe.toml"))["models"].values()
    assert {model.get("kind") for model in models} >= {"scorecard", "modular", "stack", "lightgbm", "random_forest"}
    project.cli("build recipe.toml -o rebuilt")
    assert_gives_stored_scores(project, "rebuilt", tolerance=1e-6)  # Fitting magnifies rounding.
