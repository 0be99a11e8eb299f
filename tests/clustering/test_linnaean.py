"""Tests of the Linnaean quality scores. Expected values are from Tables 1, 2, 4 and 5 of Santos et al. (2011)."""

import numpy as np
import pytest

from taxoheat.clustering.linnaean import compute_cltlf, summarise_cltlf
from taxoheat.model.taxonomy import Taxonomy


@pytest.mark.parametrize(
    ("scores", "total", "deviation", "lcq", "median"),
    [
        ([100, 225, 56, 56, 24, 40, 48, 13], 562, 67.68, 8.30, 52),
        ([100, 140, 48, 40, 81, 40, 60, 64], 573, 34.48, 16.62, 62),
        ([100, 243, 45, 96, 13, 40], 537, 82.46, 6.51, 70.5),
        ([100, 243, 64, 100, 13, 40], 560, 80.81, 6.93, 82),
        ([100, 200, 56, 13, 100, 45, 24, 40], 578, 60.65, 9.53, 50.5),
        ([248, 13, 180, 30, 13, 32, 13, 13], 542, 92.41, 5.87, 21.5),
        ([100, 243, 13, 136, 22, 13, 13, 13], 553, 84.92, 6.51, 17.5),
        ([144, 252, 13, 13, 56] + [13] * 5, 543, 81.02, 6.70, 13),
        ([100, 216, 13, 64, 22, 13, 16, 24, 40, 48, 13, 13], 582, 59.10, 9.85, 23),
        ([100, 240, 13, 90, 22, 13, 16, 24, 40] + [13] * 5, 623, 63.29, 9.84, 14.5),
        ([100, 250, 13, 88, 22, 13, 13, 13, 30] + [13] * 5, 607, 66.12, 9.18, 13),
        ([88, 240, 13, 96, 22, 20] + [13] * 8, 583, 63.66, 9.16, 13),
        ([100, 220, 13, 112, 22, 20, 13, 24] + [13] * 6, 602, 60.68, 9.92, 13),
    ],
)
def test_quality_matches_published_statistics(scores, total, deviation, lcq, median):
    result = summarise_cltlf(scores)
    assert (result.total, result.median) == (total, median)
    assert (result.deviation, result.lcq) == pytest.approx((deviation, lcq), abs=0.006)


def test_cltlf_matches_published_clusters():
    sizes, shared = [10, 25, 7, 7, 2, 4, 4, 1], [10, 9, 8, 8, 12, 10, 12, 13]
    labels = np.repeat(range(8), sizes)
    lineages = [
        ["Common" if rank < shared[label] else f"Own{entry}" for rank in range(14)]
        for entry, label in enumerate(labels)
    ]
    taxonomy = Taxonomy([*(f"level{rank}" for rank in range(13)), "Species"], lineages)
    assert compute_cltlf(labels, taxonomy).tolist() == [100, 225, 56, 56, 24, 40, 48, 13]


def test_cltlf_ignores_empty_names():
    lineages = [("A", "", "x"), ("A", "", "x"), ("A", "B", "x"), ("C", "B", "x"), ("A", "B", "x")]
    assert compute_cltlf(np.array([0, 0, 1, 1, -1]), Taxonomy(["order", "family", "genus"], lineages)).tolist() == [
        4,
        0,
    ]


@pytest.mark.parametrize("scores", [[7], [4, 4]])
def test_lcq_is_nan_for_zero_deviation(scores):
    assert np.isnan(summarise_cltlf(scores).lcq)
