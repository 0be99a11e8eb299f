"""The fields of FASTA headers.

| source | header |
|---|---|
| SINTAX | `id;tax=d:Bacteria,p:Bacillota;` |
| UNITE | `name|accession|SH|reps|k__Fungi;p__Ascomycota` or `accession|k__Fungi;p__Ascomycota|SH` |
| RDP | `id description<TAB>Lineage=Root;rootrank;Fungi;domain` |
| SILVA | `accession.start.stop Bacteria;Bacillota;organism` |
| GTDB, MIDORI2 | `id d__Bacteria;p__Bacillota`, with or without prefixes |
| mkCOInr | `id taxid;Metazoa;Arthropoda` |
| NCBI ids with lineages | `gb|id|Eukaryota;Chordata` |
| DADA2 | `Bacteria;Bacillota;`, perhaps with `(accession)` after it; or `id Genus species` |
| NCBI, MitoFish, UniProt | `id Genus species`, `gb|id|Genus_species`, or a tag such as `[organism=Genus species]` |
| OBITools | `id family_name=Apidae; genus_name=Apis; description`, or the same attributes in JSON |
| BOLD, PR2, LTP, mothur | fields between bars or tabs, whose roles are guessed as those of a table's columns are |
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import islice, zip_longest

from taxoheat.formats.records.fields import ColumnCells, Fields, sample_cells
from taxoheat.formats.taxonomies.columns.column_types import contains_gene_names
from taxoheat.formats.taxonomies.join import ACCESSION, TOP_PREFIX
from taxoheat.formats.taxonomies.lineages.ranks import is_latin_binomial
from taxoheat.nomenclature.titles import extract_organism, has_sequence_words

SAMPLED_HEADER_COUNT = 200
"""The number of leading headers that determine how all headers are parsed."""

_TOP = TOP_PREFIX
_ROOT = r"(?:[Rr]oot(?:_1)?;)?(?:cellular(?:[ _]?[Oo]rganisms)?; ?)?"
# A name may contain `=` in a lineage that ends in a semicolon, but a field such as `size=12` is an annotation.
_PLAIN = r"[A-Z][A-Za-z_]+(?:\(\d+\)|(?<=_)\d+)?;(?! [a-z\d])(?:[^\t=]*|(?!(?:.*[;\s])?[a-z_]{2,}=)[^\t]*;)"
_DATABASE_TAG = r"(?:gi|gb|ENA|ref|emb|dbj|sp|tr|lcl)\|"
_SINTAX = re.compile(r"(?P<id>\S*?)(?:\s[^;]*)?(?:;\w+=[^;]*)*?;\s*tax=(?P<lineage>[^;]*).*")
_RDP = re.compile(r"(?P<id>\S+)\s+(?P<organism>.*?)\s*Lineage=(?:Root;rootrank;)?(?P<lineage>.*)")
_STYLES = [_SINTAX, _RDP] + [
    re.compile(style)
    for style in (
        rf"(?P<id>\S+\.\d+\.\d+) (?P<lineage>{_PLAIN});(?P<organism>[^;]+)",
        rf"(?P<lineage>{_ROOT}(?:{_TOP}.*?|{_PLAIN}))\s*\((?P<id>(?:[A-Z]{{2}}_)?{ACCESSION.pattern}(?:_\d)?)\)?;?",
        rf"(?P<lineage>{_ROOT}(?:{_TOP}.*|{_PLAIN}))",
        rf"(?P<id>\S+?)(?:[|;]|\s(?:.*?[\s|])??)(?P<lineage>{_TOP}[^\t]*?)"
        r"(?:(?:\s+(?=\[\w+=)|\t|\|(?![a-z]{1,2}__))(?P<description>.*))?",
        rf"(?P<id>\S+) +(?P<lineage>{_ROOT}{_PLAIN}|root_1;.*)",
        rf"(?P<id>[^\s;]+)[ ;]+(?:tax_?id[=:])?(?P<taxid>\d+)[ ;]+(?P<lineage>{_ROOT}(?:{_TOP}.*|{_PLAIN}))",
        rf"(?P<id>{_DATABASE_TAG}[^\s;]+)\|(?P<lineage>(?={_ROOT}{_PLAIN})[^|\t]*)(?:[|\t](?P<description>.*))?",
        r"(?P<id>\S+) (?P<species>[A-Z][^;\t]+) (?P<lineage>(?:Bacteria|Archaea);[^\t]*)",
        r"(?P<id>\S+)\t(?P<lineage>[A-Z][a-z]+[ _][^;\t]+)_\d+\t[A-Z][a-z]+_\d+\t[^;]*",  # MIDORI2 for SPINGO
    )
]
_ORGANISM_TAG = re.compile(
    r"\[organism=|\b(?:OS|Tax|species_name)=|^(?:gi\|\d+\|)?(?:gb|ref|dbj|emb)\|[^|]+\|(?=\S)| \[(?=[A-Z][^\[\]=]+\]$)"
)
_BEFORE_ORGANISM = re.compile(r"[A-Z_]{3,}[a-z_]*: |- |(?:\w+=[^;]*; )+|([A-Z][a-z]+) (?=\1[ _])")
"""NCBI's `UNVERIFIED:`, Geneious's dash, attributes, or the genus that CRABS writes before the binomial."""
_ATTRIBUTE = re.compile(r' (\w+)=([^;]*);|"(\w+)": ?(?:"([^"]*)"|([-\d.]+))')
_RANK_ATTRIBUTE = re.compile(r'[ "](?:family|genus)_name(?:=|":)')


def _detect_style(titles: Sequence[str]) -> re.Pattern[str] | None:
    """Return the style that matches the most `titles`, or None.

    One with a keyword or rank prefixes needs fewer matches.
    """
    titles = [title[:2000] for title in sample_cells(titles[:SAMPLED_HEADER_COUNT], 60)]

    def count_matches(style: re.Pattern[str]) -> int:
        lineages = [match["lineage"] for match in map(style.fullmatch, titles) if match]
        if style in (_SINTAX, _RDP) or any(re.match(_TOP, lineage) for lineage in lineages):
            return len(lineages)
        # In `Apis;worker;Kenya` and `Vespa;queen;Peru` the first field is a unique id.
        has_shared_root = len({lineage.partition(";")[0] for lineage in lineages}) < len(lineages)
        return len(lineages) if has_shared_root and 2 * len(lineages) > len(titles) else 0

    best = max(_STYLES, key=count_matches)
    return best if count_matches(best) else None


def _get_first_word(title: str) -> str:
    return "".join(title.split(None, 1)[:1])


def _convert_rdp_lineage(text: str) -> str:
    """Convert RDP's lineage `text`, in which each rank follows its name, to one with rank prefixes."""
    parts = text.replace('"', "").split(";")
    return ";".join(f"{rank}__{name}" for name, rank in zip(parts[::2], parts[1::2], strict=False) if rank)


