"""Findings of the kind `chimera`."""

from collections.abc import Iterator

from taxoheat.finders.input import FinderInput
from taxoheat.finders.sequence_checks.crossover import MIN_CROSSOVER_SCORE, Crossover
from taxoheat.finders.sequence_checks.reporting import build_sequence_finding
from taxoheat.model.evidence.sequences import ChimericParents
from taxoheat.model.finding import Finding, FindingAction, FindingKind

_REPORT_SCORE = 6.0
_EXCLUDE_SCORE = 12.0
_SAME_TAXON_FACTOR = 1.5  # multiplies the required score, since close relatives recombine naturally


def report_chimeras(data: FinderInput, crossovers: list[Crossover]) -> Iterator[Finding]:
    """Yield a finding for each crossover with a sufficient score. Only a high score proposes exclusion.

    The threshold is lower for a crossover between the entry's own taxon and another.
    """
    codes = data.taxonomy.codes[data.taxonomy.choose_working_rank()]
    for crossover in crossovers:
        first, second = crossover.parents
        is_same_taxon = codes[first] >= 0 and codes[first] == codes[second]
        score = crossover.score / _SAME_TAXON_FACTOR if is_same_taxon else crossover.score
        own_code = codes[crossover.entry]
        is_cross_taxon = own_code >= 0 and (codes[first] == own_code) != (codes[second] == own_code)
        if score >= (MIN_CROSSOVER_SCORE if is_cross_taxon else _REPORT_SCORE):
            yield _build_finding(data, crossover, score)


def _build_finding(data: FinderInput, crossover: Crossover, score: float) -> Finding:
    site, (first, second) = crossover.site, crossover.parents
    is_confident = score >= _EXCLUDE_SCORE
    parents = data.cite_entry(first), data.cite_entry(second)
    start_identities, end_identities = map(tuple, crossover.identities)
    fact = ChimericParents(site, parents, start_identities, end_identities, is_confident)
    confidence = min(0.99, 1 / (1 + (7.5 / score) ** 4.7))  # 0.25 at _REPORT_SCORE, 0.9 at _EXCLUDE_SCORE
    action = FindingAction.EXCLUDE if is_confident else FindingAction.NONE
    return build_sequence_finding(
        data,
        crossover.entry,
        FindingKind.CHIMERA,
        confidence,
        (fact,),
        action,
        related_entries=(first, second),
        site=site,
    )
