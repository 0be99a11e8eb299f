"""The view state in a project file: the finder, the order, the selection and the state of each panel."""

from contextlib import suppress

from taxoheat.core.errors import InputError
from taxoheat.storage.reader import StoredProject
from taxoheat.storage.rows import parse_extent
from taxoheat.storage.saving import get_data_view_values
from taxoheat.storage.writer import StoredView
from taxoheat.workbench.jobs import JobRunner
from taxoheat.workbench.project import OpenProject
from taxoheat.workbench.view_store import ViewStore
from taxoheat.workflows import finders, orders
from taxoheat.workflows.clusters.clustering import ClusteringRequest


def serialise_view_state(project: OpenProject) -> StoredView:
    is_clustered = project.order_name == orders.BY_CLUSTERING
    values = {
        "settings": project.settings,
        "method": project.method,
        "order": project.order_name,
        "clustering": vars(project.request) if is_clustered and project.request else None,
        "extent": vars(project.history.extent),
        "selection": project.selection,
        "remembered": project.view_state.documents,
    }
    return StoredView(values | get_data_view_values(project), project.tree)


def restore_project(stored: StoredProject, jobs: JobRunner) -> OpenProject:
    """Return the open project for `stored`. A finder, order or clustering unknown to this release is reset to
    default.
    """
    project, values = OpenProject(stored.project_data, jobs), stored.view.values
    if "extent" in values and parse_extent(values["extent"]) != project.history.extent:
        # After a crash the view state is older than the edits, so these may refer to removed ranks or entries.
        values = {key: value for key, value in values.items() if key not in ("settings", "clustering")}
    project.dataset = stored.apply_view(project.dataset)
    project.tree = tree = stored.view.tree
    if tree:
        _ = tree.dendrogram.shape, tree.phylogeny.depths, tree.phylogeny.clade_ends  # precomputed off the GUI thread
    project.settings = finders.normalise_settings(values.get("settings", {}))
    method, order = values.get("method"), values.get("order")
    project.method = method if method in finders.FINDERS else None
    is_usable = order in orders.ORDER_NAMES and (tree or order != orders.BY_TREE)
    project.order_name = order if is_usable else None
    with suppress(TypeError, KeyError, InputError):
        request = ClusteringRequest(**values["clustering"])
        request.validate_settings()
        project.request = request
    project.select_entries(entry for entry in values.get("selection", ()) if 0 <= entry < len(project.dataset))
    project.view_state = ViewStore.from_json(values.get("remembered"))
    return project
