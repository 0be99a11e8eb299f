"""Tests that no command replaces a file that may contain user edits, unless `--overwrite` is given."""

import errno
import subprocess
import sys
from pathlib import Path

import pytest

from taxoheat.cli import main
from taxoheat.gui import launch

COMMANDS = [
    "convert t.tsv -o out.tsv",
    "cluster s.fasta --clusters 2 -o out.tsv",
    "distances s.fasta -o out.tsv",
    "tree s.fasta -o out.tsv",
    "simulate --depth 1 -o out.tsv",
    "simulate --depth 1 -o other.fasta --write-labels out.tsv",
    "subspaces s.fasta --labels t.tsv -o other.tsv --angles out.tsv",
]
CURATE = ["curate", "s.fasta", "t.tsv", "--method", "soscc", "-o", "out"]


@pytest.fixture(autouse=True)
def inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(launch, "draw_heatmap", lambda *_: ())
    assert main(["simulate", "--depth", "2", "--trees", "2", "-o", "s.fasta", "--write-labels", "t.tsv"]) == 0


def read_directory(directory):
    return {path.name: path.read_bytes() for path in Path(directory).iterdir()}


@pytest.mark.parametrize("command", COMMANDS)
def test_rerun_requires_overwrite_after_output_is_modified(command, capsys):
    out = Path("out.tsv")
    assert main(command.split()) == main(command.split()) == 0
    written = out.read_text()
    out.write_text(written + "my remark\n")
    assert main(command.split()) == 2
    assert out.read_text().endswith("my remark\n") and "add --overwrite" in capsys.readouterr().err
    assert main([*command.split(), "--overwrite"]) == 0
    assert out.read_text() == written


def test_overwrite_never_replaces_moved_project_or_inputs(tmp_path, monkeypatch):
    assert main(CURATE) == 0
    Path("moved").mkdir()
    for name in ("out", "s.fasta", "t.tsv"):
        Path(name).rename(Path("moved", name))
    monkeypatch.chdir("moved")
    before = read_directory("out"), Path("t.tsv").read_bytes()
    for command in (
        "convert out/project.taxoheat -o t.tsv",
        "convert t.tsv --to ranks -o out/project.taxoheat",
        "--screenshot out/project.taxoheat",
    ):
        assert main([*command.split(), "--overwrite"]) == 2
    assert (read_directory("out"), Path("t.tsv").read_bytes()) == before


def test_curate_on_full_disk_preserves_previous_output(monkeypatch, capsys):
    assert main([*CURATE, "--compare", "t.tsv"]) == 0
    before = read_directory("out")

    def raise_disk_full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(launch, "draw_heatmap", raise_disk_full)
        assert main([*CURATE, "--percentile", "50"]) == main([*CURATE[:-1], "new"]) == 2
    assert "No space left" in capsys.readouterr().err
    assert read_directory("out") == before and not Path("new").exists()
    assert main(CURATE) == 0
    assert set(before) - set(read_directory("out")) == {"differences.tsv"}


@pytest.mark.skipif(sys.platform != "linux", reason="a limit on address space")
def test_address_space_limit_reports_memory_error():
    Path("large.phy").write_text("30000\na\nb 0.1\n")
    command = f"ulimit -v 3000000; '{sys.executable}' -m taxoheat convert large.phy -o large.npz"
    run = subprocess.run(["sh", "-c", command], capture_output=True, text=True, timeout=120)
    assert run.returncode == 2 and "30,000 entries need 3.6 GB of memory" in run.stderr
