import builtins
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.render import sample
from validator.api import output
from validator.errors import InputError
from validator.results import Results

EARLIER = {"dossier.html": b"old html", "dossier.pdf": b"old pdf", "results.json": b"{}"}


def write(results, directory, formats=("html", "pdf"), **more):
    return output.write(results, output.plan_output(directory, formats), **more)


@pytest.fixture
def used(tmp_path):
    for name, content in EARLIER.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def contents(directory):
    return {path.name: path.is_file() and path.read_bytes() for path in directory.iterdir()}


def test_json_is_always_written_and_reads_back_to_the_same_fingerprint(tmp_path):
    written = write(sample.results(), tmp_path / "new" / "out", [])
    assert [path.name for path in written.paths] == ["results.json", "review.toml", "manifest.json"]
    assert Results.model_validate_json(written.paths[0].read_bytes()).fingerprint == sample.results().fingerprint


def test_json_is_strict_and_keeps_the_published_keys(tmp_path):
    data = json.loads(write(sample.results(), tmp_path, ["json"]).paths[0].read_bytes(), parse_constant=pytest.fail)
    assert data["format"] == 2
    nulls = dict.fromkeys(["model", "sample", "item", "value", "low", "high", "rating"])
    assert data["metrics"] == [{"check": "discrimination.gini", "metric": "gini", "unit": "index", **nulls}]
    assert all({"id", "state", "reason", "rating"} <= check.keys() for check in data["checks"])
    assert all({"id", "check", "model", "item", "rating"} <= finding.keys() for finding in data["findings"])


def test_a_run_interrupted_while_rendering_leaves_the_last_dossier(used):
    def interrupt_the_pdf(step):
        if "PDF" in step:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write(sample.holding(), used, progress=interrupt_the_pdf)
    assert contents(used) == EARLIER


def test_a_file_that_cannot_be_replaced_undoes_the_others(used, monkeypatch):
    replace = Path.replace

    def locked(source, target):
        if source == used / "dossier.pdf":
            raise PermissionError(13, "In use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    with pytest.raises(InputError, match="In use"):
        write(sample.holding(), used, ["html"])
    assert contents(used) == EARLIER


def test_a_folder_in_the_way_of_a_document_is_kept(tmp_path):
    (tmp_path / "results.json" / "mine").mkdir(parents=True)
    with pytest.raises(InputError, match="Cannot write"):
        write(sample.holding(), tmp_path, [])
    assert (tmp_path / "results.json" / "mine").is_dir()


def test_documents_of_earlier_results_are_renamed_and_never_overwritten(used):
    (used / "dossier.superseded-1.pdf").write_bytes(b"older pdf")
    written = write(sample.holding(), used, ["html"])
    pdfs = {name: content for name, content in contents(used).items() if name.endswith(".pdf")}
    assert pdfs == {"dossier.superseded-1.pdf": b"older pdf", "dossier.superseded-2.pdf": b"old pdf"}
    assert "dossier.superseded-2.pdf" in written.notes[0]


def test_documents_of_the_same_results_stay(tmp_path):
    write(sample.holding(), tmp_path, ["html"])
    assert write(sample.holding(), tmp_path, ["json"]).notes == []
    assert contents(tmp_path).keys() == {"dossier.html", "results.json", "review.toml", "manifest.json"}


def test_an_unwritable_directory_is_bad_input(used):
    with pytest.raises(InputError, match="pdf is not a folder"):
        write(sample.holding(), used / "dossier.pdf" / "out")


def test_an_unknown_format_is_bad_input(tmp_path):
    with pytest.raises(InputError, match="Did you mean 'html'"):
        write(sample.holding(), tmp_path, ["htm"])


def test_without_weasyprints_libraries_html_is_written_with_advice(tmp_path, monkeypatch):
    real_import = builtins.__import__

    def without_pango(name, *arguments, **options):
        if name == "weasyprint":
            raise OSError("cannot load library 'libpango-1.0-0'")
        return real_import(name, *arguments, **options)

    monkeypatch.setattr(builtins, "__import__", without_pango)
    written = write(sample.holding(), tmp_path, ["pdf"])
    assert [path.name for path in written.paths[:2]] == ["dossier.html", "results.json"]
    assert all(installer in written.notes[0] for installer in ("apt install", "brew install", "pacman -S"))


def test_importing_the_package_loads_nothing_that_draws():
    code = (
        "import sys, validator.render; print(*{'jinja2', 'matplotlib', 'weasyprint', 'fontTools'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.strip() == ""
