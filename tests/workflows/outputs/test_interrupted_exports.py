"""A rerun after a kill. The state that a kill would leave is copied before each file-system call of an export."""

import shutil
import sys
from pathlib import Path

import psutil
import pytest

from addition_projects import FAMILY_BY_GENUS, get_genus, make_ids, simulate_gene
from taxoheat.formats.output.overwrite_policy import OverwriteConfirmationError
from taxoheat.storage.reader import read_curation_work
from taxoheat.workflows.curate import CurateRequest, run_curation
from taxoheat.workflows.outputs.conversion import convert_file

FILE_SYSTEM_EVENTS = {"open", "os.rename", "os.mkdir", "os.remove", "os.rmdir", "os.chmod", "sqlite3.connect"}


def write_inputs(directory, run):
    """Write inputs whose ids all contain `run`."""
    texts = simulate_gene(make_ids(range(2)))
    (directory / "in.fasta").write_text("".join(f">{run}_sample_{name}\n{text}\n" for name, text in texts.items()))
    rows = (f"{run}_sample_{name}\t{FAMILY_BY_GENUS[get_genus(name)]}\t{get_genus(name)}\n" for name in texts)
    (directory / "in.tsv").write_text("id\tfamily\tgenus\n" + "".join(rows))


def export_curation(inputs, output):
    run_curation(CurateRequest(files=(inputs / "in.fasta", inputs / "in.tsv"), output_directory=output), lambda *_: ())


def export_taxdump(inputs, output):
    convert_file(inputs / "in.tsv", output, "taxdump")


def export_phylip(inputs, output):
    convert_file(inputs / "in.fasta", output / "matrix.phy")


def export_table(inputs, output):
    convert_file(inputs / "in.tsv", output / "table.tsv")


def read_outputs(directory):
    """Return the visible files' contents, by name. A project and a report contain the time, so they give their run."""
    contents = {path.name: path.read_bytes() for path in directory.glob("[!.]*") if path.exists()}
    if "project.taxoheat" in contents:
        contents["project.taxoheat"] = read_curation_work(directory / "project.taxoheat").ids
    if "report.html" in contents:
        contents["report.html"] = len(contents["report.html"])
    return contents


def record_kill_states(export, directory, snapshot_directory):
    """Call `export`, and return a copy of `directory` for each distinct state between its file-system calls."""
    snapshots, listings, is_recording = [], [], True

    def take_snapshot(event, _):
        nonlocal is_recording
        if is_recording and event in FILE_SYSTEM_EVENTS:
            is_recording = False
            listing = {(path, path.lstat().st_size) for path in directory.rglob("*")}
            if listing not in listings:
                listings.append(listing)
                snapshots.append(shutil.copytree(directory, snapshot_directory / str(len(listings)), symlinks=True))
            is_recording = True

    sys.addaudithook(take_snapshot)
    try:
        export()
    finally:
        is_recording = False
    return snapshots


@pytest.mark.parametrize(
    ("export", "file_name", "is_symlink"),
    [
        (export_curation, "taxonomy.tsv", False),
        (export_taxdump, "taxid.map", False),
        (export_taxdump, "taxid.map", True),
        (export_phylip, "matrix.phy.ids.tsv", False),
        (export_table, "table.tsv", False),
    ],
)
def test_rerun_after_kill_succeeds_and_keeps_edited_file(tmp_path, monkeypatch, export, file_name, is_symlink):
    live_directory = tmp_path / "live"
    output = live_directory / "out"
    output.mkdir(parents=True)
    monkeypatch.setenv("TAXOHEAT_HOME", str(live_directory / "home"))
    write_inputs(tmp_path, "old")
    export(tmp_path, output)
    if is_symlink:
        (output / file_name).move(live_directory / "linked")
        try:
            (output / file_name).symlink_to(Path("..", "linked"))
        except OSError:
            pytest.skip("needs permission to create symlinks")
    old_outputs = read_outputs(output)
    write_inputs(tmp_path, "new")
    snapshots = record_kill_states(lambda: export(tmp_path, output), live_directory, tmp_path)
    new_outputs = read_outputs(output)
    assert len(snapshots) > 5 and new_outputs[file_name] != old_outputs[file_name]

    monkeypatch.setattr(psutil, "pid_exists", lambda _: False)
    for snapshot in snapshots:
        monkeypatch.setenv("TAXOHEAT_HOME", str(snapshot / "home"))
        remaining = {item for item in read_outputs(snapshot / "out").items() if item[0] != "project.taxoheat"}
        assert remaining <= old_outputs.items() or remaining <= new_outputs.items()

        edited_file = shutil.copytree(snapshot, snapshot / "edited", symlinks=True) / "out" / file_name
        edited_file.write_text("mine")
        with pytest.raises(OverwriteConfirmationError):
            export(tmp_path, edited_file.parent)
        assert edited_file.read_text() == "mine"

        export(tmp_path, snapshot / "out")
        assert read_outputs(snapshot / "out") == new_outputs
        assert not [*snapshot.glob(".*"), *snapshot.glob("out/.*")]
