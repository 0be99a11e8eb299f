"""Combination of several markers' evidence on each entry's label.

The markers are assumed independent given the true label, so their likelihood ratios multiply. With p_m the posterior
probability that the label is wrong on marker m, and π_m that marker's fraction of wrong labels,

    logit p = mean(logit π_m) + Σ (logit p_m − logit π_m)

over the markers that tested the entry. If one marker strongly rejects the label and another strongly supports it, the
assumption itself is doubtful: the sample may have been swapped, or the gene transferred. That is a conflict.

A derived marker shares its sites with its parent. So of the markers that have one root, only the first that tested the
entry is counted, and they cannot conflict.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from taxoheat.core.arrays import Mask
from taxoheat.finders.confidence import MAX_CONFIDENCE, MISLABEL_THRESHOLD, to_confidence
from taxoheat.model.curation import Curation
from taxoheat.model.evidence.markers import MarkerComparison, MarkerConflict, MarkerOutcome, MarkerResult
from taxoheat.model.finding import FinderReport, Finding, FindingAction, FindingKind

_MIN_CONFLICT_CONFIDENCE = 0.9
_MIN_SUPPORTING_RATIO = 10.0  # the likelihood ratio in favour of the label
_MIN_PROBABILITY = 1e-4
_PRIOR_LIMITS = 0.005, 0.3
_MOVE_KINDS = FindingKind.MISPLACED, FindingKind.FOREIGN


def _compute_logit(p: NDArray[np.float64]) -> NDArray[np.float64]:
    clipped = np.clip(p, _MIN_PROBABILITY, MAX_CONFIDENCE)
    return np.log(clipped / (1 - clipped))


def _select_independent_results(posteriors: NDArray[np.float64], roots: Sequence[str]) -> Mask:
    """Return the mask, of shape (markers, entries), of each entry's first known posterior from each of `roots`."""
    is_counted = ~np.isnan(posteriors)
    for row, root in enumerate(roots):
        earlier_rows = [other for other in range(row) if roots[other] == root]
        is_counted[row] &= ~is_counted[earlier_rows].any(axis=0)
    return is_counted


def combine_reports(
    reports: Mapping[str, FinderReport], curation: Curation, roots: Mapping[str, str]
) -> list[FinderReport]:
    """Return one finder's `reports` (keyed by marker, indexed by entry), with each finding rescored on all markers.

    `roots` is the result of `find_root_markers`. In `reports`, a parent precedes the markers derived from it.
    """
    tested = {name: item.p_mislabelled for name, item in reports.items() if item.p_mislabelled is not None}
    if len(tested) > 1:  # ignore a marker for the entries that the curator has confirmed on it
        tested = {name: np.where(curation.get_confirmed_mask(name), np.nan, p) for name, p in tested.items()}
    tested = {name: p for name, p in tested.items() if not np.isnan(p).all()}
    if len(tested) < 2:
        return list(reports.values())
    posteriors = np.array(list(tested.values()))  # shape (markers, entries)
    priors = _compute_logit(np.clip(np.nanmean(posteriors, axis=1, keepdims=True), *_PRIOR_LIMITS))
    log_ratios = _compute_logit(posteriors) - priors
    tested_roots = [roots[name] for name in tested]
    is_counted = _select_independent_results(posteriors, tested_roots)
    prior = priors[[tested_roots.index(root) for root in dict.fromkeys(tested_roots)]].mean()
    combined = 1 / (1 + np.exp(-prior - log_ratios.sum(axis=0, where=is_counted)))
    findings_by_entry: dict[int, dict[str, Finding]] = defaultdict(dict)
    for name, report in reports.items():
        for finding in report.findings:
            if finding.kind is not FindingKind.UNNAMED:
                findings_by_entry[finding.entry][name] = finding

    def combine_finding(finding: Finding) -> Finding:
        entry = finding.entry
        verdicts = [
            _MarkerVerdict(name, posteriors[row, entry], log_ratios[row, entry], findings_by_entry[entry].get(name))
            for row, name in enumerate(tested)
            if is_counted[row, entry]
        ]
        is_tested = finding.marker in tested and not np.isnan(tested[finding.marker][entry])
        is_only_verdict = all(verdict.marker == finding.marker for verdict in verdicts)
        if finding.kind is FindingKind.UNNAMED or not is_tested or is_only_verdict:
            return finding
        others = [verdict for verdict in verdicts if roots[verdict.marker] != roots[finding.marker]]
        comparison = MarkerComparison(tuple(verdict.to_result() for verdict in verdicts))
        annotated = replace(finding, facts=(*finding.facts, comparison))
        return _rescore_finding(annotated, others, combined[entry], curation.trusted[entry])

    return [replace(item, findings=tuple(map(combine_finding, item.findings))) for item in reports.values()]


