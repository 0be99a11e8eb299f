"""Reading the output of programs that spread a lineage over cells without a header, as `Fields`.

| program | row |
|---|---|
| RDP Classifier | id, strand, then name, rank and confidence for each taxon; rows differ in length |
| RDP's web form, MEGAN | id, strand, then name and confidence for each taxon |
| ecoPCR | 22 cells between bars |
"""

import re

from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.text.cells import format_examples, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream

_TAXON = r"[^\t;]+[\t;](?:[A-Za-z_ ]+[\t;])? ?\d{1,3}(?:\.\d+)?%?"
_ASSIGNMENT = re.compile(
    rf"(?P<id>[^\t]+?)(?:\t[-+]?\t|;[-+ ]?;)(?P<lineage>(?=[^\W\d]){_TAXON}(?:[\t;](?= ?[^\d\s]){_TAXON})*+)[\t;]?"
)
_MIN_SEPARATOR_COUNT = 5  # of three taxa; a title has fewer
ECOPCR_SIGNATURE = "#@ecopcr-v2"
_ECOPCR_HEADINGS = (
    *("id", "length", "taxid", "rank", "species_taxid", "species", "genus_taxid", "genus", "family_taxid", "family"),
    *("superkingdom_taxid", "superkingdom", "strand", "forward_match", "forward_errors", "forward_tm"),
    *("reverse_match", "reverse_errors", "reverse_tm", "amplicon_length", "sequence", "description"),
)


def _is_title(text: str) -> bool:
    return text.count("\t") + text.count(";") < _MIN_SEPARATOR_COUNT


def is_assignment_list(source: InputStream) -> bool:
    texts = [line.text.strip() for line in source.head if not _is_title(line.text)]
    return bool(texts and _ASSIGNMENT.fullmatch(texts[0])) and 2 * sum(
        not _is_title(match["lineage"]) for match in map(_ASSIGNMENT.fullmatch, texts) if match
    ) > len(texts)


def read_assignment_list(source: InputStream, context: ReadContext) -> Fields:
    ids, lineages, line_numbers, titles = list[str](), [], [], []
    for number, text in source.iter_lines():
        if match := _ASSIGNMENT.fullmatch(text.strip()):
            entry_id, lineage = match["id"], match["lineage"].replace("\t", ";")
        elif not ids and _is_title(text) and " " in text.strip("\t\n; "):
            titles.append(text.strip())
            continue
        else:
            entry_id, lineage = text.strip().rstrip("\t; +-"), ""
            if re.search(r"\t|;[-+ ]?;", entry_id):
                cause = f"{quote_excerpt(text.strip())} is not an id followed by names with confidences"
                raise source.make_error(f"{cause}; the file may be cut off", number)
        ids.append(entry_id)
        lineages.append(lineage)
        line_numbers.append(number)
    if titles:
        context.notices.add(f"left out above the table: {format_examples(titles, 2)}.")
    return Fields(["id", "lineage"], [ids, lineages], line_numbers)


def read_ecopcr(source: InputStream, context: ReadContext) -> Fields:
    lines = [line for line in source.iter_lines() if not line.text.startswith("#")]
    if not lines:
        raise source.make_error("there are no sequences")
    rows = []
    for number, text in lines:
        cells = [cell.strip() for cell in text.split("|", len(_ECOPCR_HEADINGS) - 1)]
        if len(cells) < len(_ECOPCR_HEADINGS):
            cause = f"{quote_excerpt(cells[0])} has {len(cells)} cells, where ecoPCR writes {len(_ECOPCR_HEADINGS)}"
            raise source.make_error(cause, number)
        rows.append(["" if cell == "###" else cell for cell in cells])
    return Fields(_ECOPCR_HEADINGS, list(zip(*rows, strict=True)), [line.number for line in lines])
