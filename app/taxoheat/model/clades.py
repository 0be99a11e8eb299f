"""Clades of a tree, and taxa that do not form one."""

from dataclasses import dataclass

from taxoheat.core.arrays import Indices
from taxoheat.model.taxonomy import Taxon


@dataclass(frozen=True, eq=False)
class Clade:
    node: int
    entries: Indices
    support: float  # in percent; NaN for one tip, or without a bootstrap
    type_entries: Indices  # its trusted entries
    is_separate: bool  # whether other taxa lie between it and the rest of the taxon


@dataclass(frozen=True, eq=False)
class NonMonophyleticTaxon:
    """A taxon that is not monophyletic."""

    taxon: Taxon
    kind: str
    entries: Indices
    clade_count: int  # the minimum number of single-taxon clades that cover it
    foreign_tip_count: int  # the tips of other taxa under its ancestor
