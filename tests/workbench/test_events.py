from simulated_datasets import make_linear_dataset
from taxoheat.curation import cell_edits, edits
from taxoheat.workbench.events import ProjectChange
from taxoheat.workbench.project import OpenProject


def build_project():
    return OpenProject(make_linear_dataset([0, 1, 50], [["F", "A"], ["F", "A"], ["F", "B"]], ranks=["family", "genus"]))


def test_event_names_changed_entries_and_taxa():
    project, events = build_project(), []
    project.add_listener(events.append)
    edits.move_entries(project, [1], ("F", "B"))
    project.undo()
    edits.set_note(project, [2], "note")
    edits.set_excluded(project, [2], True)
    assert [(event.diff.entries, event.diff.taxa) for event in events] == [
        ({1}, {("F", "A"), ("F", "B")}),
        ({1}, {("F", "A"), ("F", "B")}),
        ({2}, set()),
        ({2}, {("F",), ("F", "B")}),
    ]


def test_extent_change_retains_listeners():
    project, first, second = build_project(), [], []
    project.add_listener(first.append)
    project.add_listener(second.append)
    cell_edits.add_rank(project, "species")
    project.undo()
    assert first == second and [ProjectChange.EXTENT in event for event in second] == [True, True]


def test_listener_removed_during_notification_is_not_called():
    project, removed, retained = build_project(), [], []
    project.add_listener(lambda _: project.remove_listener(removed.append))
    project.add_listener(removed.append)
    project.add_listener(retained.append)
    project.select_entries([0])
    assert (len(removed), len(retained)) == (0, 1)
