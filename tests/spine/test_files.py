"""A kill, a full disk or a busy file leaves no half of anything behind."""

import errno
import os
import signal
from pathlib import Path

import numpy as np
import pytest
from spine.processes import run_python

from groundling import GroundlingError, files
from groundling.backbones.cache import FeatureCache
from groundling.files import atomic, remove_abandoned_drafts
from groundling.storage import check_destination, read_model, write_model

KILLED = """
from pathlib import Path
from groundling.files import atomic

with atomic(Path(sys.argv[1], "file.txt")) as file, atomic(Path(sys.argv[1], "folder")) as folder:
    file.write_text("half")
    (folder / "inner").mkdir(parents=True)
    os.kill(os.getpid(), signal.SIGKILL)
"""


def write(path, text="whole"):
    with atomic(path) as draft:
        draft.write_text(text)


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def test_the_next_write_removes_a_killed_processs_drafts(tmp_path):
    assert run_python(KILLED, tmp_path).status == -signal.SIGKILL
    assert len(names(tmp_path)) == 2
    write(tmp_path / "other.txt")
    assert names(tmp_path) == ["other.txt"]


def test_a_draft_that_is_being_written_stays(tmp_path):
    with atomic(tmp_path / "slow.txt") as draft:
        draft.write_text("whole")
        remove_abandoned_drafts(tmp_path)
    assert (tmp_path / "slow.txt").read_text() == "whole"


@pytest.mark.parametrize("owner", ["", "0123abcd-999999999-"], ids=["unknown", "another machine"])
def test_a_draft_from_elsewhere_goes_only_when_it_is_old(tmp_path, owner):
    draft, mine = tmp_path / f".draft-{owner}{'a' * 32}.jpg", tmp_path / ".draft-of-my-novel"
    for path in draft, mine:
        path.touch()
    remove_abandoned_drafts(tmp_path)
    assert draft.exists()
    for path in draft, mine:
        os.utime(path, (0, 0))
    remove_abandoned_drafts(tmp_path)
    assert names(tmp_path) == [mine.name]


def test_a_full_disk_is_named_and_the_earlier_file_stays(tmp_path):
    write(tmp_path / "a.txt", "earlier")
    with pytest.raises(OSError) as raised, atomic(tmp_path / "a.txt") as draft:
        draft.write_text("half")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert raised.value.errno == errno.ENOSPC
    assert f"the disk that holds {tmp_path} is full" in str(raised.value)
    assert (names(tmp_path), (tmp_path / "a.txt").read_text()) == (["a.txt"], "earlier")


@pytest.fixture
def refusals(monkeypatch):
    """As on Windows while a file is open: one replacement fails for each item of this list."""
    waiting, replace = [], Path.replace

    def refuse_or_replace(path, target):
        if waiting:
            raise waiting.pop()
        return replace(path, target)

    monkeypatch.setattr(Path, "replace", refuse_or_replace)
    monkeypatch.setattr(files, "RETRY_PAUSES", (0, 0))
    return waiting


def test_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path, refusals):
    refusals += [PermissionError()] * 2
    write(tmp_path / "a.txt")
    refusals += [PermissionError()] * 3
    with pytest.raises(PermissionError, match=r"b\.txt: it is open in another program"):
        write(tmp_path / "b.txt")
    assert names(tmp_path) == ["a.txt"]


def test_a_model_that_cannot_take_its_place_is_kept_beside_it(tmp_path, refusals, tiny_model):
    write_model(tiny_model.stored, tmp_path / "model", {"note.txt": "old"})
    refusals += [PermissionError()] * 3
    with pytest.raises(GroundlingError, match="another program has it open") as refusal:
        write_model(tiny_model.stored, tmp_path / "model", {"note.txt": "new"})
    old, new = sorted(tmp_path.iterdir())
    assert [(each / "note.txt").read_text() for each in (old, new)] == ["old", "new"]
    assert f"The new model is in {read_model(new).folder}." in str(refusal.value)


def test_a_cache_entry_that_stays_open_is_left_as_it_is(tmp_path, refusals):
    cache = FeatureCache(tmp_path)
    cache.put("abc", {"values": np.arange(3)})
    refusals += [PermissionError()] * 3
    cache.put("abc", {"values": np.arange(3)})
    assert cache.get("abc")["values"].tolist() == [0, 1, 2]


def test_a_models_place_is_checked_where_pathlib_knows_no_mounts(tmp_path, monkeypatch):
    monkeypatch.delattr(Path, "is_mount")  # it raises on Windows with Python 3.11
    check_destination(tmp_path / "new")
    with pytest.raises(GroundlingError, match="mount point"):
        check_destination(Path("/proc" if Path("/proc").exists() else "/"))
