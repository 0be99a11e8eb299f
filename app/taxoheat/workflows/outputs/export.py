"""A snapshot of a curation's results, from which the tables, the figure and the report are generated."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from taxoheat.core.progress import Progress
from taxoheat.curation.document import Document
from taxoheat.finders.names import MIN_AUTO_APPLY_CONFIDENCE
from taxoheat.finders.soscc.classifier import GofSettings, GofTest
from taxoheat.formats.exports.reports.change_log import ChangeLog
from taxoheat.model.curation import Curation
from taxoheat.model.dataset import Dataset
from taxoheat.model.finding import FindingKind
from taxoheat.workflows import finders, orders


@dataclass(frozen=True, eq=False)
class CurationResults:
    """A snapshot to export. `proposed` is the curation that is written to `taxonomy.tsv`."""

    dataset: Dataset
    loaded: Curation
    curated: Curation
    proposed: Curation
    review: finders.Review | None
    ordering: orders.Ordering
    settings: GofSettings
    gof: GofTest | None
    """The test on the active marker. It requires a review, and a dense matrix or a SOSCC run."""
    measure: str
    log: ChangeLog
    notices: tuple[str, ...]
    command: tuple[str, ...]

    def build_stages(self, progress: Progress) -> tuple[CurationResults, CurationResults]:
        """Return the results to draw as before and after. Only refiled entries move relative to `ordering`.

        A stage with the taxonomy of `ordering` is `self`, and two stages with equal taxonomies are the same object.
        """

        def build_stage(curated: Curation, displayed: Curation) -> CurationResults:
            if displayed.taxonomy.paths == self.ordering.taxonomy.paths:
                return self
            ordering = self.ordering.update_for_taxonomy(displayed.taxonomy).with_tree(self.dataset.distances, progress)
            return replace(self, curated=curated, proposed=displayed, ordering=ordering)

        before = build_stage(self.loaded, self.loaded)
        is_unchanged = self.proposed.taxonomy.paths == self.loaded.taxonomy.paths
        return before, before if is_unchanged else build_stage(self.curated, self.proposed)


def build_change_log(document: Document) -> ChangeLog:
    """Return the log of the applied edits. A merge is followed by the edits that it imported."""
    edits = [logged_edit for edit in document.history.applied_edits for logged_edit in (edit, *edit.merged_edits)]
    return ChangeLog(document.dataset.ids, edits)


def apply_proposals(curation: Curation, review: finders.Review) -> Curation:
    """Return `curation` with every finding accepted, except conflicts and uncertain names, which need a curator."""
    findings = (
        finding
        for finding in review.report.findings
        if finding.kind is not FindingKind.NAME or finding.confidence >= MIN_AUTO_APPLY_CONFIDENCE
    )
    return curation.with_states(
        curation.compute_accepted_states(finding for finding in findings if finding.kind is not FindingKind.CONFLICT)
    )


def build_results(
    document: Document,
    review: finders.Review | None,
    settings: finders.FinderSettings,
    order: orders.Ordering | str,
    progress: Progress,
    accept_all: bool = False,
    as_filed: bool = False,
    command: Sequence[str] = (),
) -> CurationResults:
    """Return the results of the curator's decisions or, with `accept_all`, of accepting every proposal.

    With `as_filed`, an `order` that is given by name ignores those proposals. `command` is quoted in the report.
    """
    dataset, curated, gof_settings = document.dataset, document.curation, finders.get_gof_settings(settings)
    proposed = apply_proposals(curated, review) if accept_all and review else curated
    if isinstance(order, str):
        # A finder's steps start from the curation that was its input.
        displayed = curated if as_filed or orders.ORDERS[order].finder else proposed
        order = orders.compute_ordering(order, dataset, displayed, gof_settings, progress)
    ordering = order.with_tree(dataset.distances, progress)
    gof = None
    if review and (dataset.distances.is_dense or review.method == "soscc"):
        gof = finders.run_gof_test(dataset, curated, gof_settings, progress)
    provenance = dataset.marker.measure, build_change_log(document), document.notices, tuple(command)
    return CurationResults(
        dataset, document.loaded, curated, proposed, review, ordering, gof_settings, gof, *provenance
    )
