"""The controls for the map's axes, and for resampling its sets of sequences."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSpinBox, QWidget

from taxoheat.gui.dialogs.classify import create_rule_box
from taxoheat.gui.widgets.text import elide_text, format_tooltip
from taxoheat.model.taxonomy import Taxon, Taxonomy
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.remeasure import can_measure
from taxoheat.workflows.studies.dispersion import LENGTH_FACTOR, sort_classes_by_size


class MapAxesControls(QWidget):
    changed = Signal()

    def __init__(self, project: OpenProject) -> None:
        super().__init__()
        self._listed_taxa: list[Taxon] = []
        self.kind, self.rule, self.taxa = QComboBox(), create_rule_box(), (QComboBox(), QComboBox())
        self.kind.addItems(["Principal coordinates", "Distances to two taxa"])
        self.length_factor = QSpinBox(maximum=int(LENGTH_FACTOR.maximum), singleStep=10, prefix="redrawn ", suffix="×")
        self.length_factor.setKeyboardTracking(False)
        self.length_factor.setSpecialValueText("as measured")
        help_text = "The limiting map: covariance distances after each sequence is redrawn, this many times as long"
        self.length_factor.setToolTip(format_tooltip(help_text))
        row = QHBoxLayout(self)
        row.setContentsMargins(0, 0, 0, 0)
        for box in (self.kind, *self.taxa, self.rule):
            row.addWidget(box, 4 * (box in self.taxa))
            box.activated.connect(self._on_control_changed)
        for box in self.taxa:
            box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
            box.setMinimumContentsLength(4)
        row.addWidget(self.length_factor)
        row.addStretch(1)
        self.length_factor.setVisible(can_measure(project, "covariance"))
        self.length_factor.valueChanged.connect(self._on_control_changed)
        self._on_control_changed()

    @property
    def has_taxon_axes(self) -> bool:
        return self.kind.currentIndex() == 1

    def use_taxon_axes(self) -> None:
        self.kind.setCurrentIndex(1)
        self._on_control_changed()

    def _on_control_changed(self) -> None:
        for box in (*self.taxa, self.rule):
            box.setVisible(self.has_taxon_axes)
        self.changed.emit()

    def populate_taxa(self, taxonomy: Taxonomy, rank: int) -> list[int]:
        """List the taxa of `rank`, largest first.

        Return the codes of the two selected, or [] if the axes are not taxa.
        """
        if not self.has_taxon_axes:
            return []
        codes = sort_classes_by_size(taxonomy.codes[rank]).tolist()
        previous_taxa, self._listed_taxa = self._listed_taxa, [taxonomy.nodes[rank][code] for code in codes]
        for index, box in enumerate(self.taxa):
            selected_taxon = previous_taxa[box.currentIndex()] if box.currentIndex() >= 0 else None
            box.clear()
            box.addItems([elide_text(taxon[-1], 40) for taxon in self._listed_taxa])
            box.setCurrentIndex(
                self._listed_taxa.index(selected_taxon) if selected_taxon in self._listed_taxa else index
            )
        return [codes[box.currentIndex()] if box.currentIndex() >= 0 else -1 for box in self.taxa]
