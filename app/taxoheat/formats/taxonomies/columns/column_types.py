"""Classifying a column by its heading or its cells."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from taxoheat.formats.records.fields import ColumnCells, sample_cells
from taxoheat.formats.taxonomies.normalisation import get_spelling_key
from taxoheat.formats.text.cells import is_number
from taxoheat.nomenclature.placeholders import is_name
from taxoheat.nomenclature.ranks import RANK_LEVELS
from taxoheat.nomenclature.scientific_name import parse_name

_RANK_LIKE = re.compile(
    r"(tax|taxon|taxonomy)?(level|rank|tier|ta)\d+|l\d|(sub|super|species)?(group|clade|cluster|type|complex|lineage)\d*"
    r"|(geno|sero|patho|bio)(type|var|group)"
)
_ID = re.compile(
    r"(feature|seq|sequence|otu|asv|entry|process|genome|tip|sample|specimen|gbif|occurrence)?id|otu|asv"
    r"|(primary|pr2|assembly)?accession|usergenome"
)
_LINEAGE = re.compile(
    r"taxon|(gtdb|ncbi|silva|blast)?(taxonomy|classification)|(consensus|full)?lineage|taxonomystring"
)
_METADATA = re.compile(
    r"organism|bin|binuri|confidence|consensus|trusted|status|original|notes?|comments?|remarks?|description|size"
    r"|count|abundance|length|score|identity|support|bootstrap|(scientific|common|full|organism)?name|label|strain"
    r"|isolate|host.*|country|region|locality|location|site|habitat|source|date|year|lat|lon|latitude|longitude|sex"
    r"|.*author(s|ship)?|.*authority|.*reference|colou?r|voucher|collectors?|accession|.*taxid|.*url|[ln]g?\d\d"
    r"|(generic|vernacular|canonical|english|dataset|typified)name|.*(nameusage|epithet|remarks|status|rank|code|key)"
    r"|(verbatim|identifi|nameaccordingto|namepublishedin|higherclassification).*|basisofrecord|lifestage|mediatype"
    r"|.*(accepted|scientific)name"
)
_SCIENTIFIC_NAME = re.compile(
    r"(dwc|organism|accepted)?(scientific|sci|latin|taxon|binomial|canonical)name|binomial|genusspecies|organism(name)?|sscinames?"
)
_SEQUENCE = re.compile(r"(?:nucleotides|nuc|nucraw|(?:dna[ _]?)?seq(?:uence)?)(?: \((.+)\))?", re.IGNORECASE)
_RESIDUES = re.compile(r"[ACGTUNRYKMSWBDHVI?.-]{10,}", re.IGNORECASE)
_BOOLEAN_TEXTS = frozenset({"yes", "no", "true", "false"})
_PLAIN_DNA = re.compile(r"[ACGTUN]{8,}|[acgtun]{8,}")
_MIN_SEQUENCE_LENGTH = 40
_GENE = re.compile(
    r"(COI+|CO[123]|COX[123]|COXI+|CYTB|ITS[12]?|\d+(\.8)?S|[SL]SU|rbcLa?|matK|ND[1-6]L?|T?EF1a?|ATP[68]|CAD"
    r"|Wnt1|RAG[12]|RPB[12]|D-loop|(trn|rpo|atp|psb|tuf|gyr)[A-Z]\d?|ycf\d)([-_ ].*)?",
    re.IGNORECASE,
)
_DECORATED_RANK = re.compile(r"(?:dwc:|tax(?:on)?[ _.])?(.+?)(?:/realm)?(?:[ _]name)?", re.IGNORECASE | re.DOTALL)


def get_heading_key(heading: str) -> str:
    """Return the letters and digits of `heading`, case-folded."""
    return "".join(filter(str.isalnum, heading.casefold()))


def extract_rank_name(heading: str) -> str:
    """Return the rank in a `heading` such as BOLD's `genus_name` or Darwin Core's `dwc:specificEpithet`, else
    `heading`.
    """
    match = _DECORATED_RANK.fullmatch(heading)
    candidate = match[1] if match else heading
    if get_heading_key(candidate) in ("specificepithet", "speciesepithet", "spepithet", "epithet"):
        return "species"
    return candidate if get_heading_key(candidate) in RANK_LEVELS else heading


def get_rank_level(heading: str) -> float | None:
    return RANK_LEVELS.get(get_heading_key(extract_rank_name(heading)))


def is_rank(heading: str) -> bool:
    return get_rank_level(heading) is not None


def is_rank_like(heading: str) -> bool:
    """Return whether `heading` is a non-standard rank, such as `level3` or `clade`."""
    return bool(_RANK_LIKE.fullmatch(get_heading_key(heading)))


def is_lineage_heading(heading: str) -> bool:
    return bool(_LINEAGE.fullmatch(get_heading_key(heading)))


def is_taxonomic(heading: str) -> bool:
    """Return whether `heading` names a rank or a lineage column."""
    return is_rank_like(heading) or is_lineage_heading(heading) or is_rank(heading)


def is_id(heading: str) -> bool:
    return bool(_ID.fullmatch(get_heading_key(heading)))


def is_metadata(heading: str) -> bool:
    return bool(_METADATA.fullmatch(get_heading_key(heading)))


def is_scientific_name_heading(heading: str) -> bool:
    return bool(_SCIENTIFIC_NAME.fullmatch(get_heading_key(heading)))


def is_organism_heading(heading: str) -> bool:
    """Return whether `heading` is NCBI's term for a name that may end in a strain."""
    return get_heading_key(heading) in ("organism", "organismname")


