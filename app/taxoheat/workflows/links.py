"""URLs of entries and taxa in public databases. This module makes no network request."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from taxoheat.curation.document import Document
from taxoheat.model.taxonomy import Taxon, trim_unnamed_ranks
from taxoheat.nomenclature.scientific_name import parse_name, parse_taxon
from taxoheat.nomenclature.titles import extract_organism

NAME_URL_TEMPLATES = frozendict(
    {
        "NCBI": "https://www.ncbi.nlm.nih.gov/Taxonomy/Browser/wwwtax.cgi?name={}",
        "LPSN": "https://lpsn.dsmz.de/search?word={}",
        "GBIF": "https://www.gbif.org/taxon/search?q={}",
        "BOLD": "https://portal.boldsystems.org/result?query=%22{}%22%5Btax%5D",
    }
)
_NCBI_ACCESSION = (
    r"(?:[A-Z]{2}_[A-Z]{0,6}|[A-Z]{1,2}|[A-Z]{4})\d{5,11}"  # RefSeq, GenBank and four-letter WGS
    r"|[A-Z]{6}\d{9,11}"  # six-letter WGS
    r"|(?!(?:OTU|ASV|ESV|SEQ)\d+$)[A-Z]{3}(?:\d{5}|\d{7})"  # protein, but not the number of a cluster
)
_ID_URL_RULES = (
    ("NCBI", r"(?:RS_|GB_)?(GC[AF]_\d{9}(?:\.\d+)?)", "https://www.ncbi.nlm.nih.gov/datasets/genome/{}"),
    ("NCBI", rf"({_NCBI_ACCESSION})(?:\.\d+)*", "https://www.ncbi.nlm.nih.gov/search/all/?term={}"),
    ("BOLD", r"([A-Z]{3,6}\d+-\d\d)", "https://portal.boldsystems.org/record/{}"),
)


def build_database_url(database: str, document: Document, entries: Sequence[int], taxon: Taxon) -> str:
    """Return the URL in `database` of `taxon`, which contains `entries`, or "" if there is nothing to look up.

    A single entry is looked up by its accession or its species, unless `taxon` is above its lowest taxon.
    """
    curation = document.curation
    if len(entries) != 1 or taxon != curation.taxonomy.find_common_taxon(entries):
        return _build_name_url(database, parse_taxon(taxon).canonical) if taxon else ""
    (entry,) = entries
    for rule_database, pattern, template in _ID_URL_RULES:
        match = re.fullmatch(pattern, document.dataset.ids[entry], re.ASCII)
        if rule_database == database and match:
            return template.format(match[1])
    taxon = trim_unnamed_ranks(curation.rule.to_path(curation.states[entry].lineage))
    name = parse_taxon(taxon or ("",))
    organism = parse_name(extract_organism(document.dataset.entries.descriptions[entry]))
    return _build_name_url(database, name.binomial or organism.binomial or name.canonical)


def _build_name_url(database: str, name: str) -> str:
    return NAME_URL_TEMPLATES[database].format(quote(name, safe="")) if name else ""
