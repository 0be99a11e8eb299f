import numpy as np
import pytest

from simulated_sequences import generate_sequence, make_sequences, mutate_sequence, reverse_complement
from taxoheat.core.progress import ignore_progress
from taxoheat.sequence.strand import summarise_kmers


@pytest.mark.parametrize("count", [30, 2200])
def test_minority_strand_is_reversed_inside_and_outside_sample(count):
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 600)
    texts = [mutate_sequence(rng, mutate_sequence(rng, gene, 0.05), 0.01, "N") for _ in range(count)]
    texts[::3] = map(reverse_complement, texts[::3])
    summary = summarise_kmers(make_sequences([*texts, generate_sequence(rng, 600)]), ignore_progress)
    assert np.flatnonzero(summary.is_reversed).tolist() == list(range(0, count, 3))
    assert np.flatnonzero(~summary.is_core).tolist() == [count]
