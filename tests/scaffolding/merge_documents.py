"""Small documents that are specified as text, and copies of them for merge tests."""

from dataclasses import replace

from simulated_datasets import make_linear_dataset
from taxoheat.curation.document import Document
from taxoheat.curation.history import CurationWork
from taxoheat.finders import opinions
from taxoheat.model.finding import OPINIONS_FINDER
from taxoheat.workflows.merge import plan_merge


def make_document(text, ranks="family genus species", author="Me"):
    """Parse `text`: `x=F;A;s y=F;B;t` gives two entries, which lie on a line in that order."""
    rows = dict(token.split("=") for token in text.split())
    lineages = [lineage.split(";") for lineage in rows.values()]
    document = Document(make_linear_dataset(range(len(rows)), lineages, ranks=ranks.split(), ids=list(rows)))
    document.author = author
    return document


def copy_document(document, author="Colleague"):
    copy = document.create_snapshot()
    copy.author = author
    return copy


def merge_document(ours, theirs, is_carry_on=False):
    dataset = theirs.project_data.dataset
    work = CurationWork(
        "data", theirs.dataset.ids, theirs.loaded, theirs.curation, theirs.history, dataset.entries, dataset.markers
    )
    result = plan_merge(ours, work, lambda: dataset.markers, "theirs.taxoheat", is_carry_on=is_carry_on)
    result.apply_to(ours)
    return result


def get_lineages(document):
    return [";".join(state.lineage) for state in document.curation.states]


def find_conflict_rows(document):
    """Return the pending opinion findings of `document`, grouped by queue row."""
    findings = opinions.find_opinion_conflicts(document.dataset.distances, document.curation).findings
    rows = {}
    for finding in (replace(raw_finding, finder=OPINIONS_FINDER) for raw_finding in findings):
        if document.curation.states[finding.entry].is_pending(finding):
            rows.setdefault(finding.row_key, []).append(finding)
    return list(rows.values())
