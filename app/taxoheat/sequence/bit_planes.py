"""Aligned sequences as bit planes, so that one machine word compares 64 sites.

A residue's state takes two bits for DNA and five for protein, and each bit has a plane. A last plane flags the sites
that hold an unambiguous residue. For A, C, G and T, the first plane distinguishes purines from pyrimidines.
"""

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Float64Array, Indices
from taxoheat.core.parallel import compile_kernel, count_set_bits, run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.sequences import UNKNOWN_STATE, Alignment, AnySequences

type PackedAlignment = NDArray[np.uint64]
"""Of shape (entries, planes + 1, words). Bit b of word w stands for site 64 w + b."""
PlaneIndices = tuple[int, ...]
"""The planes to compare: 0, 1 and so on. A tuple's length is known to the compiler, which unrolls the loop over it."""

_ROW_BATCH_SIZE = 4  # rows compared together, so that a column is fetched less often
_COLUMN_BATCH_SIZE = 128  # columns gathered together, so that they stay in the CPU cache


def get_plane_indices(data: AnySequences) -> PlaneIndices:
    """Return the indices of the planes that encode a state of the alphabet of `data`."""
    return tuple(range((len(data.alphabet) - 1).bit_length()))


def pack_alignment(
    alignment: Alignment, sites: Indices | None = None, progress: Progress = ignore_progress
) -> PackedAlignment:
    """Return the bit planes of the columns `sites` of `alignment`, in that order, or of all columns."""
    columns = np.arange(alignment.residues.shape[1]) if sites is None else np.ascontiguousarray(sites, np.intp)
    plane_count = len(get_plane_indices(alignment))
    codes = np.where(alignment.state_table == UNKNOWN_STATE, 0, alignment.state_table | 1 << plane_count).astype(
        np.uint8
    )
    bits = np.empty((len(alignment), plane_count + 1, -(-len(columns) // 64)), np.uint64)

    def pack_chunk(start: int, stop: int) -> None:
        _pack_rows(np.array(alignment.residues[start:stop], order="C"), columns, codes, bits[start:stop])

    run_parallel_chunks(pack_chunk, len(alignment), "Packing the sites", progress, chunk_size=1024)
    return bits


def pack_sorted_by_gaps(alignment: Alignment, progress: Progress = ignore_progress) -> PackedAlignment:
    """Pack `alignment` with the columns in ascending order of gap count. Comparisons skip the resulting empty words."""
    sample = alignment.residues[:: 1 + len(alignment) // 500]
    gap_counts = np.count_nonzero(sample == ord("-"), axis=0)
    return pack_alignment(alignment, np.argsort(gap_counts, kind="stable"), progress)


@compile_kernel
def _pack_rows(residues: NDArray[np.uint8], sites: Indices, codes: NDArray[np.uint8], bits: PackedAlignment) -> None:
    coded = np.zeros(64 * bits.shape[2], np.uint8)
    coded_words = coded.view(np.uint64)
    low_bits = np.uint64(0x0101010101010101)
    gather_multiplier = np.uint64(0x0102040810204080)  # multiplying by it gathers 8 bytes' low bits in the top byte
    for entry in range(len(residues)):
        for index in range(len(sites)):
            coded[index] = codes[residues[entry, np.uint64(sites[index])]]
        for plane in range(bits.shape[1]):
            for word in range(bits.shape[2]):
                packed = np.uint64(0)
                for byte_index in range(8):
                    flags = (coded_words[8 * word + byte_index] >> np.uint64(plane)) & low_bits
                    packed |= ((flags * gather_multiplier) >> np.uint64(56)) << np.uint64(8 * byte_index)
                bits[entry, plane, word] = packed


@compile_kernel
def compute_mismatch_block(
    bits: PackedAlignment, min_overlap: float, rows: Indices, columns: Indices, planes: PlaneIndices
) -> Float64Array:
    """Return the fraction of each pair's shared sites that differ in any of `planes`, with shape (rows, columns).

    It is NaN for a pair that shares fewer than `min_overlap` sites, but 0 for an entry and itself.
    """
    valid_plane, word_count = bits.shape[1] - 1, bits.shape[2]
    block = np.empty((len(rows), len(columns)))
    column_bits = np.empty((word_count, valid_plane + 1, _COLUMN_BATCH_SIZE), np.uint64)
    row_bits, flags = np.empty((_ROW_BATCH_SIZE, len(planes)), np.uint64), np.empty(_ROW_BATCH_SIZE, np.uint64)
    sums = np.empty(
        (_ROW_BATCH_SIZE, _COLUMN_BATCH_SIZE), np.uint64
    )  # the overlap in the low half, and the differences in the high
    half = np.uint64(32)
    for left in range(0, len(columns), _COLUMN_BATCH_SIZE):
        column_count = min(_COLUMN_BATCH_SIZE, len(columns) - left)
        for column in range(column_count):
            entry = np.uint64(columns[left + column])
            for plane in range(valid_plane + 1):
                for word in range(word_count):
                    column_bits[word, plane, column] = bits[entry, plane, word]
        for top in range(0, len(rows), _ROW_BATCH_SIZE):
            sums[:] = 0
            for word in range(word_count):
                any_valid = np.uint64(0)
                for row in range(_ROW_BATCH_SIZE):
                    entry = np.uint64(rows[min(top + row, len(rows) - 1)])
                    for plane in range(len(planes)):
                        row_bits[row, plane] = bits[entry, plane, word]
                    flags[row] = bits[entry, valid_plane, word]
                    any_valid |= flags[row]
                for column in range(column_count if any_valid else 0):
                    for row in range(_ROW_BATCH_SIZE):
                        both_valid, mismatch = flags[row] & column_bits[word, valid_plane, column], np.uint64(0)
                        for plane in range(len(planes)):
                            mismatch |= row_bits[row, plane] ^ column_bits[word, plane, column]
                        sums[row, column] += count_set_bits(both_valid) + (
                            count_set_bits(both_valid & mismatch) << half
                        )
            for row in range(min(_ROW_BATCH_SIZE, len(rows) - top)):
                fractions, column_entries, row_entry = block[top + row, left:], columns[left:], rows[top + row]
                for column in range(column_count):
                    overlap, differences = np.uint32(sums[row, column]), np.uint32(sums[row, column] >> half)
                    fraction = differences / overlap if overlap >= min_overlap else np.nan
                    fractions[column] = 0 if column_entries[column] == row_entry else fraction
    return block


@compile_kernel
def count_pair_sites(bits: PackedAlignment, first: Indices, second: Indices, planes: PlaneIndices) -> NDArray[np.int32]:
    """Return each pair's count of shared sites and of those that differ in any of `planes`, with shape (2, pairs)."""
    valid_plane = bits.shape[1] - 1
    counts = np.empty((2, len(first)), np.int32)
    for pair in range(len(first)):
        first_entry, second_entry = np.uint64(first[pair]), np.uint64(second[pair])
        overlap = differences = np.uint64(0)
        for word in range(bits.shape[2]):
            both_valid, mismatch = (
                bits[first_entry, valid_plane, word] & bits[second_entry, valid_plane, word],
                np.uint64(0),
            )
            for plane in range(len(planes)):
                mismatch |= bits[first_entry, plane, word] ^ bits[second_entry, plane, word]
            overlap += count_set_bits(both_valid)
            differences += count_set_bits(both_valid & mismatch)
        counts[0, pair], counts[1, pair] = overlap, differences
    return counts