def _parse_by_style(titles: Sequence[str], style: re.Pattern[str]) -> dict[str, list[str]]:
    columns: dict[str, list[str]] = {name: [] for name in ("id", *style.groupindex)}
    lineages: dict[str, str] = {}  # interns equal lineages
    for number, title in enumerate(titles, 1):
        match = style.fullmatch(title)
        if "id" not in style.groupindex:
            cells = {"id": f"seq{number}", "lineage": title}
        elif match:
            cells = match.groupdict("")
        elif style.groupindex["id"] > 1:
            cells = {"id": f"seq{number}", "lineage": title}
        else:
            cells = {"id": _get_first_word(title).rstrip(";")}
        lineage = cells.get("lineage", "")
        cells["lineage"] = lineages.setdefault(lineage, _convert_rdp_lineage(lineage) if style is _RDP else lineage)
        for name, column in columns.items():
            column.append(cells.get(name, ""))
    return {name: column for name, column in columns.items() if name in ("id", "lineage") or any(column)}


def _detect_separator(titles: Sequence[str]) -> str | None:
    sampled_titles = titles[:SAMPLED_HEADER_COUNT]
    for separator in ("\t", "###", "|"):
        if 2 * sum(separator in title for title in sampled_titles) > len(sampled_titles):
            # In `gi|123|gb|AB1.1| Apis cerana` and `sp|P1|CYC Cytochrome c` the bars are part of the id.
            are_ids = all(re.match(rf"{_DATABASE_TAG}|\S*kraken:taxid\|", title) for title in sampled_titles)
            return None if are_ids else separator
    return None


def are_ids_missing(titles: Sequence[str]) -> bool:
    style = _detect_style(titles)
    return style is not None and "id" not in style.groupindex


