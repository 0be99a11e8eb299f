"""Kill an editing process at random times, and verify that every edit it acknowledged is on disk.

Usage, with `tests/scaffolding` on the path: `crash_harness.py DIRECTORY KILL_COUNT`. Child processes are forked from
this one, to avoid repeating the imports.
"""

import os
import random
import shutil
import signal
import sys
import time
import traceback
from collections import Counter
from dataclasses import replace
from itertools import islice
from pathlib import Path

from addition_projects import FAMILY_BY_GENUS, get_document_data, get_genus, make_ids, make_inputs, simulate_gene
from merge_documents import merge_document
from stored_projects import ManualEventLoop, set_note
from taxoheat.curation import cell_edits
from taxoheat.curation.comparison import build_taxonomy_table
from taxoheat.curation.document import Document
from taxoheat.curation.entry_table import EntryTable
from taxoheat.curation.opinions import compute_opinion_states
from taxoheat.nomenclature.checklist import Checklist
from taxoheat.storage import drafts, writer
from taxoheat.workbench.autosave import Autosave, read_project, write_project
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.view_state import restore_project
from taxoheat.workflows.additions import build_addition
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.projects import read_stored_project

EDIT_KINDS = "note", "note", "note", "cell", "rank", "entries", "marker", "merge", "opinion", "checklist"
IDS = make_ids(range(4))
TEXTS = simulate_gene(IDS)


def generate_steps(seed):
    """Yield an endless sequence of edits, undos and redos, each as the resulting history labels and position."""
    rng, labels, position = random.Random(seed), [], 0
    yield labels, position
    while True:
        target_position = position + rng.choice([-2, -1, 1, 9, 9, 9])
        if 0 <= target_position <= len(labels):
            position = target_position
        else:
            labels, position = [*labels[:position], f"{rng.choice(EDIT_KINDS)} {rng.randrange(10**9)}"], position + 1
        yield labels, position


def apply_edit(document, label):
    """Apply the edit that `label` fully determines, and record `label` as its author."""
    kind, number = label.split()
    document.author, entry, name = label, int(number) % len(IDS), f"Name{number}"
    if kind == "note":
        set_note(document, entry, label)
    elif kind == "cell":
        cell_edits.set_cells(document, {EntryTable(document).find_column("organism"): {entry: name}})
    elif kind == "rank":
        cell_edits.add_rank(document, name, "family")
    elif kind == "merge":
        theirs = Document(document.project_data)
        cell_edits.set_cells(theirs, {EntryTable(theirs).find_column("genus"): {entry: name}})
        merge_document(document, theirs)
    elif kind == "opinion":
        table = build_taxonomy_table(document.dataset.ids, document.curation)
        table = replace(table, lineages=tuple((*lineage[:-1], name) for lineage in table.lineages))
        document.apply_edit(label, compute_opinion_states(document.curation, table.ids, table, name, {}))
    elif kind == "checklist":
        document.apply_edit(label, {}, checklist=Checklist(name))
    elif kind == "entries":
        build_addition(document, make_inputs({f"Alba{number}": TEXTS[IDS[entry]]}), "main").apply_to(document)
    else:
        base = document.base_dataset
        dataset = base.with_marker(replace(base.markers[0], name=name))
        if getattr(document, "autosave", None):
            document.autosave.write_ahead(dataset, lambda: None)  # the edit races with that job
        document.extend_dataset(label, dataset)


def run_child(seed, directory, dataset, send_message):
    owner, rng = ManualEventLoop(), random.Random(-seed)
    if (directory / "0.taxoheat").exists():
        stored = read_stored_project(directory / "0.taxoheat")
        project = restore_project(stored, owner.jobs)
        Autosave(project).attach_file(stored)
    else:
        Autosave(project := OpenProject(dataset, owner.jobs))
    project.add_listener(lambda change: ProjectChange.CURATION in change and send_message("step"))
    send_message("ready")
    for labels, position in islice(generate_steps(seed), 1, None):
        if labels == [edit.author for edit in project.history.edits]:
            project.set_history_position(position)
        else:
            apply_edit(project, labels[-1])
        if JobId.SAVE not in owner.jobs.running and rng.random() < 0.15:
            target = directory / f"{rng.randrange(2)}.taxoheat"
            send_message(f"saving {target.name}")
            project.autosave.save_as(target, lambda target=target: send_message(f"saved {target.name}"))
        time.sleep(0.0005)
        while not owner.callbacks.empty():
            owner.callbacks.get()()
        assert not owner.errors, owner.errors


