import numpy as np
import pytest

from simulated_sequences import (
    PROTEIN,
    generate_sequence,
    make_alignment,
    make_sequences,
    mutate_sequence,
    reverse_complement,
)
from taxoheat.core import limits
from taxoheat.core.errors import InputError
from taxoheat.distances import extension, measures
from taxoheat.model.sequences import Sequences
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.sequence.align import multiple_alignment
from taxoheat.workflows.inputs.measurement import build_marker, extend_marker, measure_distances, remeasure_marker


def simulate_homologues(count, seed=0):
    rng = np.random.default_rng(seed)
    gene = generate_sequence(rng, 400)
    return [mutate_sequence(rng, gene[: 400 - number % 7], 0.06) for number in range(count)]


def split_sequences(data, count):
    all_entries = np.arange(len(data))
    return data.get_subset(all_entries[:count]), data.get_subset(all_entries[count:]), all_entries[count:]


@pytest.mark.parametrize("max_dense_count", [20, 100])
def test_marker_stores_measured_alignment(max_dense_count, monkeypatch):
    monkeypatch.setattr(measures, "MAX_DENSE_ENTRY_COUNT", max_dense_count)
    texts = [*simulate_homologues(30), generate_sequence(np.random.default_rng(9), 20_001)]
    marker, notices = build_marker(make_sequences(texts))
    assert marker.distances.is_dense == (max_dense_count > 30) and marker.identity == "identity"
    assert "set aside: 1 ('s30')" in "".join(notices)
    np.testing.assert_array_equal(
        marker.distances.to_dense().values, measure_distances(make_sequences(texts))[0].values
    )
    expected = measure_distances(marker.alignment, "k2p")[0].values
    monkeypatch.delattr(multiple_alignment, "ensure_aligned")
    np.testing.assert_array_equal(remeasure_marker(marker, "k2p", {})[0].to_dense().values, expected)


def test_sequence_limit_is_checked_before_measurement(monkeypatch):
    monkeypatch.setattr(measures, "MAX_DENSE_ENTRY_COUNT", 5)
    monkeypatch.setattr(limits, "MAX_SEQUENCE_COUNT", 9)
    with pytest.raises(InputError, match="10 sequences are more than the limit of 9"):
        build_marker(make_sequences(simulate_homologues(10)), lambda step, done: pytest.fail(step))


def test_equal_length_unaligned_rows_are_realigned():
    texts = [text[number % 3 :][:380] for number, text in enumerate(simulate_homologues(12))]
    marker, _ = build_marker(make_alignment(texts))
    assert marker.sequences.residues == make_sequences(texts).residues
    assert marker.alignment.residues.shape[1] == 382


@pytest.mark.parametrize("max_dense_count", [10, 25, 100])
def test_added_sequences_preserve_existing_distances(max_dense_count, monkeypatch):
    for module in (measures, extension):
        monkeypatch.setattr(module, "MAX_DENSE_ENTRY_COUNT", max_dense_count)
    texts = simulate_homologues(30)
    old, new, members = split_sequences(make_sequences([*texts, reverse_complement(texts[4])]), 20)
    marker, _ = build_marker(old)
    extended_marker = extend_marker(marker, new, members)
    values = extended_marker.distances.to_dense().values
    np.testing.assert_array_equal(values[:20, :20], marker.distances.to_dense().values)
    np.testing.assert_allclose(values[:30, :30], measure_distances(make_sequences(texts))[0].values, atol=0.006)
    assert values[4, 30] == 0 and extended_marker.sequences.residues == old.residues + new.residues


def test_extending_input_alignment_preserves_residues():
    rows = [text[:200] + "---" + text[200:390] for text in simulate_homologues(8)]
    old, new, members = split_sequences(make_alignment(rows), 6)
    marker, _ = build_marker(old)
    same_columns = extend_marker(marker, new, members)
    assert same_columns.sequences is None
    np.testing.assert_array_equal(same_columns.alignment.residues, make_alignment(rows).residues)
    longer = Sequences(("new",), (old.unaligned.residues[0] + b"GATTACA",))
    assert (
        extend_marker(marker, longer, members[:1]).input_sequences.residues == old.unaligned.residues + longer.residues
    )


def test_multi_gene_reads_are_added_pairwise():
    genes = [simulate_homologues(8, seed) for seed in range(3)]
    data = make_sequences([genes[number % 3][number // 3] for number in range(24)])
    taxonomy = Taxonomy(["gene"], ([f"g{number % 3}"] for number in range(24)))
    old, new, members = split_sequences(data, 18)
    marker, _ = build_marker(old, taxonomy=taxonomy.get_subset(np.arange(18)))
    assert marker.alignment is None and np.isinf(marker.distances.values).any()
    expected = measure_distances(data, taxonomy=taxonomy)[0].values
    np.testing.assert_array_equal(extend_marker(marker, new, members).distances.values, expected)


@pytest.mark.parametrize(("text", "message"), [(PROTEIN * 5, "new sequences are protein"), ("ACGT+ACGT", "sets of")])
def test_incompatible_sequences_are_rejected(text, message):
    marker, _ = build_marker(make_sequences(simulate_homologues(4)))
    with pytest.raises(InputError, match=message):
        extend_marker(marker, Sequences(("new",), (text.encode(),)), np.array([4]))
