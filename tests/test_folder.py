"""The one way in which files are written: what it replaces, and what a failure or a kill leaves."""

import os
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256
from pathlib import Path

import pytest

from tests.governance.project import files
from validator import folder
from validator.errors import InputError
from validator.folder import OWN_HASH, hash_if_unchanged, locked, staged, with_own_hash

BEFORE = {"a.txt": b"old a", "b.txt": b"old b", "c.txt": b"mine"}
AFTER = {"a.txt": b"new", "b.txt": b"new", "c.txt": b"new", "c.superseded-1.txt": b"mine"}
RENAMES = 7
"""Three files leave, the turn is marked, and three arrive."""
KILLED_WRITER = """
import os, sys
from pathlib import Path
from validator.folder import staged
replace, left = Path.replace, int(sys.argv[2])
def replace_or_die(source, target):
    global left
    left -= 1
    replace(source, target) if left >= 0 else os._exit(9)
Path.replace = replace_or_die
with staged(Path(sys.argv[1])) as stage:
    stage.replace("a.txt", b"new"), stage.replace("b.txt", b"new"), stage.add("c.txt", b"new")
"""


@pytest.fixture
def used(tmp_path):
    for name, content in BEFORE.items():
        (tmp_path / name).write_bytes(content)
    return tmp_path


def rewrite(directory):
    with staged(directory) as stage:
        stage.add("a.txt", b"new", sha256(b"old a").hexdigest())
        stage.add("b.txt", b"new", sha256(b"old b").hexdigest())
        stage.add("c.txt", b"new")
    return stage.notes


def test_only_a_file_with_its_recorded_hash_is_replaced(used):
    (used / "b.txt").write_bytes(b"edited")
    edited, foreign = rewrite(used)
    assert files(used) == AFTER | {"b.superseded-1.txt": b"edited"}
    assert ("b.txt was edited" in edited, "c.superseded-1.txt" in foreign) == (True, True)


def test_a_link_that_leads_nowhere_today_is_kept(tmp_path):
    (tmp_path / "c.txt").symlink_to("unmounted/c.txt")
    rewrite(tmp_path)
    assert (tmp_path / "c.superseded-1.txt").readlink() == Path("unmounted/c.txt")


def test_a_file_that_appeared_during_the_work_is_not_created_over(used):
    with pytest.raises(InputError, match=r"c\.txt exists already"), staged(used) as stage:
        stage.create("c.txt", b"new")
    assert files(used) == BEFORE


@pytest.mark.parametrize("renames", range(RENAMES))
def test_the_next_writer_undoes_or_finishes_a_killed_write(used, renames):
    assert subprocess.run([sys.executable, "-c", KILLED_WRITER, used, str(renames)]).returncode == 9
    assert list(used.glob(".writing-*"))
    with locked(used):
        pass
    assert files(used) == (BEFORE if renames <= 3 else AFTER)


def test_what_the_first_release_left_is_cleared_and_a_users_hidden_folder_is_not(used):
    for name in (".writing-k3_x9qzt", ".writing-notes"):
        (used / name).mkdir()
    (used / ".writing-notes" / "chapter.md").touch()
    (used / ".writing-k3_x9qzt" / "dossier.pdf").touch()
    (used / "a.txt").rename(used / ".writing-k3_x9qzt" / "previous-a.txt")
    with locked(used):
        pass
    (used / ".writing-notes" / "chapter.md").unlink()
    (used / ".writing-notes").rmdir()
    assert files(used) == BEFORE


@pytest.mark.parametrize("name", BEFORE)
def test_a_file_that_is_open_on_windows_is_named_and_nothing_changes(used, monkeypatch, name):
    replace = Path.replace

    def refuse_the_open_file(source, target):
        if used / name in (source, target):
            raise PermissionError(13, "It is being used by another process", str(source), 32, str(target))
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", refuse_the_open_file)
    with pytest.raises(InputError) as refusal:
        rewrite(used)
    assert str(refusal.value).startswith(f"Cannot write to {used / name}: It is being used by another process. Close")
    assert files(used) == BEFORE


def test_a_second_writer_is_refused_once_it_has_waited(used, monkeypatch):
    monkeypatch.setattr(folder, "_PATIENCE", 0)
    with ThreadPoolExecutor(1) as other:
        with locked(used):
            with staged(used):  # Leaving an inner block does not let go of the lock.
                pass
            with pytest.raises(InputError, match="Another run is writing"):
                other.submit(rewrite, used).result()
        other.submit(rewrite, used).result()
    assert files(used) == AFTER


def test_writers_that_race_lose_no_update(tmp_path):
    def append(_):
        with staged(tmp_path) as stage:
            stage.replace("tally", (tmp_path / "tally").read_bytes() + b"x")

    (tmp_path / "tally").touch()
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(append, range(24)))
    assert files(tmp_path) == {"tally": b"x" * 24}


@pytest.mark.skipif(os.name == "nt", reason="Windows has no modes")
def test_files_wait_in_a_folder_with_ordinary_rights_which_windows_would_pass_on(tmp_path):
    (tmp_path / "plain").mkdir()
    (tmp_path / "plain.txt").touch()
    with staged(tmp_path) as stage:
        written = stage.add("a.txt", b"new")
        waiting = {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.glob(".writing-*/**") if path.is_dir()}
    assert waiting == {stat.S_IMODE((tmp_path / "plain").stat().st_mode)}
    assert written.stat().st_mode == (tmp_path / "plain.txt").stat().st_mode


def test_a_file_with_its_own_hash_shows_any_edit(tmp_path):
    content, path = with_own_hash(f"{'a' * 64} text {OWN_HASH}".encode()), tmp_path / "index.html"
    path.write_bytes(content)
    assert hash_if_unchanged(path) == sha256(content).hexdigest()
    path.write_bytes(content.replace(b"text", b"test"))
    assert hash_if_unchanged(path) is None