class _MarkerVerdict:
    """One marker's result for one entry."""

    def __init__(self, marker: str, p_mislabelled: float, log_ratio: float, finding: Finding | None) -> None:
        self.marker, self.p_mislabelled, self.finding = marker, p_mislabelled, finding
        self.supports_label = log_ratio < -np.log(_MIN_SUPPORTING_RATIO)

    def to_result(self) -> MarkerResult:
        finding, p_mislabelled = self.finding, float(self.p_mislabelled)
        if finding is None:
            outcome = MarkerOutcome.SUPPORTS_LABEL if self.supports_label else MarkerOutcome.UNDECIDED
            return MarkerResult(self.marker, p_mislabelled, outcome)
        if finding.kind is FindingKind.FOREIGN or finding.proposed == finding.current:
            return MarkerResult(self.marker, p_mislabelled, MarkerOutcome.FITS_NO_TAXON)
        return MarkerResult(self.marker, p_mislabelled, MarkerOutcome.PROPOSES_MOVE, _get_destination(finding))


def _get_destination(finding: Finding) -> tuple[str, ...]:
    """Return the proposed lineage down to the lowest rank that changes."""
    changed = [rank for rank, name in enumerate(finding.current) if name != finding.proposed[rank]]
    return finding.proposed[: max(changed, default=-1) + 1]


def _are_destinations_different(first: Finding, second: Finding) -> bool:
    return any(
        name and other_name and name != other_name
        for name, other_name in zip(_get_destination(first), _get_destination(second), strict=False)
    )


def _rescore_finding(
    finding: Finding, others: Sequence[_MarkerVerdict], p_mislabelled: float, is_trusted: bool
) -> Finding:
    confidence = to_confidence(float(p_mislabelled))
    if (
        finding.kind in _MOVE_KINDS
        and finding.confidence >= _MIN_CONFLICT_CONFIDENCE
        and any(verdict.supports_label for verdict in others)
    ):
        return replace(
            finding,
            kind=FindingKind.CONFLICT,
            explicit_action=finding.action,
            facts=(*finding.facts, MarkerConflict()),
            group="",
            new_taxon="",
        )
    if finding.kind in _MOVE_KINDS and confidence <= MISLABEL_THRESHOLD:
        return replace(
            finding,
            kind=FindingKind.DOUBTFUL,
            explicit_action=FindingAction.NONE,
            confidence=confidence,
            group="",
            new_taxon="",
        )
    is_corroborated = any(
        verdict.finding
        and _get_destination(verdict.finding)
        and not _are_destinations_different(finding, verdict.finding)
        for verdict in others
    )
    is_movable = not is_trusted and any(_get_destination(finding)[-1:])
    if finding.kind is FindingKind.DOUBTFUL and confidence > MISLABEL_THRESHOLD and is_corroborated and is_movable:
        return replace(finding, kind=FindingKind.MISPLACED, explicit_action=None, confidence=confidence)
    return replace(finding, confidence=confidence)
