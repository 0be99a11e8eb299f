import itertools
import json
import os
import shutil
import signal
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import pytest

from stored_projects import get_project_contents, make_full_project, set_note
from taxoheat.core.errors import InputError
from taxoheat.storage import rows, schema
from taxoheat.storage.reader import read_curation_work
from taxoheat.workbench.autosave import open_project, read_project

VERSION_1 = Path(__file__).with_name("version-1.taxoheat")


@pytest.fixture
def version_1_path(tmp_path):
    return Path(shutil.copy(VERSION_1, tmp_path))


@pytest.fixture(params=[1, 2])
def old_path(request, tmp_path):
    return Path(shutil.copy(VERSION_1.with_stem(f"version-{request.param}"), tmp_path))


def execute_sql(path, script):
    """Execute `script` on the file at `path` and return its schema version."""
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(script)
        return db.execute("PRAGMA user_version").fetchone()[0]


def get_all_contents(project):
    markers = [
        (
            marker.name,
            marker.identity,
            marker.input_sequences and marker.input_sequences.unaligned.residues,
            marker.measure,
            marker.settings,
            {name: distances.to_dense().values.tobytes() for name, distances in marker.measures.items()},
        )
        for marker in project.dataset.markers
    ]
    edits = [
        (edit.origin, edit.before, edit.after, edit.extent, edit.credits, edit.checklist and edit.checklist.to_dict())
        for edit in project.history.edits
    ]
    entries = project.dataset.ids, vars(project.dataset.entries.table), project.loaded.states, project.curation.states
    return entries, markers, edits, project.history.position, project.notices, project.selection


def test_open_for_editing_upgrades_file(old_path):
    expected = get_all_contents(read_project(old_path))
    project = open_project(old_path)
    assert (execute_sql(old_path, ""), get_all_contents(read_project(old_path))) == (schema.VERSION, expected)
    set_note(project, 0, "new")
    project.close()
    assert get_all_contents(read_project(old_path)) == get_all_contents(project)
    assert list(old_path.parent.iterdir()) == [old_path]


def test_upgraded_version_1_has_original_contents(version_1_path):
    open_project(version_1_path).close()
    assert get_project_contents(read_project(version_1_path)) == get_project_contents(make_full_project())


def open_until_killed(path, kill_at_call):
    insert, calls = rows.insert_rows, itertools.count(1)
    rows.insert_rows = lambda *arguments: (
        os.kill(os.getpid(), signal.SIGKILL) if next(calls) == kill_at_call else insert(*arguments)
    )
    try:
        open_project(path)
    finally:
        os._exit(0)


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_killed_upgrade_leaves_valid_file(old_path):
    original, expected = old_path.read_bytes(), get_all_contents(read_project(old_path))
    for kill_at_call in range(1, 300):
        child = os.fork()
        if child == 0:
            open_until_killed(old_path, kill_at_call)
        os.waitpid(child, 0)
        if old_path.read_bytes() != original:
            break
    assert kill_at_call > 20 and execute_sql(old_path, "") == schema.VERSION
    assert get_all_contents(read_project(old_path)) == expected


@pytest.mark.parametrize(("placeholder", "name"), [("unnamed (G)", "[Other]"), ("unnamed ⟨G⟩", "⟨Other⟩")])
def test_wrapped_names_migrate_to_name_rule(version_1_path, placeholder, name):
    change = f"""SET lineage = replace(replace(replace(lineage, '"G"', '"{placeholder}"'), '"Hé"', '"{name}"'),
        '"New"', '"[Clostridium]"')"""
    execute_sql(version_1_path, f"UPDATE states {change}; UPDATE taxonomy {change}")
    work = read_curation_work(version_1_path)
    assert [state.lineage[1] for state in work.curation.states] == ["[Clostridium]", "G", "G", "Other", "Other", ""]
    assert [path[1] for path in read_project(version_1_path).curation.taxonomy.paths] == [
        "[Clostridium]",
        "",
        "",
        "Other",
        "Other",
        "",
    ]


@pytest.mark.parametrize("edit", [0, 1])
@pytest.mark.parametrize(
    ("wrapped", "bare", "expected"),
    [
        ("[uncultured]", "uncultured", ("[uncultured]", "")),
        ("[uncultured]", "Uncultured", ("[uncultured]", "")),
        ("[Incertae sedis]", "Incertae_Sedis", ("[Incertae sedis]", "")),
        ("⟨Other⟩", "Other", ("⟨Other⟩", "")),
        ("unnamed (Clade A)", "Clade A", ("", "Clade A")),
    ],
)
def test_wrapped_text_beside_bare_text_keeps_both_statuses(version_1_path, wrapped, bare, expected, edit):
    change = f"""SET lineage = replace(lineage, '"G"', '"{wrapped}"')"""
    execute_sql(version_1_path, f"UPDATE states {change}; UPDATE taxonomy {change}")
    execute_sql(
        version_1_path, f"UPDATE states SET lineage = '{json.dumps(['F', bare])}' WHERE edit = {edit} AND entry = 0"
    )
    project = read_project(version_1_path)
    project.set_history_position(edit)
    assert [project.curation.states[entry].lineage[1] for entry in (2, 0)] == [wrapped, bare]
    assert tuple(project.curation.taxonomy.paths[entry][1] for entry in (2, 0)) == expected


@pytest.mark.parametrize(
    ("residues", "identity"),
    [(b"A" * 20_000, "identity"), (b"A" * 20_001, ""), (b"AC+GT", "")],
    ids=["gene", "genome", "set"],
)
def test_version_1_identity_follows_from_sequences(version_1_path, residues, identity):
    change = f"SET residues = x'{residues.hex()}', crc32 = {zlib.crc32(residues)}"
    execute_sql(
        version_1_path, f"DELETE FROM sequences WHERE kind = 'aligned'; UPDATE sequences {change} WHERE number = 4"
    )
    assert read_project(version_1_path).dataset.marker.identity == identity


@pytest.mark.parametrize("name", ["Unresolved", "[Missing]", "Albaceae bacterium"])
def test_saved_taxon_stays_a_taxon_under_newer_placeholders(old_path, name):
    change = f"""SET lineage = replace(replace(lineage, '"F"', '"{name}"'), '"Albaceae"', '"{name}"')"""
    execute_sql(old_path, f"UPDATE states {change}; UPDATE taxonomy {change}")
    open_project(old_path).close()
    assert read_project(old_path).curation.taxonomy.paths[0][0] == name


@pytest.mark.parametrize("is_rejected", [False, True])
def test_version_2_remark_keeps_its_rejection(tmp_path, is_rejected):
    path = shutil.copy(VERSION_1.with_stem("version-2"), tmp_path)
    details = {
        "opinions": [["Ada", ["Albaceae", "Albeae", "Alba"], False, "trust it. It was moved here.", True]],
        "rejected": [["conflict", "", "Ada: trust it"]] * is_rejected,
    }
    execute_sql(path, f"UPDATE states SET details = '{json.dumps(details)}' WHERE entry = 0")
    project = read_project(path)
    project.run_finders()
    assert any(finding.group == "Ada: trust it" for finding in project.findings) != is_rejected


def test_version_1_matrix_has_no_identity(version_1_path):
    execute_sql(version_1_path, "DELETE FROM sequences")
    assert read_project(version_1_path).dataset.marker.identity == ""


def test_corrupted_version_1_sequence_is_detected(version_1_path):
    execute_sql(version_1_path, "UPDATE sequences SET residues = x'414141'")
    with pytest.raises(InputError, match="checksum"):
        read_project(version_1_path)