def run_and_kill_child(seed, directory, dataset):
    """Fork a child, kill it at a random time, and return the messages that it sent."""
    read_descriptor, write_descriptor = os.pipe()
    if (child := os.fork()) == 0:
        try:
            run_child(seed, directory, dataset, lambda text: os.write(write_descriptor, f"{text}\n".encode()))
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(write_descriptor)
    rng = random.Random(seed)
    with os.fdopen(read_descriptor) as pipe:
        messages = [pipe.readline() for _ in range(1 + rng.choice([0, 1, rng.randrange(30)]))]
        time.sleep(rng.random() * 0.02)
        os.kill(child, signal.SIGKILL)
        assert os.WIFSIGNALED(os.waitpid(child, 0)[1]), "the child exited before it was killed"
        return "".join([*messages, pipe.read()]).splitlines()


def verify_recovery(seed, directory, dataset, messages, has_project_file, counts):
    confirmed_count = messages.count("step")
    project_name, target = "0.taxoheat" if has_project_file else None, None
    for verb, name in (line.split() for line in messages if line.startswith("sav")):
        project_name, target = (name, None) if verb == "saved" else (project_name, name)
    counts.update(kills=1, steps=confirmed_count, in_a_save=bool(target), in_a_commit=any(directory.rglob("*-journal")))
    unsaved = [draft.path for draft in drafts.list_abandoned_drafts()]
    projects = {path: read_project(path) for path in (*directory.glob("*.taxoheat"), *unsaved)}  # none may be damaged
    candidate_paths = [
        *([directory / project_name] if project_name else unsaved),
        *([directory / target] if target else []),
    ]
    acceptable = list(
        islice(generate_steps(seed), confirmed_count, confirmed_count + 2)
    )  # the step in progress may or may not be committed
    for project in filter(None, map(projects.get, candidate_paths)):
        labels, position = [edit.author for edit in project.history.edits], project.history.position
        if (labels, position) in acceptable:
            expected = Document(dataset)
            for label in labels[:position]:
                apply_edit(expected, label)
            assert get_document_data(project) == get_document_data(expected), (
                f"kill {seed} changed the data: {messages}"
            )
            assert project.curation.checklist == expected.curation.checklist
            return
    assert not confirmed_count and not has_project_file, f"kill {seed} lost an edit: {messages}"


def main(root, kill_count):
    rows = (
        f"{name},{FAMILY_BY_GENUS[get_genus(name)]},{get_genus(name)},Unknown,{text}\n" for name, text in TEXTS.items()
    )
    (root / "data.csv").write_text("id,family,genus,organism,sequence\n" + "".join(rows))
    dataset, counts = load_files([root / "data.csv"]), Counter()
    apply_edit(Document(dataset), "entries 99")  # load the kernels once, before forking
    writer.TRANSACTION_BYTES = 200  # so that even this matrix takes several transactions
    write_project(OpenProject(dataset), root / "fresh.taxoheat")
    for seed in range(kill_count):
        directory, has_project_file = root / str(seed), seed % 2
        directory.mkdir()
        os.environ["TAXOHEAT_HOME"] = str(directory / "home")
        if has_project_file:
            shutil.copy(root / "fresh.taxoheat", directory / "0.taxoheat")
        verify_recovery(
            seed, directory, dataset, run_and_kill_child(seed, directory, dataset), has_project_file, counts
        )
        shutil.rmtree(directory)
    print(dict(counts))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve(), int(sys.argv[2]))
