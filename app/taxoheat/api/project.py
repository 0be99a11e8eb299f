"""The API's project: entries by id, taxa by name, and tables as DataFrames."""

import operator
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

import pandas as pd

from taxoheat.api import frames, window_process
from taxoheat.api.arguments import FilePath, normalise_read_options, to_path
from taxoheat.api.cells import CellMethods
from taxoheat.api.clusters import ClusterMethods
from taxoheat.api.in_memory import DataArgument, TableArgument, to_data_input, to_table_input
from taxoheat.api.lookup import Ids, TaxonName
from taxoheat.api.notices import translate_errors, warn_notices
from taxoheat.api.outputs import OutputMethods
from taxoheat.api.sites import SequenceMethods
from taxoheat.core.errors import InputError
from taxoheat.curation import edits
from taxoheat.curation.comparison import Difference
from taxoheat.curation.merge import Conflict
from taxoheat.distances import measures
from taxoheat.finders.soscc.classifier import PAPER_SETTINGS
from taxoheat.formats.exports import newick
from taxoheat.formats.exports.reports.curation_tables import build_curated_table
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.finding import Finding
from taxoheat.phylo.methods import DEFAULT_METHOD
from taxoheat.storage.reader import read_revision
from taxoheat.storage.saving import check_overwritable
from taxoheat.workbench import project as inner
from taxoheat.workbench import remeasure, trees
from taxoheat.workbench.acceptance import plan_acceptance
from taxoheat.workbench.autosave import write_project
from taxoheat.workbench.lazy_jobs import LazyJobRunner
from taxoheat.workflows import names
from taxoheat.workflows.additions import read_addition
from taxoheat.workflows.finders import DEFAULT_FINDER, FINDERS, normalise_settings
from taxoheat.workflows.inputs import measurement
from taxoheat.workflows.merge import merge_file
from taxoheat.workflows.opinions import read_second_opinion


