"""GenBank and EMBL flat files, which Biopython parses. Each record is an entry, with its whole sequence."""

import warnings

lazy from Bio import BiopythonWarning, SeqIO
lazy from Bio.SeqRecord import SeqRecord

from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.text.cells import format_examples
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.nomenclature.scientific_name import parse_name
from taxoheat.nomenclature.titles import extract_organism

SIGNATURE = r"(.*Genetic Sequence Data Bank\n|LOCUS {2,}\S|ID {3}\S.*;.*\n(XX|AC|PA) ?)"
_QUALIFIERS = ("strain", "isolate", "specimen_voucher", "type_material", "host", "geo_loc_name", "country")
_HEADINGS = ("id", "lineage", "organism", "description", *_QUALIFIERS)


def _get_record_cells(record: SeqRecord) -> list[str]:
    organism = str(record.annotations.get("organism", ""))
    lineage = list(record.annotations.get("taxonomy") or ())  # type: ignore[arg-type]
    species = extract_organism(organism)
    if parse_name(species).enclosing_taxon in lineage and species not in lineage:
        lineage.append(species)
    sources = (feature.qualifiers for feature in record.features if feature.type == "source")
    qualifiers: dict[str, list[str]] = next(sources, {})
    values = ("; ".join(qualifiers.get(name, ())) for name in _QUALIFIERS)
    return [str(record.id), ";".join(lineage), organism, record.description, *values]


def read_fields(source: InputStream, context: ReadContext) -> Fields:
    rows, sequences, empty_ids = [], [], []
    with source.open_text() as (text, get_fraction), warnings.catch_warnings():
        warnings.simplefilter("ignore", BiopythonWarning)  # about features and dates, which are not read
        warnings.filterwarnings("error", "Premature end of file|Expected sequence length")
        try:
            for record in SeqIO.parse(text, "embl" if source.head[0].text.startswith("ID ") else "genbank"):
                source.report_progress(get_fraction())
                if record.seq and record.seq.defined:
                    rows.append(_get_record_cells(record))
                    sequences.append(bytes(record.seq).upper())
                else:
                    empty_ids.append(record.id)
        except UnicodeError:
            raise
        except (ValueError, AssertionError, IndexError, BiopythonWarning) as error:
            cause = " ".join(str(error).split())[:200]
            raise source.make_error(
                f"record {len(rows) + len(empty_ids) + 1:,} is cut off or damaged ({cause})"
            ) from None
    if not rows:
        raise source.make_error("no record holds a sequence; download the records with their sequences")
    if empty_ids:
        context.notices.add(f"records without a sequence were left out: {format_examples(empty_ids)}.")
    columns = dict(zip(_HEADINGS, zip(*rows, strict=True), strict=True))
    columns = {heading: cells for heading, cells in columns.items() if any(cells) or heading == "lineage"}
    return Fields(list(columns), list(columns.values()), sequences=sequences, is_from_headers=True)
