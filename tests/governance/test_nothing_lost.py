"""No command loses a user's file, a final dossier or an opinion."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Barrier

import pytest

import validator
from tests.governance.project import ONLY, OPINION, files, loans, page, review, write_project
from tests.render import sample
from validator import render
from validator.cli.inventory import folder_names

RUN = f"run spec.toml --only {ONLY} --format html"
RENDER = "render dossier --format html"


@pytest.fixture
def final(dossier, cli):
    """The files of a dossier that has an opinion."""
    review(dossier, opinion=OPINION)
    cli(RENDER)
    return files(dossier)


def test_the_users_own_files_are_kept_and_named(dossier, cli):
    names = ["dossier.html", "dossier.pdf", "dossier.docx", "evidence.xlsx", "results.json", "manifest.json"]
    Path("mine").mkdir()
    for name in names:
        Path("mine", name).write_text(name, encoding="utf-8")
    code, _, err = cli(f"{RUN},pdf -o mine")
    kept = {name: name.replace(".", ".superseded-1.") for name in names}
    assert [Path("mine", new).read_text(encoding="utf-8") for new in kept.values()] == names
    assert (code, [new for new in kept.values() if new not in err]) == (0, [])
    assert validator.verify("mine")


def test_an_index_is_replaced_only_while_it_is_ours(dossier, cli):
    shutil.copy("spec.toml", "other.toml")
    shutil.copy("spec.toml", "third.toml")
    line, index = f"run --only {ONLY} --format json -o . spec.toml", Path("index.html")
    index.write_bytes(b"mine")
    assert "index.superseded-1.html" in cli(f"{line} other.toml").err
    assert cli(f"{line} third.toml")[::2] == (0, "")
    index.write_bytes(edited := index.read_bytes().replace(b"third", b"Third"))
    cli(f"{line} other.toml")
    assert [path.read_bytes() for path in sorted(Path().glob("index.s*"))] == [b"mine", edited]


def test_edited_results_are_kept(dossier, cli):
    (dossier / "results.json").write_bytes(edited := (dossier / "results.json").read_bytes() + b" ")
    assert "results.json was edited" in cli(RUN).err
    assert files(dossier)["results.superseded-1.json"] == edited


def test_a_final_dossier_that_lost_its_manifest_is_kept(dossier, cli, final):
    (dossier / "manifest.json").unlink()
    write_project(".", pd_scale=1)
    assert cli(RUN).code == 0
    assert files(dossier)["dossier.superseded-1.html"] == final["dossier.html"]
    assert files(dossier)["results.superseded-1.json"] == final["results.json"]


@pytest.mark.parametrize("line", [RENDER, RUN])
def test_a_final_dossier_that_lost_its_review_is_left_alone(dossier, cli, final, line):
    (dossier / "review.toml").unlink()
    del final["review.toml"]
    code, _, err = cli(line)
    assert (code, "review.toml is missing" in err, files(dossier)) == (2, True, final)
    assert "its opinion could not be read" in cli(f"{RENDER} -o draft").err


def test_a_final_document_is_kept_when_the_opinion_is_withdrawn(dossier, cli, final):
    review(dossier, opinion={"decision": ""})
    assert "belongs to a final dossier" in cli(RENDER).err
    assert files(dossier)["dossier.superseded-1.html"] == final["dossier.html"]
    assert "Draft" in page(dossier, "cover")


def test_a_copy_with_another_opinion_is_refused_until_its_review_is_moved_away(dossier, cli, final):
    assert [cli(f"{RENDER} -o copy").code for _ in range(2)] == [0, 0]
    review(dossier, opinion={"decision": "reject"})
    code, _, err = cli(f"{RENDER} -o copy")
    assert (code, "review.toml differs" in err, files("copy")) == (2, True, final)
    Path("copy/review.toml").unlink()
    assert cli(f"{RENDER} -o copy").code == 0
    assert "Reject" in page("copy", "cover")
    assert validator.verify("copy")


@pytest.mark.parametrize("reviewed", ["dossier", "copy"])
def test_an_untouched_draft_gives_way_to_the_other_review(dossier, cli, reviewed):
    cli(f"{RENDER} -o copy")
    review(reviewed, opinion=OPINION)
    written = files(reviewed)["review.toml"]
    assert cli(f"{RENDER} -o copy")[::2] == (0, "")
    assert (files("copy")["review.toml"], "Final" in page("copy", "cover")) == (written, True)
    assert validator.verify("copy")


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_copy_does_not_stay_final_when_the_opinion_is_withdrawn(dossier, cli, is_deleted):
    draft = files(dossier)["review.toml"]
    review(dossier, opinion=OPINION)
    cli(f"{RENDER} -o copy")
    final = files("copy")
    (dossier / "review.toml").write_bytes(draft)
    if is_deleted:
        (dossier / "review.toml").unlink()
    code, _, err = cli(f"{RENDER} -o copy")
    assert (code, "dossier has no opinion" in err, files("copy")) == (2, True, final)
    review("copy", opinion={"decision": ""})
    assert cli(f"{RENDER} -o copy").code == 0
    assert "Draft" in page("copy", "cover")


def test_answers_that_only_the_copy_still_has_are_kept_with_a_warning(dossier, cli):
    draft = files(dossier)["review.toml"]
    review(dossier, {"response": "Accepted."})
    cli(f"{RENDER} -o copy")
    (dossier / "review.toml").write_bytes(draft)
    code, _, err = cli(f"{RENDER} -o copy")
    assert (code, "dossier has no such review" in err, "Accepted." in page("copy")) == (0, True, True)


def test_a_review_that_is_saved_during_the_rendering_stays(dossier, cli, monkeypatch):
    documents = render.documents
    monkeypatch.setattr(render, "documents", lambda *args: review(dossier, opinion=OPINION) or documents(*args))
    cli(RENDER)
    assert b"It is fit for use." in files(dossier)["review.toml"]


def test_two_runs_into_one_new_folder_leave_it_intact(tmp_path, recwarn):
    together = Barrier(2)

    def write(results):
        together.wait(timeout=60)
        validator.Dossier(results).write(tmp_path / "new", "html")

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(write, [sample.holding(), sample.results()]))
    assert validator.verify(tmp_path / "new").faults == []
    assert files(tmp_path / "new").keys() == {"dossier.html", "results.json", "review.toml", "manifest.json"}


def test_render_finds_results_that_a_killed_run_had_moved_away(dossier, cli):
    (waiting := dossier / ".writing-0123abcd").mkdir()
    (dossier / "results.json").rename(waiting / "previous-results.json")
    assert cli(RENDER)[::2] == (0, "")
    assert not waiting.exists()


def test_a_mistyped_folder_is_not_made(cli):
    assert (cli("render dosier").code, Path("dosier").exists()) == (2, False)


@pytest.mark.parametrize("name", ["results.json", "manifest.json"])
def test_line_endings_that_git_converted_are_named_as_the_cause(dossier, cli, name):
    (dossier / name).write_bytes((dossier / name).read_bytes().replace(b"\n", b"\r\n"))
    verified, rendered = cli("verify dossier"), cli(RENDER)
    assert (verified.code, "line endings only" in verified.out) == (1, True)
    assert (rendered.code, "line endings only" in rendered.err) == (2, True)


@pytest.mark.parametrize(
    ("change", "is_kept"), [({"decision": "reject"}, True), ({"by": "Audit"}, True), ({"text": "It is fit."}, False)]
)
def test_a_final_document_is_kept_when_another_opinion_takes_its_place(dossier, cli, final, change, is_kept):
    review(dossier, opinion=change)
    cli(RENDER)
    assert files(dossier).get("dossier.superseded-1.html") == (final["dossier.html"] if is_kept else None)


@pytest.mark.parametrize("answer", [{"response": "My answer."}, None])
def test_the_last_copy_of_a_lost_reviews_answers_is_kept(dossier, cli, answer):
    review(dossier, answer)
    cli(RENDER)
    before = files(dossier)
    (dossier / "review.toml").unlink()
    cli(RENDER)
    assert files(dossier).get("dossier.superseded-1.html") == (before["dossier.html"] if answer else None)


def test_a_previous_dossier_that_lost_its_review_is_refused(dossier, cli, final):
    (dossier / "review.toml").unlink()
    write_project(".", seed=1, top='previous = "dossier"\n')
    for code, _, err in (cli(f"{RUN} -o next"), cli("diff dossier dossier")):
        assert (code, "review.toml is missing" in err) == (2, True)


@pytest.mark.parametrize("is_edited", [True, False])
def test_a_previous_review_that_was_edited_since_is_said_to_be(dossier, cli, final, is_edited):
    if is_edited:
        review(dossier, {"status": "closed"})
    write_project(".", seed=1, top='previous = "dossier"\n')
    cli(f"{RUN} -o next")
    assert ("was edited after" in page("next"), "was edited after" in cli("diff dossier next").out) == (is_edited,) * 2


def test_a_spec_keeps_its_folder_whichever_others_are_listed(cli):
    for name in ("cards", "homes"):
        write_project(name)
    write_project(".").rename("cars.toml")
    for specs in ("cards/spec.toml cars.toml", "homes/spec.toml cars.toml", "cards/spec.toml homes/spec.toml"):
        assert cli(f"run {specs} --only {ONLY} --format json -o all").code == 0
    assert sorted(path.name for path in Path("all").iterdir()) == ["cards-spec", "cars", "homes-spec", "index.html"]


def test_a_spec_keeps_a_folder_with_a_longer_name_than_it_now_needs(tmp_path):
    (tmp_path / "2026-cards").mkdir()
    (tmp_path / "2026-cards" / "results.json").touch()
    assert list(folder_names([Path("2026/cards.toml"), Path("2026/cars.toml")], tmp_path)) == ["2026-cards", "cars"]


def test_loans_under_a_documents_name_are_not_moved(cli):
    loans().to_excel("evidence.xlsx", index=False)
    code, _, err = cli("run evidence.xlsx --target y --pd pd --format html -o .")
    assert (code, "is an input" in err, Path("evidence.xlsx").exists()) == (2, True, True)
