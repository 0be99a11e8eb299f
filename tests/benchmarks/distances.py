"""Benchmarks of the p-distance against numpy and scikit-bio, of the other measures, and of alignment against FAMSA and
VSEARCH.
"""

import os
import shutil
import subprocess
import time
from functools import partial

import numpy as np
from timing import (
    EXAMPLE_ENTRY_COUNT,
    BenchmarkOptions,
    Cost,
    build_alignment,
    has_peer,
    is_selected,
    print_comparison,
    print_row,
    time_and_print,
    time_call,
)

from taxoheat.distances import measures
from taxoheat.distances.packed import PackedDistances
from taxoheat.distances.subspace import MAX_VECTOR_COUNT
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.model.sequences import Alignment, Sequences
from taxoheat.sequence.align.multiple_alignment import ensure_aligned
from taxoheat.workflows.inputs.measurement import build_marker, extend_marker

_MAX_SLOW_ENTRY_COUNT = 1000
_QUERY_COUNT = 200


def compute_one_hot_distances(alignment):
    bases = [alignment.residues == base for base in b"ACGT"]
    one_hot, present = np.concatenate(bases, axis=1).astype(np.float32), np.any(bases, axis=0).astype(np.float32)
    return 1 - (one_hot @ one_hot.T) / (present @ present.T)


def simulate_reads(count, gene_count):
    """Return `count` reads from either strand of random genes of 1,500 bases, with 1% of the sites resampled."""
    rng = np.random.default_rng(0)
    sources, fragments = rng.integers(4, size=(gene_count, 1500)), []
    for index, start in enumerate(rng.integers(1000, size=count)):
        read = sources[index % gene_count, start : start + 500]
        read = np.where(rng.random(500) < 0.01, rng.integers(4, size=500), read)
        fragments.append(np.frombuffer(b"ACGT", np.uint8)[read if rng.random() < 0.5 else 3 - read[::-1]].tobytes())
    return Sequences(tuple(map(str, range(count))), tuple(fragments))


def simulate_proteins(count):
    """Return an alignment of 500 sites, with a third of each sequence resampled."""
    rng, letters = np.random.default_rng(0), np.frombuffer(b"ACDEFGHIKLMNPQRSTVWY", np.uint8)
    residues = np.where(rng.random((count, 500)) < 1 / 3, rng.choice(letters, (count, 500)), rng.choice(letters, 500))
    return Alignment(tuple(map(str, range(count))), residues)


def time_scikit_bio(alignment):
    from skbio import DNA, TabularMSA
    from skbio.alignment import align_dists

    msa = TabularMSA([DNA(residues.tobytes(), validate=False) for residues in alignment.residues])
    return time_call(lambda: align_dists(msa, "pdist", shared_by_all=False))


def run_peer_benchmarks(count, directory):
    alignment = build_alignment(count)
    compute_alignment_distances(alignment.get_subset(np.arange(60)))
    our_cost = time_and_print("p-distances", lambda: compute_alignment_distances(alignment), 3)
    skip_reason = (
        f"it needs many minutes past {2 * EXAMPLE_ENTRY_COUNT:,} sequences" if count > 2 * EXAMPLE_ENTRY_COUNT else ""
    )
    if our_cost and has_peer("numpy one-hot product", "numpy"):
        print_comparison(
            "numpy one-hot product",
            our_cost,
            time_call(lambda: compute_one_hot_distances(alignment), 1 if skip_reason else 2),
        )
    if our_cost and has_peer("scikit-bio align_dists", "skbio", skip_reason):
        print_comparison("scikit-bio align_dists", our_cost, time_scikit_bio(alignment))
    time_other_measures(alignment)


