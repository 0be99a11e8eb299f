"""Projects for the tests of the project file."""

import queue
from dataclasses import replace

import numpy as np

from simulated_datasets import make_dataset
from taxoheat.curation import edits
from taxoheat.model.curation import EntryState
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.finding import PLACEMENT_TOPIC, DecisionKey, Finding, FindingKind
from taxoheat.model.marker import DEFAULT_MARKER_NAME
from taxoheat.model.phylogeny import Phylogeny, Tree
from taxoheat.model.sequences import Alignment, Sequences
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.finders import normalise_settings

PLACEMENT_KEYS = frozenset({DecisionKey(PLACEMENT_TOPIC, DEFAULT_MARKER_NAME)})


class ManualEventLoop:
    """Replaces the GUI thread: jobs run on threads, and their callbacks run only in `wait_for_jobs`."""

    def __init__(self, start_delay=0.0):
        self.callbacks, self.errors = queue.SimpleQueue(), []
        self.jobs = JobRunner(self.callbacks.put, self.errors.append, start_delay=start_delay)

    def wait_for_jobs(self):
        while self.jobs.running:
            self.callbacks.get(timeout=60)()


def set_note(project, entry, text):
    project.apply_edit(text, {entry: replace(project.curation.states[entry], note=text)})


def make_full_project():
    """Return a project with data in every part of the file.

    Do not change it: `version-1.taxoheat` was written from it.
    """
    ids = ("a", "007", "c'; --", "δ", "e", "f")
    values = np.abs(np.arange(6.0)[:, None] - np.arange(6)) / 8
    values[0, 5] = values[5, 0] = np.inf
    values[1, 4] = values[4, 1] = np.nan
    lineages = [("F", "G")] * 3 + [("F", "Hé")] * 2 + [("", "uncultured")]
    dataset = make_dataset(values, lineages, ("family", "genus"), ids, {"organism": tuple("uvwxyz"), "n": ("",) * 6})
    phylogeny = Phylogeny(np.array([-1, 0, 1, 1, 0]), np.array([np.nan, 0.5, 0.25, np.nan, 1]), ("", "x", *ids[:3]))
    dataset = replace(
        dataset,
        entries=replace(dataset.entries, rows=np.array([1, 0, 2, 3, 4, -1])),
        notices=("A notice.",),
        markers=(
            replace(
                dataset.marker,
                alignment=Alignment(ids, np.frombuffer(b"AC-GTAACG-TTAC-GGA", np.uint8).reshape(6, 3)),
                sequences=Sequences(ids, (b"AC", b"GTA", b"ACG", b"TT", b"AC", b"GGA")),
            ),
        ),
        phylogeny=phylogeny,
    )
    project = OpenProject(dataset)
    project.apply_edit("Move", {0: EntryState(("F", "New")), 1: EntryState(("F", "G"), excluded=True)}, "Because")
    project.apply_edit(
        "Mark", {2: EntryState(("F", "G"), trusted=True), 3: EntryState(("F", "Hé"), rejected=PLACEMENT_KEYS)}
    )
    project.apply_edit("Defer", {4: EntryState(("F", "Hé"), deferred=PLACEMENT_KEYS, note="two\nlines")})
    project.apply_edit("Undone", {0: EntryState(("F", "Hé"))})
    project.undo()
    project.use_measure("doubled", DistanceMatrix(ids, 2 * values))
    project.set_tree(Tree("A tree", replace(phylogeny, lengths=np.arange(5.0)), ids))
    project.settings, project.method, project.order_name = (
        normalise_settings({"soscc": {"percentile": 80.0, "neighbour": 1, "rank": "genus"}}),
        "soscc",
        "listed",
    )
    project.select_entries([4, 2])
    project.view_state.documents["heatmap"] = {"limits": [0, 0.5]}
    return project


def get_project_contents(project):
    """Return everything that a project file must store, in a form that supports `==`."""
    dataset = project.dataset

    def serialise_tree(tree):
        return tree and (tree.parents.tolist(), list(map(repr, tree.lengths.tolist())), tree.names)

    return {
        "data": (
            dataset.name,
            dataset.sources,
            project.notices,
            dataset.entries.rows.tolist(),
            vars(dataset.entries.table),
        ),
        "measures": {name: (matrix.ids, matrix.values.tobytes()) for name, matrix in project.measures.items()},
        "measure": (project.measure, dataset.distances.values.tobytes()),
        "aligned": dataset.marker.alignment
        and (dataset.marker.alignment.ids, dataset.marker.alignment.residues.tolist()),
        "unaligned": dataset.marker.sequences and (dataset.marker.sequences.ids, dataset.marker.sequences.residues),
        "trees": (
            serialise_tree(dataset.phylogeny),
            project.tree and (project.tree.title, serialise_tree(project.tree.phylogeny)),
        ),
        "states": (project.loaded.states, project.curation.states, project.history.position),
        "edits": [(edit.label, edit.reason, edit.before, edit.after) for edit in project.history.edits],
        "view": (project.settings, project.method, project.order_name, project.selection, project.view_state),
    }


def confirm_placement(project, entries):
    """Reject a placement finding for each of `entries`."""
    lineages = {entry: project.curation.states[entry].lineage for entry in entries}
    findings = [
        Finding(entry, FindingKind.DOUBTFUL, 0, 0.5, lineage, lineage, marker=DEFAULT_MARKER_NAME)
        for entry, lineage in lineages.items()
    ]
    edits.reject_findings(project, findings)
