import os
from pathlib import Path

import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.output.output_manifest import MAX_HASHED_BYTES
from taxoheat.formats.output.overwrite_policy import OverwriteConfirmationError, OverwritePolicy


def write_file(path, text="ours", **settings):
    with OverwritePolicy(**settings).write_staged_file(path) as staged:
        staged.write_text(text)


def write_directory(directory, names, text):
    with OverwritePolicy().write_staged_directory(directory, ["*.tsv", "[abc]"]) as staged:
        for name in names:
            (staged / name).write_text(text)


def read_directory(directory):
    return {path.name: path.read_text() for path in directory.iterdir()}


@pytest.mark.parametrize("size", [3, MAX_HASHED_BYTES + 1])
def test_unmodified_output_is_replaced_after_directory_move(tmp_path, size):
    with OverwritePolicy().write_staged_directory(tmp_path / "first") as staged, (staged / "t.tsv").open("wb") as file:
        file.truncate(size)
    (tmp_path / "first").move(tmp_path / "second")
    write_file(tmp_path / "second" / "t.tsv", "new")
    assert read_directory(tmp_path / "second") == {"t.tsv": "new"}


def test_modified_or_unknown_file_requires_overwrite(tmp_path):
    write_file(tmp_path / "changed")
    (tmp_path / "changed").write_text("mine")
    (tmp_path / "equal to an output").write_text("ours")
    for path in tmp_path.iterdir():
        with pytest.raises(OverwriteConfirmationError, match="not an unchanged output"):
            write_file(path, "new")
        assert path.read_text() != "new"
        write_file(path, "new", overwrite=True)
        assert path.read_text() == "new"


def test_empty_file_is_replaced(tmp_path):
    (tmp_path / "out").touch()
    write_file(tmp_path / "out")
    assert read_directory(tmp_path) == {"out": "ours"}


def test_edited_output_requires_known_revision(tmp_path):
    write_file(tmp_path / "out", revision="one")
    for known in ((), ("other",)):
        with pytest.raises(OverwriteConfirmationError, match="a curator's edits"):
            write_file(tmp_path / "out", known_revisions=frozenset(known))
    write_file(tmp_path / "out", "later", revision="two", known_revisions=frozenset(("one", "two")))
    assert read_directory(tmp_path) == {"out": "later"}


def test_inputs_and_projects_are_never_replaced(tmp_path):
    write_file(tmp_path / "input")
    os.link(tmp_path / "input", tmp_path / "link")
    (tmp_path / "renamed").write_bytes(b"SQLite format 3\0".ljust(68) + b"TxHt")
    for name, cause in {"input": "an input", "link": "an input", "renamed": "a project"}.items():
        with pytest.raises(InputError, match=cause):
            write_file(tmp_path / name, inputs=(tmp_path / "input",), overwrite=True)


def test_file_modified_during_write_is_preserved(tmp_path):
    write_file(tmp_path / "out")
    with pytest.raises(OverwriteConfirmationError), OverwritePolicy().write_staged_file(tmp_path / "out") as staged:
        staged.write_text("new")
        (tmp_path / "out").write_text("mine")
    assert read_directory(tmp_path) == {"out": "mine"}


def test_stale_outputs_are_deleted_unless_modified(tmp_path):
    write_directory(tmp_path, ["a.tsv", "b.tsv", "c.tsv"], "old")
    (tmp_path / "c.tsv").write_text("mine")
    write_directory(tmp_path, ["a.tsv"], "new")
    assert read_directory(tmp_path) == {"a.tsv": "new", "c.tsv": "mine"}


@pytest.mark.parametrize("locked", "abc")
def test_directory_write_is_atomic(tmp_path, monkeypatch, locked):
    write_directory(tmp_path, ["a", "c", "stale.tsv"], "old")

    def replace_unless_locked(source, target):
        if source.parent.parent.name == "new" and target.name == locked:
            raise PermissionError(13, "In use")
        os.replace(source, target)  # noqa: PTH105

    monkeypatch.setattr(Path, "replace", replace_unless_locked)
    with pytest.raises(InputError, match="In use"):
        write_directory(tmp_path, "abc", "new")
    assert read_directory(tmp_path) == {"a": "old", "c": "old", "stale.tsv": "old"}


def test_failed_write_leaves_no_partial_output(tmp_path):
    write_file(tmp_path / "out", "old")
    for staging in (
        OverwritePolicy().write_staged_directory(tmp_path / "new" / "deeper"),
        OverwritePolicy().write_staged_file(tmp_path / "out"),
    ):
        with pytest.raises(KeyError), staging as staged:
            (staged / "file" if staged.is_dir() else staged).write_text("half")
            raise KeyError
    assert read_directory(tmp_path) == {"out": "old"}


@pytest.mark.skipif(os.name == "nt", reason="POSIX permissions and links")
def test_permissions_and_symlinks_are_preserved(tmp_path):
    (tmp_path / "plain").touch()
    write_file(tmp_path / "out")
    assert (tmp_path / "out").stat().st_mode == (tmp_path / "plain").stat().st_mode
    (tmp_path / "out").chmod(0o640)
    (tmp_path / "link").symlink_to(tmp_path / "out")
    write_file(tmp_path / "link", "new", overwrite=True)
    assert ((tmp_path / "out").read_text(), (tmp_path / "out").stat().st_mode & 0o777) == ("new", 0o640)


def test_concurrent_write_keeps_other_staging_directory(tmp_path):
    with OverwritePolicy().write_staged_file(tmp_path / "first") as staged:
        staged.write_text("one")
        write_file(tmp_path / "second", "two")
    assert read_directory(tmp_path) == {"first": "one", "second": "two"}
