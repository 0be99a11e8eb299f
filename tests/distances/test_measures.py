from threading import Event

import numpy as np
import pytest

from simulated_sequences import PROTEIN, generate_sequence, make_sequences, mutate_sequence
from taxoheat.core.background_call import call_in_background
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Cancelled, ignore_progress
from taxoheat.distances.measures import MEASURES, compute_distances
from taxoheat.distances.tiling import tiles
from taxoheat.workflows.inputs.measurement import measure_distances


def simulate_related_sequences(name):
    rng, letters = np.random.default_rng(0), PROTEIN if MEASURES[name].requires_protein else "ACGT"
    first = generate_sequence(rng, 150, letters)
    return [first, mutate_sequence(rng, first, 0.05, letters), mutate_sequence(rng, first, 0.3, letters)]


@pytest.mark.parametrize("name", [name for name in MEASURES if name != "covariance"])
def test_unusable_sequences_are_nan_and_do_not_affect_others(name):
    texts = simulate_related_sequences(name)
    expected, _ = measure_distances(make_sequences(texts), name)
    matrix, notices = measure_distances(make_sequences([text.lower() for text in texts] + ["", "AC", "X" * 150]), name)
    assert 0 < expected.values[0, 1] < expected.values[0, 2]
    np.testing.assert_allclose(matrix.values[:3, :3], expected.values, atol=1e-5)
    assert np.isnan(matrix.values[3:, :3]).all()
    assert "Entries with no distance at all: 3, such as 's3'." in notices


@pytest.mark.parametrize("name", MEASURES)
@pytest.mark.parametrize("texts", [[], ["", ""], ["N" * 200] * 3, ["ACGT" * 30, PROTEIN * 6]])
def test_measure_rejects_input_without_usable_sequences(name, texts):
    with pytest.raises(InputError, match="one kind at a time" if PROTEIN * 6 in texts else None):
        measure_distances(make_sequences(texts), name)


@pytest.mark.parametrize(
    ("name", "texts", "settings", "message"),
    [
        ("k2p", [PROTEIN] * 2, {}, "k2p is for DNA or RNA, and the sequences are protein; choose from p, poisson"),
        ("poisson", ["ACGT"] * 2, {}, "poisson is for protein"),
        ("d2", ["ACGT+ACGT"] * 2, {}, "one sequence an entry"),
        ("p", ["ACGT" * 6000, "ACGT"], {}, "up to 20,000 residues"),
        ("p", ["ACGT"] * 2, {"rank": 2}, "rank is not a setting"),
        ("svd", ["ACGT"] * 2, {"rank": 0}, "rank must be a whole number"),
        ("hybrid", ["ACGT"] * 2, {"weight": np.nan}, "weight must be a number from 0 to 1"),
        ("d2", ["ACGT"] * 2, {"window": 3}, "window must be at least the word length 6, got 3"),
        ("nearest", ["ACGT"] * 2, {}, "there is no measure"),
    ],
)
def test_compute_rejects_invalid_measure_or_settings(name, texts, settings, message):
    with pytest.raises(InputError, match=message):
        compute_distances(name, make_sequences(texts), settings)


def test_measure_defaults_to_svd_for_long_sequences():
    _, notices = measure_distances(make_sequences(["ACGT" * 6000, "ACCT" * 10]))
    assert "so the measure is svd" in notices[0]


def test_run_tiles_reads_lower_triangle_and_is_cancellable():
    def compute_tile(rows, columns):
        differences = np.subtract.outer(rows, columns)
        return [np.where(differences > 0, differences, np.nan)]

    def cancel_after_start(step, fraction):
        if fraction:
            raise Cancelled

    (values,) = tiles.run_tiles(compute_tile, 11, "", ignore_progress, tile_size=4)
    np.testing.assert_array_equal(values, abs(np.subtract.outer(range(11), range(11))))
    with pytest.raises(Cancelled):
        tiles.run_tiles(compute_tile, 11, "", cancel_after_start, tile_size=4)


def test_call_in_background_cancels_without_waiting():
    started, released = Event(), Event()

    def cancel_after_start(step, fraction):
        if started.is_set():
            raise Cancelled

    with pytest.raises(Cancelled):
        call_in_background(lambda: (started.set(), released.wait()), "", cancel_after_start)
    released.set()
    with pytest.raises(ZeroDivisionError):
        call_in_background(lambda: 1 / 0, "", ignore_progress)