class Project(CellMethods, ClusterMethods, OutputMethods, SequenceMethods):
    """A taxonomy under curation, with its distances and its history. Get one from `read`, `example` or `open_project`.

    Entries are given as one id, several, or a DataFrame whose index holds them. A taxon is given by its name, as
    "Parent;Name", or as a list of names from the top rank down. Each edit is one step for `undo`.
    """

    def __init__(self, project: inner.OpenProject, revision: str | None = None) -> None:
        self._revisions = {revision}  # of the files read or written, whose edits this project already has
        self._set_project(project)

    def _set_project(self, project: inner.OpenProject) -> None:
        self._project = project
        project.jobs = self._jobs = LazyJobRunner()

    def __repr__(self) -> str:
        project = self._project
        counts = f"{len(project.dataset):,} entries; edits in force: {project.history.position:,}"
        return f"<taxoheat.Project {project.dataset.name!r}, {counts}>"

    @property
    def taxonomy(self) -> pd.DataFrame:
        """A copy of the taxonomy with the edits in force, by id, with the columns of `taxonomy.tsv`."""
        project = self._project
        return frames.from_taxonomy_table(
            build_curated_table(project.dataset, project.loaded, project.curation, project.curation)
        )

    @property
    def distances(self) -> pd.DataFrame:
        """The matrix in use, as a read-only view in float32. NaN is unknown, and infinity too far to measure."""
        return frames.from_matrix(self._project.dataset.distances.to_dense())

    @property
    def findings(self) -> pd.DataFrame:
        """The findings that await a decision, by id, most certain first. After an edit the finder runs again."""
        return frames.from_findings(self._project.dataset, self._get_report().findings)

    @property
    def taxon_findings(self) -> pd.DataFrame:
        """The findings about whole taxa. `taxon` is a lineage, which the edits accept."""
        return frames.from_taxon_findings(self._project.curation.ranks, self._get_report().taxa)

    @property
    def history(self) -> pd.DataFrame:
        """The edits in force, oldest first."""
        history = self._project.history
        return frames.from_edits(self._project.dataset.ids, history.applied_edits)

    def find(
        self,
        method: str = DEFAULT_FINDER,
        *,
        percentile: float = PAPER_SETTINGS.percentile,
        neighbour: int = PAPER_SETTINGS.neighbour,
        rank: str | None = None,
        ids: Ids | None = None,
    ) -> pd.DataFrame:
        """Choose the finder, and return `findings`. The settings are SOSCC's; the classifiers take `rank` too."""
        project = self._project
        settings: dict[str, Any] = {"percentile": percentile, "neighbour": operator.index(neighbour), "rank": rank}
        if ids is not None:
            settings["ids"] = tuple(project.dataset.ids[entry] for entry in self._resolve_entries(ids))
        previous = project.method or DEFAULT_FINDER, project.settings
        try:
            project.settings = normalise_settings(dict.fromkeys(FINDERS, settings))
            project.run_finders(method)
            return self.findings
        except BaseException:
            project.settings = previous[1]
            project.run_finders(previous[0])
            raise

    def _get_findings(self, ids: Ids) -> list[Finding]:
        """Return the findings on `ids` as they were last read, so that a decision never applies to an unseen
        proposal.
        """
        project, entries = self._project, self._resolve_entries(ids)
        findings_by_entry = defaultdict(list)
        for finding in project.findings if project.review else self._get_report().findings:
            findings_by_entry[finding.entry].append(finding)
        if ids_without_findings := [project.dataset.ids[entry] for entry in entries if entry not in findings_by_entry]:
            raise InputError(f"no finding awaits a decision on {format_examples(ids_without_findings)}")
        selected = [finding for entry in entries for finding in findings_by_entry[entry]]
        if isinstance(ids, pd.DataFrame) and {"kind", "marker", "group"} <= set(ids.columns):  # rows of `findings`
            rows = set(zip(ids.index, ids["kind"], ids["marker"], ids["group"], strict=True))
            selected = [
                item
                for item in selected
                if (project.dataset.ids[item.entry], item.kind, item.marker, item.group) in rows
            ]
        return selected

    def accept(self, ids: Ids) -> None:
        """Apply the proposals for these entries. A doubtful finding is never applied."""
        acceptance = plan_acceptance(self._project, self._get_findings(ids))
        if skipped_count := acceptance.skipped_count:
            warn_notices(
                [f"Doubtful findings and others that propose nothing, which were not applied: {skipped_count:,}."]
            )
        acceptance.apply_to(self._project)

    def reject(self, ids: Ids) -> None:
        """Keep these entries as filed. No finder raises them again unless they move."""
        edits.reject_findings(self._project, self._get_findings(ids))

    def move(self, ids: Ids, taxon: TaxonName, why: str = "") -> None:
        """Refile entries in `taxon`, which may be new. Their names below its rank are preserved."""
        edits.move_entries(self._project, self._resolve_entries(ids), self._resolve_taxon(taxon), why)

    def rename(self, taxon: TaxonName, name: str, why: str = "") -> None:
        """Rename a taxon. If a sister has the name already, the two merge."""
        edits.rename_taxon(self._project, self._resolve_taxon(taxon), name, why)

    def merge(self, taxon: TaxonName, into: TaxonName, why: str = "") -> None:
        """Join a taxon to another of its rank, whose name stays."""
        source, target = self._resolve_taxon(taxon), self._resolve_taxon(into)
        priority = names.describe_name_priority(self._project.curation, source, target)
        edits.merge_taxon(self._project, source, target, why)
        warn_notices([f"{priority} To keep it, undo and merge the other way round."] if priority else [])

    def merge_project(self, path: FilePath, *, carry_on: bool = False) -> pd.DataFrame:
        """Merge the data and edits of the project at `path`, and return the conflicts, by id.

        With `carry_on`, that project is on an older release, and the entries that this release withdrew are not added.
        """
        merged = merge_file(self._project, to_path(path), is_carry_on=carry_on)
        merged.apply_to(self._project)
        return pd.DataFrame(merged.conflicts, columns=list(Conflict._fields), dtype=str).set_index("id")

    def compare(self, path: FilePath) -> pd.DataFrame:
        """Queue the differences from a taxonomy, a project or SATIVA's list as conflicts, and return them by id."""
        opinion = read_second_opinion(self._project, to_path(path))
        opinion.apply_to(self._project)
        return pd.DataFrame(opinion.comparison.differences, columns=list(Difference._fields)).set_index("id")

    def use_checklist(self, path: FilePath) -> None:
        """Check the names against this checklist from now on. The part that concerns the project stays with it."""
        names.use_checklist(self._project, names.read_checklist(self._project, to_path(path)))

    def reparent(self, taxon: TaxonName, parent: TaxonName, why: str = "") -> None:
        """Put a taxon under another parent, which may be new."""
        edits.reparent_taxon(self._project, self._resolve_taxon(taxon), self._resolve_taxon(parent), why)

    def exclude(self, ids: Ids, excluded: bool = True, why: str = "") -> None:
        """Take entries out of their taxa, or restore them."""
        if isinstance(excluded, str):
            raise TypeError(f"`excluded` must be True or False, got {excluded!r}; give a reason as `why=`")
        edits.set_excluded(self._project, self._resolve_entries(ids), excluded, why)

    def trust(self, ids: Ids, trusted: bool = True) -> None:
        """Mark entries as types, which no finder moves, or clear the mark."""
        edits.set_trusted(self._project, self._resolve_entries(ids), trusted, self._project.findings)

    @property
    def markers(self) -> list[str]:
        """The names of the markers. The first is in use until `use_marker` chooses another."""
        return [marker.name for marker in self._project.dataset.markers]

    def use_marker(self, name: str) -> None:
        """Choose the marker for `distances`, clusters, trees and figures. The finders use all of them."""
        self._project.use_marker(name)

    def add(
        self,
        data: DataArgument,
        taxonomy: TableArgument | None = None,
        *,
        marker: str | None = None,
        existing: str | None = None,
        ids: Iterable[object] | None = None,
        **options: Any,
    ) -> None:
        """Add new entries, or under a new name another marker. The data and the options are those of `read`.

        `existing` says what to do with ids that the marker has already: "skip" or "rename".
        """
        options = normalise_read_options(options)
        files = [to_data_input(data, ids)]
        files += [] if taxonomy is None else [to_table_input(taxonomy, options.get("id_column"))]
        with translate_errors():
            addition = read_addition(self._project, files, marker, existing, ReadOptions(**options))
        addition.apply_to(self._project)
        warn_notices(addition.notices)

    def undo(self) -> None:
        """Undo the last applied edit, if there is one."""
        self._project.undo()

    def redo(self) -> None:
        """Redo the last undone edit, if there is one."""
        self._project.redo()

    def measure(self, metric: str, **settings: Any) -> None:
        """Recompute the distances by `metric`, and make them the active distances."""
        notices: list[str] = []
        measures.validate_measure(metric, measurement.require_sequences(self._project.dataset), in_memory=False)
        remeasure.remeasure_project(self._project, metric, settings, notices.extend)
        warn_notices(notices)

    def build_tree(
        self,
        method: str = DEFAULT_METHOD,
        outgroup: Ids | None = None,
        ids: Ids | None = None,
        *,
        bootstrap: int = 0,
        seed: int = 0,
    ) -> str:
        """Build the project's tree of all the entries or of `ids`, by "nj" or "upgma", and return it as Newick.

        Without an outgroup, a neighbour-joining tree is rooted at its midpoint. `bootstrap` is a number of replicates.
        """
        project, entries = self._project, None if outgroup is None else self._resolve_entries(outgroup)
        trees.build_tree(
            project, method, None if ids is None else self._resolve_entries(ids), operator.index(bootstrap), seed
        )
        if entries is not None:
            trees.root_tree(project, entries)
        warn_notices(trees.get_tree_notices(project))
        assert project.tree
        return newick.format_newick(project.tree.phylogeny)

    def save(self, path: FilePath, *, overwrite: bool = False) -> None:
        """Write a project file. Without `overwrite`, one that holds edits that were made elsewhere is refused."""
        target = to_path(path)
        if not overwrite and target.exists() and read_revision(target) not in self._revisions:
            check_overwritable(target)
        write_project(self._project, target)
        self._revisions.add(read_revision(target))

    def show(self) -> None:
        """Open the window on this project, and block until it is closed.

        The edits made there are then in this project.
        """
        window_process.show_project(self._project, self._set_project)
