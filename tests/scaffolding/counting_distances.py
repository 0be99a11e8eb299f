"""Distances without a dense matrix, like those of a large marker, that count the requested pairs."""

from dataclasses import replace

import numpy as np

from taxoheat.model.distances import Distances


class CountingDistances(Distances):
    def __init__(self, matrix):
        self.ids, self._matrix = matrix.ids, matrix
        self.requested_pair_count = 0

    @property
    def max_finite(self):
        return self._matrix.max_finite

    def get_block(self, rows, columns):
        self.requested_pair_count += len(rows) * len(columns)
        return self._matrix.get_block(rows, columns)

    def get_pairs(self, first, second):
        self.requested_pair_count += np.broadcast(first, second).size
        return self._matrix.get_pairs(first, second)


def with_counting_distances(dataset):
    marker = dataset.marker
    return dataset.with_marker(replace(marker, measures={marker.measure: CountingDistances(marker.distances)}))
