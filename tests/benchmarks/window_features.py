"""Benchmarks of each feature of the window, in the order of a typical session, at 1366 × 768.

A row gives the time until the result is drawn, the time until every job has ended, and the event loop's longest stall.
Autosave is on, except above `_MAX_AUTOSAVE_ENTRIES` entries.
"""

import statistics
import time

import numpy as np
from timing import (
    build_dataset,
    format_memory,
    get_peak_memory,
    has_peer,
    is_selected,
    print_comparison,
    print_row,
    time_call,
)

from taxoheat.curation import edits
from taxoheat.gui import qt_startup
from taxoheat.gui.heatmap.figure import SCREEN_OPTIONS
from taxoheat.workbench.autosave import Autosave
from taxoheat.workbench.job_ids import JobId
from taxoheat.workflows.clusters.clustering import ClusteringRequest

_MAX_AUTOSAVE_ENTRIES = 30_000
_FRAME_COUNT = 60


class WindowBenchmark:
    def __init__(self):
        self.app = qt_startup.get_application(needs_display=True)
        from PySide6.QtCore import qInstallMessageHandler

        from taxoheat.gui.window.main_window import MainWindow

        qInstallMessageHandler(lambda *_: None)  # the offscreen platform warns of each unsupported window hint
        self.window = MainWindow(is_interactive=False)
        self.window.show()
        self.app.processEvents()

    def wait_until_idle(self):
        """Return the longest stall until the window is idle, and the last time at which the finder was running."""
        longest_stall, finder_time = 0.0, None
        while True:
            was_idle = self.window.is_idle
            longest_stall = max(longest_stall, time_call(lambda: (time.sleep(0.002), self.app.processEvents())).wall)
            finder_time = time.perf_counter() if JobId.FIND in self.window.jobs.running else finder_time
            if was_idle and self.window.is_idle:
                return longest_stall, finder_time

    def time_step(self, title, action, is_required=False):
        """Time `action`, which is a function or the name of a window action."""
        if not (is_required or is_selected(title)):
            return None
        start, cpu_start = time.perf_counter(), time.process_time()
        draw_cost = time_call(lambda: (self.run_action(action), self.app.processEvents()))
        stall, finder_time = self.wait_until_idle()
        text = f"drawn {draw_cost.wall * 1000:5.0f} ms  stall {stall * 1000:5.0f} ms  "
        text += f"idle {time.perf_counter() - start:6.2f} s  (CPU {time.process_time() - cpu_start:6.2f} s)"
        text += f"  peak {get_peak_memory() / 2**30:.2f} GiB" + (
            f"  findings {finder_time - start:.2f} s" if finder_time else ""
        )
        error, self.window.error = self.window.error, None
        print_row(title, f"refused: {error!r}" if error else text)
        return draw_cost

    def run_action(self, action):
        self.window.commands[action].trigger() if isinstance(action, str) else action()

    def time_frames(self, title, move):
        if is_selected(title):
            costs = [
                time_call(lambda frame=frame: (move(frame), self.app.processEvents())).wall * 1000
                for frame in range(_FRAME_COUNT)
            ]
            print_row(title, f"median {statistics.median(costs):4.0f} ms  worst {max(costs):5.0f} ms")
            self.wait_until_idle()

    def time_dialog(self, title, action, accept=False):
        def close_dialog():
            dialog = self.app.activeModalWidget()
            dialog.accept() if accept else dialog.reject()

        if self.time_step(title, action) and self.app.activeModalWidget():
            self.time_step(f"{title}, confirmed", close_dialog) if accept else close_dialog()


def run_window_benchmarks(count, directory):
    dataset, bench = build_dataset(count), WindowBenchmark()
    window = bench.window
    bench.time_step(
        "open: order and findings", lambda: window.open_controller.open_dataset(lambda _: dataset), is_required=True
    )
    if count <= _MAX_AUTOSAVE_ENTRIES:
        Autosave(window.project).prepare_draft()
        bench.wait_until_idle()
    _time_navigation(bench)
    _time_curation(bench)
    _time_panels(bench)
    _time_exports(bench, directory)
    print_row("memory before clustering and trees", format_memory(get_peak_memory(), count))
    _time_analyses(bench)
    order = window.project.ordering.order
    draw_cost = bench.time_step("a new order drawn", lambda: _reverse_order(window.project))
    if window.project.autosave:
        window.project.autosave.close(discard=True)
    window.close_without_prompt()
    skip_reason = "its copies of the matrix would not fit in memory" if count > _MAX_AUTOSAVE_ENTRIES else ""
    if draw_cost and has_peer("stock pyqtgraph ImageItem", "pyqtgraph", skip_reason):
        print_comparison("stock pyqtgraph ImageItem", draw_cost, _time_stock_image(dataset.distances.values, order))


def _reverse_order(project):
    from taxoheat.workflows.orders import Ordering

    project._on_ordering_computed(
        Ordering(project.order_name, project.curation.taxonomy, project.ordering.order[::-1].copy())
    )


def _time_stock_image(values, order):
    import pyqtgraph as pg

    view, image = pg.PlotWidget(), pg.ImageItem(axisOrder="row-major", autoDownsample=True)
    view.addItem(image)
    view.show()
    return time_call(lambda: (image.setImage(values[np.ix_(order, order)], levels=(0, 1)), view.grab()), 2)


