"""Dialogs for the SOSCC settings and the quality screens."""

from PySide6.QtCore import QLocale
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QSpinBox, QWidget

from taxoheat.core.plurals import format_count
from taxoheat.gui.dialogs.base import get_dialog_parent
from taxoheat.gui.dialogs.messages import FormDialog, show_message
from taxoheat.gui.widgets.text import create_label, elide_text
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.screening import exclude_screened_entries
from taxoheat.workflows.finders import get_gof_settings


def _list_subsets(project: OpenProject, previous_ids: tuple[str, ...] | None) -> dict[str, tuple[str, ...] | None]:
    """Return the ids of each subset of entries to which SOSCC can be restricted, by title."""
    subsets: dict[str, tuple[str, ...] | None] = {}
    ids, selection = project.dataset.ids, project.selection
    if previous_ids:
        subsets[f"the {format_count(len(previous_ids))} of the last run"] = tuple(previous_ids)
    if len(selection) > 2:
        subsets[f"the selection, {format_count(len(selection))}"] = tuple(ids[entry] for entry in selection)
    taxon = project.ordering.find_enclosing_taxon(selection) if project.ordering and selection else ()
    if taxon:
        members = project.curation.taxonomy.get_members(taxon).tolist()
        subsets[f"{elide_text(taxon[-1], 30)}, {format_count(len(members))}"] = tuple(ids[entry] for entry in members)
    return subsets


class SosccDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "SOSCC settings", "Run SOSCC")
        settings, taxonomy = get_gof_settings(project.settings), project.curation.taxonomy
        self.percentile = QDoubleSpinBox(decimals=1, maximum=100)
        self.percentile.setValue(settings.percentile)
        self.neighbour = QSpinBox(minimum=1, maximum=50, value=settings.neighbour)
        self.percentile.setLocale(QLocale.c())
        self.rank = QComboBox()
        self.rank.addItem(f"automatic ({elide_text(taxonomy.ranks[taxonomy.choose_working_rank()], 24)})", None)
        for rank in taxonomy.ranks:
            self.rank.addItem(elide_text(rank, 24), rank)
        self.rank.setCurrentIndex(max(0, self.rank.findData(settings.rank)))
        self.entries = QComboBox()
        self._ids_by_title = {f"all {format_count(len(project.dataset))}": None} | _list_subsets(project, settings.ids)
        self.entries.addItems(list(self._ids_by_title))
        if settings.ids or not project.dataset.distances.is_dense:
            self.entries.setCurrentIndex(min(1, self.entries.count() - 1))
        help_text = (
            "An entry passes if another member of its group lies within gof, the goodness-of-fit threshold. "
            "gof is a percentile of the entries' distances to their n-th nearest neighbours."
        )
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Percentile", self.percentile)
        self.form.addRow("Neighbour, n", self.neighbour)
        self.form.addRow("Rank of the groups", self.rank)
        self.form.addRow("Run on", self.entries)
        self.watch_project(project)
        self.accepted.connect(
            lambda: project.run_finders(
                "soscc",
                {
                    "percentile": self.percentile.value(),
                    "neighbour": self.neighbour.value(),
                    "rank": self.rank.currentData(),
                    "ids": self._ids_by_title[self.entries.currentText()],
                },
            )
        )


class ScreenDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "Screen out entries", "Exclude")
        self.length = QSpinBox(maximum=10**8, singleStep=50)
        self.ambiguous = QDoubleSpinBox(decimals=1, maximum=100, suffix=" %")
        self.distance = QDoubleSpinBox(decimals=4, maximum=project.dataset.distances.far_distance, singleStep=0.01)
        self.form.addRow(
            create_label("Entries that fail a screen are excluded, in one edit that you can undo.", wrap=True)
        )
        self.ok_button.setEnabled(False)
        for title, spin_box, is_available in (
            ("Shorter than", self.length, project.dataset.marker.input_sequences is not None),
            ("Ambiguous residues over", self.ambiguous, project.dataset.marker.input_sequences is not None),
            ("Median distance to the others over", self.distance, True),
        ):
            spin_box.setSpecialValueText("off" if is_available else "needs sequences")
            spin_box.setLocale(QLocale.c())
            spin_box.setEnabled(is_available)
            spin_box.valueChanged.connect(lambda: self.ok_button.setEnabled(any(self._get_limits())))
            self.form.addRow(title, spin_box)

        window = get_dialog_parent(parent)

        def show_failed_count(entry_count: int) -> None:
            show_message(window, "Screen", f"{format_count(entry_count)} failed.")

        def start_screen() -> None:
            length, ambiguous, distance = self._get_limits()
            exclude_screened_entries(project, length or None, ambiguous or None, distance or None, show_failed_count)

        self.accepted.connect(start_screen)

    def _get_limits(self) -> tuple[int, float, float]:
        return self.length.value(), self.ambiguous.value(), self.distance.value()