def is_marker_heading(heading: str) -> bool:
    return get_heading_key(heading) in ("marker", "markercode", "markername")


def is_gene_heading(heading: str) -> bool:
    return bool(re.fullmatch(r"(target)?(gene|locus)(name|region)?", get_heading_key(heading)))


def is_sequence(heading: str) -> bool:
    return bool(_SEQUENCE.fullmatch(heading))


def extract_marker_name(heading: str) -> str:
    """Return the marker in the `heading` of one of several sequence columns, such as `nuc (28S)` or `28S`."""
    match = _SEQUENCE.fullmatch(heading)
    return (match and match[1]) or heading


def find_exported_rank_columns(header: Sequence[str]) -> list[int]:
    """Return the indices of the rank columns if `header` is that of Taxoheat's own export, or else an empty list."""
    status_indices = [
        index for index in range(2, len(header)) if tuple(header[index : index + 2]) == ("status", "original")
    ]
    return list(range(1, status_indices[0])) if status_indices and header[0] == "id" else []


def is_filled(cell: str) -> bool:
    """Return whether `cell` is neither empty nor a placeholder. Long cells bypass the cache of `is_name`."""
    return len(cell) > 100 or is_name(cell)


def is_species_name(cell: str) -> bool:
    """Return whether `cell` starts with a Latin species name, and not with words such as `Malate dehydrogenase`."""
    return len(cell) < 1000 and (name := parse_name(cell)).is_binomial and name.has_latin_ending


def is_plain_dna(cell: str) -> bool:
    """Return whether `cell` is DNA without ambiguity codes other than N, so that even a short one is not a word."""
    return bool(_PLAIN_DNA.fullmatch(cell))


def compute_match_fraction(column: ColumnCells, predicate: Callable[[str], object]) -> float:
    """Return the fraction of a sample of the filled cells of `column` that satisfy `predicate`, or 0 if there
    are none.
    """
    cells = list(filter(is_filled, sample_cells(column))) or sample_cells(list(filter(is_filled, column)))
    return sum(bool(predicate(cell)) for cell in cells) / max(len(cells), 1)


def contains_numbers(column: ColumnCells) -> bool:
    return compute_match_fraction(column, is_number) == 1


def contains_dna(column: ColumnCells) -> bool:
    """Return whether `column` contains DNA sequences, of which at least one is longer than a primer."""
    return compute_match_fraction(column, _RESIDUES.fullmatch) > 0.8 and max(map(len, column)) >= _MIN_SEQUENCE_LENGTH


def contains_plain_dna(column: ColumnCells) -> bool:
    """Return whether `column` contains DNA of any length: short amplicons, but also primers or tags."""
    return compute_match_fraction(column, is_plain_dna) > 0.5


def contains_gene_names(column: ColumnCells) -> bool:
    return compute_match_fraction(column, _GENE.fullmatch) > 0.5


def contains_multiple_genes(column: ColumnCells) -> bool:
    """Return whether `column` names different genes, and not one gene in several spellings."""
    genes = {match[1].upper() for match in map(_GENE.fullmatch, set(column)) if match}
    return len({re.sub(r"COX?[I1]$", "COI", gene) for gene in genes}) > 1


def contains_booleans(column: ColumnCells) -> bool:
    has_boolean = not _BOOLEAN_TEXTS.isdisjoint(map(str.casefold, column))  # this test parses no name
    return has_boolean and compute_match_fraction(column, lambda cell: cell.casefold() in _BOOLEAN_TEXTS) == 1


def is_nested(upper: ColumnCells, lower: ColumnCells, is_strict: bool = False) -> bool:
    """Return whether each name in the column `lower` has one parent in `upper`, tolerating 15% misplaced entries.

    With `is_strict`, names that occur once, and so nest in any column, do not count towards the other 85%.
    """
    parents: dict[str, Counter[str]] = defaultdict(Counter)
    for parent, child in zip(sample_cells(upper, 20_000), sample_cells(lower, 20_000), strict=True):
        if is_filled(parent) and is_filled(child):
            parents[child][parent] += 1
    for child, counts in parents.items():
        if len(counts) > 1:
            parents[child] = Counter(map(get_spelling_key, counts.elements()))
    parent_counts = [counts for counts in parents.values() if counts.total() > is_strict]
    total = sum(counts.total() for counts in parent_counts)
    return sum(max(counts.values()) for counts in parent_counts) >= 0.85 * total
