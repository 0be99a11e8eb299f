"""Minimal and uniform inputs, as aligned sequences with a family and a genus each."""

import random

from taxoheat.formats.writing import write_file
from taxoheat.workflows.inputs.loader import load_files

_BASE_SEQUENCE = "".join(random.Random(0).choices("ACGT", k=120))


def _mutate_sites(*sites):
    return "".join({"A": "C"}.get(base, "A") if site in sites else base for site, base in enumerate(_BASE_SEQUENCE))


_DIVERGING_SEQUENCES = [_mutate_sites(*range(0, 4 * entry, 2)) for entry in range(6)]
_PAIRED_LINEAGES = ["F\tG", "F\tG", "F\tH", "F\tH", "K\tL", "K\tL"]
CASES = {
    "one entry": (_DIVERGING_SEQUENCES[:1], _PAIRED_LINEAGES[:1]),
    "two entries": (_DIVERGING_SEQUENCES[:2], _PAIRED_LINEAGES[1:3]),
    "two identical entries": (_DIVERGING_SEQUENCES[:1] * 2, _PAIRED_LINEAGES[:2]),
    "three entries": (_DIVERGING_SEQUENCES[:3], _PAIRED_LINEAGES[:3]),
    "all equal": ([_mutate_sites(10 * entry) for entry in range(6)], _PAIRED_LINEAGES),
    "all zero": (_DIVERGING_SEQUENCES[:1] * 6, _PAIRED_LINEAGES),
    "one taxon": (_DIVERGING_SEQUENCES, _PAIRED_LINEAGES[:1] * 6),
    "singletons": (_DIVERGING_SEQUENCES, [f"F{entry}\tG{entry}" for entry in range(6)]),
    "no names": (_DIVERGING_SEQUENCES, ["uncultured\tuncultured"] * 6),
}


def write_case(directory, sequences, lineages):
    """Write a FASTA file and a taxonomy table into `directory`, and return both paths."""
    fasta, table = directory / "sequences.fasta", directory / "taxonomy.tsv"
    fasta.write_text("".join(f">e{entry}\n{text}\n" for entry, text in enumerate(sequences)))
    table.write_text(
        "id\tfamily\tgenus\n" + "".join(f"e{entry}\t{text}\n" for entry, text in enumerate(lineages)), "utf-8"
    )
    return fasta, table


def write_matrix(fasta):
    write_file(load_files([fasta]).distances, path := fasta.with_name("matrix.tsv"))
    return path
