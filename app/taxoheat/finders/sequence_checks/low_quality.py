"""Sequences that are unusually short or ambiguous for their marker: findings of the kind `poor`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.reporting import build_sequence_finding
from taxoheat.model.evidence import Fact, Facts
from taxoheat.model.evidence.sequences import AmbiguousResidues, ShortSequence
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.sequences import SEGMENT_SEPARATOR, Sequences

_MAX_AMBIGUOUS_FRACTION = 0.02
_MIN_AMBIGUITY_COUNT = 5
_UNUSABLE_FRACTION = 0.1
_UNUSABLE_LENGTH = 100
"""A sequence is unusable if it is shorter than both this many bases and a quarter of the median length."""
_UNKNOWN_RUN = re.compile(rb"[NX?]{10,}")
"""A run of Ns this long may be the spacer between two joined reads, which may both be valid."""


@dataclass(frozen=True)
class LowQualitySequence:
    entry: int
    facts: Facts
    is_unusable: bool


def find_low_quality_sequences(sequences: Sequences) -> list[LowQualitySequence]:
    """Return the sequences that are under half the median length or over 2% ambiguous, if that is rare in this marker.

    Unknown residues that pad the ends count as missing, not as ambiguous.
    """
    padding = b"X?" if sequences.is_protein else b"N?"
    definite = "".join(sequences.alphabet).encode() + SEGMENT_SEPARATOR
    lengths = np.array([len(residues.strip(padding)) for residues in sequences.residues])
    ambiguities = np.array([len(residues.strip(padding).translate(None, definite)) for residues in sequences.residues])
    fractions = ambiguities / np.maximum(lengths, 1)
    median = np.median(lengths)
    is_short = lengths < min(median / 2, 0.8 * np.quantile(lengths, 0.1, method="higher"))
    is_ambiguous = fractions > max(_MAX_AMBIGUOUS_FRACTION, 2 * np.quantile(fractions, 0.9, method="lower"))
    is_ambiguous &= ambiguities >= _MIN_AMBIGUITY_COUNT
    min_length = min(median / 4, _UNUSABLE_LENGTH / 3 if sequences.is_protein else _UNUSABLE_LENGTH)
    results = []
    for entry in np.flatnonzero(is_short | is_ambiguous).tolist():
        facts: list[Fact] = []
        if is_short[entry]:
            facts.append(ShortSequence(lengths.item(entry), float(median), sequences.is_protein))
        if is_ambiguous[entry]:
            facts.append(AmbiguousResidues(ambiguities.item(entry), fractions.item(entry), sequences.is_protein))
        stripped = _UNKNOWN_RUN.sub(b"", sequences.residues[entry].strip(padding))
        scattered_count = len(stripped.translate(None, definite))
        is_unusable = len(stripped) < min_length or (
            is_ambiguous[entry] and scattered_count > _UNUSABLE_FRACTION * len(stripped)
        )
        results.append(LowQualitySequence(entry, tuple(facts), bool(is_unusable)))
    return results


def report_low_quality(data: FinderInput, results: list[LowQualitySequence]) -> Iterator[Finding]:
    for result in results:
        confidence, action = (0.9, FindingAction.EXCLUDE) if result.is_unusable else (0.3, FindingAction.NONE)
        yield build_sequence_finding(data, result.entry, FindingKind.POOR, confidence, result.facts, action)
