"""The Analyse menu."""

from taxoheat.gui.actions.action import ActionSpec, create_project_action
from taxoheat.gui.window.workspace import Workspace

ACTIONS: list[ActionSpec | None] = [
    create_project_action(
        "recluster", "Cluster", Workspace.run_clustering, "F8", tooltip="Cluster as the Clusters panel is set"
    ),
    create_project_action(
        "cluster-taxa",
        "Make a taxon of each cluster…",
        lambda workspace: workspace.cluster_panel.make_taxa(),
        is_enabled=lambda project: project.clustering,
    ),
]
