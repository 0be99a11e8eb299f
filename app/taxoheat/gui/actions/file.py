"""The File menu."""

from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.files import comparisons
from taxoheat.gui.files.file_window import FileWindow
from taxoheat.gui.window.workspace import Workspace
from taxoheat.workflows.inputs.loader import EXAMPLES
lazy from taxoheat.gui.dialogs.addition import AdditionDialog
lazy from taxoheat.gui.dialogs.set_directory import SetDirectoryDialog


def _create_example_action(name: str) -> ActionSpec:
    return ActionSpec(
        f"example:{name}", f"Example: {EXAMPLES[name].title}", lambda window: window.open_controller.open_example(name)
    )


def _open_addition_dialog(window: FileWindow) -> None:
    assert window.project
    AdditionDialog(window, window.project).open()


def _has_project(window: FileWindow) -> object:
    return window.project


ACTIONS: list[ActionSpec | None] = [
    ActionSpec(
        "open",
        "Open data…",
        lambda window: window.open_controller.choose_files(),
        ("Ctrl+O",),
        short_text="Open…",
        tooltip="Open a matrix or sequences, with a taxonomy",
    ),
    ActionSpec(
        "open-sets",
        "Open a folder of sets…",
        lambda window: SetDirectoryDialog(window, window.open_controller.open_dataset).open(),
        tooltip="Each FASTA file is one entry",
    ),
    ActionSpec(
        "open-project", "Open project…", lambda window: window.save_controller.choose_project(), ("Ctrl+Shift+O",)
    ),
    ActionSpec(
        "recover", "Recover unsaved work…", lambda window: window.save_controller.prompt_recovery(is_user_request=True)
    ),
    *map(_create_example_action, EXAMPLES),
    None,
    ActionSpec(
        "save",
        "Save",
        lambda window: window.save_controller.save_project(),
        ("Ctrl+S",),
        _has_project,
        tooltip="Save the project. Once it has a name, each edit is saved as you make it",
    ),
    ActionSpec(
        "save-as", "Save as…", lambda window: window.save_controller.choose_save_path(), ("Ctrl+Shift+S",), _has_project
    ),
    None,
    ActionSpec(
        "export",
        "Export…",
        lambda window: window.export_controller.choose_directory(),
        ("Ctrl+E",),
        _has_project,
        tooltip="Write the taxonomy, the findings, the figure and a report into a folder",
    ),
    ActionSpec(
        "export-as", "Export as…", lambda window: window.export_controller.choose_format(), is_enabled=_has_project
    ),
    ActionSpec(
        "save-figure", "Save figure…", lambda window: window.export_controller.choose_figure(), is_enabled=_has_project
    ),
    None,
    ActionSpec(
        "add",
        "Add entries or a marker…",
        _open_addition_dialog,
        is_enabled=_has_project,
        tooltip="Add new sequences, another gene or a matrix to this project",
    ),
    ActionSpec(
        "merge-work",
        "Merge a colleague's project…",
        lambda window: comparisons.choose_project(window, "Merge with"),
        is_enabled=_has_project,
        tooltip="Take their decisions, with the reasons, and queue those that conflict with yours",
    ),
    ActionSpec(
        "carry-on",
        "Carry on from an older project…",
        lambda window: comparisons.choose_project(window, "Carry on from", is_carry_on=True),
        is_enabled=_has_project,
        tooltip="Apply its decisions to the open data, and list those that no longer fit",
    ),
    ActionSpec(
        "compare",
        "Compare with another taxonomy…",
        comparisons.choose_other_taxonomy,
        is_enabled=_has_project,
        tooltip="Queue the differences from a taxonomy, a project or SATIVA's .mis file for review",
    ),
    ActionSpec(
        "checklist",
        "Check the names against a checklist…",
        comparisons.choose_checklist,
        is_enabled=_has_project,
        tooltip="NCBI's taxdump, a Darwin Core or ColDP archive, or a table from LPSN or GTDB",
    ),
    create_project_action("notices", "About the input", Workspace.show_notices),
    None,
    ActionSpec("quit", "Quit", lambda window: window.close(), ("Ctrl+Q",)),
]
