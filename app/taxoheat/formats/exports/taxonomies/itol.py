"""A tree and a colour strip for each rank, to upload to iTOL. A taxonomy can also be converted to a tree."""

import colorsys
import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from taxoheat.formats.exports import newick
from taxoheat.formats.exports.taxonomies.format_constraints import ExportTable, sanitise_cell
from taxoheat.formats.output.atomic_write import write_lines
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.taxonomy import Taxon, list_path_taxa

TREE_FILE, STRIP_FILE = "tree.nwk", "strip-{}.txt"
FILE_PATTERNS = (TREE_FILE, STRIP_FILE.format("*"))
# The largest taxa get Okabe and Ito's colour-blind-safe palette.
_COLOURS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#f0e442")
_MAX_LEGEND_TAXON_COUNT = 30


@dataclass(frozen=True, eq=False)
class AnnotatedTree:
    """A tree whose tips are labelled with the ids of `table`."""

    phylogeny: Phylogeny
    table: TaxonomyTable


def build_classification_tree(table: TaxonomyTable, path: Path) -> tuple[Phylogeny, tuple[str, ...]]:
    """Return a tree without branch lengths, with the taxa as inner nodes and the entries as tips, and notices."""
    export = ExportTable(table, path)
    names, nodes = [""], dict[Taxon, int]()
    children: list[list[int]] = [[]]

    def add_node(name: str, parent: int) -> int:
        children[parent].append(len(names))
        children.append([])
        names.append(name)
        return len(names) - 1

    for name, lineage in zip(export.ids, export.lineages, strict=True):
        parent = 0
        for taxon in list_path_taxa(export.rule.to_path(lineage)):
            parent = nodes[taxon] = nodes.get(taxon) or add_node(taxon[-1], parent)
        add_node(name, parent)
    export.add_notice("the tree is the classification itself, and has no branch lengths.")
    return Phylogeny.from_children(children, [math.nan] * len(names), names, 0), export.notices


def _get_colour(index: int) -> str:
    if index < len(_COLOURS):
        return _COLOURS[index]
    levels = colorsys.hls_to_rgb(index * 0.618034 % 1, 0.35 + 0.4 * (index * 0.754878 % 1), 0.6)
    return "#" + bytes(round(255 * level) for level in levels).hex()


def _iter_strip_lines(rank: str, assignments: Sequence[tuple[str, Taxon]]) -> Iterator[str]:
    sizes = Counter(taxon for _, taxon in assignments)
    taxa = sorted(sizes, key=lambda taxon: (-sizes[taxon], taxon))
    colours = {taxon: _get_colour(index) for index, taxon in enumerate(taxa)}
    name_counts = Counter(taxon[-1] for taxon in taxa)
    labels = {
        taxon: taxon[-1] if name_counts[taxon[-1]] == 1 else sanitise_cell(f"{taxon[-1]} ({';'.join(taxon[:-1])})")
        for taxon in taxa
    }
    legend_taxa = taxa[:_MAX_LEGEND_TAXON_COUNT]
    yield from ("DATASET_COLORSTRIP", "SEPARATOR TAB", f"DATASET_LABEL\t{rank}", f"COLOR\t{_COLOURS[0]}")
    yield f"LEGEND_TITLE\t{rank}" + (
        f" (the {_MAX_LEGEND_TAXON_COUNT} largest)" if len(taxa) > _MAX_LEGEND_TAXON_COUNT else ""
    )
    yield "\t".join(["LEGEND_SHAPES", *"1" * len(legend_taxa)])
    yield "\t".join(["LEGEND_COLORS", *(colours[taxon] for taxon in legend_taxa)])
    yield "\t".join(["LEGEND_LABELS", *(labels[taxon] for taxon in legend_taxa)])
    yield "DATA"
    yield from (f"{name}\t{colours[taxon]}\t{labels[taxon]}" for name, taxon in assignments)


def write_itol(annotated: AnnotatedTree, output_directory: Path) -> tuple[str, ...]:
    tree, export = annotated.phylogeny, ExportTable(annotated.table, output_directory, keep_excluded=True)
    tips = set(tree.tip_names)
    export.filter_rows([name in tips for name in export.ids], "absent from the tree")
    # In a strip file `#` starts a comment, and `A|B` denotes the ancestor of A and B.
    id_replacements = export.sanitise_ids(lambda name: sanitise_cell(name).replace("|", "_"), tips)
    paths = [export.rule.to_path(lineage) for lineage in export.lineages]
    name_replacements = export.sanitise_names(sanitise_cell)
    paths = [tuple(name and name_replacements[name] for name in path) for path in paths]
    names = (id_replacements[name] if is_tip else name for name, is_tip in zip(tree.names, tree.is_tip, strict=True))
    with OverwritePolicy().write_staged_directory(output_directory, FILE_PATTERNS) as staged:
        newick.write_newick(replace(tree, names=tuple(names)), staged / TREE_FILE)
        for depth, rank in enumerate(export.ranks, 1):
            assignments = [
                (name, path[:depth]) for name, path in zip(export.ids, paths, strict=True) if path[depth - 1]
            ]
            if assignments:
                slug = re.sub(r"\W", "_", rank[:40], flags=re.ASCII)
                write_lines(
                    staged / STRIP_FILE.format(f"{depth}-{slug}"), _iter_strip_lines(sanitise_cell(rank), assignments)
                )
    return export.notices
