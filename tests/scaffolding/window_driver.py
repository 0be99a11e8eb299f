"""A test driver that operates the real widgets with mouse and keyboard events."""

from dataclasses import replace

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QKeySequence, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QAbstractButton, QApplication, QDialog, QLineEdit

from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.views.distance_histogram import compute_distance_histogram


class WindowDriver:
    def __init__(self, qtbot, window):
        self.qtbot, self.window = qtbot, window

    @property
    def project(self):
        return self.window.project

    @property
    def workspace(self):
        return self.window.workspace

    def wait_until_idle(self):
        self.qtbot.waitUntil(lambda: self.window.is_idle, timeout=120_000)
        QApplication.processEvents()

    def show_dataset(self, dataset, notices=()):
        project = OpenProject(replace(dataset, notices=tuple(notices)), self.window.jobs)
        self.window.show_project(project, compute_distance_histogram(dataset.distances))
        self.wait_until_idle()

    def click_widget(self, widget, point=None, modifiers=Qt.KeyboardModifier.NoModifier):
        assert widget.isVisible()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, modifiers, point or widget.rect().center())
        self.wait_until_idle()

    def run_action(self, name):
        """Click the toolbar button of the action `name`, or trigger its menu item if it has no button."""
        if name in self.window.toolbar.buttons:
            self.click_widget(self.window.toolbar.buttons[name])
        else:
            self.window.commands[name].trigger()
            self.wait_until_idle()

    def press_keys(self, keys):
        self.window.activateWindow()
        self.qtbot.waitUntil(self.window.isActiveWindow)
        QTest.keySequence(self.window, QKeySequence(keys))
        self.wait_until_idle()

    def click_row(self, table, row):
        index = table.model().index(row, 0)
        table.scrollTo(index)
        self.click_widget(table.viewport(), table.visualRect(index).center())

    def get_dialogs(self):
        return [dialog for dialog in self.window.findChildren(QDialog) if dialog.isVisible()]

    def get_dialog(self):
        (dialog,) = self.get_dialogs()
        return dialog

    def click_dialog_button(self, text):
        (button,) = (
            candidate
            for candidate in self.get_dialog().findChildren(QAbstractButton)
            if candidate.text().replace("&", "") == text
        )
        self.click_widget(button)

    def set_field_text(self, field, text):
        field.selectAll()
        QTest.keyClicks(field, str(text))

    def choose_file(self, path):
        self.get_dialog().findChild(QLineEdit, "fileNameEdit").setText(str(path))
        self.get_dialog().accept()
        self.wait_until_idle()

    def export_to_directory(self, output_directory):
        self.set_field_text(self.get_dialog().directory_field.line_edit, output_directory)
        self.click_dialog_button("Export")

    def get_cell_point(self, row, column):
        """Return the viewport point at the centre of the heatmap cell at positions `row` and `column`."""
        regions = self.workspace.heatmap.regions
        return QPoint(int(regions.columns.to_pixel(column + 0.5)), int(regions.rows.to_pixel(row + 0.5)))

    def scroll_wheel(self, point, step_count):
        viewport = self.workspace.heatmap.viewport()
        event = QWheelEvent(
            QPointF(point),
            QPointF(viewport.mapToGlobal(point)),
            QPoint(),
            QPoint(0, 120 * step_count),
            Qt.MouseButton.NoButton,
            Qt.KeyboardModifier.NoModifier,
            Qt.ScrollPhase.NoScrollPhase,
            False,
        )
        QApplication.sendEvent(viewport, event)
        self.wait_until_idle()

    def move_mouse(self, point):
        # pyqtgraph drops mouse moves that follow each other too closely.
        QTest.mouseMove(self.workspace.heatmap.viewport(), point, 30)
        self.qtbot.wait(15)

    def drag_mouse(self, start, end):
        viewport = self.workspace.heatmap.viewport()
        self.move_mouse(start)
        QTest.mousePress(viewport, Qt.MouseButton.LeftButton, pos=start)
        for fraction in (0.3, 0.6, 1):
            self.move_mouse(start + (end - start) * fraction)
        QTest.mouseRelease(viewport, Qt.MouseButton.LeftButton, pos=end)
        self.wait_until_idle()
