"""Detection of protein-coding markers, their reading frame and their genetic code.

The codes are NCBI's translation tables. The data distinguish them only by their stop codons, so the most common table
represents all tables with the same stop codons.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import ByteArray, Indices, sample_evenly
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment
from taxoheat.sequence.sites.variability import compute_variability, count_column_states

STOP = ord("*")
_GAP = ord("-")
_BASES = "ACGT"
_STANDARD_AMINO_ACIDS = (
    "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF"  # AAA, AAC, AAG, AAT, ACA and so on
)
_SAMPLE_SIZE = 200
_MIN_CODON_COUNT = 30
_MIN_OPEN_FRACTION = 0.7  # fraction of the sequences without a stop codon, in a coding marker
_OPEN_FRAME_SIGNIFICANCE = 1e-4  # probability of a random open frame below which no other evidence is required


@dataclass(frozen=True)
class GeneticCode:
    """An NCBI translation table. `reassignments` lists the codons that differ from the standard code."""

    number: int
    name: str
    reassignments: tuple[tuple[str, str], ...] = ()

    @cached_property
    def _amino_acid_table(self) -> ByteArray:
        """The flattened (5, 5, 5) table of ASCII amino acids, indexed by a codon's base states.

        State 4 is any ambiguity.
        """
        letters = np.full((5, 5, 5), ord("X"), np.uint8)
        letters[:4, :4, :4] = np.frombuffer(_STANDARD_AMINO_ACIDS.encode(), np.uint8).reshape(4, 4, 4)
        for codon, letter in self.reassignments:
            letters[tuple(map(_BASES.index, codon))] = ord(letter)
        return letters.ravel()

    def translate_codons(self, states: ByteArray) -> ByteArray:
        """Return the ASCII amino acid of the codon at each base of the ungapped `states`; shape (bases - 2,)."""
        bases = np.minimum(states, 4)
        return self._amino_acid_table.take(25 * bases[:-2] + 5 * bases[1:-1] + bases[2:])

    def count_stops_by_frame(self, states: ByteArray) -> Indices:
        """Return the stop codon count of each frame, shape (3,).

        The last codon is skipped: a complete gene ends in a stop.
        """
        return np.bincount(np.flatnonzero(self.translate_codons(states[:-3]) == STOP) % 3, minlength=3)


STANDARD = GeneticCode(1, "standard")
VERTEBRATE = GeneticCode(2, "vertebrate mitochondrial", (("AGA", "*"), ("AGG", "*"), ("ATA", "M"), ("TGA", "W")))
INVERTEBRATE = GeneticCode(5, "invertebrate mitochondrial", (("AGA", "S"), ("AGG", "S"), ("ATA", "M"), ("TGA", "W")))
CILIATE = GeneticCode(6, "ciliate nuclear", (("TAA", "Q"), ("TAG", "Q")))
GENETIC_CODES = (STANDARD, VERTEBRATE, INVERTEBRATE, CILIATE)
"""In order of preference: if several match, the first is used."""


@dataclass(frozen=True, eq=False)
class ReadingFrame:
    """The genetic code and the codon positions of an alignment.

    Attributes
    ----------
    phases : (sites,) each column's position in its codon, from 0 to 2, or -1 if unknown
    state_of : the alignment's lookup table from letters to states
    """

    code: GeneticCode
    phases: Indices
    state_of: ByteArray

    def count_frame_votes(self, row: ByteArray) -> Indices:
        """Return how many bases of the aligned `row` put its first codon at base 0, 1 or 2; shape (3,)."""
        phases = self.phases[row != _GAP]
        frames = (np.arange(len(phases)) - phases) % 3
        return np.bincount(frames[phases >= 0], minlength=3)

    def translate_rows(self, rows: ByteArray) -> ByteArray:
        """Return ASCII of shape (rows, sites): each amino acid at the three columns of its codon, and 0 elsewhere.

        Each row is translated in a single frame, so a frameshift appears as a run of substitutions and stops.
        """
        letters = np.zeros_like(rows)
        for row, translated in zip(rows, letters, strict=True):
            columns = np.flatnonzero(row != _GAP)[self.count_frame_votes(row).argmax() :]
            protein = self.code.translate_codons(self.state_of[row[columns]])[::3]
            translated[columns[: 3 * len(protein)]] = protein.repeat(3)
        return letters


def detect_reading_frame(alignment: Alignment) -> ReadingFrame | None:
    """Return the reading frame of `alignment`, or None unless most sequences have a non-random frame without stops.

    Related sequences can share a short open frame by chance. It is then accepted only if they vary mostly at third
    codon positions.
    """
    if alignment.is_protein:
        return None
    rows = alignment.residues[sample_evenly(np.arange(len(alignment)), _SAMPLE_SIZE)]
    rows = rows[np.count_nonzero(rows != _GAP, axis=1) >= 3 * _MIN_CODON_COUNT]
    if not len(rows):
        return None
    states = alignment.state_table[rows]
    columns = [np.flatnonzero(row != _GAP) for row in rows]
    sequences = [row[row_columns] for row, row_columns in zip(states, columns, strict=True)]
    is_open = np.array([[code.count_stops_by_frame(sequence) == 0 for sequence in sequences] for code in GENETIC_CODES])
    open_fractions = is_open.any(axis=2).mean(axis=1)
    if open_fractions.max() < _MIN_OPEN_FRACTION:
        return None
    code_index = int(np.argmax(open_fractions >= 0.9 * open_fractions.max()))
    variation = compute_variability(count_column_states(states, len(_BASES)), len(states))
    votes = np.zeros((rows.shape[1], 3), np.intp)
    for row_columns, frames in zip(columns, is_open[code_index], strict=True):
        if frames.any():
            third_variation = np.array([variation[row_columns[frame + 2 :: 3]].sum() for frame in range(3)])
            frame = np.where(frames, third_variation, -1).argmax()
            votes[row_columns, (np.arange(len(row_columns)) - frame) % 3] += 1
    phases = np.where(votes.any(axis=1), votes.argmax(axis=1), -1)
    if _estimate_open_frame_probability(
        GENETIC_CODES[code_index], sequences
    ) < _OPEN_FRAME_SIGNIFICANCE or _has_third_position_bias(variation, phases):
        return ReadingFrame(GENETIC_CODES[code_index], phases, alignment.state_table)
    return None


def _has_third_position_bias(variation: NDArray[np.float64], phases: Indices) -> bool:
    """Return whether third positions have over half of the variation, and over four standard errors above one third."""
    phased = variation[phases >= 0]
    third_total = variation[phases == 2].sum()
    standard_error = np.sqrt(2 / 9 * (phased**2).sum())
    return bool(third_total > max(phased.sum() / 2, phased.sum() / 3 + 4 * standard_error))


def _estimate_open_frame_probability(code: GeneticCode, sequences: list[ByteArray]) -> float:
    """Return the probability of an open frame at the median length, given the stop frequency over all three frames."""
    concatenated = np.concatenate(sequences)
    stop_rate = np.mean(code.translate_codons(concatenated[concatenated != UNKNOWN_STATE]) == STOP)
    return float(3 * (1 - stop_rate) ** (np.median([len(sequence) for sequence in sequences]) / 3))
