"""The review queue: the findings that pass the curator's filter. A group of findings is one row."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter
from typing import ClassVar

import numpy as np

from taxoheat.model.curation import Curation
from taxoheat.model.finding import Finding, FindingAction, FindingKind, TaxonFinding
from taxoheat.model.finding_table import FindingTable
from taxoheat.model.taxonomy import Taxon
from taxoheat.nomenclature.placeholders import NameRule
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.project import OpenProject

DEFERRED = "deferred"  # a pseudo-kind for `QueueFilter.kind`


@dataclass(frozen=True)
class QueueFilter:
    """A filter on findings. `taxon` matches a finding whose current or proposed lineage is in that taxon."""

    KEY: ClassVar[str] = "queue"
    kind: str = ""
    rank: int | None = None
    taxon: Taxon = ()

    def is_match(self, finding: Finding, is_deferred: bool, rule: NameRule) -> bool:
        return (
            (self.kind in ("", finding.kind) or (is_deferred and self.kind == DEFERRED))
            and self.rank in (None, finding.rank)
            and (
                not self.taxon
                or self._contains_path(rule.to_path(finding.current))
                or self._contains_path(rule.to_path(finding.proposed))
            )
        )

    def is_taxon_match(self, finding: TaxonFinding) -> bool:
        """Return whether a taxon `finding` matches. `kind` is ignored, since taxon findings have their own kinds."""
        return self.rank in (None, len(finding.taxon) - 1) and self._contains_path(finding.taxon)

    def _contains_path(self, path: Taxon) -> bool:
        return path[: len(self.taxon)] == self.taxon


def get_filter(project: OpenProject) -> QueueFilter:
    """Return the stored filter, or the default if its kind or its rank does not exist."""
    stored = project.view_state.load(QueueFilter)
    is_valid = stored.kind in ("", DEFERRED, *FindingKind) and stored.rank in (
        None,
        *range(len(project.curation.ranks)),
    )
    return stored if is_valid else QueueFilter()


def set_filter(project: OpenProject, queue_filter: QueueFilter) -> None:
    project.view_state.save(queue_filter)
    project.notify_listeners(ProjectChange.QUEUE_FILTER)


def get_filtered_table(project: OpenProject, queue_filter: QueueFilter | None = None) -> FindingTable:
    """Return the findings that match `queue_filter`, by default the project's filter, with deferred findings last."""
    queue_filter = queue_filter or get_filter(project)
    cache = project.review.cache if project.review else {}
    if queue_filter not in cache:
        cache[queue_filter] = _apply_filter(project.finding_table, project.curation, queue_filter)
    return cache[queue_filter]


def _apply_filter(table: FindingTable, curation: Curation, queue_filter: QueueFilter) -> FindingTable:
    states = curation.states
    deferring_entries = compress(range(len(states)), map(attrgetter("deferred"), states))
    is_deferred = np.zeros(len(table.entries), bool)
    for index in table.find_indices(list(deferring_entries)).tolist():
        is_deferred[index] = states[table.entries[index]].is_deferred(table.findings[index])
    indices = np.argsort(is_deferred, kind="stable")
    if queue_filter != QueueFilter():
        pairs = zip(table.findings.tolist(), is_deferred.tolist(), strict=True)
        is_match = np.array(
            [queue_filter.is_match(finding, deferred, curation.rule) for finding, deferred in pairs], bool
        )
        indices = indices[is_match[indices]]
    return table.get_subset(indices)


def filter_findings(project: OpenProject, queue_filter: QueueFilter | None = None) -> list[Finding]:
    return get_filtered_table(project, queue_filter).findings.tolist()


def get_row_leads(project: OpenProject, queue_filter: QueueFilter | None = None) -> list[Finding]:
    """Return the first finding of each row of the queue."""
    return get_filtered_table(project, queue_filter).get_first_per_row()


def select_rows(project: OpenProject, leads: Sequence[Finding]) -> None:
    """Select the entries of the rows of `leads`."""
    entries = (finding.entry for finding in get_filtered_table(project).get_row_findings(leads))
    project.select_entries(entries, leads[0] if len(leads) == 1 else None)


def get_selected_findings(project: OpenProject) -> list[Finding]:
    """Return the findings that a decision applies to.

    That is the first finding of a single selected entry, or otherwise the selected findings that are in the queue.
    """
    selected = project.selected_findings
    queued_findings = set(get_filtered_table(project).get_entry_findings(project.selection))
    visible = [finding for finding in selected if finding in queued_findings]
    return (visible or selected)[:1] if len(project.selection) == 1 else visible


def filter_applicable(findings: Iterable[Finding]) -> list[Finding]:
    return [finding for finding in findings if finding.action is not FindingAction.NONE]


def filter_by_confidence(project: OpenProject, min_confidence: float) -> list[Finding]:
    """Return the queued proposals with at least `min_confidence`, compared at the 2 displayed decimals.

    Deferred findings are omitted, unless the filter selects them.
    """
    states, include_deferred = project.curation.states, get_filter(project).kind == DEFERRED
    return [
        finding
        for finding in filter_applicable(filter_findings(project))
        if round(finding.confidence, 2) >= round(min_confidence, 2)
        and (include_deferred or not states[finding.entry].is_deferred(finding))
    ]


def _find_selected_index(project: OpenProject, leads: Sequence[Finding]) -> int | None:
    """Return the index in `leads` of the first selected row, or None."""
    selected_rows = {finding.row_key for finding in get_selected_findings(project)}
    return (
        next((index for index, finding in enumerate(leads) if finding.row_key in selected_rows), None)
        if selected_rows
        else None
    )


def move_selection(project: OpenProject, offset: int) -> None:
    """Move the selection by `offset` rows, wrapping around at the ends."""
    leads = get_row_leads(project)
    if leads:
        index = _find_selected_index(project, leads)
        target = min(offset, 0) if index is None else index + offset
        select_rows(project, [leads[target % len(leads)]])


def iter_next_candidates(project: OpenProject) -> Iterator[Finding]:
    """Return the rows to select after a decision: those after the selection, then those before, and deferred
    rows last.
    """
    leads, states = get_row_leads(project), project.curation.states
    index, decided = _find_selected_index(project, leads) or 0, set(get_selected_findings(project))
    nearest_first = leads[index:] + leads[:index][::-1]
    # A generator, since the first candidate is nearly always used.
    return (
        finding
        for is_deferred in (False, True)
        for finding in nearest_first
        if finding not in decided and states[finding.entry].is_deferred(finding) == is_deferred
    )


def select_next_row(project: OpenProject, candidates: Iterable[Finding]) -> None:
    """Select the first row of `candidates` that is still in the queue."""
    pending = get_filtered_table(project)
    for candidate in candidates:
        if pending.get_row_findings([candidate]):
            select_rows(project, [candidate])
            return
