"""The API's methods for sequence comparisons, local trees and clades."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from taxoheat.api.base import ProjectBase
from taxoheat.api.lookup import Ids, TaxonName
from taxoheat.core.errors import InputError
from taxoheat.formats.exports import newick
from taxoheat.workflows import local_trees, site_comparison
from taxoheat.workflows.local_trees import TaxonTree
from taxoheat.workflows.site_comparison import EntryComparison


@dataclass(frozen=True, eq=False)
class SequenceComparison:
    """What the Alignment panel shows. The tables are those of `taxoheat sites`."""

    summary: str
    sequences: pd.DataFrame = field(repr=False)
    diagnostic_sites: pd.DataFrame = field(repr=False)
    identity: pd.DataFrame = field(repr=False)
    fasta: str = field(repr=False)


class SequenceMethods(ProjectBase):
    def compare_sequences(self, ids: Ids, against: TaxonName | None = None) -> SequenceComparison:
        """Compare one entry with its own taxon and with the proposed taxon, the nearest taxon or `against`.

        Several entries are compared with their consensus.
        """
        project, entries = self._project, self._resolve_entries(ids)
        if len(entries) == 1:
            findings, other_taxon = self._get_report().findings, () if against is None else self._resolve_taxon(against)
            comparison = site_comparison.compare_entry(
                project.dataset, project.curation, entries[0], findings, other_taxon
            )
        elif against is None:
            comparison = site_comparison.compare_entries(project.dataset, np.array(entries, np.intp))
        else:
            raise InputError(f"`against` requires a single entry in `ids`, got {len(entries):,}")
        return _convert_comparison(comparison)

    def local_tree(self, ids: Ids) -> str:
        """Return the Newick tree of `ids` and their neighbours, with bootstrap values.

        It is not stored in the project.
        """
        dataset, curation, entries = self._project.dataset, self._project.curation, self._resolve_entries(ids)
        if len(entries) == 1:
            tree = local_trees.build_entry_tree(dataset, curation, entries[0], self._get_report().findings)
        else:
            tree = local_trees.build_selection_tree(dataset, curation, np.array(entries, np.intp))
        return newick.format_newick(tree.phylogeny)

    def clades(self, taxon: TaxonName) -> pd.DataFrame:
        """Return the clades that could be split off `taxon`, as the window's Split lists them."""
        return _convert_clades(
            local_trees.build_taxon_tree(self._project.dataset, self._project.curation, self._resolve_taxon(taxon))
        )


def _convert_comparison(comparison: EntryComparison) -> SequenceComparison:
    return SequenceComparison(
        comparison.format_summary(),
        pd.DataFrame(comparison.build_row_table(), columns=list(site_comparison.ROW_COLUMNS)).set_index("id"),
        pd.DataFrame(comparison.build_site_table(), columns=list(site_comparison.SITE_COLUMNS)),
        pd.DataFrame(comparison.build_profile_table(), columns=list(site_comparison.PROFILE_COLUMNS)),
        site_comparison.format_fasta(comparison.sites),
    )


def _convert_clades(taxon_tree: TaxonTree) -> pd.DataFrame:
    ids = taxon_tree.tree.ids
    rows = [
        (
            len(clade.entries),
            clade.support,
            clade.is_separate,
            [ids[entry] for entry in clade.type_entries],
            [ids[entry] for entry in clade.entries],
        )
        for clade in taxon_tree.clades
    ]
    return pd.DataFrame(rows, columns=["entries", "support", "separate", "types", "ids"])
