"""The seeds of an alignment: a few representative full-length sequences, aligned by FAMSA (Deorowicz et al. 2016)."""

import numpy as np
from numpy.typing import NDArray
lazy import pyfamsa
lazy from scoring_matrices import ScoringMatrix

from taxoheat.core.background_call import call_in_background
from taxoheat.core.progress import Progress
from taxoheat.model.sequences import UNKNOWN_STATE, Sequences

MAX_SEED_COUNT = 2000
"""The maximum number of sequences that FAMSA aligns. The others are aligned to templates."""
_LARGE_SET_SIZE, _MAX_LARGE_SET_SEED_COUNT = 50_000, 400  # each seed adds columns, which every row must hold
_MIN_SEED_COUNT = 8
_MAX_CELL_COUNT = 400_000_000  # seeds × length², to which FAMSA's time is proportional
# FAMSA's gap costs are fixed, and suit protein. Against the usual 5 and -4 for DNA they are so low that it spreads
# unrelated spacers over separate columns, where their differences are not counted. Lower scores make gaps costlier.
_MATCH, _MISMATCH = 2.5, -1.25


def choose_seed_count(length: int, sequence_count: int) -> int:
    """Return the number of seeds for `sequence_count` sequences of about `length` residues."""
    max_count = MAX_SEED_COUNT if sequence_count <= _LARGE_SET_SIZE else _MAX_LARGE_SET_SEED_COUNT
    return int(np.clip(_MAX_CELL_COUNT // max(1, length) ** 2, _MIN_SEED_COUNT, max_count))


def align_seeds(seeds: list[bytes], source: Sequences, progress: Progress) -> NDArray[np.uint8]:
    """Return the aligned `seeds`, as (seeds, columns). They must be on one strand; `source` gives their alphabet."""
    # FAMSA knows neither U nor every ambiguity, so it places the gaps and the residues come from the input.
    letter_table = np.full(256, ord("X" if source.is_protein else "N"), np.uint8)
    is_unambiguous = source.state_table != UNKNOWN_STATE
    letter_table[is_unambiguous] = np.array([ord(letters[0]) for letters in source.alphabet])[
        source.state_table[is_unambiguous]
    ]
    famsa_sequences = [
        pyfamsa.Sequence(b"%d" % index, seed.translate(letter_table.tobytes())) for index, seed in enumerate(seeds)
    ]
    if source.is_protein:
        aligner = pyfamsa.Aligner()
    else:
        scores = np.pad(np.where(np.eye(4, dtype=bool), _MATCH, _MISMATCH), (0, 1), constant_values=_MISMATCH / 4)
        matrix = ScoringMatrix(scores.tolist(), alphabet="ACGTN")
        aligner = pyfamsa.Aligner(scoring_matrix=matrix, guide_tree="upgma", refine=False)
    aligned = call_in_background(lambda: aligner.align(famsa_sequences), "Aligning the seeds", progress)
    rows = np.full((len(seeds), len(aligned[0].sequence)), ord("-"), np.uint8)
    for row in aligned:
        index = int(row.id)
        rows[index, np.frombuffer(row.sequence, np.uint8) != ord("-")] = np.frombuffer(seeds[index], np.uint8)
    return rows
