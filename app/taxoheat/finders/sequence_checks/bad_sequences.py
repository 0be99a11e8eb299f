"""The effect of sequence faults on the finders of misplaced entries."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

from taxoheat.model.curation import Curation
from taxoheat.model.finding import PLACEMENT_KINDS, FinderReport, Finding, FindingKind
from taxoheat.model.marker import Marker
from taxoheat.model.taxonomy import Taxonomy

_INVALID_DISTANCE_KINDS = FindingKind.OFF_TARGET, FindingKind.REVERSED


def find_unreliable_entries(findings: Iterable[Finding], marker: Marker, curation: Curation) -> dict[int, Finding]:
    """Return the entries that must not be references, each with its finding, unless the curator has rejected that.

    They are the entries proposed for exclusion, probable chimeras, and reverse-complemented rows of an input alignment.
    """
    faults = {}
    for finding in findings:
        is_chimera = finding.kind is FindingKind.CHIMERA and finding.confidence >= 0.5
        is_misaligned = finding.kind is FindingKind.REVERSED and marker.sequences is None
        is_bad = is_chimera or is_misaligned or (finding.is_exclusion and finding.kind not in PLACEMENT_KINDS)
        if is_bad and finding.decision_key not in curation.states[finding.entry].rejected:
            faults[finding.entry] = finding
    return faults


def drop_explained_placements(report: FinderReport, faults: Mapping[int, Finding], taxonomy: Taxonomy) -> FinderReport:
    """Return `report` without the placement findings that `faults` explain.

    A bad sequence explains why its entry fits no taxon, and a chimera why it fits both parents equally.
    """

    def is_explained(finding: Finding) -> bool:
        fault = faults.get(finding.entry)
        if fault is None or finding.kind not in PLACEMENT_KINDS:
            return False
        if finding.kind is not FindingKind.MISPLACED or fault.kind in _INVALID_DISTANCE_KINDS:
            return True
        codes = taxonomy.codes[finding.rank]
        return fault.kind is FindingKind.CHIMERA and any(
            codes[parent] == codes[finding.entry] for parent in fault.related_entries
        )

    return replace(report, findings=tuple(item for item in report.findings if not is_explained(item)))
