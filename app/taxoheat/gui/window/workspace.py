"""One project's panels, arranged around its heatmap."""

from collections.abc import Mapping, Sequence

from PySide6.QtCore import Signal
from PySide6.QtGui import QAction, QPalette
from PySide6.QtWidgets import (
    QHBoxLayout,
    QLineEdit,
    QToolButton,
    QWidget,
)

from taxoheat.gui.dialogs.messages import show_message
from taxoheat.gui.heatmap.view import HeatmapView
from taxoheat.gui.panels.clusters import ClusterPanel
from taxoheat.gui.panels.entries.panel import EntriesPanel
from taxoheat.gui.panels.evidence import EvidencePanel
from taxoheat.gui.panels.histogram import HistogramPanel
from taxoheat.gui.panels.history import HistoryPanel
from taxoheat.gui.panels.map import MapPanel
from taxoheat.gui.panels.medioids import MedioidPanel
from taxoheat.gui.panels.review import ReviewPanel
from taxoheat.gui.panels.taxonomy import TaxonomyPanel
from taxoheat.gui.panels.tree.panel import TreePanel
from taxoheat.gui.widgets.subscription import subscribe, unsubscribe_all
from taxoheat.gui.widgets.text import create_button, create_label, elide_text
from taxoheat.gui.window.docking import PanelDock
from taxoheat.gui.window.panel_table import PANELS
from taxoheat.workbench import trees
from taxoheat.workbench.events import ProjectChange, ProjectEvent
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.orders import BY_TREE, get_order_caption, is_preview
from taxoheat.workflows.views.distance_histogram import DistanceHistogram

_PREVIEW_CAPTION = " A preview, as if every proposal were accepted."


class _Banner(QWidget):
    def __init__(self, text: str, *buttons: QToolButton) -> None:
        super().__init__(autoFillBackground=True)
        self.setBackgroundRole(QPalette.ColorRole.Highlight)
        row = QHBoxLayout(self)
        row.setContentsMargins(8, 3, 3, 3)
        self.text_label = create_label(text, wrap=True, shrink=True)
        row.addWidget(self.text_label, 1)
        for tool_button in buttons:
            row.addWidget(tool_button)


class _NoticeBanner(_Banner):
    """Shows the first notice, and a button that lists all of them."""

    def __init__(self, title: str) -> None:
        self.details_button, dismiss_button = create_button(""), create_button("Dismiss")
        super().__init__("", self.details_button, dismiss_button)
        self.details_button.clicked.connect(lambda: show_message(self, title, "\n\n".join(self._notices)))
        dismiss_button.clicked.connect(self.hide)
        self._notices: Sequence[str] = ()

    def set_notices(self, notices: Sequence[str]) -> None:
        self._notices = notices
        self.text_label.setText(elide_text("".join(notices[:1]), 200))
        self.details_button.setText(f"All {len(notices)} notices" if len(notices) > 1 else "Details")
        self.setVisible(bool(notices))


class Workspace(PanelDock):
    """`hover_text_changed` passes a description of the item under the pointer in either heatmap."""

    hover_text_changed = Signal(str)

    def __init__(self, project: OpenProject, histogram: DistanceHistogram, actions: Mapping[str, QAction]) -> None:
        heatmap = HeatmapView(project, histogram, actions)
        banners = _NoticeBanner("About the input"), _NoticeBanner("About the tree"), _Banner("")
        super().__init__(project, actions, PANELS, heatmap, *banners)
        self.heatmap = heatmap
        self.notice_banner, self.tree_notice_banner, self.caption_banner = banners
        self.notice_banner.set_notices(project.notices)
        self.tree_notice_banner.hide()
        self.caption_banner.hide()
        self.taxonomy_panel, self.review_panel = self.get_panel(TaxonomyPanel), self.get_panel(ReviewPanel)
        self.evidence_panel, self.history_panel = self.get_panel(EvidencePanel), self.get_panel(HistoryPanel)
        self.cluster_panel, self.tree_panel = self.get_panel(ClusterPanel), self.get_panel(TreePanel)
        self.map_panel, self.histogram_panel = self.get_panel(MapPanel), self.get_panel(HistogramPanel)
        self.medioid_panel, self.entries_panel = self.get_panel(MedioidPanel), self.get_panel(EntriesPanel)
        self.heatmap.hint_changed.connect(self.hover_text_changed)
        self.medioid_panel.hint_changed.connect(self.hover_text_changed)
        self.medioid_panel.drawn.connect(self.visible_panels_changed)
        self.tree_panel.drawn.connect(self.visible_panels_changed)
        for line_edit in self.findChildren(QLineEdit):
            line_edit.setAcceptDrops(
                False
            )  # it would insert a dropped file as text, and the window would not open the file
        self._last_tree = project.tree
        subscribe(self, project, self._on_project_changed)

    @property
    def active_heatmap(self) -> HeatmapView:
        """The taxon-by-taxon heatmap while its panel is active; otherwise the main heatmap."""
        return (self.active_panel_name == "medioids" and self.medioid_panel.heatmap) or self.heatmap

    @property
    def text_inputs(self) -> tuple[QWidget, ...]:
        """The widgets in which a letter is text, and not a shortcut."""
        return self.taxonomy_panel.filter, self.entries_panel.filter, self.entries_panel.sheet

    def zoom_to_selection(self) -> None:
        """Zoom the active heatmap, and the tree if it is visible, to the selection."""
        heatmap = self.active_heatmap
        if heatmap.project.selection:
            heatmap.zoom_to(heatmap.project.selection)
        if self.tree_panel.isVisible():
            self.tree_panel.view.show_selection(zoom=True)

    def zoom_to_all(self) -> None:
        self.active_heatmap.zoom_to_all()
        if self.tree_panel.isVisible():
            self.tree_panel.view.zoom_to_all()

    def run_clustering(self) -> None:
        self.show_panel(self.cluster_panel)
        self.cluster_panel.run_clustering()

    def show_notices(self) -> None:
        show_message(
            self, "About the input", "\n\n".join(self.project.notices) or "Every id matched, and nothing was altered."
        )

    def _on_project_changed(self, event: ProjectEvent) -> None:
        if self.project.tree is not self._last_tree:
            self._last_tree = self.project.tree
            self.tree_notice_banner.set_notices(trees.get_tree_notices(self.project))
        if ProjectChange.ORDERING in event and self.project.ordering:
            name = self.project.ordering.name
            caption = trees.get_stale_tree_warning(self.project) if name == BY_TREE else get_order_caption(name)
            self.caption_banner.text_label.setText(caption + _PREVIEW_CAPTION * is_preview(name))
            self.caption_banner.setVisible(bool(caption))

    def release_resources(self) -> None:
        unsubscribe_all(self)
        self.hide_windows()
        self.heatmap.cells.cancel_pooling()
        self.medioid_panel.discard_heatmap()