def time_other_measures(alignment):
    """Time each measure. A slow one runs on the first entries only, and its title gives their number."""

    def time_measure(title, name, data, max_count=np.inf, **settings):
        count = min(len(data), max_count)
        if count < len(data):
            title += f", the first {count:,}"
        if is_selected(title):
            measures.compute_distances(name, data.get_subset(np.arange(20)), settings)
            cost = time_call(partial(measures.compute_distances, name, data.get_subset(np.arange(count)), settings))
            print_row(title, f"{cost}  {count * (count - 1) / 2 / cost.cpu:,.0f} pairs a second of CPU")

    for name in ("jc69", "k2p", "svd"):
        time_measure(name, name, alignment)
    time_measure("poisson", "poisson", simulate_proteins(len(alignment)))
    time_measure("subspace", "subspace", alignment, MAX_VECTOR_COUNT)
    time_measure("p, pair by pair", "p", alignment.unaligned, _MAX_SLOW_ENTRY_COUNT, pairwise=True)
    data = simulate_reads(len(alignment), 20)
    time_measure("reads: p", "p", data, EXAMPLE_ENTRY_COUNT)
    for name in ("d2", "gred", "hybrid"):
        time_measure(f"reads: {name}", name, data, _MAX_SLOW_ENTRY_COUNT)
    time_measure("reads of one gene: d2", "d2", simulate_reads(len(alignment), 1), _MAX_SLOW_ENTRY_COUNT)


def time_famsa(sequences):
    import pyfamsa

    famsa_sequences = [pyfamsa.Sequence(b"%d" % entry, residues) for entry, residues in enumerate(sequences.residues)]
    return time_call(lambda: pyfamsa.Aligner(scoring_matrix="NUC.4.4").align(famsa_sequences))


def time_vsearch(sequences, directory):
    """Return the cost of each entry's ten best hits, extrapolated from a sample of queries. Indexing is counted
    once.
    """
    records = [b">%d\n%s\n" % record for record in enumerate(sequences.residues)]
    (directory / "all.fasta").write_bytes(b"".join(records))

    def time_search(queries):
        (directory / "queries.fasta").write_bytes(b"".join(queries))
        arguments = "--usearch_global queries.fasta --db all.fasta --self --id 0.7 --maxaccepts 10 --quiet --uc hits"
        wall, before = time.perf_counter(), os.times()
        subprocess.run(["vsearch", *arguments.split()], cwd=directory, check=True)
        return np.array([time.perf_counter() - wall, sum(os.times()[2:4]) - sum(before[2:4])])

    sample = records[:: max(1, len(records) // _QUERY_COUNT)]
    index_cost = time_search(records[:1])
    return Cost(*index_cost + (time_search(sample) - index_cost) * len(records) / len(sample))


def run_alignment_benchmarks(count, directory):
    """Time the alignment of the example's sequences with their gaps removed."""
    all_sequences = build_alignment(count + 100).unaligned
    sequences, new_sequences = (
        all_sequences.get_subset(np.arange(count)),
        all_sequences.get_subset(np.arange(count, count + 100)),
    )
    PackedDistances.from_alignment(
        ensure_aligned(all_sequences.get_subset(np.arange(300)), is_single_marker=True)
    ).get_neighbour_table()  # compiles
    alignment_cost = time_call(lambda: ensure_aligned(sequences, is_single_marker=True))
    print_row("alignment", alignment_cost)
    if has_peer("FAMSA alone", "pyfamsa", "it needs many minutes" if count > EXAMPLE_ENTRY_COUNT else ""):
        print_comparison("FAMSA alone", alignment_cost, time_famsa(sequences))
    search_cost = time_call(
        lambda: PackedDistances.from_alignment(ensure_aligned(sequences, is_single_marker=True)).get_neighbour_table()
    )
    total_cost = Cost(*np.add(alignment_cost, search_cost))
    print_row("alignment and neighbours", total_cost)
    if not BenchmarkOptions.skip_peers and shutil.which("vsearch"):
        print_comparison("VSEARCH, ten hits each", total_cost, time_vsearch(sequences, directory))
    marker, _ = build_marker(sequences)
    time_and_print("adding 100", lambda: extend_marker(marker, new_sequences, np.arange(count, count + 100)))
