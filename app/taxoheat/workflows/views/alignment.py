"""The site-by-site comparison of a selection, optionally translated."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from taxoheat.core.arrays import Indices, Mask
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.finding import Finding
from taxoheat.sequence.genetic_code import STOP, ReadingFrame
from taxoheat.sequence.sites.comparison import INDEFINITE, SiteComparison
from taxoheat.workflows import site_comparison
from taxoheat.workflows.aligned_rows import check_alignable
from taxoheat.workflows.site_comparison import EntryComparison


@dataclass(frozen=True, eq=False)
class AlignmentView:
    """`displayed_sites` are the sites of `comparison`, or their translation. Only a coding gene has `coding`."""

    comparison: EntryComparison
    coding: ReadingFrame | None
    displayed_sites: SiteComparison

    @cached_property
    def is_stop(self) -> Mask:
        """(rows, displayed sites) whether the residue is a stop codon."""
        return np.equal(self.displayed_sites.alignment.residues, STOP)

    @property
    def variable_sites(self) -> Indices:
        """The displayed sites at which the rows differ, or that have a stop codon."""
        return np.union1d(np.flatnonzero(self.displayed_sites.variability), np.flatnonzero(self.is_stop.any(axis=0)))

    @property
    def definite_votes(self) -> dict[int, int]:
        """The subject's vote at each untranslated diagnostic site at which it has a definite residue."""
        sites = self.comparison.sites
        votes = zip(sites.diagnostic_sites.tolist(), sites.votes.tolist(), strict=True)
        return {site: vote for site, vote in votes if vote != INDEFINITE}


def build_alignment_view(
    dataset: Dataset,
    curation: Curation,
    selection: Indices,
    findings: Sequence[Finding],
    translate: bool,
    progress: Progress = ignore_progress,
) -> AlignmentView:
    """Compare one selected entry with two taxa, or several, in the order of their taxa, with their consensus."""
    if not len(selection):
        check_alignable(dataset.marker)
        raise InputError("pick a finding, or select entries or a taxon, to see their sequences")
    if len(selection) == 1:
        comparison = site_comparison.compare_entry(dataset, curation, int(selection[0]), findings, (), progress)
    else:
        taxon_order = np.argsort(curation.taxonomy.node_codes[-1, selection], kind="stable")
        comparison = site_comparison.compare_entries(dataset, selection[taxon_order], progress)
    coding = site_comparison.find_site_coding(comparison.dataset.marker, comparison.sites)
    displayed_sites = (
        site_comparison.translate_comparison(comparison.sites, coding) if coding and translate else comparison.sites
    )
    for sites in (comparison.sites, displayed_sites):  # fill the caches on this thread, not on the GUI thread
        _ = sites.identities, sites.variability, comparison.lengths_and_ambiguities
    return AlignmentView(comparison, coding, displayed_sites)
