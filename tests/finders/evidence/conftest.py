import numpy as np
import pytest
from scipy.spatial.distance import cdist

from evidence_report import run_evidence_finder
from simulated_datasets import RANKS, make_dataset


class TaxonomyScenario:
    """A synthetic taxonomy of 2 orders × 3 families × 3 genera × 4 entries, to which a test adds its case.

    Genus `A1x` is in family `A1` of order `A`. Each taxon has its own random direction, so sister taxa are about
    equidistant: entries 0.02, genera 0.06, families 0.12 and orders 0.21.
    """

    STEP_LENGTHS = 0.12, 0.07, 0.04, 0.014

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.centres, self.points, self.lineages, self.trusted = {"": np.zeros(200)}, [], [], []
        for genus in (order + family + genus for order in "AB" for family in "123" for genus in "xyz"):
            self.add_entries(genus, count=4)

    def draw_offset(self, depth, scale=1.0):
        return (
            self.random.normal(size=200) * self.STEP_LENGTHS[depth] * scale * self.random.uniform(0.8, 1.2) / 200**0.5
        )

    def get_centre(self, taxon):
        if taxon not in self.centres:
            self.centres[taxon] = self.get_centre(taxon[:-1]) + self.draw_offset(len(taxon) - 1)
        return self.centres[taxon]

    @staticmethod
    def get_lineage(taxon):
        return tuple(taxon[:depth] if depth <= len(taxon) else "" for depth in (1, 2, 3))

    def add_entries(self, genus, filed=None, count=1, scale=1.0, trusted=False):
        """Add `count` entries near `genus`, assigned to `filed` (a taxon or a full lineage), and return their
        indices.
        """
        filed = genus if filed is None else filed
        self.points += [self.get_centre(genus) + self.draw_offset(3, scale) for _ in range(count)]
        self.lineages += [self.get_lineage(filed) if isinstance(filed, str) else filed] * count
        self.trusted += [trusted] * count
        return list(range(len(self.points) - count, len(self.points)))

    def get_members(self, genus):
        return [entry for entry, lineage in enumerate(self.lineages) if lineage[-1] == genus]

    def compute_distances(self):
        return cdist(self.points, self.points)

    def run_finder(self, distances=None, **options):
        """Run the evidence finder and return the kind, rank name and proposed lineage for each entry with a finding."""
        dataset = make_dataset(self.compute_distances() if distances is None else distances, self.lineages, RANKS)
        self.report = run_evidence_finder(dataset, trusted=self.trusted, **options)
        self.findings_by_entry = {finding.entry: finding for finding in self.report.findings}
        return {
            entry: (finding.kind, RANKS[finding.rank], finding.proposed)
            for entry, finding in self.findings_by_entry.items()
        }

    def get_taxon_findings(self):
        return {(finding.kind, finding.taxon[-1]) for finding in self.report.taxa}


@pytest.fixture(params=range(3))
def scenario(request):
    return TaxonomyScenario(request.param)
