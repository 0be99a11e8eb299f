"""Benchmarks of the sequence checks and the barcode-gap table on 16S with planted chimeras, against
`run_uchime_ref`.
"""

import resource
import shutil
import subprocess
import time

import numpy as np
from timing import (
    EXAMPLE_ENTRY_COUNT,
    BenchmarkOptions,
    Cost,
    build_alignment,
    print_comparison,
    print_row,
    sample_entries,
    time_and_print,
)

from simulated_barcodes import make_finder_input, with_chimeras
from taxoheat.distances.packed import PackedDistances
from taxoheat.finders import sequence_checks
from taxoheat.model.finding import FindingKind
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.statistics.barcode_gap import compute_barcode_gaps
from taxoheat.workflows.inputs.loader import load_example

_CHIMERA_COUNT = 90


def run_check_benchmarks(count, directory):
    example = load_example("16s").entries.taxonomy
    taxonomy = example.get_subset(sample_entries(count))
    alignment, planted = with_chimeras(build_alignment(count), taxonomy.codes[-1], _CHIMERA_COUNT)

    def build_input(row_count):
        subset = alignment.get_subset(np.arange(row_count))
        marker = Marker(
            "16S", np.arange(row_count), {LOADED_MEASURE: PackedDistances.from_alignment(subset)}, alignment=subset
        )
        return make_finder_input(marker, taxonomy.lineages[:row_count], taxonomy.ranks)

    def print_errors(title, detected):
        print_row(
            f"  {title}",
            f"missed {len(planted - detected)} of {_CHIMERA_COUNT}, and raised {len(detected - planted)} others",
        )

    sequence_checks.run_sequence_checks(build_input(100))  # loads the kernels
    data = build_input(count)
    our_cost = time_and_print("sequence checks", lambda: sequence_checks.run_sequence_checks(data))
    if our_cost:
        print_errors(
            "chimeras",
            {
                finding.entry
                for finding in sequence_checks.run_sequence_checks(data).findings
                if finding.kind is FindingKind.CHIMERA
            },
        )
        time_and_print("sequence checks, after an edit", lambda: sequence_checks.run_sequence_checks(data))
    if our_cost and count <= EXAMPLE_ENTRY_COUNT and not BenchmarkOptions.skip_peers:
        if shutil.which("vsearch"):
            cost, detected = run_uchime_ref(alignment.unaligned, directory)
            print_comparison("vsearch --uchime_ref", our_cost, cost)
            print_errors("its chimeras", detected)
        else:
            print_row("  vsearch --uchime_ref", "not run: vsearch is not installed")
    for title in ("barcode gaps of the genera", "barcode gaps, after an edit"):
        time_and_print(title, lambda: compute_barcode_gaps(data.distances, taxonomy, len(taxonomy.ranks) - 1))


def run_uchime_ref(unaligned, directory):
    (directory / "in.fa").write_bytes(b"".join(b">%d\n%s\n" % record for record in enumerate(unaligned.residues)))
    command = ["vsearch", "--uchime_ref", "in.fa", "--db", "in.fa", "--self", "--chimeras", "found.fa", "--quiet"]
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(command, cwd=directory, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cost = Cost(time.perf_counter() - start, after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime)
    return cost, {int(line[1:]) for line in (directory / "found.fa").read_text().split() if line[0] == ">"}
