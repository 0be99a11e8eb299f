"""Projects of sequences, and edits that add entries or markers or change the ranks."""

from dataclasses import replace

import numpy as np

from simulated_sequences import generate_sequence, mutate_sequence, reverse_complement
from taxoheat.curation import cell_edits
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import Sequences
from taxoheat.workflows.additions import build_addition
from taxoheat.workflows.inputs.measure import LoadedInputs

FAMILY_BY_GENUS = {"Alba": "Albaceae", "Bruna": "Albaceae", "Cana": "Canaceae", "Dura": "Canaceae"}


def get_genus(name):
    return name.rstrip("0123456789_")


def simulate_gene(ids, seed=0):
    """Return a sequence for each of `ids`, such as `Alba3`. Each sequence depends only on its id and `seed`."""
    rng = np.random.default_rng(seed)
    root = generate_sequence(rng, 300)
    families = {family: mutate_sequence(rng, root, 0.15) for family in sorted(set(FAMILY_BY_GENUS.values()))}
    genera = {genus: mutate_sequence(rng, families[family], 0.08) for genus, family in FAMILY_BY_GENUS.items()}
    return {
        name: mutate_sequence(np.random.default_rng([seed, *name.encode()]), genera[get_genus(name)], 0.01)
        for name in ids
    }


def make_ids(numbers):
    return [f"{genus}{number}" for genus in FAMILY_BY_GENUS for number in numbers]


def make_inputs(texts, named=True, columns=None):
    data = Sequences(tuple(texts), tuple(text.encode() for text in texts.values()))
    lineages = tuple((FAMILY_BY_GENUS[get_genus(name)], get_genus(name)) if named else ("", "") for name in texts)
    table = TaxonomyTable(data.ids, ("family", "genus"), lineages, columns or {})
    return LoadedInputs(data, table, match_table(data.ids, table), "new.fasta")


def make_initial_dataset():
    return make_inputs(simulate_gene(make_ids(range(5)))).build_dataset()


def apply_random_addition(project, rng):
    """Add entries, a marker or a rank, or remove a rank. May raise `InputError`."""
    ranks = project.curation.ranks
    step = rng.choice(["entries", "entries", "marker", "marker", "more ranks", "fewer ranks"])
    if step == "more ranks":
        cell_edits.add_rank(project, rng.choice(["tribe", "order", "family"]), rng.choice([*ranks, None]))
    elif step == "fewer ranks":
        cell_edits.remove_rank(project, rng.choice(ranks))
    else:
        seed = 0 if step == "entries" else rng.randint(1, 2)
        texts = simulate_gene(rng.sample(make_ids(range(9)), rng.randint(1, 12)), seed)
        texts |= {name: reverse_complement(text) for name, text in texts.items() if rng.random() < 0.15}
        columns = {f"column {rng.randrange(3)}": tuple(texts)}
        inputs = make_inputs(texts, rng.random() < 0.7, columns)
        if rng.random() < 0.3:
            inputs = replace(inputs, table=replace(inputs.table, ranks=("tribe", "genus")))
        build_addition(project, inputs, f"gene{seed}" if seed else "main", rng.choice(["skip", "rename"])).apply_to(
            project
        )


def get_document_data(document):
    """Return all data of `document` in a form that supports `==`."""
    dataset, entries = document.dataset, document.dataset.entries
    markers = [
        (
            marker.name,
            marker.members.tolist(),
            marker.distances.to_dense().values.tobytes(),
            marker.input_sequences and marker.input_sequences.unaligned.residues,
        )
        for marker in dataset.markers
    ]
    columns = {name: entries.get_column(name) for name in entries.column_names}
    return dataset.ids, markers, columns, entries.taxonomy.lineages, document.loaded.states, document.curation.states
