import json

import pytest

from simulated_datasets import simulate_dataset
from taxoheat.gui.heatmap.page import FigureOptions
from taxoheat.gui.heatmap.settings import Anchor, HeatmapSettings
from taxoheat.gui.panels.alignment.panel import AlignmentPanelState
from taxoheat.gui.panels.entries.panel import EntriesPanelState
from taxoheat.gui.panels.tree.panel import TreePanelState
from taxoheat.gui.window.docking import DockState
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.queue import QueueFilter, get_filter
from taxoheat.workbench.trees import TreeMeasure, TreeState
from taxoheat.workbench.view_store import ViewStore
from taxoheat.workflows.views.distance_histogram import compute_distance_histogram

RELEASE_0_3_JSON = """{
    "panel places": {"map": "window"}, "panel windows": {"map": "AdnQ"}, "open panel": "entries",
    "entries-panel": "genus=", "review filter": ["misplaced", 1, ["F"]],
    "tree-notices": ["pruned"], "tree-source": ["d2", {"word": 6}],
    "tree-panel": {"scope": 0, "rank": 2, "collapse": true},
    "alignment-panel": {"sites": "All sites", "translate": true},
    "figure": {"width": 80, "height": null, "font_size": 7.5, "title": null, "italics": false, "dpi": 600},
    "heatmap": {"anchor": {"top": 1.5, "left": 2, "pitch": 8.0}, "limits": [0, 0.5], "bands": [["genus", 94.5]],
                "identity": true, "columns": ["host"], "focus": ["F"]},
    "unknown": 1
}"""
STATES = [
    DockState({"map": "window"}, {"map": "AdnQ"}, "entries"),
    EntriesPanelState("genus="),
    QueueFilter("misplaced", 1, ("F",)),
    TreeState(("pruned",)),
    TreeMeasure("d2", {"word": 6}),
    TreePanelState(0, 2, True),
    AlignmentPanelState("All sites", True),
    FigureOptions(80, None, 7.5, None, False, 600),
    HeatmapSettings(Anchor(1.5, 2, 8), (0, 0.5), (("genus", 94.5),), True, ("host",), ("F",)),
]


@pytest.mark.parametrize("state", STATES, ids=lambda state: state.KEY)
def test_state_loads_from_old_and_current_json(state):
    old_store, store = ViewStore.from_json(json.loads(RELEASE_0_3_JSON)), ViewStore()
    store.save(state)
    reloaded = ViewStore.from_json(json.loads(json.dumps(store.documents)))
    assert old_store.load(type(state)) == reloaded.load(type(state)) == state
    assert old_store.documents["unknown"] == 1


@pytest.mark.parametrize("state", STATES, ids=lambda state: state.KEY)
def test_invalid_state_gives_defaults(state):
    invalid_fields = [{name: [[{}]]} for name in vars(state)]
    for document in (None, 7, "text", [1], *invalid_fields):
        assert ViewStore({state.KEY: document}).load(type(state)) == type(state)()


def test_window_opens_with_out_of_range_state(driver):
    project = OpenProject(simulate_dataset(20)[0], driver.window.jobs)
    project.view_state = ViewStore.from_json(
        {"panel places": {"map": "nowhere"}, "review filter": ["", 99, []], "tree-panel": {"rank": -4}, "heatmap": []}
    )
    driver.window.show_project(project, compute_distance_histogram(project.dataset.distances))
    driver.wait_until_idle()
    assert driver.workspace.locations["map"] != "nowhere" and get_filter(project) == QueueFilter()
