"""Writing the content of a file or a project in any format of the writer registry."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Notices
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.document import Document
from taxoheat.finders.soscc.classifier import PAPER_SETTINGS
from taxoheat.formats import reading, writing
from taxoheat.formats.detection import detect_file
from taxoheat.formats.exports.reports.change_log import ChangeLog
from taxoheat.formats.exports.reports.curation_tables import (
    REVERSED,
    build_curated_table,
    compute_sequence_checksum,
    has_decisions,
)
from taxoheat.formats.exports.taxonomies.dereplication import dereplicate_reference
from taxoheat.formats.exports.taxonomies.itol import AnnotatedTree, build_classification_tree
from taxoheat.formats.exports.taxonomies.references import ReferenceDatabase
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.project_file import is_project
from taxoheat.formats.taxonomies.join import join_ids
from taxoheat.formats.text.cells import format_examples
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import Entries, TaxonomyTable
from taxoheat.model.phylogeny import Phylogeny, Tree
from taxoheat.model.sequences import Alignment, Sequences, reverse_complement
from taxoheat.workflows import orders
from taxoheat.workflows.inputs.measurement import ensure_matrix
from taxoheat.workflows.outputs import export, overwrite_policies
from taxoheat.workflows.outputs.finite_distances import with_finite_distances
from taxoheat.workflows.projects import read_stored_project

DEREPLICABLE_TYPES = (TaxonomyTable, ReferenceDatabase)
type LazyContent[Content] = Callable[[Progress], tuple[Content, Notices]]
"""Content that is read or computed only when a format needs it."""


@dataclass(frozen=True, eq=False)
class ExportSources:
    """The content that is available for export. It is a snapshot, so it can be written on any thread."""

    overwrite_policy: OverwritePolicy
    table: LazyContent[TaxonomyTable] | None
    tree: LazyContent[Phylogeny] | None
    data: LazyContent[DistanceMatrix | Alignment | Sequences] | None
    sequences: LazyContent[Alignment | Sequences] | None
    log: ChangeLog | None = None

    @property
    def content_types(self) -> list[type]:
        source_by_type = {
            TaxonomyTable: self.table,
            ReferenceDatabase: self.table and self.sequences,
            Phylogeny: self.tree or self.table,
            AnnotatedTree: self.table,
            ChangeLog: self.log,
            DistanceMatrix: self.data,
        }
        return [content_type for content_type, source in source_by_type.items() if source]

    def with_sequences(self, path: Path | None) -> ExportSources:
        if path is None:
            return self
        return replace(
            self, overwrite_policy=self.overwrite_policy.with_inputs([path]), sequences=partial(_read_sequences, path)
        )

    def validate_target(self, target: Path, to: str | None = None, overwrite: bool = False) -> writing.FormatWriter:
        """Return the writer for `target`.

        Raise `InputError` if the format is unsuitable or `target` may not be replaced.
        """
        writer, overwrite_policy = (
            writing.select_writer(self.content_types, target, to),
            replace(self.overwrite_policy, overwrite=overwrite),
        )
        if writer.file_patterns:
            overwrite_policy.check_directory(target, writer.file_patterns)
        else:
            overwrite_policy.check_file(target)
        return writer

    def write_to(
        self,
        target: Path,
        to: str | None = None,
        progress: Progress = ignore_progress,
        dereplicate: str | None = None,
        overwrite: bool = False,
    ) -> Notices:
        """Write `target` in the format `to`, and return notices. `dereplicate` is a dereplication mode, or None."""
        writer, overwrite_policy = (
            self.validate_target(target, to, overwrite),
            replace(self.overwrite_policy, overwrite=overwrite),
        )
        if dereplicate and not (writer.content_type in DEREPLICABLE_TYPES and self.sequences):
            raise InputError("only a taxonomy with its sequences can be dereplicated", target)
        content, notices = self._build_content(writer, target, dereplicate, progress)
        table = content.table if isinstance(content, ReferenceDatabase) else content
        if isinstance(table, TaxonomyTable) and has_decisions(table):
            overwrite_policy = overwrite_policies.with_input_revision(overwrite_policy)
        progress("Writing", 0.0)
        with (
            overwrite_policy.write_staged_directory(target, writer.file_patterns)
            if writer.file_patterns
            else overwrite_policy.write_staged_file(target) as staging_path
        ):
            notices += writer.write(content, staging_path)
        return tuple(dict.fromkeys(notices))  # a file that is read in two roles may repeat a notice

    def _build_content(
        self, writer: writing.FormatWriter, target: Path, dereplicate: str | None, progress: Progress
    ) -> tuple[object, Notices]:
        content_type = writer.content_type
        if content_type is ChangeLog:
            return self.log, ()
        if content_type is DistanceMatrix and self.data:
            data, notices = self.data(progress)
            matrix, measure_notices = ensure_matrix(data, progress)
            matrix, imputation_notices = (
                with_finite_distances(matrix, progress) if writer.needs_finite else (matrix, ())
            )
            return matrix, notices + measure_notices + imputation_notices
        if content_type is Phylogeny and self.tree:
            return self.tree(progress)
        assert self.table
        table, notices = self.table(progress)
        if self.sequences and (content_type is ReferenceDatabase or dereplicate):
            sequences, read_notices = self.sequences(progress)
            reference, join_notices = _build_reference(table, sequences)
            reference, dereplication_notices = (
                dereplicate_reference(reference, dereplicate) if dereplicate else (reference, ())
            )
            return (
                reference if content_type is ReferenceDatabase else reference.table,
                notices + read_notices + join_notices + dereplication_notices,
            )
        if content_type is TaxonomyTable:
            return table, notices
        tree, tree_notices = self.tree(progress) if self.tree else build_classification_tree(table, target)
        return tree if content_type is Phylogeny else AnnotatedTree(tree, table), notices + tree_notices


def _read_content(role: str, path: Path, progress: Progress, **options: Any) -> tuple[Any, Notices]:
    loaded = reading.read_file(path, progress, role=role, **options)
    return loaded.content, loaded.notices


def _read_sequences(path: Path, progress: Progress, **options: Any) -> tuple[Alignment | Sequences, Notices]:
    content, notices = _read_content(reading.DATA, path, progress, **options)
    if not isinstance(content, Alignment | Sequences):
        raise InputError("this file holds distances, but the format needs sequences", path)
    return content, notices


def _build_reference(table: TaxonomyTable, sequences: Alignment | Sequences) -> tuple[ReferenceDatabase, Notices]:
    rows = join_ids(sequences.ids, table)[0].tolist()
    residues = {
        table.ids[row]: bytes(sequence) for row, sequence in zip(rows, sequences.residues, strict=True) if row >= 0
    }
    reversal_marks = [
        (entry_id, cell) for entry_id, cell in zip(table.ids, table.columns.get(REVERSED, ()), strict=False) if cell
    ]
    reversed_ids = [
        entry_id
        for entry_id, cell in reversal_marks
        if entry_id in residues and compute_sequence_checksum(residues[entry_id]) in cell
    ]
    for entry_id in reversed_ids:
        residues[entry_id] = reverse_complement(residues[entry_id])
    id_rows = list(zip(sequences.ids, rows, strict=True))
    ids_by_issue = {
        "joined by a near match": [entry_id for entry_id, row in id_rows if row >= 0 and entry_id != table.ids[row]],
        "left out, since the taxonomy lacks them": [entry_id for entry_id, row in id_rows if row < 0],
        "written as their reverse complement": reversed_ids,
    }
    notices = tuple(
        f"Sequences {issue} ({len(ids):,}): {format_examples(ids)}." for issue, ids in ids_by_issue.items() if ids
    )
    organisms = Entries(table.ids, table, np.arange(len(table.ids))).descriptions
    return ReferenceDatabase(table, residues, dict(zip(table.ids, organisms, strict=True))), notices


def build_export_sources(
    document: Document,
    current_tree: Tree | None = None,
    current_ordering: orders.Ordering | None = None,
    pending_count: int = 0,
    marker: str | None = None,
) -> ExportSources:
    """Return the export sources of `document` with its edits applied. The `pending_count` findings are not applied.

    The sequences and the distances are those of `marker`, by default the active marker.
    """
    dataset, loaded, curation = document.dataset, document.loaded, document.curation
    if marker is not None and marker != dataset.marker.name:
        dataset, current_ordering = replace(dataset, active_marker_index=dataset.get_marker_index(marker)), None
    phylogeny = current_tree.phylogeny if current_tree else dataset.phylogeny
    marker_notices = (
        (f"The marker '{dataset.marker.name}' was written.",) if len(dataset.markers) > 1 and not marker else ()
    )

    def build_table(progress: Progress) -> tuple[TaxonomyTable, Notices]:
        notices = (
            (f"Findings that await a decision, and were not applied: {pending_count:,}.",) if pending_count else ()
        )
        return build_curated_table(dataset, loaded, curation, curation), notices

    def build_phylogeny(progress: Progress) -> tuple[Phylogeny, Notices]:
        if phylogeny:
            return phylogeny, ()
        ordering = current_ordering or orders.compute_ordering(
            orders.DEFAULT_ORDER, dataset, curation, PAPER_SETTINGS, progress
        )
        dendrogram = ordering.with_tree(dataset.distances, progress).tree
        assert dendrogram
        notice = "The project has no tree of its own, so this is the dendrogram in the heatmap's margin."
        return Phylogeny.from_dendrogram(dendrogram, dataset.ids), (notice,)

    def build_matrix(progress: Progress) -> tuple[DistanceMatrix, Notices]:
        return dataset.distances.to_dense(np.sort(dataset.marker.members), progress), marker_notices

    sequences = dataset.marker.input_sequences
    get_sequences = (lambda progress: (sequences, marker_notices)) if sequences else None
    return ExportSources(
        overwrite_policies.build_document_policy(document),
        build_table,
        build_phylogeny,
        build_matrix,
        get_sequences,
        export.build_change_log(document),
    )


def _read_export_sources(path: Path, marker: str | None, progress: Progress, **options: Any) -> ExportSources:
    if is_project(path):
        stored = read_stored_project(path, progress)
        sources = build_export_sources(stored.to_document(), stored.view.tree, marker=marker)
        return replace(sources, overwrite_policy=sources.overwrite_policy.with_inputs([path]))
    if marker is not None:
        raise InputError("a marker can be chosen only in a project", path)
    file = detect_file(InputStream(path, progress), ReadOptions(**options))
    roles = (reading.TAXONOMY, reading.TREE, reading.DATA)
    available_roles = [role for role in roles if file.can_read_as(role, is_strict=True)]
    if not available_roles or file.options.has_mapping or file.options.sheet:
        available_roles.append(reading.TAXONOMY)
    table, tree, data = (
        partial(_read_content, role, path, **options) if role in available_roles else None for role in roles
    )
    sequences = partial(_read_sequences, path, **options) if data else None
    return ExportSources(overwrite_policies.build_file_policy([path]), table, tree, data, sequences)


def convert_file(
    source: Path | str,
    target: Path | str,
    to: str | None = None,
    sequences: Path | str | None = None,
    progress: Progress = ignore_progress,
    *,
    marker: str | None = None,
    dereplicate: str | None = None,
    overwrite: bool = False,
    **options: Any,
) -> Notices:
    """Write a project, a taxonomy, a matrix, sequences or a tree in another format, and return notices.

    Without `to`, the extension of `target` selects the format. `sequences` is a FASTA file, for the formats that need
    one. `options` are the fields of `ReadOptions` for `source`.
    """
    sources = _read_export_sources(Path(source), marker, progress, **options)
    sources = sources.with_sequences(Path(sequences) if sequences else None)
    return sources.write_to(Path(target), to, progress, dereplicate, overwrite)
