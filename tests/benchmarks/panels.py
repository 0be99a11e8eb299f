"""Benchmarks of the bootstrap against QuickTree and Biopython, and of the Alignment and Entries panels at full size."""

import random
import resource
import shutil
import subprocess
import time
from functools import partial

import numpy as np
from timing import (
    BenchmarkOptions,
    Cost,
    build_alignment,
    has_peer,
    print_comparison,
    print_row,
    time_and_print,
    time_call,
)
from window_features import WindowBenchmark

from taxoheat.curation import cell_edits
from taxoheat.curation.document import Document
from taxoheat.distances.packed import PackedDistances
from taxoheat.formats import reading
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable
from taxoheat.phylo.bootstrap import DEFAULT_REPLICATE_COUNT, parse_supports
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import local_trees, site_comparison
from taxoheat.workflows.inputs.loader import load_example


def _get_split_supports(phylogeny):
    """Return the support of each split, keyed by the side that lacks the first name."""
    all_tips, supports, support_by_split = frozenset(phylogeny.tip_names), parse_supports(phylogeny), {}
    for node in np.flatnonzero(~np.isnan(supports)):
        side = frozenset(phylogeny.names[node : phylogeny.clade_ends[node]]) & all_tips
        support_by_split[all_tips - side if min(all_tips) in side else side] = supports[node]
    return support_by_split


def _run_quicktree(alignment, directory):
    """Return the cost of the QuickTree process, and its tree."""
    source, result = directory / "in.sto", directory / "out.nwk"
    rows = zip(alignment.ids, alignment.residues, strict=True)
    source.write_text(
        "# STOCKHOLM 1.0\n" + "".join(f"{name} {residues.tobytes().decode()}\n" for name, residues in rows) + "//\n"
    )
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime
    completed = subprocess.run(
        ["quicktree", "-boot", str(DEFAULT_REPLICATE_COUNT), source], capture_output=True, check=True
    )
    cost = Cost(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_utime - before)
    result.write_bytes(completed.stdout.replace(b"\n", b""))
    return cost, reading.read_file(result, role=reading.TREE).content


def _run_biopython(alignment):
    from Bio.Align import MultipleSeqAlignment
    from Bio.Phylo.Consensus import bootstrap_trees, get_support
    from Bio.Phylo.TreeConstruction import DistanceCalculator, DistanceTreeConstructor
    from Bio.Seq import Seq
    from Bio.SeqRecord import SeqRecord

    rows = zip(alignment.ids, alignment.residues, strict=True)
    records = MultipleSeqAlignment([SeqRecord(Seq(residues.tobytes().decode()), name) for name, residues in rows])
    builder = DistanceTreeConstructor(DistanceCalculator("identity"), "nj")
    random.seed(0)
    get_support(builder.build_tree(records), list(bootstrap_trees(records, DEFAULT_REPLICATE_COUNT, builder)))


def run_bootstrap_benchmarks(count, directory):
    """Time the bootstrap of an entry of the 16S example and its nearest neighbours, on their non-gap columns."""
    dataset = load_example("16s")
    curation, entry = Document(dataset).curation, len(dataset) // 2
    local_trees.build_entry_tree(dataset, curation, 0)
    time_and_print("the local tree of an entry", lambda: local_trees.build_entry_tree(dataset, curation, entry), 5)
    time_and_print(
        "an entry between two taxa", lambda: site_comparison.compare_entry(dataset, curation, entry).format_summary(), 5
    )
    entries, trees = np.sort(dataset.distances.find_nearest(np.array([entry]), count)[0][0]), []
    our_cost = time_and_print(
        "100 replicates", lambda: trees.append(local_trees.build_bootstrap_tree(dataset, entries)), 3
    )
    alignment = site_comparison.compare_entries(dataset, entries).sites.alignment
    if our_cost and not BenchmarkOptions.skip_peers and shutil.which("quicktree"):
        cost, tree = _run_quicktree(alignment, directory)
        print_comparison("QuickTree", our_cost, cost)
        our_supports, peer_supports = _get_split_supports(trees[0].phylogeny), _get_split_supports(tree)
        differences = [
            abs(our_supports[split] - peer_supports[split]) for split in our_supports.keys() & peer_supports.keys()
        ]
        print_row(
            "  splits in both trees",
            f"{len(differences)} of {len(our_supports)}; supports differ by {np.mean(differences):.1f} on average",
        )
    elif our_cost and not BenchmarkOptions.skip_peers:
        print_row("  QuickTree", "not run: quicktree is not on the PATH")
    if our_cost and has_peer("Biopython", "Bio", "it needs many minutes" if count > 50 else ""):
        print_comparison("Biopython", our_cost, time_call(lambda: _run_biopython(alignment)))


