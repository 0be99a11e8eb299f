"""Aligned and unaligned sequences."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.errors import InputError

UNKNOWN_STATE = 255
SEGMENT_SEPARATOR = b"+"
"""Separates the sequences of an entry that has several, such as the segments of a genome."""

_NUCLEOTIDES = ("A", "C", "G", "TU")
_AMINO_ACIDS = tuple("ACDEFGHIKLMNPQRSTVWY")
_PROTEIN_ONLY_LETTERS = b"EFILPQ"
"""These letters are a third of a typical protein, and none is a nucleotide code."""
_COMPLEMENT = bytes.maketrans(b"ACGTURYKMBVDHacgturykmbvdh", b"TGCAAYRMKVBHDtgcaayrmkvbhd")


def reverse_complement(residues: bytes) -> bytes:
    return residues[::-1].translate(_COMPLEMENT)


def _count_letters(sequence: bytes, letters: bytes) -> int:
    return len(sequence) - len(sequence.translate(None, letters + letters.lower()))


def _is_protein(sample: bytes) -> bool:
    return _count_letters(sample, _PROTEIN_ONLY_LETTERS) > 0.05 * (
        len(sample) - _count_letters(sample, b"-X" + SEGMENT_SEPARATOR)
    )


class _SequenceCollection:
    ids: tuple[str, ...]

    def __len__(self) -> int:
        return len(self.ids)

    def _iter_rows(self, step: int = 1) -> Iterable[bytes]:
        raise NotImplementedError

    @cached_property
    def _cache(self) -> dict[str, tuple[Hashable, Any]]:
        return {}

    def get_cached[CachedValue](self, name: str, settings: Hashable, compute: Callable[[], CachedValue]) -> CachedValue:
        """Return the result of `compute()`, cached under `name`.

        Only the result for the latest `settings` is retained.
        """
        cached = self._cache.get(name)
        if cached is None or cached[0] != settings:
            cached = self._cache[name] = settings, compute()
        return cached[1]

    @cached_property
    def is_protein(self) -> bool:
        return _is_protein(b"".join(self._iter_rows(1 + len(self) // 200)))

    @property
    def alphabet(self) -> tuple[str, ...]:
        """The letters of each state."""
        return _AMINO_ACIDS if self.is_protein else _NUCLEOTIDES

    @cached_property
    def state_table(self) -> NDArray[np.uint8]:
        """The index in `alphabet` of each byte value, or `UNKNOWN_STATE` for a gap or an ambiguity."""
        table = np.full(256, UNKNOWN_STATE, np.uint8)
        for state, letters in enumerate(self.alphabet):
            table[list((letters + letters.lower()).encode())] = state
        return table

    def compute_lengths(self) -> Indices:
        """Return each sequence's residue count, without gaps and separators."""
        return np.array(
            [len(row) - _count_letters(row, b"-" + SEGMENT_SEPARATOR) for row in self._iter_rows()], np.intp
        )

    def count_ambiguities(self) -> Indices:
        """Return each sequence's count of ambiguous residues."""
        unambiguous_letters = "".join(self.alphabet).encode()
        return self.compute_lengths() - np.array(
            [_count_letters(row, unambiguous_letters) for row in self._iter_rows()], np.intp
        )

    def validate_single_alphabet(self) -> None:
        """Raise `InputError` if nucleotide and protein sequences are mixed. One under 30 residues counts as neither."""
        example_ids: dict[bool, str] = {}
        for entry_id, row in zip(self.ids, self._iter_rows(), strict=True):
            letters = row.translate(None, b"-NXnx" + SEGMENT_SEPARATOR)
            if len(letters) >= 30 and _count_letters(letters, b"ACGTU") > 0.95 * len(letters):
                example_ids.setdefault(False, entry_id)
            elif len(letters) >= 30 and _count_letters(letters, _PROTEIN_ONLY_LETTERS) > 0.15 * len(letters):
                example_ids.setdefault(True, entry_id)
        if len(example_ids) == 2:
            raise InputError(
                f"'{example_ids[False]}' is DNA or RNA and '{example_ids[True]}' is protein; give one kind at a time"
            )


@dataclass(frozen=True, eq=False)
class Sequences(_SequenceCollection):
    """Unaligned sequences, in upper-case ASCII without gaps. An entry may have several: see `SEGMENT_SEPARATOR`."""

    ids: tuple[str, ...]
    residues: tuple[bytes, ...]

    def _iter_rows(self, step: int = 1) -> Iterable[bytes]:
        return self.residues[::step]

    @cached_property
    def has_sets(self) -> bool:
        return any(SEGMENT_SEPARATOR in sequence for sequence in self.residues)

    @property
    def unaligned(self) -> Sequences:
        return self

    def get_subset(self, entries: Indices) -> Sequences:
        return Sequences(tuple(self.ids[entry] for entry in entries), tuple(self.residues[entry] for entry in entries))


@dataclass(frozen=True, eq=False)
class Alignment(_SequenceCollection):
    """Aligned sequences: `residues` is upper-case ASCII of shape (entries, sites), with `-` for a gap.

    In an alignment that Taxoheat computed, a row may lack residues that fit no column, and `is_reverse_complement`
    marks the rows that hold the reverse complement of their sequence. A sequence that could not be aligned is all gaps.
    """

    ids: tuple[str, ...]
    residues: NDArray[np.uint8]
    is_reverse_complement: Mask = field(default_factory=lambda: np.zeros(0, bool))
    has_sets = False

    def __post_init__(self) -> None:
        if not len(self.is_reverse_complement):
            object.__setattr__(self, "is_reverse_complement", np.zeros(len(self.ids), bool))

    @cached_property
    def is_unaligned(self) -> Mask:
        """The mask of the rows that are all gaps."""
        return np.array([not row.strip(b"-") for row in self._iter_rows()], bool)

    def _iter_rows(self, step: int = 1) -> Iterable[bytes]:
        return (row.tobytes() for row in self.residues[::step])

    @cached_property
    def unaligned(self) -> Sequences:
        return Sequences(self.ids, tuple(row.replace(b"-", b"") for row in self._iter_rows()))

    def get_subset(self, entries: Indices) -> Alignment:
        return Alignment(
            tuple(self.ids[entry] for entry in entries), self.residues[entries], self.is_reverse_complement[entries]
        )

    def to_states(self) -> NDArray[np.uint8]:
        """Return the state of each residue, with shape (entries, sites)."""
        return self.state_table[self.residues]


type AnySequences = Alignment | Sequences
