"""The base class of the mixins that make up the API's `Project`."""

from taxoheat.api.lookup import Ids, TaxonName, resolve_ids
from taxoheat.model.finding import FinderReport
from taxoheat.model.taxonomy import Taxon
from taxoheat.workbench import project as inner
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.lazy_jobs import LazyJobRunner
from taxoheat.workflows.finders import DEFAULT_FINDER
from taxoheat.workflows.lookup import resolve_taxon


class ProjectBase:
    _project: inner.OpenProject
    _jobs: LazyJobRunner

    def _get_report(self) -> FinderReport:
        project = self._project
        if project.review is None:
            project.run_finders(project.method or DEFAULT_FINDER)
        self._jobs.finish_job(JobId.FIND)
        assert project.review
        return project.review.report

    def _resolve_entries(self, ids: Ids) -> list[int]:
        return resolve_ids(self._project.dataset.entries.index_by_id, ids)

    def _resolve_taxon(self, name: TaxonName) -> Taxon:
        return resolve_taxon(self._project.curation.taxonomy, name) if isinstance(name, str) else tuple(name)
