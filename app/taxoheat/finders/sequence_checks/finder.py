"""The pipeline of the sequence checks.

The results that depend only on the sequences are computed once and cached with the marker's distances. After an edit
only the facts and the actions, which depend on the names, are rebuilt.
"""

from dataclasses import dataclass, field

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.chimera import report_chimeras
from taxoheat.finders.sequence_checks.crossover import Crossover, decode_crossovers, encode_crossovers, find_crossovers
from taxoheat.finders.sequence_checks.frameshift import FrameFault, find_frame_faults, report_frameshifts
from taxoheat.finders.sequence_checks.homology import (
    MarkerHomology,
    compute_homology,
    report_off_target,
    report_reversed,
)
from taxoheat.finders.sequence_checks.identical import find_duplicates, report_identical_sequences
from taxoheat.finders.sequence_checks.low_quality import (
    LowQualitySequence,
    find_low_quality_sequences,
    report_low_quality,
)
from taxoheat.finders.sequence_checks.unmeasured import report_unmeasured
from taxoheat.model.finding import FinderReport, Finding, FindingKind
from taxoheat.model.marker import Marker
from taxoheat.model.sequences import Sequences

_CROSSOVERS_KEY = "crossovers 1"  # stored in project files: increment the number if the search changes
_MIN_ENTRY_COUNT = 4  # the minimum for a majority to compare with
_MAX_GENE_LENGTH = 20_000
"""The limit on the median length. Genomes have no single strand or reading frame."""


@dataclass(frozen=True, eq=False)
class SequenceCheckResults:
    homology: MarkerHomology
    low_quality: list[LowQualitySequence]
    duplicates: dict[str, Indices]
    frame_faults: list[FrameFault] = field(default_factory=list)
    crossovers: list[Crossover] = field(default_factory=list)


def run_sequence_checks(data: FinderInput, progress: Progress = ignore_progress) -> FinderReport:
    """Return the findings of all sequence checks for the included entries, in descending order of confidence."""
    findings: list[Finding] = []
    source = data.marker.input_sequences
    if source is not None:
        cache = data.distances.cache
        if SequenceCheckResults not in cache:
            cache[SequenceCheckResults] = _compute_results(data.marker, source.unaligned, progress)
        results = cache[SequenceCheckResults]
        findings += report_off_target(data, results.homology)
        findings += report_reversed(data, results.homology)
        findings += report_chimeras(data, results.crossovers)
        findings += report_frameshifts(data, results.frame_faults)
        findings += report_low_quality(data, results.low_quality)
        findings += report_identical_sequences(data, results.duplicates)
    off_target = {finding.entry for finding in findings if finding.kind is FindingKind.OFF_TARGET}
    findings += (finding for finding in report_unmeasured(data, progress) if finding.entry not in off_target)
    findings = [finding for finding in findings if not data.excluded[finding.entry]]
    return FinderReport(tuple(sorted(findings, key=lambda finding: -finding.confidence)))


def _compute_results(marker: Marker, sequences: Sequences, progress: Progress) -> SequenceCheckResults:
    is_gene = (
        not sequences.has_sets and np.median([len(residues) for residues in sequences.residues]) <= _MAX_GENE_LENGTH
    )
    is_comparable = is_gene and not sequences.is_protein and len(sequences) >= _MIN_ENTRY_COUNT
    homology = MarkerHomology(np.zeros(len(sequences), bool), {})
    if is_comparable:
        homology = compute_homology(sequences, marker.distances, progress)
    low_quality, duplicates = find_low_quality_sequences(sequences), find_duplicates(sequences, homology.is_reversed)
    if not is_comparable or marker.alignment is None:
        return SequenceCheckResults(homology, low_quality, duplicates)
    alignment = marker.alignment
    is_misaligned = homology.is_reversed if marker.sequences is None else alignment.is_unaligned
    is_usable = homology.is_on_target & ~is_misaligned
    faults = find_frame_faults(sequences, alignment, marker.distances, is_usable, progress)
    saved = marker.distances.persistent_cache
    if _CROSSOVERS_KEY not in saved:
        saved[_CROSSOVERS_KEY] = encode_crossovers(find_crossovers(alignment, sequences, is_usable, progress))
    return SequenceCheckResults(homology, low_quality, duplicates, faults, decode_crossovers(saved[_CROSSOVERS_KEY]))
