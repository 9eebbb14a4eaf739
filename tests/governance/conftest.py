import logging
import shutil
import socket
from pathlib import Path
from typing import NamedTuple

import pytest

from tests.governance.certificates import PASSPHRASE, Authority
from tests.governance.project import ONLY, write_project
from validator.cli import main


class Outcome(NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture(autouse=True)
def offline_and_silent(monkeypatch, caplog):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("Something reached for a network."))
    yield
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.WARNING] == []


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.setenv("VALIDATOR_PASSPHRASE", PASSPHRASE)
    monkeypatch.delenv("FORCE_COLOR", raising=False)

    def invoke(line):
        with pytest.raises(SystemExit) as stop:
            main(line.split())
        return Outcome(stop.value.code, *capsys.readouterr())

    return invoke


@pytest.fixture(scope="session")
def first_run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("first")
    with pytest.raises(SystemExit, match="0"):
        main(["run", str(write_project(folder)), "-o", str(folder / "dossier"), "--only", ONLY, "--format", "json"])
    return folder


@pytest.fixture
def dossier(first_run, cli):
    """The current folder gets `spec.toml`, `loans.csv` and a dossier with no documents yet."""
    shutil.copytree(first_run, ".", dirs_exist_ok=True)
    return Path("dossier")


@pytest.fixture
def authority(tmp_path):
    return Authority(tmp_path, "root")
