import hashlib
from base64 import b64encode
from dataclasses import replace
from html.parser import HTMLParser

import numpy as np
import pytest

from taxoheat.core.progress import ignore_progress
from taxoheat.curation import edits
from taxoheat.formats.exports.reports import html_page
from taxoheat.model.finding import FinderReport
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.orders import DEFAULT_ORDER
from taxoheat.workflows.outputs.export import build_results
from taxoheat.workflows.outputs.report import write_report

MARKUP = '<b title="x">&amp;</b>'


class ReportParser(HTMLParser):
    """An HTML parser that collects the tags, and the text under each heading."""

    def __init__(self, path):
        super().__init__()
        self.tags, self.sections, self._heading = [], {"": ""}, ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, text):
        if self.lasttag == "h2" and text.strip():
            self._heading = text
        self.sections[self._heading] = self.sections.get(self._heading, "") + text


@pytest.fixture
def project(tmp_path):
    """Return a project with two tight genera, and a member of the first that is assigned to the second."""
    ids = [MARKUP, *(f"e{number}" for number in range(1, 12))]
    positions = np.repeat([0.0, 0.5], 6) + np.arange(12) / 1000
    np.savez(tmp_path / "m.npz", ids=ids, distances=np.abs(positions[:, None] - positions))
    genera = ["<i>Far", *["Near"] * 5, *["<i>Far"] * 6]
    (tmp_path / "t.tsv").write_text("id\tgenus\n" + "".join(map("{}\t{}\n".format, ids, genera, strict=True)))
    project = OpenProject(load_files([tmp_path / "m.npz", tmp_path / "t.tsv"]))
    project.run_finders("soscc")
    return project


def build_report_results(project, **options):
    return build_results(project, project.review, project.settings, DEFAULT_ORDER, ignore_progress, **options)


def test_report_is_self_contained_and_escapes_markup(project, tmp_path):
    edits.set_excluded(project, [11], reason="<script>why</script>")
    results = build_report_results(project, accept_all=True, command=["taxoheat", "curate", "<a> b"])
    write_report(tmp_path / "report.html", results, b"before", b"after")
    report = ReportParser(tmp_path / "report.html")
    assert not {"script", "i", "link"} & {tag for tag, _ in report.tags}
    assert not any("title" in attributes for _, attributes in report.tags)
    assert [attributes["src"] for _, attributes in report.tags if "src" in attributes] == [
        f"data:image/png;base64,{b64encode(png).decode()}" for png in (b"before", b"after")
    ]
    assert f"{MARKUP}misplaced" in report.sections["Findings"]
    assert "<script>why</script>" in report.sections["Changes"]
    digest = hashlib.sha256((tmp_path / "t.tsv").read_bytes()).hexdigest()
    for expected in (digest, "taxoheat curate '<a> b'", "--method soscc", "--percentile 90"):
        assert expected in report.sections["Inputs and settings"]


def test_report_tolerates_missing_inputs_and_figures(project, tmp_path):
    (tmp_path / "m.npz").unlink()
    write_report(tmp_path / "report.html", build_report_results(project), None, None)
    sections = ReportParser(tmp_path / "report.html").sections
    assert "not drawn" in sections["Heatmap"] and "no longer be read" in sections["Inputs and settings"]


@pytest.mark.parametrize("as_filed", [False, True])
def test_stages_are_independent_of_displayed_stage(project, as_filed):
    results = build_report_results(project, accept_all=True, as_filed=as_filed)
    before, after = results.build_stages(ignore_progress)
    assert [stage.ordering.taxonomy.paths[0] for stage in (before, after)] == [("<i>Far",), ("Near",)]
    assert results is (before if as_filed else after)


def test_long_table_reports_truncation(tmp_path):
    table = html_page.HtmlTable(["n"], [["x"]] * (html_page.MAX_TABLE_ROW_COUNT + 1), overflow_text="See the file.")
    html_page.write_page(tmp_path / "page.html", "", "", {}, {"Rows": [table]})
    report = ReportParser(tmp_path / "page.html")
    assert [tag for tag, _ in report.tags].count("td") == html_page.MAX_TABLE_ROW_COUNT
    assert f"of {html_page.MAX_TABLE_ROW_COUNT + 1:,}. See the file." in report.sections["Rows"]


def test_report_omits_directory_paths(project, tmp_path):
    command = ["taxoheat", "curate", str(tmp_path / "m.npz"), f"--output={tmp_path}/out", f"../..{tmp_path}/t.tsv"]
    notice = f"passed over: {tmp_path / 't.tsv'}, 'Sheet 1': it is empty."
    write_report(
        tmp_path / "report.html", replace(build_report_results(project, command=command), notices=(notice,)), None, None
    )
    text = ReportParser(tmp_path / "report.html").sections["Inputs and settings"]
    assert tmp_path.name not in text
    assert "--output=…/out" in text and "passed over: t.tsv, 'Sheet 1'" in text


def test_rename_and_move_are_one_row_each(gamma, tmp_path):
    project = OpenProject(gamma)
    edits.rename_taxon(project, ("Bacteria", "Proteobacteria"), "Pseudomonadota")
    lineage = project.curation.states[0].lineage
    edits.move_entries(project, [0], (*lineage[:-1], "Novum"))
    write_report(tmp_path / "report.html", build_report_results(project), None, None)
    text = ReportParser(tmp_path / "report.html").sections["Changes"]
    assert f"{len(gamma)} entries" in text and text.count("ProteobacteriaPseudomonadota") == 1
    assert f"{lineage[-1]}Novum" in text and len(text) < 1000


def test_finding_group_is_one_row(project, tmp_path):
    (finding,) = project.review.report.findings
    group = tuple(replace(finding, entry=entry, group="g") for entry in (1, 2, 3))
    results = replace(
        build_report_results(project), review=replace(project.review, report=FinderReport((finding, *group)))
    )
    write_report(tmp_path / "report.html", results, None, None)
    text = ReportParser(tmp_path / "report.html").sections["Findings"]
    assert "3 entries\ne1, e2, e3" in text and text.count("misplaced") == 2
