"""Reference sequences for classifiers, as FASTA without gaps and with a sequence on one line."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import combining, normalize

from taxoheat.formats.exports.taxonomies.format_constraints import (
    ExportTable,
    make_sanitiser,
    sanitise_sequence_id,
    sanitise_word,
)
from taxoheat.formats.exports.taxonomies.lineage_strings import LINNAEAN_RANKS, sanitise_lineage_field
from taxoheat.formats.exports.taxonomies.species import SpeciesRanks
from taxoheat.formats.output.atomic_write import write_lines
from taxoheat.model.entries import TaxonomyTable
from taxoheat.nomenclature.ranks import RANK_PREFIXES
from taxoheat.nomenclature.scientific_name import parse_name

_SINTAX_RANKS = ("domain", "kingdom", *LINNAEAN_RANKS[1:], "strain")
GAPS = b"-?*"
_NUCLEOTIDES = b"ACGTURYSWKMBDHVNX"
_TO_DNA = bytes.maketrans(b"UX", b"TN")
_sanitise_sintax_field = make_sanitiser(r"[,;\s]")


@dataclass(frozen=True, eq=False)
class ReferenceDatabase:
    """A taxonomy, with the `residues` and `organisms` by id of the entries that have them."""

    table: TaxonomyTable
    residues: Mapping[str, bytes]
    organisms: Mapping[str, str] = field(default_factory=dict)


def _select_sequences(reference: ReferenceDatabase, export: ExportTable, ids: Iterable[str]) -> list[str]:
    """Drop the rows of `export` without a sequence, and return the other sequences as DNA."""
    sequences = [reference.residues.get(name, b"").translate(None, GAPS) for name in ids]
    export.filter_rows([bool(sequence) for sequence in sequences], "without a sequence")
    if any(sequence.translate(None, _NUCLEOTIDES) for sequence in sequences):
        export.add_notice("the sequences are not nucleotides, which mothur, DADA2 and SINTAX need.")
    elif any(b"U" in sequence or b"X" in sequence for sequence in sequences):
        export.add_notice("U was written as T, and X as N.")
        sequences = [sequence.translate(_TO_DNA) for sequence in sequences]
    return [sequence.decode() for sequence in sequences if sequence]


def _write_records(path: Path, headers: Iterable[str], sequences: Iterable[str]) -> None:
    write_lines(path, (f">{header}\n{sequence}" for header, sequence in zip(headers, sequences, strict=True)))


def write_fasta(reference: ReferenceDatabase, path: Path) -> tuple[str, ...]:
    export = ExportTable(reference.table, path)
    ids = export.ids
    # Before any row is dropped, so that ids are numbered as in the taxonomy file.
    export.sanitise_ids(sanitise_sequence_id)
    sequences = _select_sequences(reference, export, ids)
    _write_records(path, export.ids, sequences)
    return export.notices


def _sanitise_dada2_genus(genus: str) -> str:
    """Join `Candidatus` or a hybrid sign to the name that follows, since `addSpecies` matches the first word."""
    name, words = parse_name(genus), sanitise_lineage_field(genus).split(" ")
    prefix_length = next((index for index, word in enumerate(words) if name.uninomial in word), 0)
    return " ".join(["_".join(words[: prefix_length + 1]), *words[prefix_length + 1 :]])


def write_dada2(reference: ReferenceDatabase, path: Path) -> tuple[str, ...]:
    export = ExportTable(reference.table, path)
    export.drop_unranked_clades()
    export.drop_unnamed_rows()
    sequences = _select_sequences(reference, export, export.ids)
    genera = set(map(SpeciesRanks(tuple(export.ranks), export.rule).get_genus, set(export.lineages)))
    export.sanitise_names(lambda name: _sanitise_dada2_genus(name) if name in genera else sanitise_lineage_field(name))
    export.fill_gaps(fill_trailing=False)
    top, *lower = (rank.casefold() for rank in export.ranks)
    if top not in ("domain", "kingdom", "superkingdom") or tuple(lower) != LINNAEAN_RANKS[1 : len(export.ranks)]:
        export.add_notice(
            f"give assignTaxonomy these taxLevels, since they are not its default: {', '.join(export.ranks)}."
        )
    _write_records(path, (";".join(lineage) + ";" for lineage in export.lineages), sequences)
    return export.notices


def write_dada2_species(reference: ReferenceDatabase, path: Path) -> tuple[str, ...]:
    """Write headers `>id Genus epithet`.

    The genus is spelt as in the lineage, since `addSpecies` drops species of other genera. A species of another genus
    is left out: its epithet and the lineage's genus would make a name that nobody published.
    """
    export, ranks = ExportTable(reference.table, path), SpeciesRanks(reference.table.ranks, reference.table.rule)
    ids = export.ids
    export.sanitise_ids(sanitise_sequence_id)
    originals = dict(zip(export.ids, ids, strict=True))
    species, contradictory_ids = {}, set()
    for name, lineage in zip(export.ids, export.lineages, strict=True):
        binomial = ranks.get_binomial(lineage, reference.organisms.get(originals[name], ""))
        if binomial and (genus := ranks.get_genus(lineage) or binomial.genus):
            # DADA2 reads one word as the genus, and matches it with a longer name that begins with it.
            species[name] = f"{_sanitise_dada2_genus(genus).split()[0]} {binomial.epithet}"
            if not binomial.is_in_genus(genus):
                contradictory_ids.add(name)
    export.filter_rows([name in species for name in export.ids], "without a genus and a species")
    export.filter_rows([name not in contradictory_ids for name in export.ids], "named as a species of another genus")
    sequences = _select_sequences(reference, export, [originals[name] for name in export.ids])
    _write_records(path, (f"{name} {species[name]}" for name in export.ids), sequences)
    return export.notices


def _sanitise_sintax_name(name: str) -> str:
    """Return `name` without accents. A letter that has no ASCII form is written as its code point."""
    unaccented = _sanitise_sintax_field(
        "".join(character for character in normalize("NFKD", name) if not combining(character))
    )
    return re.sub(r"[^ -~]", lambda match: "x" if match[0] == "×" else f"u{ord(match[0]):04X}", unaccented)


def write_sintax(reference: ReferenceDatabase, path: Path) -> tuple[str, ...]:
    export = ExportTable(reference.table, path)
    export.select_ranks(_SINTAX_RANKS, optional=("kingdom",))
    export.drop_unnamed_rows()
    sequences = _select_sequences(reference, export, export.ids)
    export.sanitise_ids(lambda name: sanitise_word(_sanitise_sintax_name(name)))
    export.sanitise_names(_sanitise_sintax_name)
    fields = (
        ",".join(f"{RANK_PREFIXES[rank]}:{name}" for rank, name in zip(export.ranks, lineage, strict=True) if name)
        for lineage in export.lineages
    )
    _write_records(path, map("{};tax={};".format, export.ids, fields, strict=True), sequences)
    return export.notices
