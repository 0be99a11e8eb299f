"""The evidence finder, run on a data set without a project."""

from dataclasses import replace

import numpy as np

from taxoheat.core.progress import ignore_progress
from taxoheat.finders.evidence import find_mislabelled_entries
from taxoheat.finders.input import FinderInput


def run_evidence_finder(dataset, taxonomy=None, progress=ignore_progress, organisms=None, identity=None, **masks):
    """Return the evidence finder's report on `dataset`. `masks` are the boolean fields of `FinderInput`."""
    marker = dataset.marker if identity is None else replace(dataset.marker, identity=identity)
    names = "excluded", "trusted", "confirmed", "unreliable"
    masks = {name: np.array(masks.get(name, np.zeros(len(dataset))), bool) for name in names}
    taxonomy, organisms = taxonomy or dataset.entries.taxonomy, organisms or dataset.entries.descriptions
    return find_mislabelled_entries(FinderInput(marker, taxonomy, organisms, settings={}, **masks), progress)
