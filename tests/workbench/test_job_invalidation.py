from simulated_datasets import simulate_dataset
from taxoheat.curation import edits
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.clusters.clustering import ClusteringRequest


def test_edit_reruns_only_dependent_jobs(monkeypatch):
    project, submitted, submit = OpenProject(simulate_dataset(misfiled=3)[0]), [], JobRunner.submit_job
    project.start_jobs()
    project.cluster_entries(ClusteringRequest())
    monkeypatch.setattr(
        JobRunner, "submit_job", lambda jobs, name, *rest: (submitted.append(name), submit(jobs, name, *rest))
    )

    def collect_submitted_jobs(edit, *arguments):
        submitted.clear()
        edit(project, *arguments)
        return set(submitted)

    findings = project.findings
    assert (
        collect_submitted_jobs(edits.set_note, [0], "Seen")
        == collect_submitted_jobs(edits.defer_findings, findings[:1])
        == set()
    )
    assert collect_submitted_jobs(OpenProject.undo) == set()
    assert (
        collect_submitted_jobs(edits.reject_findings, findings[:1])
        == collect_submitted_jobs(OpenProject.undo)
        == {JobId.FIND}
    )
    assert project.findings == findings
    assert collect_submitted_jobs(edits.accept_findings, findings[:1]) == {
        JobId.FIND,
        JobId.CLUSTER,
        JobId.BUILD_DENDROGRAM,
    }
