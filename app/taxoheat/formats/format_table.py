"""The table of the formats that can be read, or that are recognised in order to be rejected by name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from taxoheat.formats import archives, mega, nexus, sativa
from taxoheat.formats.matrices import clustal_emboss, grid, npz, phylip
from taxoheat.formats.matrices.pairs import reader, value_first
from taxoheat.formats.matrices.pairs.layout import is_pair_list
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.records import classifier_output, delimited
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.sequences import alignments, fasta, genbank
from taxoheat.formats.sequences.markers import SequencesByMarker, group_by_marker
from taxoheat.formats.taxonomies.selection import RowSelection
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.formats.text.signatures import make_magic_detector, make_regex_detector
from taxoheat.formats.trees import newick
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import AnySequences

DATA, TAXONOMY, TREE = "data", "taxonomy", "tree"
"""The roles that a file can have."""

EXPECTED_CONTENT = frozendict(
    {
        DATA: "a matrix, a list of pairs or sequences",
        TAXONOMY: "a table of ids with rank columns or lineages, or FASTA with lineages in its headers",
        TREE: "Newick or NEXUS",
    }
)


type _Content = RawMatrix | AnySequences | Fields | Phylogeny


@dataclass(frozen=True)
class FileFormat:
    """A file format. One with neither `read` nor `list_parts` is detected only to be rejected.

    Attributes
    ----------
    read : returns the content, or the `Fields` from which each role is built
    roles : the roles that `read` serves, the default role first
    read_markers : builds the data role from `Fields`
    list_parts : returns the sheets or members of a container
    is_archive : whether the parts are files, which may together form one dataset
    layout : its key in `LAYOUTS`
    is_requested : whether the options select this format even if `is_match` is false
    """

    title: str
    is_match: Callable[[InputStream], bool]
    read: Callable[[InputStream, ReadContext], _Content | ParsedContent[_Content]] | None = None
    roles: tuple[str, ...] = (DATA,)
    read_markers: Callable[[InputStream, ReadContext, RowSelection], SequencesByMarker] = group_by_marker
    can_hold_sequences: bool = False
    list_parts: Callable[[InputStream], list[InputStream]] | None = None
    is_archive: bool = False
    layout: str = ""
    is_requested: Callable[[InputStream, ReadOptions], bool] = lambda _source, _options: False

    def has_role(self, role: str) -> bool:
        return self.read is not None and role in self.roles


def _make_type_detector(content_type: type) -> Callable[[InputStream], bool]:
    return lambda source: isinstance(source.content, content_type)


def _get_content(source: InputStream, _context: ReadContext) -> Any:
    return source.content


GENERIC_TABLE = FileFormat("a table of names", delimited.is_delimited_table, delimited.read_fields, (TAXONOMY,))

# The first format that matches reads the file. Order: in-memory objects, binary formats, formats with a signature,
# then the generic ones.
FORMATS = (
    FileFormat("a matrix", _make_type_detector(RawMatrix), _get_content),
    FileFormat("a table", _make_type_detector(Fields), _get_content, (TAXONOMY,)),
    FileFormat(
        "a list of sequences",
        _make_type_detector(list),
        lambda source, context: fasta.read_in_memory(source, context, _get_content(source, context)),
    ),
    FileFormat("a NumPy .npz matrix", npz.is_npz, npz.read_npz),
    FileFormat("a spreadsheet", archives.is_workbook, list_parts=archives.list_sheets),
    FileFormat("a QIIME 2 artifact", archives.is_artifact, list_parts=archives.list_zip_members, is_archive=True),
    FileFormat("a zip archive", archives.is_zip, list_parts=archives.list_zip_members, is_archive=True),
    FileFormat("a tar archive", archives.is_tar, list_parts=archives.list_tar_members, is_archive=True),
    FileFormat("a NumPy array without ids", make_magic_detector(b"\x93NUMPY")),
    FileFormat("a PDF or rich-text document", make_magic_detector(b"%PDF", b"{\\rtf")),
    FileFormat(
        "an R, HDF5, SQLite or BAM file", make_magic_detector(b"X\n\0", b"RDX3", b"\x89HDF", b"SQLite format", b"BAM\1")
    ),
    FileFormat("a PIR file", make_regex_detector(r">(P1|F1|DL|DC|RL|RC);\S+\n.*\n[^>]*\*")),
    FileFormat(
        "a FASTA file with lineages",
        fasta.has_lineages,
        fasta.read_fields,
        (DATA, TAXONOMY),
        read_markers=fasta.read_markers,
        is_requested=fasta.has_mapped_headers,
        can_hold_sequences=True,
    ),
    FileFormat("a FASTA file", fasta.is_fasta, fasta.read_fasta, layout="unaligned", can_hold_sequences=True),
    FileFormat(
        "a GenBank or EMBL file",
        make_regex_detector(genbank.SIGNATURE),
        genbank.read_fields,
        (DATA, TAXONOMY),
        can_hold_sequences=True,
    ),
    FileFormat("a NEXUS tree", nexus.has_only_trees, nexus.read_nexus_tree, (TREE,)),
    FileFormat("a NEXUS file", make_regex_detector(r"#nexus"), nexus.read_nexus, can_hold_sequences=True),
    FileFormat("a MEGA file", make_regex_detector(r"#mega\b"), mega.read_mega, can_hold_sequences=True),
    FileFormat(
        "a Clustal identity matrix",
        make_regex_detector(clustal_emboss.CLUSTAL_SIGNATURE),
        clustal_emboss.read_clustal_matrix,
    ),
    FileFormat(
        "a Clustal or Stockholm alignment",
        make_regex_detector(alignments.CLUSTAL_SIGNATURE),
        alignments.read_clustal,
        can_hold_sequences=True,
    ),
    FileFormat(
        "an EMBOSS distance matrix",
        make_regex_detector(clustal_emboss.EMBOSS_SIGNATURE),
        clustal_emboss.read_emboss,
    ),
    FileFormat(
        "a PHYLIP alignment",
        make_regex_detector(alignments.PHYLIP_SIGNATURE),
        alignments.read_phylip,
        can_hold_sequences=True,
    ),
    FileFormat("a FASTQ file", make_regex_detector(r"@.*\n[A-Z]+\n\+")),
    FileFormat("a Newick tree", newick.is_newick, newick.read_newick, (TREE,)),
    FileFormat("an XML, HTML or JSON document", make_regex_detector(r'<[?!]|<html|[{\[]\s*["{\[]')),
    FileFormat("SATIVA's list of mislabels", sativa.is_sativa_list),
    FileFormat(
        "ecoPCR's output",
        make_regex_detector(classifier_output.ECOPCR_SIGNATURE),
        classifier_output.read_ecopcr,
        (TAXONOMY, DATA),
        can_hold_sequences=True,
    ),
    FileFormat(
        "a classifier's output",
        classifier_output.is_assignment_list,
        classifier_output.read_assignment_list,
        (TAXONOMY,),
    ),
    FileFormat("a PHYLIP distance matrix", phylip.is_phylip_matrix, phylip.read_phylip_matrix, layout="phylip"),
    FileFormat("a list of pairs", is_pair_list, reader.read_pair_list, layout="pairs"),
    FileFormat(
        "a taxonomy with sequences",
        delimited.has_sequences,
        delimited.read_fields,
        (TAXONOMY, DATA),
        is_requested=lambda _source, options: delimited.has_sequence_role(options),
        can_hold_sequences=True,
    ),
    FileFormat("a taxonomy", delimited.is_taxonomy_table, delimited.read_fields, (TAXONOMY,)),
    FileFormat("a matrix", grid.is_grid, grid.read_grid, layout="grid"),
    FileFormat(
        "a list of pairs with the value first",
        value_first.is_value_first_list,
        value_first.read_value_first_list,
    ),
    GENERIC_TABLE,
)
