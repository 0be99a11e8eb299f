import pytest

from simulated_barcodes import RANKS, simulate_library
from simulated_sequences import reverse_complement, write_input_files
from taxoheat.curation import edits
from taxoheat.curation.document import Document
from taxoheat.workflows.finders import run_review
from taxoheat.workflows.inputs.loader import load_files


def load_document(directory, texts, lineages):
    return Document(
        load_files(write_input_files(directory, texts, **dict(zip(RANKS, zip(*lineages, strict=True), strict=True))))
    )


def compute_findings(document, method="evidence"):
    return run_review(method, document.dataset, document.curation, {}).report.findings


def test_chimera_suppresses_move_until_rejected(tmp_path):
    texts, lineages = simulate_library()
    texts[0] = texts[0][:200] + texts[40][200:]
    document = load_document(tmp_path, texts, lineages)
    assert [(finding.entry, finding.kind) for finding in compute_findings(document)] == [(0, "chimera")]
    edits.reject_findings(document, compute_findings(document))
    assert [finding.kind for finding in compute_findings(document) if finding.entry == 0] in (
        ["misplaced"],
        ["foreign"],
    )


@pytest.mark.parametrize("method", ["evidence", "soscc"])
def test_reversed_alignment_row_is_not_foreign(tmp_path, method):
    texts, lineages = simulate_library()
    texts[0] = reverse_complement(texts[0])
    document = load_document(tmp_path, [text + "-" for text in texts], lineages)
    assert document.dataset.marker.sequences is None
    assert [finding.kind for finding in compute_findings(document, method) if finding.entry == 0] == ["reversed"]
