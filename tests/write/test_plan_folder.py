"""Writing a plan harms nothing: it replaces an earlier one whole, or not at all."""

import errno
import json
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from plans import on_earth, plan_of

from facilityclust.model.places import Places
from facilityclust.runtime.errors import InputError
from facilityclust.write.draft import PREFIX, drafted, restore
from facilityclust.write.folder import Output, check_folder, replace_files
from facilityclust.write.record import record_name


def mapped(**more):
    return plan_of(on_earth([8, 9], 50), on_earth(8, 50), **more)


def planar(**more):
    return plan_of(Places.at([1, 2, 3], 0), Places.at(2, 0), **more)


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if not path.match(record_name("*"))}


def test_a_new_plan_removes_its_stale_files_and_keeps_all_others(tmp_path):
    mapped().write(tmp_path)
    (tmp_path / "notes.txt").write_text("mine")
    planar().write(tmp_path)
    assert set(contents(tmp_path)) == {"summary.json", "facilities.csv", "assignments.csv", "report.html", "notes.txt"}
    (tmp_path / "facilities.geojson").write_text("mine too")
    planar().write(tmp_path)
    assert (tmp_path / "facilities.geojson").read_text() == "mine too"


def test_a_draft_has_the_rights_of_any_other_folder(tmp_path):
    """On Windows, files keep the rights of the folder in which they were made."""
    (tmp_path / "other").mkdir()
    with drafted(tmp_path, {}) as draft:
        assert draft.stat().st_mode == (tmp_path / "other").stat().st_mode


def test_a_summary_cannot_claim_other_files(tmp_path):
    folder = tmp_path / "plan"
    planar().write(folder)
    summary, mine = json.loads((folder / "summary.json").read_text()), [folder / "a.txt", tmp_path / "b.txt"]
    summary["files"] += ["a.txt", str(mine[1])]
    (folder / "summary.json").write_text(json.dumps(summary))
    for path in mine:
        path.write_text("mine")
    planar().write(folder)
    assert all(path.exists() for path in mine)


@pytest.mark.parametrize("name", ["facilities.csv", "summary.json", "service_areas.geojson"])
@pytest.mark.parametrize("text", ["mine", "[]", '{"format": 1, "files": ["summary.json"]}'])
def test_someone_elses_file_of_the_same_name_is_refused(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}, which is not from an earlier plan"):
        mapped().write(tmp_path)
    assert contents(tmp_path) == {name: text.encode()}


@pytest.mark.parametrize("name", ["facilities.csv", "facilities.geojson"], ids=["replaced", "stale"])
@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_an_earlier_plans_file_is_kept_if_it_is_an_input(tmp_path, name, link):
    folder = tmp_path / "plan"
    mapped().write(folder)
    source, before = folder / name, contents(folder)
    if link:
        try:
            link(source, source := tmp_path / "sites")
        except OSError:
            pytest.skip("this account cannot make links")
    with pytest.raises(InputError, match=f"{name}, which is an input"):
        planar(inputs=[source]).write(folder)
    assert contents(folder) == before


def test_an_input_is_still_known_after_the_working_folder_changes(tmp_path, monkeypatch):
    planar().write(tmp_path / "plan")
    monkeypatch.chdir(tmp_path / "plan")
    plan = planar(inputs=[Path("facilities.csv")])
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="is an input"):
        plan.write("plan")


@pytest.mark.parametrize(
    "failure, raised",
    [(OSError(errno.ENOSPC, "No space left"), InputError), (KeyboardInterrupt(), KeyboardInterrupt)],
)
def test_a_failure_while_writing_leaves_everything_as_it_was(tmp_path, monkeypatch, failure, raised):
    def fail(file, *_):
        file.write(b"half")
        raise failure

    planar().write(tmp_path)
    before = contents(tmp_path)
    monkeypatch.setattr("facilityclust.write.files.write_geojson", fail)
    for folder in (tmp_path, tmp_path / "new/deeper"):
        with pytest.raises(raised, match="No space left" if raised is InputError else None):
            mapped().write(folder)
        assert contents(tmp_path) == before


@pytest.mark.parametrize("stuck", range(12))
def test_a_file_that_cannot_be_moved_leaves_the_earlier_plan_whole(tmp_path, monkeypatch, stuck):
    planar().write(tmp_path)
    before, move, moves = contents(tmp_path), Path.replace, iter(range(99))

    def sticky(source, target):
        if next(moves) == stuck:
            raise PermissionError(errno.EACCES, "In use")
        return move(source, target)

    monkeypatch.setattr(Path, "replace", sticky)
    with pytest.raises(InputError, match="In use"):
        mapped().write(tmp_path)
    assert contents(tmp_path) == before


def test_a_folder_that_cannot_be_written_is_refused_beforehand(tmp_path, monkeypatch):
    (tmp_path / "file").write_text("mine")
    for folder in (tmp_path / "file", tmp_path / "file/plan"):
        with pytest.raises(InputError, match="file is not a folder"):
            check_folder(folder, [], ["summary.json"])
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="read-only"):
        check_folder(tmp_path / "plan", [], ["summary.json"])


def test_a_run_that_is_still_writing_keeps_its_files(tmp_path):
    def write(file):
        file.write(b"half")
        planar().write(tmp_path)
        file.write(b" and half")

    replace_files(tmp_path, {"other.csv": write}, [], Output("table", lambda _: []))
    assert contents(tmp_path)["other.csv"] == b"half and half"
    assert len(contents(tmp_path)) == 5


def test_runs_that_write_at_once_leave_the_files_of_one(tmp_path):
    names = ["a.csv", "b.csv", "c.csv"]

    def write(number):
        writers = dict.fromkeys(names, lambda file: file.write(b"%d" % number))
        replace_files(tmp_path, writers, [], Output("tables", lambda _: names))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(write, range(16)))
    assert sorted(contents(tmp_path)) == names
    assert len(set(contents(tmp_path).values())) == 1


@pytest.mark.parametrize("gone", [FileExistsError, FileNotFoundError])
def test_a_draft_that_its_owner_removes_while_it_is_being_locked_stops_nobody(tmp_path, monkeypatch, gone):
    draft = tmp_path / f"{PREFIX}finished"
    draft.mkdir()

    def acquire(*_):
        draft.rmdir()
        raise gone

    monkeypatch.setattr("filelock.FileLock.acquire", acquire)
    restore(tmp_path)
    assert not list(tmp_path.iterdir())


def test_a_file_that_came_after_a_kill_is_not_overwritten_by_the_earlier_plans(tmp_path):
    draft = tmp_path / f"{PREFIX}killed"
    for part in ("new", "earlier"):
        (draft / part).mkdir(parents=True)
        (draft / part / "facilities.csv").write_text(part)
    (draft / "journal.json").write_text('{"facilities.csv": 3}')
    (tmp_path / "facilities.csv").write_text("mine")
    with pytest.raises(InputError, match=r"facilities\.csv has changed since"):
        restore(tmp_path)
    (tmp_path / "facilities.csv").rename(tmp_path / "mine.csv")
    restore(tmp_path)
    assert contents(tmp_path) == {"mine.csv": b"mine", "facilities.csv": b"earlier"}