def _time_navigation(bench):
    heatmap = bench.window.workspace.heatmap
    for title, factor in (("zoom in", 1.12), ("zoom out", 1 / 1.12)):
        bench.time_frames(f"heatmap: {title}", lambda frame, factor=factor: heatmap.zoom_by(factor))
    for title, rows in (("a quarter of the rows", len(heatmap.heatmap_scene) // 4), ("labelled rows", 25)):
        heatmap.show_positions(np.array([0, rows]))
        bench.time_frames(
            f"heatmap: pan {title}", lambda frame, rows=rows: heatmap.view_box.translateBy(x=rows / 30, y=rows / 30)
        )
    bench.time_step("heatmap: show all, pooled exactly", "zoom-all")
    bench.time_frames(
        "heatmap: drag a colour limit", lambda frame: heatmap.handles[0].region.setRegion((0, 1 - frame / 100))
    )


def _time_curation(bench):
    project, workspace = bench.window.project, bench.window.workspace
    taxonomy = project.curation.taxonomy
    bench.time_step("review: next finding", "next")
    bench.time_step("review: accept, the first edit", lambda: edits.accept_findings(project, project.findings[:1]))
    bench.time_step("review: next finding again", "next")
    bench.time_step("review: accept", lambda: edits.accept_findings(project, project.findings[:1]))
    for name in ("next", "reject", "defer", "focus", "unfocus", "zoom-all"):
        bench.time_step(f"review: {name}", name)
    _time_move(bench, "edit", len(taxonomy) // 2)
    for name in ("undo", "redo", "trust", "exclude", "undo"):
        bench.time_step(f"edit: {name}", name)
    bench.time_step("edit: write a note", lambda: edits.set_note(project, [0], "Seen"))
    bench.time_step("edit: rename a top taxon", lambda: edits.rename_taxon(project, taxonomy.paths[0][:1], "Renamed"))
    bench.time_step("edit: undo the renaming", "undo")
    bench.time_step("select one entry", lambda: project.select_entries([0]))
    for name in ("move", "merge", "reparent", "screen"):
        bench.time_dialog(f"dialog: {name}", name)
    bench.time_step("select all", lambda: project.select_entries(range(len(taxonomy))))
    bench.time_step("select nothing", "deselect")
    for text in ("1", ""):
        workspace.taxonomy_panel.filter.setText(text)
        time.sleep(0.2)  # the filter box debounces its input
        bench.time_step(f"search for '{text}'", lambda: None)
    for name in ("order:free", "order:listed", "find:soscc", "order:soscc-medioids", "find:evidence", "order:nested"):
        bench.time_step(name, name)
    bench.time_dialog("review: accept all", "accept-all", accept=True)


def _time_panels(bench):
    project, workspace = bench.window.project, bench.window.workspace
    for name in ("map", "histogram", "medioids", "history"):
        bench.time_step(f"panel {name}: open", lambda name=name: workspace.show_panel(workspace.panels[name]))
        _time_select_and_move(bench, f"panel {name}")
    workspace.tabs.setCurrentIndex(0)
    project.select_entries([])
    bench.wait_until_idle()


def _time_select_and_move(bench, title):
    project = bench.window.project
    entry = len(project.history.edits)
    bench.time_step(f"{title}: select", lambda: project.select_entries([entry]))
    _time_move(bench, title, entry)


def _time_move(bench, title, entry):
    """Time a move of `entry` to another taxon of the lowest rank. A move to its own taxon would make no edit."""
    project = bench.window.project
    taxonomy, position = project.curation.taxonomy, project.history.position
    taxon = next(candidate for candidate in taxonomy.nodes[-1] if all(candidate) and candidate != taxonomy.paths[entry])
    if bench.time_step(f"{title}: move an entry", lambda: edits.move_entries(project, [entry], taxon)):
        assert project.history.position == position + 1


def _time_exports(bench, directory):
    window = bench.window
    bench.time_step(
        "export the folder", lambda: window.export_controller._export_directory(lambda: None, directory / "out")
    )
    for suffix in ("png", "svg", "pdf"):
        path = directory / f"figure.{suffix}"
        bench.time_step(
            f"export a figure as {suffix}",
            lambda path=path: window.export_controller._save_figure(
                path, window.workspace.heatmap.build_figure(is_whole_matrix=True), SCREEN_OPTIONS
            ),
        )
    if window.project.autosave:
        bench.time_step("save the project", lambda: window.save_controller.save_as(directory / "saved.taxoheat"))


def _time_analyses(bench):
    project, workspace = bench.window.project, bench.window.workspace
    if bench.time_step("cluster: average linkage", "recluster"):
        bench.time_step("cluster: order by it", "order:clustering")
        _time_select_and_move(bench, "cluster")
        bench.time_step("cluster: cut elsewhere", lambda: project.cluster_entries(ClusteringRequest(count=50)))
        bench.time_step("cluster: back to the taxonomy's order", "order:nested")
    for method in ("dbscan", "kmedoids", "kmeans"):
        request = ClusteringRequest(method, count=None if method == "dbscan" else 50)
        bench.time_step(f"cluster: {method}", lambda request=request: project.cluster_entries(request))
    if bench.time_step("tree: neighbour joining", "tree-nj") and project.tree:
        bench.time_step("tree: order by it", "order:tree")
        _time_select_and_move(bench, "tree")
        for name in ("tree-selection", "tree-all", "root-outgroup"):
            bench.time_step(f"tree: {name}", name)
        bench.time_step("tree: back to the taxonomy's order", "order:nested")
    workspace.tabs.setCurrentIndex(0)
    bench.wait_until_idle()
