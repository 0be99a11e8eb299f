"""Data sets of simulated alignments with a known history."""

import numpy as np

from simulated_sequences import generate_sequence, make_alignment, mutate_sequence
from taxoheat.distances.substitution_models import compute_alignment_distances
from taxoheat.model.curation import Curation, EntryState
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable


def simulate_genera(genus_count=4, genus_size=6, length=600, seed=0):
    """Return the sequences, grouped by genus, and their lineages. Each pair of consecutive genera forms a family."""
    rng = np.random.default_rng(seed)
    root, texts, lineages = generate_sequence(rng, length), [], []
    families = [mutate_sequence(rng, root, 0.12) for _ in range((genus_count + 1) // 2)]
    for genus in range(genus_count):
        ancestor = mutate_sequence(rng, families[genus // 2], 0.08)
        texts += [mutate_sequence(rng, ancestor, 0.015) for _ in range(genus_size)]
        lineages += [(f"Family{genus // 2}", f"Genus{genus}")] * genus_size
    return texts, lineages


def make_aligned_dataset(texts, lineages, ranks=("family", "genus"), columns=None):
    alignment = make_alignment(texts)
    table = TaxonomyTable(alignment.ids, ranks, tuple(lineages), columns or {})
    return Dataset.from_distances(
        compute_alignment_distances(alignment), table, np.arange(len(texts)), "evolved", alignment=alignment
    )


def make_curation(dataset, trusted=()):
    taxonomy = dataset.entries.taxonomy
    states = (EntryState(lineage, trusted=entry in trusted) for entry, lineage in enumerate(taxonomy.lineages))
    return Curation(taxonomy.ranks, tuple(states))
