"""Simulated barcode libraries, and inputs for the sequence checks."""

from itertools import product

import numpy as np

from simulated_sequences import generate_sequence, make_alignment, make_sequences, mutate_sequence
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.finders.input import FinderInput
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.model.sequences import Alignment
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.sequence.align.multiple_alignment import ensure_aligned

RANKS = "family", "genus", "species"
STOP_CODONS = {1: ("TAA", "TAG", "TGA"), 2: ("TAA", "TAG", "AGA", "AGG"), 5: ("TAA", "TAG"), 6: ("TGA",)}


def simulate_library(seed=0, length=600, code=None):
    """Return sequences and lineages: 3 families × 2 genera × 2 species × 4 entries.

    With a genetic `code`, the sequences have an open reading frame that starts at index 1.
    """
    rng = np.random.default_rng(seed)
    sense_codons = [
        codon for codon in map("".join, product("ACGT", repeat=3)) if codon not in STOP_CODONS.get(code, ())
    ]

    def make_descendant(text, rate):
        if code is None:
            return mutate_sequence(rng, text, rate)
        codons = [text[start : start + 3] for start in range(1, length - 2, 3)]
        mutated_codons = [
            mutate_sequence(rng, codon[:2], rate / 4) + mutate_sequence(rng, codon[2], 2.5 * rate) for codon in codons
        ]
        coding_region = "".join(
            old if new in STOP_CODONS[code] else new for old, new in zip(codons, mutated_codons, strict=True)
        )
        return text[0] + coding_region + text[1 + len(coding_region) :]

    root = (
        generate_sequence(rng, length)
        if code is None
        else ("A" + generate_sequence(rng, length // 3, sense_codons))[:length]
    )
    texts, lineages = [], []
    for family in "ABC":
        family_sequence = make_descendant(root, 0.1)
        for genus in (f"{family}x", f"{family}y"):
            genus_sequence = make_descendant(family_sequence, 0.05)
            for species in (f"{genus} alba", f"{genus} nigra"):
                species_sequence = make_descendant(genus_sequence, 0.025)
                texts += [make_descendant(species_sequence, 0.005) for _ in range(4)]
                lineages += [(family, genus, species)] * 4
    return texts, lineages


def make_marker(texts, as_alignment=False):
    sequences = None if as_alignment else make_sequences(texts)
    alignment = make_alignment(texts) if as_alignment else ensure_aligned(sequences)
    measures = {LOADED_MEASURE: compute_alignment_distances(alignment)}
    return Marker("main", np.arange(len(texts)), measures, alignment=alignment, sequences=sequences)


def make_finder_input(marker, lineages, ranks=RANKS, excluded=(), trusted=()):
    def make_mask(entries):
        return np.isin(np.arange(len(marker)), entries)

    effective_lineages = [
        ("",) * len(ranks) if entry in excluded else lineage for entry, lineage in enumerate(lineages)
    ]
    organisms = [""] * len(marker)
    return FinderInput(
        marker,
        Taxonomy(ranks, effective_lineages),
        organisms,
        make_mask(excluded),
        make_mask(trusted),
        make_mask(()),
        make_mask(()),
        {},
    )


def with_chimeras(alignment, genera, count, seed=0):
    """Return a copy in which 25-50% of each of `count` entries comes from another genus, and the set of those
    entries.
    """
    rng, residues = np.random.default_rng(seed), alignment.residues.copy()
    entries = rng.choice(np.flatnonzero(np.bincount(genera + 1)[genera + 1] > 1), count, replace=False)
    for entry in entries:
        sites = np.flatnonzero(residues[entry] != ord("-"))
        segment_length = int(rng.uniform(0.25, 0.5) * len(sites))
        segment = slice(None, sites[segment_length]) if rng.random() < 0.5 else slice(sites[-segment_length], None)
        residues[entry, segment] = alignment.residues[rng.choice(np.flatnonzero(genera != genera[entry])), segment]
    return Alignment(alignment.ids, residues), set(entries.tolist())
