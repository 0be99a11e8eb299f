"""Snapshots of the findings, orders and exports on the 16S example with seeded wrong labels.

A snapshot changes only when a method changes on purpose. To rewrite the files in `snapshots/`, run these tests with
`TAXOHEAT_UPDATE_SNAPSHOTS=1`, and review the result with `git diff`.
"""

import difflib
import os
from pathlib import Path

import numpy as np
import pytest

import taxoheat
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.loader import load_example

RANKS = ["domain", "phylum", "class", "order", "family", "genus"]
SNAPSHOT_DIRECTORY = Path(__file__).parent / "snapshots"
MAX_DIFF_LINES = 60


def assert_matches_snapshot(text, name):
    path = SNAPSHOT_DIRECTORY / name
    if os.environ.get("TAXOHEAT_UPDATE_SNAPSHOTS"):
        path.write_text(text, newline="\n")
    diff = list(
        difflib.unified_diff(path.read_text().splitlines(), text.splitlines(), name, "actual", n=1, lineterm="")
    )
    assert not diff, "\n".join(diff[:MAX_DIFF_LINES])


@pytest.fixture(scope="module")
def mislabelled_example():
    """A project in which 40 entries carry the lineage of another genus, and their ids."""
    example = taxoheat.example()
    lineages = example.taxonomy[RANKS]
    rng = np.random.default_rng(11)
    mislabelled_ids = rng.choice(lineages.index[lineages.duplicated(keep=False)], 40, replace=False)
    for entry_id in mislabelled_ids:
        others = lineages[lineages["genus"] != lineages.at[entry_id, "genus"]]
        lineages.loc[entry_id] = others.iloc[rng.integers(len(others))]
    return taxoheat.read(example.distances, lineages), set(mislabelled_ids)


@pytest.mark.parametrize(("method", "hit_count", "false_positive_count"), [("evidence", 40, 18), ("soscc", 39, 17)])
def test_findings_match_snapshot(mislabelled_example, method, hit_count, false_positive_count):
    project, mislabelled_ids = mislabelled_example
    findings = project.find(method)
    table = findings[["kind", "rank", "confidence", "proposed", "evidence"]].sort_values(["id", "kind"])
    assert_matches_snapshot(table.to_csv(sep="\t", float_format="%.2f"), f"findings-{method}.tsv")
    flagged_ids = set(findings.query("kind in ['misplaced', 'foreign']").index)
    assert (len(flagged_ids & mislabelled_ids), len(flagged_ids - mislabelled_ids)) == (hit_count, false_positive_count)


@pytest.mark.parametrize("order", ["nested", "free", "listed", "soscc-reinserted", "soscc-medioids"])
def test_order_matches_snapshot(order):
    project = OpenProject(load_example())
    project.order_entries(order)
    indices = [str(index) for index in project.ordering.order]
    lines = [" ".join(indices[start : start + 20]) + "\n" for start in range(0, len(indices), 20)]
    assert_matches_snapshot("".join(lines), f"order-{order}.txt")


@pytest.mark.filterwarnings("ignore::taxoheat.Notice")
@pytest.mark.parametrize(
    "format_name", ["ranks", "qiime2", "gtdb", "mothur", "dada2", "dada2-species", "sintax", "dwc"]
)
def test_export_matches_snapshot(tmp_path, format_name):
    """The project has every 40th entry of the example, with the first 60 bases of its sequence."""
    example = taxoheat.example()
    example.write(tmp_path / "example.fasta", "fasta")
    records = [record.split() for record in (tmp_path / "example.fasta").read_text().split(">")[1::40]]
    sequences = {record[0]: record[-1][:60] for record in records}
    project = taxoheat.read(sequences, example.taxonomy.loc[list(sequences), [*RANKS, "organism"]])
    project.write(tmp_path / "export.txt", format_name)
    assert_matches_snapshot((tmp_path / "export.txt").read_text(), f"export-{format_name}.txt")
