"""Writing a curation's results to a directory atomically: either all files are written, or none."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats.exports.newick import format_dendrogram
from taxoheat.formats.exports.reports import curation_tables as tables
from taxoheat.formats.exports.taxonomies.rank_table import write_rank_table
from taxoheat.formats.output.atomic_write import write_table
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.model.finding import FinderReport
from taxoheat.workflows.barcode_gap import compute_gap_table, write_gaps
from taxoheat.workflows.outputs.export import CurationResults
from taxoheat.workflows.outputs.overwrite_policies import with_input_revision
from taxoheat.workflows.outputs.report import write_report

RESULT_FILES = ("taxonomy.tsv", "findings.tsv", "taxa.tsv", "barcode_gap.tsv", "tree.nwk", "heatmap.png", "report.html")
TAXONOMY_FILE, FINDINGS_FILE, TAXA_FILE, GAPS_FILE, TREE_FILE, FIGURE_FILE, REPORT_FILE = RESULT_FILES
OPTIONAL_FILES = ("misfits.tsv", "differences.tsv")
MISFITS_FILE, DIFFERENCES_FILE = OPTIONAL_FILES

type HeatmapRenderer = Callable[[Path, CurationResults, Progress], tuple[str, ...]]
"""Writes the heatmap of the results as a PNG, and returns notices. It writes no file if it cannot render."""


class ExtraTable(NamedTuple):
    """The content of one of `OPTIONAL_FILES`."""

    header: Sequence[str]
    rows: Iterable[Iterable[object]]


def write_results(
    results: CurationResults,
    output_directory: Path,
    overwrite_policy: OverwritePolicy,
    draw_heatmap: HeatmapRenderer,
    progress: Progress = ignore_progress,
    extra_tables: Mapping[str, ExtraTable] | None = None,
) -> tuple[str, ...]:
    """Write `results` to `output_directory`, and return notices.

    Unmodified files of an earlier run that this run does not write are removed.
    """
    dataset, tree = results.dataset, results.ordering.tree
    assert tree is not None
    report = results.review.report if results.review else FinderReport()
    verdicts = results.gof.verdicts if results.gof else ()
    if tables.has_decisions(dataset.entries.table):
        overwrite_policy = with_input_revision(overwrite_policy)
    overwrite_policy.check_directory(output_directory, RESULT_FILES)
    with overwrite_policy.write_staged_directory(output_directory, RESULT_FILES + OPTIONAL_FILES) as staging_dir:
        progress("Writing", 0.0)
        table = tables.build_curated_table(dataset, results.loaded, results.curated, results.proposed)
        notices = write_rank_table(table, staging_dir / TAXONOMY_FILE)
        notices += tables.write_findings(staging_dir / FINDINGS_FILE, dataset, report.findings, verdicts)
        notices += tables.write_taxa(staging_dir / TAXA_FILE, table.ranks, report.taxa)
        gaps = compute_gap_table(dataset, results.proposed, progress=progress)
        notices += write_gaps(staging_dir / GAPS_FILE, table.ranks, gaps)
        (staging_dir / TREE_FILE).write_text(format_dendrogram(tree, dataset.ids), encoding="utf-8", newline="")
        for name, extra_table in (extra_tables or {}).items():
            notices += write_table(staging_dir / name, *extra_table)
        return notices + _write_figure_and_report(results, staging_dir, draw_heatmap, progress)


def _write_figure_and_report(
    results: CurationResults, output_directory: Path, draw_heatmap: HeatmapRenderer, progress: Progress
) -> tuple[str, ...]:
    notices = draw_heatmap(output_directory / FIGURE_FILE, results, progress)
    images: list[bytes | None] = [None, None]
    if (output_directory / FIGURE_FILE).exists():
        with TemporaryDirectory(dir=output_directory) as temporary_directory:
            stages, image_paths = results.build_stages(progress), {results: output_directory / FIGURE_FILE}
            for index, stage in enumerate(stages):
                if stage not in image_paths:
                    image_paths[stage] = Path(temporary_directory) / f"{index}.png"
                    draw_heatmap(image_paths[stage], stage, progress)
            images = [image_paths[stage].read_bytes() for stage in stages]
    write_report(output_directory / REPORT_FILE, results, *images)
    return notices
