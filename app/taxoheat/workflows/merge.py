"""Merging project files: their data are appended to ours, and then the states are merged."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from taxoheat.core.arrays import Indices
from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.curation.document import DataExtension, Document
from taxoheat.curation.history import CurationWork
from taxoheat.curation.merge import MergeResult
from taxoheat.curation.merge.matching import DataMatch, MarkerReader, match_data
from taxoheat.curation.merge.matrices import extend_matrix
from taxoheat.curation.merge.ranks import RankMerge, merge_ranks
from taxoheat.curation.merge.states import StateMerge
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.dataset import Dataset
from taxoheat.model.marker import LOADED_MEASURE, Marker
from taxoheat.storage.reader import read_curation_work
from taxoheat.storage.saving import check_overwritable, save_project
from taxoheat.storage.writer import StoredView
from taxoheat.workflows.additions import append_missing_entries, check_new_names, describe_lost_measures
from taxoheat.workflows.inputs import measurement
from taxoheat.workflows.projects import read_stored_project
from taxoheat.workflows.trees import attach_phylogeny

_RETAINED_VIEW_KEYS = "method", "settings", "order", "clustering", "extent", "remembered"


def merge_file(
    document: Document, path: Path, progress: Progress = ignore_progress, *, is_carry_on: bool = False
) -> MergeResult:
    """Compute the merge of the project at `path` into `document`, without applying it.

    With `is_carry_on`, that project is on an older release, and what the new release has withdrawn is not added.
    """
    read_markers = cache(lambda: read_stored_project(path, progress).project_data.dataset.markers)
    return plan_merge(document, read_curation_work(path), read_markers, path.name, progress, is_carry_on=is_carry_on)


def merge_projects(
    our_path: Path, their_path: Path, output_path: Path, progress: Progress = ignore_progress
) -> MergeResult:
    """Write the project at `our_path` to `output_path`, with `their_path` merged into it as one additional edit."""
    OverwritePolicy((our_path, their_path)).reject_input_path(output_path)
    check_overwritable(output_path)
    stored = read_stored_project(our_path, progress)
    document = stored.to_document()
    merged = merge_file(document, their_path, progress)
    merged.apply_to(document)
    check_overwritable(output_path)  # checked again, since the file may have been edited in the meantime
    view_values = {key: value for key, value in stored.view.values.items() if key in _RETAINED_VIEW_KEYS}
    if document.curation.ranks == stored.project_data.history.extent.ranks:  # else the settings may name a removed rank
        view_values["extent"] = vars(document.history.extent)
    save_project(document, StoredView(view_values, document.tree), output_path, progress=progress)
    return merged


def plan_merge(
    document: Document,
    work: CurationWork,
    read_markers: MarkerReader,
    title: str,
    progress: Progress = ignore_progress,
    *,
    is_carry_on: bool = False,
) -> MergeResult:
    """Compute the effect of `work` on `document`. Nothing changes until `apply_to`. `title` names their file."""
    if document.dataset.entries.index_by_id.keys().isdisjoint(work.ids):
        raise InputError(f"{title} has no id in common with these data, so nothing can be merged")
    match, ranks = match_data(document, work, read_markers, is_carry_on), merge_ranks(document, work, is_carry_on)
    notices: list[str] = []
    dataset = _append_their_entries(document.base_dataset, work, match, ranks, notices)
    dataset = _append_their_markers(dataset, match, read_markers, progress)
    extension = replace(
        document.plan_extension(dataset, ranks.ranks), markers=document.compute_measures(dataset, progress)
    )
    result = StateMerge(document, work, match, ranks, extension, title).build_result(progress)
    our_checklist, their_checklist = document.curation.checklist, work.history.checklist
    if our_checklist:
        result.checklist = check_new_names(our_checklist, extension, result.states, progress)
    else:
        states = dict(enumerate(extension.curation.states)) | result.states
        result.checklist = check_new_names(their_checklist, extension, states, progress) or their_checklist
    if work.phylogeny and not (document.tree or dataset.phylogeny):
        phylogeny = replace(
            work.phylogeny, names=tuple(match.entry_ids.get(name, name) for name in work.phylogeny.names)
        )
        with suppress(InputError):  # too few of its tips remain
            result.tree = attach_phylogeny(dataset, phylogeny, f"Tree of {title}")[0]
    result.notices = [
        *_describe_extension(document, extension, has_tree=bool(result.tree)),
        *_describe_omissions(document, work, match),
        *notices,
        *describe_lost_measures(document, extension.markers),
    ]
    return result


def _append_their_entries(
    dataset: Dataset, work: CurationWork, match: DataMatch, ranks: RankMerge, notices: list[str]
) -> Dataset:
    """Return `dataset` with the entries that only they have, and their rows of the taxonomy."""
    new_ids = {key: value for key, value in match.entry_ids.items() if value not in dataset.entries.index_by_id}
    if not new_ids:
        return dataset
    table, rows = work.entries.table, work.entries.rows[[work.entries.index_by_id[key] for key in new_ids]]
    added = table.get_subset(rows[rows >= 0].tolist())
    columns = {name: table.columns[name] for name, cells in added.columns.items() if any(cells)}
    used_ranks = tuple(rank for index, rank in enumerate(table.ranks) if any(row[index] for row in added.lineages))
    table = replace(table.with_ranks(used_ranks), ranks=ranks.translate_ranks(used_ranks), columns=columns)
    return append_missing_entries(dataset, list(new_ids.values()), table, rows, notices)[0]


def _append_their_markers(
    dataset: Dataset, match: DataMatch, read_markers: MarkerReader, progress: Progress
) -> Dataset:
    """Return `dataset` with the markers, and the rows of shared markers, that only they have."""
    for theirs, ours in match.markers.items():
        row_by_id = match.select_added_rows(theirs)
        if not row_by_id:
            continue
        ids, rows = tuple(row_by_id), np.array(list(row_by_id.values()), np.intp)
        members = np.array([dataset.entries.index_by_id[entry_id] for entry_id in ids], np.intp)
        if ours is None:
            marker = _copy_marker_rows(read_markers()[theirs.index], rows, ids, progress)
            marker = replace(marker, name=match.marker_names[theirs.name], members=members)
            if derivation := marker.derivation:
                parent = match.marker_names[derivation.parent]
                has_parent = any(candidate.name == parent for candidate in dataset.markers)
                marker = replace(marker, derivation=derivation._replace(parent=parent) if has_parent else None)
        elif not theirs.marker.input_sequences:
            marker, their_matrix = dataset.markers[ours.index], read_markers()[theirs.index].measures[LOADED_MEASURE]
            matrix = extend_matrix(marker.measures[LOADED_MEASURE], ids, their_matrix, match.translate_rows(theirs))
            marker = replace(marker, members=np.append(marker.members, members), measures={LOADED_MEASURE: matrix})
        else:
            sequences = replace(theirs.marker.input_sequences.get_subset(rows), ids=ids)
            marker = measurement.extend_marker(dataset.markers[ours.index], sequences, members, progress)
        dataset = dataset.with_marker(marker)
    return dataset


def _copy_marker_rows(marker: Marker, rows: Indices, ids: tuple[str, ...], progress: Progress) -> Marker:
    """Return the `rows` of `marker` under `ids`, with the loaded measure."""
    loaded = marker.measures[LOADED_MEASURE]
    alignment = marker.alignment and replace(marker.alignment.get_subset(rows), ids=ids)
    sequences = marker.sequences and replace(marker.sequences.get_subset(rows), ids=ids)
    if ids == loaded.ids:
        distances = loaded
    elif alignment and not loaded.is_dense:
        distances = measurement.build_marker(alignment, progress)[0].distances
    else:
        distances = replace(loaded.to_dense(rows, progress), ids=ids, is_valid=True)
    return replace(
        marker, measures={LOADED_MEASURE: distances}, measure=LOADED_MEASURE, alignment=alignment, sequences=sequences
    )


def _describe_extension(document: Document, extension: DataExtension, has_tree: bool) -> Iterator[str]:
    old, new = document.history.extent, extension.extent
    parts = [format_count(new.entries - old.entries)] if new.entries > old.entries else []
    for index, marker in enumerate(extension.dataset.markers):
        if index >= len(old.markers):
            parts.append(f"the marker {marker.name}")
        elif (row_count := len(marker) - old.markers[index]) and len(new.markers) > 1:
            parts.append(f"the marker {marker.name} for {format_count(row_count)}")
    parts += (f"the rank {rank}" for rank in new.ranks if rank not in old.ranks)
    parts += ["their tree"] if has_tree else []
    if parts:
        yield f"Added: {', '.join(parts)}."
    if removed_ranks := [rank for rank in old.ranks if rank not in new.ranks]:
        yield f"Ranks removed: {', '.join(removed_ranks)}."


def _describe_omissions(document: Document, work: CurationWork, match: DataMatch) -> Iterator[str]:
    omissions = {
        "Entries that the new release has withdrawn": [key for key in work.ids if key not in match.entry_ids],
        "Entries whose sequence the new release has replaced, and that got no decisions": sorted(match.replaced_ids),
        "Entries that their original files have in another taxon, which Compare can queue": (
            [] if match.is_carry_on else match.refiled_ids
        ),
    }
    for description, names in omissions.items():
        if names:
            yield f"{description}: {len(names):,} ({format_examples(names)})."
    ours, theirs = document.curation.checklist, work.history.checklist
    if ours and theirs and ours.title != theirs.title:
        yield f"Their checklist {theirs.title} was not taken, because this project uses {ours.title}."
