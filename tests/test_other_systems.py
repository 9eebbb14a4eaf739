"""What differs on Windows and macOS, as far as any system can show it."""

import ntpath
import os
import re
import subprocess
import sys
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

import validator
from tests.governance.project import ONLY, write_project
from validator.builders import output
from validator.builders.recipe import read_recipe
from validator.cli import terminal
from validator.cli.inventory import folder_names
from validator.errors import InputError, Problems
from validator.governance.branding import read_brand
from validator.spec import read_spec

MODEL = '[models.m]\npd = "pd"\n'


def piped(folder, encoding, *arguments):
    """A command's exit code and output. Any file that we open without an encoding fails it."""
    environment = os.environ | {"PYTHONIOENCODING": encoding, "PYTHONPATH": str(Path(__file__).parents[1])}
    command = [sys.executable, "-X", "warn_default_encoding", "-m", "validator", *arguments]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    assert not re.search(rb"validator[/\\]\S+ EncodingWarning", done.stderr)
    return done.returncode, (done.stdout + done.stderr).decode(encoding)


def test_output_is_readable_in_a_windows_code_page(tmp_path):
    spec = write_project(tmp_path / "мои займы", top='title = "Café Ж"\n')
    code, said = piped(tmp_path, "cp1252", "run", spec, "--only", ONLY, "--format", "json", "-o", "új mappa Ж")
    assert (code, "Café \\u0416" in said) == (0, True)
    validator.validate(write_project(tmp_path, pd_scale=1), only=ONLY).write(tmp_path / "later", [])
    code, said = piped(tmp_path, "cp1252", "diff", "új mappa Ж", "later", "--all")
    assert (code, "damaged" in said, "\\u2212" in said, " -" in said) == (0, False, False, True)


@pytest.mark.parametrize(
    ("read", "text", "named"),
    [
        (read_spec, f'[data]\npath = "data\\new.csv"\ntarget = "y"\n{MODEL}', r'data.path = "data\new.csv"'),
        (read_spec, f'policy = "S:\\risk.toml"\n[data]\ntarget = "y"\n{MODEL}', r'policy = "S:\risk.toml"'),
        (read_recipe, '[data]\npath = "a\\train.csv"\ntarget = "y"\n[models.m]\nkind = "scorecard"', r'"a\train.csv"'),
        (read_brand, 'logo = "art\\bank.png"', r'logo = "art\bank.png"'),
        (read_brand, 'logo = "C:\\Users\\me.png"', "not valid TOML"),
        (read_brand, 'templates = "art\\"\nname = "Bank"', "not valid TOML"),
    ],
)
def test_a_backslash_in_double_quotes_is_named_as_the_cause(tmp_path, read, text, named):
    (path := tmp_path / "typed.toml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError) as refusal:
        read(path, Problems()) if read is read_spec else read(path)
    (problem,) = refusal.value.problems
    assert named in problem
    assert problem.endswith("Write a Windows path with / or in 'single quotes'.")


def test_a_spec_from_notepad_finds_its_data_on_any_system(tmp_path):
    text = f"[data]\npath = 'data\\new.csv'\ntarget = 'y'\n{MODEL}"
    (tmp_path / "spec.toml").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert read_spec(tmp_path / "spec.toml", Problems()).data.path == tmp_path / "data" / "new.csv"


@pytest.mark.parametrize(
    ("content", "advice"),
    [('name = "Bank"'.encode("utf-16"), "Save it as UTF-8"), ("name = “Bank”".encode(), "curled")],
)
def test_what_an_editor_did_to_a_file_is_named(tmp_path, content, advice):
    (tmp_path / "brand.toml").write_bytes(content)
    with pytest.raises(InputError, match=advice):
        read_brand(tmp_path / "brand.toml")


def test_a_built_spec_can_name_a_file_on_another_drive(monkeypatch):
    monkeypatch.setattr(output, "os", SimpleNamespace(path=ntpath))
    monkeypatch.setattr(output, "PurePath", PureWindowsPath)
    folder = PureWindowsPath("C:/work/build")
    assert output._path_from(folder, PureWindowsPath("S:/risk/bank.toml")) == "S:/risk/bank.toml"
    assert output._path_from(folder, PureWindowsPath("C:/work/bank.toml")) == "../bank.toml"


@pytest.mark.parametrize(("system", "quoted"), [("nt", r'"my build\v.toml"'), ("posix", r"'my build\v.toml'")])
def test_a_suggested_command_is_quoted_for_the_users_shell(monkeypatch, system, quoted):
    monkeypatch.setattr(terminal, "os", SimpleNamespace(name=system))
    assert terminal.command_line("run", r"my build\v.toml") == f"validator run {quoted}"


@pytest.mark.parametrize("names", [("Cards", "cards"), ("pr\u00eat", "pre\u0302t")])
def test_specs_whose_names_macos_takes_for_one_get_a_folder_each(names):
    specs = [Path("a", f"{names[0]}.toml"), Path("b", f"{names[1]}.toml")]
    assert list(folder_names(specs, Path("nowhere"))) == [f"a-{names[0]}", f"b-{names[1]}"]
