"""A SOSCC run on all entries or on a subset, since it needs all their distances in memory."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.progress import Progress
from taxoheat.finders.soscc.classifier import GofSettings, GofTest, GofVerdict, compute_gof_test, reinsert_failures
from taxoheat.finders.soscc.report import SosccRun
from taxoheat.model.distances import DistanceMatrix, Distances
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.statistics.submatrix import load_dense_matrix

_MATRIX_CACHE_KEY = "SOSCC matrix"  # the run is repeated after every edit


@dataclass(frozen=True, eq=False)
class SosccScope:
    """The entries that `settings.ids` selects.

    `test` and `run_classifier` index the subset from 0. The `expand_` methods convert to indices of all entries.
    """

    distances: Distances
    taxonomy: Taxonomy
    excluded: Mask
    settings: GofSettings
    progress: Progress

    @cached_property
    def members(self) -> Indices:
        if self.settings.ids is None:
            return np.arange(len(self.distances))
        requested_ids = set(self.settings.ids)
        return np.array([entry for entry, name in enumerate(self.distances.ids) if name in requested_ids], np.intp)

    @property
    def _is_complete(self) -> bool:
        return len(self.members) == len(self.distances)

    @cached_property
    def _matrix(self) -> DistanceMatrix:
        if self._is_complete and isinstance(self.distances, DistanceMatrix):
            return self.distances
        members, matrix = self.distances.cache.get(_MATRIX_CACHE_KEY, (None, None))
        if not np.array_equal(members, self.members):
            matrix = load_dense_matrix("SOSCC", self.distances, self.members, self.progress)
            self.distances.cache[_MATRIX_CACHE_KEY] = self.members, matrix
        return matrix

    @cached_property
    def _taxonomy(self) -> Taxonomy:
        return self.taxonomy if self._is_complete else self.taxonomy.get_subset(self.members)

    @cached_property
    def test(self) -> GofTest:
        return compute_gof_test(self._matrix, self._taxonomy, self.settings, self.excluded[self.members], self.progress)

    def run_classifier(self, is_fixed: Mask, file_order: Indices) -> SosccRun:
        """Run the reinsertion, in which the `is_fixed` entries never move.

        `file_order` is the order of the taxonomy file.
        """
        result = reinsert_failures(self._matrix, self._taxonomy, self.test, is_fixed[self.members], self.progress)
        indices = np.searchsorted(self.members, file_order[np.isin(file_order, self.members)])
        return SosccRun(self._matrix, self._taxonomy, indices, self.test, result, self.progress)

    def expand_test(self) -> GofTest:
        """Return `test` for all entries. Those outside the subset are untested."""
        if self._is_complete:
            return self.test
        test, count = self.test, len(self.distances)
        verdicts = [GofVerdict.UNTESTED] * count
        for entry, verdict in zip(self.members.tolist(), test.verdicts, strict=True):
            verdicts[entry] = verdict
        own, own_distances = np.full(count, -1), np.full(count, np.nan, np.float32)
        own[self.members] = np.where(test.own_neighbours < 0, -1, self.members[test.own_neighbours])
        own_distances[self.members] = test.own_distances
        return replace(test, verdicts=tuple(verdicts), own_neighbours=own, own_distances=own_distances)

    def expand_order(self, order: Indices) -> Indices:
        """Return `order` followed by the entries outside the subset, sorted by lineage."""
        by_lineage = np.argsort(self.taxonomy.node_codes[-1], kind="stable")
        return np.concatenate([self.members[order], by_lineage[~np.isin(by_lineage, self.members)]])

    def expand_taxonomy(self, taxonomy: Taxonomy) -> Taxonomy:
        if self._is_complete:
            return taxonomy
        return self.taxonomy.with_lineages(dict(zip(self.members.tolist(), taxonomy.lineages, strict=True)))
