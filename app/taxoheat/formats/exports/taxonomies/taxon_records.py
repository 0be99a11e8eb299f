"""Formats with one record per taxon: NCBI's taxdump and a Darwin Core checklist.

A gap or a placeholder is not a taxon, so its descendants attach to the nearest named ancestor. A taxon's id is a hash
of the ranks and names down to it, and so is independent of the other taxa and of the row order.
"""

import hashlib
import json
from collections import Counter, defaultdict
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

from taxoheat.formats.exports.taxonomies.format_constraints import (
    ExportTable,
    make_cell_sanitiser,
    sanitise_sequence_id,
)
from taxoheat.formats.output.atomic_write import write_lines, write_table
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.formats.text.cells import format_examples
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.taxonomy import Lineage
from taxoheat.nomenclature.scientific_name import parse_name

ROOT_TAXON_ID = 1
TAXDUMP_FILES = ("nodes.dmp", "names.dmp", "taxid.map", "merged.dmp", "delnodes.dmp")
_MAX_TAXON_ID = 2**31 - 1  # readers store a taxon id in a signed 32-bit integer

type RankedPath = tuple[tuple[str, str], ...]
"""A taxon, as the (rank, name) pairs of its named ranks from the top down. It is empty for the root."""


@dataclass(frozen=True)
class _TaxonIndex:
    taxon_ids: dict[RankedPath, int]  # parents before children, without the root
    row_taxa: list[RankedPath]  # the taxon of each row

    def get_taxon_id(self, taxon: RankedPath) -> int:
        return self.taxon_ids.get(taxon, ROOT_TAXON_ID)


def _get_ranked_path(export: ExportTable, lineage: Lineage) -> RankedPath:
    return tuple((rank, name) for rank, name in zip(export.ranks, lineage, strict=True) if export.rule.is_name(name))


def _hash_taxon(taxon: RankedPath) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(taxon).encode()).digest()[:8])


def _build_taxon_index(export: ExportTable) -> _TaxonIndex:
    path_by_lineage = {lineage: _get_ranked_path(export, lineage) for lineage in set(export.lineages)}
    taxon_ids, used_ids, collisions = {}, set(), []
    for taxon in sorted(
        {ranked_path[:depth] for ranked_path in path_by_lineage.values() for depth in range(1, len(ranked_path) + 1)}
    ):
        taxon_id = ROOT_TAXON_ID + 1 + _hash_taxon(taxon) % (_MAX_TAXON_ID - ROOT_TAXON_ID)
        if taxon_id in used_ids:
            collisions.append(repr(taxon[-1][1]))
        while taxon_id in used_ids:
            taxon_id = taxon_id + 1 if taxon_id < _MAX_TAXON_ID else ROOT_TAXON_ID + 1
        taxon_ids[taxon] = taxon_id
        used_ids.add(taxon_id)
    export.report_items("taxa whose number was taken by another, and may differ in a later export", collisions)
    placeholders = sorted(
        {name for name in chain.from_iterable(path_by_lineage) if name and not export.rule.is_name(name)}
    )
    if placeholders:
        export.add_notice(f"these are not names, and were given no taxon: {format_examples(placeholders, 20)}.")
    return _TaxonIndex(taxon_ids, [path_by_lineage[lineage] for lineage in export.lineages])


def _collect_synonyms(table: TaxonomyTable, export: ExportTable, taxa: _TaxonIndex) -> dict[RankedPath, list[str]]:
    """Return the former names of each taxon, except those that a sister taxon now has."""
    synonyms = defaultdict(set)
    for name, lineage in zip(table.ids, table.lineages, strict=True):
        for rank, former in table.former_names.get(name, ()):
            ranked_path = _get_ranked_path(export, lineage)
            taxon = next((ranked_path[: index + 1] for index, pair in enumerate(ranked_path) if pair[0] == rank), ())
            if taxon in taxa.taxon_ids and (*taxon[:-1], (rank, former)) not in taxa.taxon_ids:
                synonyms[taxon].add(former)
    return {taxon: sorted(names) for taxon, names in sorted(synonyms.items())}