def _build_large_dataset(count):
    """Return a dataset that repeats the example's lineages, with distances that are computed on demand."""
    alignment, example = build_alignment(count), load_example("16s").entries
    sampled_entries = np.resize(np.random.default_rng(11).permutation(len(example)), count).tolist()
    lineages = tuple(example.taxonomy.lineages[entry] for entry in sampled_entries)
    organisms = tuple(f"{example.descriptions[entry]} {index}" for index, entry in enumerate(sampled_entries))
    table = TaxonomyTable(alignment.ids, example.taxonomy.ranks, lineages, {"organism": organisms})
    return Dataset.from_distances(
        PackedDistances.from_alignment(alignment), table, np.arange(count), "large", alignment=alignment
    )


def run_panel_benchmarks(count, directory):
    """Time each panel alone, at the size of the central area, so that no finder or heatmap affects the timing."""
    bench = WindowBenchmark()
    from PySide6.QtCore import Qt

    from taxoheat.gui.panels.alignment.panel import AlignmentPanel
    from taxoheat.gui.panels.entries.panel import EntriesPanel

    project = OpenProject(_build_large_dataset(count), bench.window.jobs)
    alignment, entries = (panel_class(project, bench.window.commands) for panel_class in (AlignmentPanel, EntriesPanel))
    for panel in (alignment, entries):
        panel.resize(800, 660)
    project.select_entries(range(min(count, 5000)))
    bench.time_step(f"alignment: open {len(project.selection):,} rows", alignment.show, is_required=True)
    bench.time_frames("alignment: scroll down", lambda frame: alignment.grid.verticalScrollBar().setValue(80 * frame))
    bench.time_frames(
        "alignment: scroll across", lambda frame: alignment.grid.horizontalScrollBar().setValue(20 * frame)
    )
    alignment.close()

    project.select_entries([])
    sheet = entries.sheet
    bench.time_step("entries: open", entries.show, is_required=True)
    bench.time_frames("entries: scroll", lambda frame: sheet.verticalScrollBar().setValue(count // 70 * frame))
    organism, genus = 1, len(project.curation.ranks) + 1
    for title, column in (("genus", genus), ("organism", organism)):
        sort = partial(sheet.horizontalHeader().setSortIndicator, column, Qt.SortOrder.AscendingOrder)
        bench.time_step(f"entries: sort by {title}", sort)
    for text in ("bacil", "genus=Pseudomonas", ""):
        bench.time_step(
            f"entries: filter by '{text}'", lambda text=text: (entries.filter.setText(text), entries.apply_filter())
        )

    def type_text(text, column):
        index = sheet.entries.index(0, column)
        sheet.setCurrentIndex(index)
        sheet.edit(index)
        sheet.indexWidget(index).selectAll()
        sheet.indexWidget(index).insert(text)
        position = project.history.position
        sheet.commit_pending_edit()
        assert project.history.position == position + 1

    bench.time_step("entries: type a name", partial(type_text, "Novus", genus))
    bench.time_step("entries: correct an organism", partial(type_text, "Novus sp.", organism))
    bench.time_step("entries: select a column", lambda: sheet.selectColumn(genus))
    bench.time_step("entries: fill it down", sheet.fill_down)
    bench.time_step("entries: undo that", project.undo)
    bench.time_step("entries: add a rank", lambda: cell_edits.add_rank(project, "species"))
    entries.close()
    bench.window.close_without_prompt()
