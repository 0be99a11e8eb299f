"""Construction of the findings of the sequence checks."""

from typing import Any

from taxoheat.core.arrays import Indices, Mask
from taxoheat.finders.input import FinderInput
from taxoheat.model.evidence import Facts
from taxoheat.model.finding import Finding, FindingAction, FindingKind
from taxoheat.model.taxonomy import Taxonomy, trim_unnamed_ranks


def build_sequence_finding(
    data: FinderInput,
    entry: int,
    kind: FindingKind,
    confidence: float,
    facts: Facts,
    action: FindingAction,
    **details: Any,
) -> Finding:
    """Return a finding that proposes no new lineage.

    A type is never proposed for exclusion, as its name depends on it.
    """
    if action is FindingAction.EXCLUDE and data.trusted[entry]:
        action = FindingAction.NONE
    lineage = data.taxonomy.lineages[entry]
    rank = details.pop("rank", max(0, len(trim_unnamed_ranks(data.taxonomy.paths[entry])) - 1))
    return Finding(entry, kind, rank, confidence, lineage, lineage, facts, explicit_action=action, **details)


def find_lowest_shared_rank(taxonomy: Taxonomy, entry: int, others: Mask | Indices) -> int:
    """Return the lowest rank at which one of `others` is in the taxon of `entry`, or -1."""
    for rank in reversed(range(len(taxonomy.ranks))):
        codes = taxonomy.codes[rank]
        if codes[entry] >= 0 and (codes[others] == codes[entry]).any():
            return rank
    return -1
