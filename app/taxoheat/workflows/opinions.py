"""Comparing a project with another taxonomy, another project or SATIVA's list, as a second opinion."""

from dataclasses import dataclass
from pathlib import Path

from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.comparison import TaxonomyComparison, build_taxonomy_table, compare_taxonomies
from taxoheat.curation.document import Document
from taxoheat.curation.opinions import compute_opinion_states, match_unranked_lineages
from taxoheat.formats import reading, sativa
from taxoheat.formats.archives import is_workbook, is_zip
from taxoheat.formats.project_file import is_project
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.curation import EntryState
from taxoheat.model.entries import TaxonomyTable
from taxoheat.storage.reader import read_curation_work


@dataclass(frozen=True, eq=False)
class SecondOpinion:
    title: str
    comparison: TaxonomyComparison
    states: dict[int, EntryState]

    def apply_to(self, document: Document) -> None:
        """Queue the differences for review, as one edit."""
        document.apply_edit(f"Compare with {self.title}", self.states, self.comparison.summary.partition("\n")[0])


def read_taxonomy_table(path: Path, progress: Progress = ignore_progress) -> TaxonomyTable:
    """Return the lineages of a taxonomy file, or the current lineages of a project file."""
    if is_project(path):
        work = read_curation_work(path)
        return build_taxonomy_table(work.ids, work.curation)
    table = reading.read_taxonomy(path, progress).content
    assert isinstance(table, TaxonomyTable)
    return table


def read_second_opinion(document: Document, path: Path, progress: Progress = ignore_progress) -> SecondOpinion:
    """Compare `document` with the file at `path`, without modifying `document`."""
    ids, curation = document.dataset.ids, document.curation
    own_table, source = build_taxonomy_table(ids, curation), InputStream(path, progress)
    if not is_project(path) and not is_workbook(source) and not is_zip(source) and sativa.is_sativa_list(source):
        other_table, reasons = _read_sativa_proposals(document, source)
    else:
        other_table, reasons = read_taxonomy_table(path, progress), {}
    return SecondOpinion(
        path.name,
        compare_taxonomies(own_table, other_table),
        compute_opinion_states(curation, ids, other_table, path.name, reasons),
    )


def _read_sativa_proposals(document: Document, source: InputStream) -> tuple[TaxonomyTable, dict[str, str]]:
    """Return SATIVA's proposed taxonomy, and a reason for each listed id. Unlisted entries keep their lineage."""
    mislabels, curation = sativa.read_mislabels(source), document.curation
    lineages = dict(zip(document.dataset.ids, (state.lineage for state in curation.states), strict=True))
    if mislabels and lineages.keys().isdisjoint(mislabel.id for mislabel in mislabels):
        raise InputError("none of the ids in SATIVA's list is in these data", source.path)
    lineages |= match_unranked_lineages(curation.taxonomy, {mislabel.id: mislabel.names for mislabel in mislabels})
    table = TaxonomyTable(tuple(lineages), curation.ranks, tuple(lineages.values()), rule=curation.rule)
    return table, {mislabel.id: f"SATIVA's confidence is {mislabel.confidence:.3f}." for mislabel in mislabels}
