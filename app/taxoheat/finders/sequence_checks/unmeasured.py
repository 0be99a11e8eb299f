"""Entries that no finder can test, because they have no distance to another. They are reported as `off-target`."""

from collections.abc import Iterator

import numpy as np

from taxoheat.core.arrays import Indices, sample_evenly
from taxoheat.core.progress import Progress
from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.reporting import build_sequence_finding
from taxoheat.model.distances import Distances
from taxoheat.model.evidence.sequences import NoFiniteDistance
from taxoheat.model.finding import Finding, FindingAction, FindingKind

_MAX_FAR_FRACTION = 0.05
"""If a larger fraction of the entries is at +inf from all others, the data are diverse and none is reported."""


def report_unmeasured(data: FinderInput, progress: Progress) -> Iterator[Finding]:
    distances, included = data.distances, np.flatnonzero(~data.excluded)
    if len(included) < 2:
        return
    entries = np.arange(len(distances))
    if _find_partners not in distances.cache:
        distances.cache[_find_partners] = _find_partners(distances, entries, entries, progress)
    partners = distances.cache[_find_partners].copy()
    stale = np.flatnonzero((partners >= 0) & data.excluded[partners] & ~data.excluded)
    partners[stale] = _find_partners(distances, stale, included, progress)
    for entry in included[partners[included] < 0].tolist():
        facts = (NoFiniteDistance(is_saturated=False),)
        yield build_sequence_finding(data, entry, FindingKind.OFF_TARGET, 0.5, facts, FindingAction.NONE)
    paired = included[partners[included] >= 0]
    far = paired[np.isinf(distances.get_pairs(paired, partners[paired]))]
    if len(far) <= max(1, _MAX_FAR_FRACTION * len(included)):
        for entry in far.tolist():
            facts = (NoFiniteDistance(is_saturated=True),)
            yield build_sequence_finding(data, entry, FindingKind.OFF_TARGET, 0.5, facts, FindingAction.NONE)


def _find_partners(distances: Distances, entries: Indices, candidates: Indices, progress: Progress) -> Indices:
    """Return, for each entry, another at a finite distance, otherwise at an infinite one, otherwise -1.

    A few entries serve as partners for nearly all, so the search widens only for those that still lack one.
    """
    partners = np.full(len(entries), -1)
    pending = np.arange(len(entries))
    for sample_size in (4, 256, len(candidates)):
        nearest, distance = distances.find_nearest(
            entries[pending], 1, sample_evenly(candidates, sample_size), progress
        )
        partners[pending] = nearest[:, 0]
        pending = pending[~np.isfinite(distance[:, 0])]
    return partners