def _split_by_separator(titles: Sequence[str], separator: str) -> Fields:
    rows = (tuple(title.split(separator)) for title in titles)
    columns: list[ColumnCells] = [tuple(map(str.strip, column)) for column in zip_longest(*rows, fillvalue="")]
    if separator != "|":
        columns[0] = list(map(_get_first_word, columns[0]))
    elif len(set(zip(columns[0], *filter(contains_gene_names, columns[1:]), strict=True))) < 0.9 * len(set(titles)):
        columns.insert(0, extract_ids(titles))  # the first field is not an id, as in `Apis_cerana|AB1`
    return _label_title_columns(columns)


def _find_title_columns(rows: Sequence[Sequence[str]]) -> list[int]:
    """Return the indices of the fields that begin with a species and then describe the record, in most `rows`."""
    counts = Counter(
        index
        for row in rows
        for index, cell in enumerate(row[1:], 1)
        if (organism := extract_organism(cell)) != cell
        and is_latin_binomial(organism)
        and (organism in row or has_sequence_words(cell))
    )
    return sorted(index for index, count in counts.items() if 2 * count > len(rows))


def _label_title_columns(columns: list[ColumnCells]) -> Fields:
    """Return `columns` with the titles headed `description`, and with their organisms unless another field has them."""
    rows = list(islice(zip(*columns, strict=True), SAMPLED_HEADER_COUNT))
    title_indices = _find_title_columns(rows)
    headings = ["description" if index in title_indices else "" for index in range(len(columns))]
    named_count = sum(
        any(is_latin_binomial(cell) for cell, heading in zip(row, headings, strict=True) if not heading) for row in rows
    )
    if title_indices and 2 * named_count <= len(rows):
        headings.append("organism")
        columns = [*columns, list(map(extract_organism, columns[title_indices[0]]))]
    return Fields(headings, columns, is_from_headers=True)


def extract_ids(titles: Sequence[str]) -> list[str]:
    """Return the first word of each of `titles` or, if those do not distinguish them, the whole titles."""
    full_titles = [" ".join(title.split()) for title in titles]
    first_words = [title.partition(" ")[0] for title in full_titles]
    return first_words if len(set(first_words)) == len(set(full_titles)) else full_titles


def _slice_from_organism(title: str, description: str) -> str:
    """Return the part of `title` that starts with its species name, if it has one."""
    may_have_tag = "=" in title or "]" in title or "|" in title  # much faster than the search
    tag = _ORGANISM_TAG.search(title) if may_have_tag else None
    if tag and extract_organism(title[tag.end() :]):
        return title[tag.end() :]
    prefix = _BEFORE_ORGANISM.match(description)
    return description[prefix.end() :] if prefix else description


def _parse_descriptions(titles: Sequence[str]) -> dict[str, list[str]]:
    """Split `titles` into an id and a description, and an organism if most descriptions name a species."""
    ids = extract_ids(titles)
    descriptions = [
        " ".join(title.split()).removeprefix(name).lstrip() for title, name in zip(titles, ids, strict=True)
    ]
    texts = list(map(_slice_from_organism, titles, descriptions, strict=True))
    species = list(filter(is_latin_binomial, map(extract_organism, texts[:SAMPLED_HEADER_COUNT])))
    if 2 * len(species) <= len(descriptions[:SAMPLED_HEADER_COUNT]) or len(set(species)) < 2:
        return {"id": ids, "description": descriptions}
    organisms = list(map(extract_organism, texts))
    return {"id": ids, "organism": organisms} | ({} if organisms == descriptions else {"description": descriptions})


def _parse_attributes(titles: Sequence[str]) -> dict[str, list[str]]:
    """Split OBITools' `titles` into an id and a column for each attribute. `###` is its mark for no name."""
    rows = [
        {key or json_key: value or json_text or json_number for key, value, json_key, json_text, json_number in found}
        for found in map(_ATTRIBUTE.findall, titles)
    ]
    keys = dict.fromkeys(key for row in rows for key in row if key != "id")
    columns = {key: [row.get(key, "").replace("###", "") for row in rows] for key in keys}
    return {"id": list(map(_get_first_word, titles))} | columns


def parse_headers(titles: Sequence[str]) -> Fields:
    """Parse the FASTA headers `titles`, without their `>`, into columns."""
    if any(map(_RANK_ATTRIBUTE.search, titles[:SAMPLED_HEADER_COUNT])):
        columns = _parse_attributes(titles)
        return Fields(list(columns), list(columns.values()), is_from_headers=True)
    style, separator = _detect_style(titles), _detect_separator(titles)
    if separator and not style:
        return _split_by_separator(titles, separator)
    columns = _parse_by_style(titles, style) if style else _parse_descriptions(titles)
    return Fields(list(columns), list(columns.values()), is_from_headers=True)
