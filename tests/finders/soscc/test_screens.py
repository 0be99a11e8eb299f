from dataclasses import replace

import numpy as np
import pytest

from simulated_datasets import make_linear_dataset
from taxoheat.core.errors import InputError
from taxoheat.finders.soscc.screens import Screens, find_screened_entries
from taxoheat.model.sequences import Alignment, Sequences

DATASET = make_linear_dataset([0, 1, 2, 3, 90], [("a",)] * 5, ranks=["genus"])


def test_screens_flag_expected_entries():
    sequences = [b"ACGTACGTAC", b"ACGTAC----", b"ACGTNNRTAC", b"ACGTACGTAN", b"ACGTACGTAC"]
    dataset = DATASET.with_marker(
        replace(DATASET.marker, alignment=Alignment(DATASET.ids, np.array(list(map(list, sequences)), np.uint8)))
    )
    assert find_screened_entries(dataset, Screens()).tolist() == []
    assert find_screened_entries(dataset, Screens(min_length=7)).tolist() == [1]
    assert find_screened_entries(dataset, Screens(max_ambiguous=10)).tolist() == [2]
    assert find_screened_entries(dataset, Screens(max_distance=10)).tolist() == [4]


def test_length_screen_requires_sequences():
    with pytest.raises(InputError, match="needs sequences"):
        find_screened_entries(DATASET, Screens(min_length=7))


def test_screens_accept_unaligned_sequences():
    sequences = Sequences(DATASET.ids, (b"ACGTACGT", b"ACG+TAC", b"ACGTNNRT", b"", b"ACGTACGT"))
    assert find_screened_entries(
        DATASET.with_marker(replace(DATASET.marker, sequences=sequences)), Screens(7, 10)
    ).tolist() == [
        1,
        2,
        3,
    ]
