import numpy as np
import pytest

from simulated_barcodes import with_chimeras
from taxoheat.core.progress import ignore_progress
from taxoheat.finders.sequence_checks import parents
from taxoheat.finders.sequence_checks.crossover import find_crossovers


@pytest.mark.parametrize("max_exhaustive_count", [10_000, 100])
def test_planted_16s_chimeras_are_found(gamma, max_exhaustive_count, monkeypatch):
    monkeypatch.setattr(parents, "MAX_EXHAUSTIVE_ROW_COUNT", max_exhaustive_count)
    alignment, planted = with_chimeras(gamma.markers[0].alignment, gamma.entries.taxonomy.codes[-1], 40)
    crossovers = find_crossovers(alignment, alignment.unaligned, np.ones(len(alignment), bool), ignore_progress)
    entries = {crossover.entry for crossover in crossovers}
    assert len(planted - entries) <= 2
    assert len(entries - planted) <= 0.02 * len(alignment)
    assert {crossover.entry for crossover in crossovers if crossover.score >= 12} <= planted
    assert not entries & {parent for crossover in crossovers for parent in crossover.parents}