def _format_dump_line(*fields: object) -> str:
    return "\t|\t".join(map(str, fields)) + "\t|"


def write_taxdump(table: TaxonomyTable, output_directory: Path) -> tuple[str, ...]:
    export = ExportTable(table, output_directory)
    export.sanitise_ids(sanitise_sequence_id)
    taxa = _build_taxon_index(export)  # ids are hashed from the original names, before sanitising
    synonyms = _collect_synonyms(table, export, taxa)
    sanitise_field = make_cell_sanitiser(r"\|")
    replacements = export.sanitise_names(sanitise_field)
    name_counts = Counter(taxon[-1][1] for taxon in taxa.taxon_ids)
    unused = ("", 0, 0, 1, 0, 0, 0, 0, 0, "")  # NCBI's division, genetic codes, flags and comment
    nodes = [_format_dump_line(ROOT_TAXON_ID, ROOT_TAXON_ID, "no rank", *unused)]
    names = [_format_dump_line(ROOT_TAXON_ID, "root", "", "scientific name")]
    for taxon, taxon_id in taxa.taxon_ids.items():
        rank, name = taxon[-1]
        unique = f"{replacements[name]} <{taxon_id}>" if name_counts[name] > 1 else ""
        nodes.append(_format_dump_line(taxon_id, taxa.get_taxon_id(taxon[:-1]), sanitise_field(rank.lower()), *unused))
        names.append(_format_dump_line(taxon_id, replacements[name], unique, "scientific name"))
        names += [
            _format_dump_line(taxon_id, sanitise_field(former), "", "synonym") for former in synonyms.get(taxon, ())
        ]
    id_map = [f"{name}\t{taxa.get_taxon_id(taxon)}" for name, taxon in zip(export.ids, taxa.row_taxa, strict=True)]
    with OverwritePolicy().write_staged_directory(output_directory, TAXDUMP_FILES) as staged:
        for name, lines in zip(TAXDUMP_FILES, (nodes, names, id_map, [], []), strict=True):
            write_lines(staged / name, lines)
    return export.notices


def write_dwc(table: TaxonomyTable, path: Path) -> tuple[str, ...]:
    export = ExportTable(table, path)
    export.filter_rows(
        [any(map(export.rule.is_name, lineage)) for lineage in export.lineages], "without a name at any rank"
    )
    taxa, binomials = _build_taxon_index(export), []

    def get_full_name(taxon: RankedPath, name: str) -> str:
        genus = next((ancestor for level, ancestor in taxon if level.lower() == "genus"), None)
        if taxon[-1][0].lower() == "species" and genus and parse_name(name).is_epithet:
            binomial = f"{parse_name(genus).name_without_authors} {name}"
            binomials.append(f"{name!r} → {binomial!r}")
            return binomial
        return name

    records: list[list[object]] = []
    for taxon, taxon_id in taxa.taxon_ids.items():
        rank, name = taxon[-1]
        higher = " | ".join(ancestor for _, ancestor in taxon[:-1])
        records.append([taxon_id, taxa.taxon_ids.get(taxon[:-1]), get_full_name(taxon, name), rank.lower(), higher])
    header = ["taxonID", "parentNameUsageID", "scientificName", "taxonRank", "higherClassification"]
    synonyms = _collect_synonyms(table, export, taxa)
    if synonyms:
        header += ["acceptedNameUsageID", "taxonomicStatus"]
        records = [[*record, record[0], "accepted"] for record in records]
    for taxon, names in synonyms.items():
        taxon_id, rank = taxa.taxon_ids[taxon], taxon[-1][0].lower()
        for index, name in enumerate(names, 1):
            records.append([f"{taxon_id}-{index}", None, get_full_name(taxon, name), rank, "", taxon_id, "synonym"])
    export.report_items(
        "epithets were given their genus, since scientificName needs a binomial", (), binomials, "likewise"
    )
    return export.notices + write_table(path, header, records)
