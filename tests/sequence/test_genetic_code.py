import numpy as np
import pytest

from simulated_barcodes import simulate_library
from simulated_sequences import make_alignment
from taxoheat.sequence.genetic_code import GENETIC_CODES, detect_reading_frame


@pytest.mark.parametrize(
    ("number", "protein"), [(1, "MFI*RR**X"), (2, "MFMW****X"), (5, "MFMWSS**X"), (6, "MFI*RRQQX")]
)
def test_genetic_codes_match_ncbi(number, protein):
    alignment = make_alignment(["ATGTTTATATGAAGAAGGTAATAGANA"])
    code = next(candidate for candidate in GENETIC_CODES if candidate.number == number)
    assert code.translate_codons(alignment.to_states()[0])[::3].tobytes().decode() == protein


@pytest.mark.parametrize("number", [1, 2, 5, 6])
def test_code_and_frame_are_detected(number):
    coding = detect_reading_frame(make_alignment(simulate_library(code=number, length=900)[0]))
    assert coding.code.number == number
    assert coding.phases[:7].tolist() == [2, 0, 1, 2, 0, 1, 2]


@pytest.mark.parametrize("seed", range(5))
def test_short_gene_frame_is_detected_from_third_positions(seed):
    assert detect_reading_frame(make_alignment(simulate_library(seed, 200, code=5)[0])).phases[1] == 0


def test_random_open_frame_is_not_coding():
    for seed in range(20):
        close_relatives = simulate_library(seed, 120)[0][:8]
        assert detect_reading_frame(make_alignment(close_relatives)) is None


def test_rrna_is_not_coding(gamma):
    assert detect_reading_frame(gamma.markers[0].alignment) is None


def test_amino_acids_align_with_codons():
    coding = detect_reading_frame(make_alignment(simulate_library(code=1)[0]))
    row = np.frombuffer(b"--CCATG---TAAGC".ljust(600, b"-"), np.uint8)
    assert coding.translate_rows(row[None])[0, :15].tobytes().replace(b"\0", b".") == b"....MMM...***.."
