"""The tree of an open project: the jobs that build, import, root and save it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import ClassVar

from taxoheat.core.progress import Progress
from taxoheat.formats import reading
from taxoheat.formats.exports import newick
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.model.phylogeny import Phylogeny, Tree
from taxoheat.phylo import methods
from taxoheat.phylo.bootstrap import DEFAULT_REPLICATE_COUNT
from taxoheat.workbench.job_ids import JobId
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows import local_trees
from taxoheat.workflows.aligned_rows import can_align_marker
from taxoheat.workflows.trees import (
    TreeWithNotices,
    attach_phylogeny,
    build_distance_tree,
    root_tree_at_midpoint,
    root_tree_on_outgroup,
)
lazy from taxoheat.workbench.remeasure import MEASURES, get_measure_settings


@dataclass(frozen=True)
class TreeState:
    KEY: ClassVar[str] = "tree"
    notices: tuple[str, ...] = ()


@dataclass(frozen=True)
class TreeMeasure:
    """The measure from which the project's tree was built. `title` is empty for an imported tree."""

    KEY: ClassVar[str] = "tree-measure"
    title: str = ""
    settings: Mapping[str, float | int | bool | str | None] = field(default_factory=dict)


def get_tree_notices(project: OpenProject) -> tuple[str, ...]:
    return project.view_state.load(TreeState).notices


def _describe_active_measure(project: OpenProject) -> TreeMeasure:
    name = project.measure
    return (
        TreeMeasure(MEASURES[name].title, get_measure_settings(project, name))
        if name in MEASURES
        else TreeMeasure(name)
    )


def get_stale_tree_warning(project: OpenProject) -> str:
    """Return a warning if the tree was built from distances other than the active ones, otherwise ""."""
    source = project.view_state.load(TreeMeasure)
    if not (project.tree and source.title):
        return ""
    current = _describe_active_measure(project)
    if source == current:
        return ""
    text = f"Tree built from other distances: {source.title}"
    return f"{text}, with other settings" if source.title == current.title else text


def _replace_tree(
    project: OpenProject, make_tree: Callable[[Progress], TreeWithNotices], source: TreeMeasure | None = None
) -> None:
    def prepare_tree(progress: Progress) -> TreeWithNotices:
        progress("Preparing the tree", 0.0)
        tree, notices = make_tree(progress)
        _ = tree.dendrogram.shape, tree.phylogeny.depths, tree.phylogeny.clade_ends  # precomputed off the GUI thread
        return tree, notices

    def on_success(result: TreeWithNotices) -> None:
        project.view_state.save(TreeState(result[1]))
        project.view_state.save(source or TreeMeasure())
        project.set_tree(result[0])

    project.jobs.submit_job(JobId.BUILD_TREE, prepare_tree, on_success)


def build_tree(
    project: OpenProject,
    method: str = methods.DEFAULT_METHOD,
    entries: Sequence[int] | None = None,
    replicate_count: int = 0,
    seed: int = 0,
) -> None:
    """Build the project's tree of `entries`, by default all, including excluded ones.

    An unrooted tree is midpoint-rooted.
    """
    dataset = project.dataset

    def make_tree(progress: Progress) -> TreeWithNotices:
        if replicate_count:
            tree = local_trees.build_bootstrap_tree(dataset, entries, method, replicate_count, seed, progress)
        else:
            tree = build_distance_tree(dataset.distances, method, progress, entries)
        progress("Rooting the tree", 0.0)
        return tree if methods.METHODS[method].is_rooted else root_tree_at_midpoint(tree), ()

    _replace_tree(project, make_tree, _describe_active_measure(project))


@dataclass(frozen=True)
class TreeBuild:
    """A way to build the project's tree, as the window offers it."""

    title: str
    method: str = methods.DEFAULT_METHOD
    is_of_selection: bool = False
    replicate_count: int = 0

    @property
    def is_default(self) -> bool:
        return self.method == methods.DEFAULT_METHOD and not self.replicate_count

    def can_start(self, project: OpenProject) -> bool:
        if self.is_of_selection:
            return len(project.selection) > 2
        return not self.replicate_count or can_align_marker(project.dataset.marker)

    def start_job(self, project: OpenProject) -> None:
        build_tree(project, self.method, project.selection if self.is_of_selection else None, self.replicate_count)


TREE_BUILDS = frozendict(
    {
        **{name: TreeBuild(method.title, name) for name, method in methods.METHODS.items()},
        **{
            f"{name}-selection": TreeBuild(f"{method.title} of the selection", name, is_of_selection=True)
            for name, method in methods.METHODS.items()
        },
        "bootstrap": TreeBuild("Neighbour joining with bootstrap", replicate_count=DEFAULT_REPLICATE_COUNT),
    }
)


def import_tree(project: OpenProject, path: Path) -> None:
    dataset = project.dataset

    def make_tree(progress: Progress) -> TreeWithNotices:
        loaded = reading.read_file(path, progress, role=reading.TREE)
        assert isinstance(loaded.content, Phylogeny)
        tree, notices = attach_phylogeny(dataset, loaded.content, path.name)
        return tree, notices + loaded.notices

    _replace_tree(project, make_tree)


def attach_input_tree(project: OpenProject) -> None:
    """Use the tree that was loaded with the data, unless `project` already has a tree."""
    dataset, phylogeny = project.dataset, project.dataset.phylogeny
    if phylogeny and project.tree is None:
        _replace_tree(project, lambda _: attach_phylogeny(dataset, phylogeny))


def root_tree(project: OpenProject, outgroup: Sequence[int] | None = None) -> None:
    """Root the project's tree on `outgroup`, or at the midpoint if that is None."""
    tree = project.tree

    def make_tree(progress: Progress) -> TreeWithNotices:
        assert tree
        return (root_tree_at_midpoint(tree), ()) if outgroup is None else root_tree_on_outgroup(tree, outgroup)

    if tree:
        _replace_tree(project, make_tree, project.view_state.load(TreeMeasure))


def save_tree(project: OpenProject, tree: Tree, path: Path, on_success: Callable[[tuple[str, ...]], None]) -> None:
    def write_tree(progress: Progress) -> tuple[str, ...]:
        with OverwritePolicy(sources, overwrite=True).write_staged_file(
            path
        ) as staging_path:  # confirmed in the file dialog
            return newick.write_newick(tree.phylogeny, staging_path)

    sources = project.dataset.sources
    project.jobs.submit_job(JobId.SAVE_TREE, write_tree, on_success)
