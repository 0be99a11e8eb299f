"""The registry of writers, from which the options of `convert` and the GUI's format list are built."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from taxoheat.core.errors import InputError
from taxoheat.formats.exports import newick
from taxoheat.formats.exports.matrices import phylip, square, streaming
from taxoheat.formats.exports.reports import change_log
from taxoheat.formats.exports.reports.change_log import ChangeLog
from taxoheat.formats.exports.taxonomies import itol, lineage_strings, rank_table, references, taxon_records, workbook
from taxoheat.formats.exports.taxonomies.itol import AnnotatedTree
from taxoheat.formats.exports.taxonomies.references import ReferenceDatabase
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.phylogeny import Phylogeny


@dataclass(frozen=True)
class FormatWriter:
    """An output format. `write` returns notices of alterations, and writes a directory if it has `file_patterns`."""

    content_type: type
    extensions: tuple[str, ...]
    write: Callable[[Any, Path], tuple[str, ...]]
    title: str
    file_patterns: tuple[str, ...] = ()
    needs_finite: bool = False  # the format cannot represent an unknown or infinite distance


_TABLE_EXTENSIONS, _FASTA_EXTENSIONS = (".tsv", ".csv", ".txt"), (".fasta", ".fa", ".fna", ".fas")
# If formats share an extension, the first is the default for it.
WRITERS = frozendict(
    {
        "ranks": FormatWriter(
            TaxonomyTable, _TABLE_EXTENSIONS, rank_table.write_rank_table, "taxonomy with one column per rank"
        ),
        "xlsx": FormatWriter(
            TaxonomyTable, (".xlsx",), workbook.write_workbook, "Excel workbook with one column per rank"
        ),
        "qiime2": FormatWriter(TaxonomyTable, (".tsv",), lineage_strings.write_qiime2, "QIIME 2 taxonomy"),
        "gtdb": FormatWriter(TaxonomyTable, (".tsv",), lineage_strings.write_gtdb, "GTDB taxonomy of seven ranks"),
        "mothur": FormatWriter(TaxonomyTable, (".tax", ".taxonomy"), lineage_strings.write_mothur, "mothur taxonomy"),
        "fasta": FormatWriter(
            ReferenceDatabase,
            _FASTA_EXTENSIONS,
            references.write_fasta,
            "sequences to go with a mothur or QIIME 2 taxonomy",
        ),
        "dada2": FormatWriter(ReferenceDatabase, _FASTA_EXTENSIONS, references.write_dada2, "DADA2 training sequences"),
        "dada2-species": FormatWriter(
            ReferenceDatabase, _FASTA_EXTENSIONS, references.write_dada2_species, "DADA2 reference for addSpecies"
        ),
        "sintax": FormatWriter(
            ReferenceDatabase, _FASTA_EXTENSIONS, references.write_sintax, "SINTAX reference for VSEARCH and USEARCH"
        ),
        "taxdump": FormatWriter(
            TaxonomyTable, (), taxon_records.write_taxdump, "NCBI-style taxdump", taxon_records.TAXDUMP_FILES
        ),
        "dwc": FormatWriter(TaxonomyTable, _TABLE_EXTENSIONS, taxon_records.write_dwc, "Darwin Core checklist"),
        "newick": FormatWriter(Phylogeny, (".nwk", ".newick", ".tre", ".tree"), newick.write_newick, "Newick tree"),
        "itol": FormatWriter(
            AnnotatedTree, (), itol.write_itol, "iTOL tree with one colour strip per rank", itol.FILE_PATTERNS
        ),
        "changes": FormatWriter(
            ChangeLog, _TABLE_EXTENSIONS, change_log.write_change_log, "change log with one row per edit"
        ),
        "square": FormatWriter(DistanceMatrix, _TABLE_EXTENSIONS, square.write_square, "labelled table of distances"),
        "npz": FormatWriter(DistanceMatrix, (".npz",), streaming.write_matrix_npz, "NumPy arrays of ids and distances"),
        "phylip": FormatWriter(
            DistanceMatrix, (".phy", ".phylip"), phylip.write_strict, "matrix for PHYLIP's programs", needs_finite=True
        ),
        "phylip-relaxed": FormatWriter(
            DistanceMatrix, (".dist",), phylip.write_relaxed, "PHYLIP matrix with whole names"
        ),
    }
)
_REQUIRED_INPUTS = frozendict(
    {
        TaxonomyTable: "a taxonomy",
        ReferenceDatabase: "a taxonomy and a file of its sequences",
        Phylogeny: "a tree or a taxonomy; `taxoheat tree` builds a tree from distances",
        AnnotatedTree: "a taxonomy or a project",
        ChangeLog: "a project",
        DistanceMatrix: "a matrix or sequences",
    }
)


def select_writer(content_types: Sequence[type], path: Path, to: str | None = None) -> FormatWriter:
    """Return the writer named `to`, or else the one for the extension of `path`, among those for `content_types`."""
    if to and to not in WRITERS:
        raise InputError(f"there is no format '{to}'; choose from {', '.join(WRITERS)}")
    if path.suffix.lower() in (".gz", ".xz"):
        raise InputError("compressed files are not written; leave off that extension", path)
    candidates = {name: writer for name, writer in WRITERS.items() if writer.content_type in content_types}
    name = to or next(
        (name for name, writer in (*candidates.items(), *WRITERS.items()) if path.suffix.lower() in writer.extensions),
        "",
    )
    if name not in candidates:
        cause = "the extension does not tell the format"
        if name:
            cause = (
                f"these data cannot be written as '{name}', which needs {_REQUIRED_INPUTS[WRITERS[name].content_type]}"
            )
        raise InputError(f"{cause}. Choose a format from {', '.join(candidates)}", path)
    return candidates[name]


def write_file(content: object, path: Path, to: str | None = None) -> tuple[str, ...]:
    """Write `content` to `path` in the format `to`, or else that of the extension. Return notices of alterations."""
    content_types = [content_type for content_type in _REQUIRED_INPUTS if isinstance(content, content_type)]
    if not content_types:
        raise InputError(f"no format holds a {type(content).__name__}", path)
    return select_writer(content_types, path, to).write(content, path)
