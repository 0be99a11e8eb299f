"""LPSN's table of genera, species and subspecies, `lpsn_gss_DATE.csv`. It has no higher taxa.

`record_lnk` leads from a synonym to the `record_no` of the correct name. For a genus, `nomenclatural_type` is the
`record_no` of the type species.
"""

import numpy as np

from taxoheat.formats.checklists.columns import find_header, read_columns
from taxoheat.formats.checklists.name_table import NameTable, find_linked_rows, to_string_array
from taxoheat.formats.checklists.statuses import Status, classify_statuses
from taxoheat.formats.text.input_stream import InputStream

_REQUIRED = ("genusname", "spepithet", "status", "recordno", "recordlnk")


def read_table(source: InputStream) -> NameTable | None:
    layout = find_header(source, *_REQUIRED)
    if layout is None:
        return None
    rows = read_columns(source, layout, [*_REQUIRED, "subspepithet", "authors", "nomenclaturaltype"])
    genus, ids = rows["genusname"], rows["recordno"]
    is_genus, is_subspecies = rows["spepithet"] == "", rows["subspepithet"] != ""
    species = (genus + " " + rows["spepithet"]).str.strip()
    names = species.mask(is_subspecies, species + " subsp. " + rows["subspepithet"])
    ranks = np.select([is_genus, is_subspecies], ["genus", "subspecies"], "species").astype(object)
    # The last part of a status is taxonomic, and those before it are nomenclatural.
    status_texts = rows["status"].str.replace(r"^.*;\s*", "", regex=True)
    statuses = classify_statuses(status_texts)
    is_correct = (statuses == Status.ACCEPTED) | rows["status"].str.contains(r"(?:^|;)\s*correct name", case=False)
    links = find_linked_rows(rows["recordlnk"].mask(rows["recordlnk"] == ids, ""), ids)
    is_certain = is_correct | ((statuses == Status.SYNONYM) & (links >= 0))
    return NameTable(
        names=to_string_array(names),
        authors=to_string_array(rows["authors"]),
        ranks=ranks,
        parents=find_linked_rows(genus.mask(is_subspecies, species).mask(is_genus, ""), names),
        accepted=np.where(is_correct, np.arange(len(rows)), links),
        caveats=to_string_array(status_texts.replace("", "not a correct name").mask(is_certain, "")),
        types=find_linked_rows(rows["nomenclaturaltype"].where(is_genus, ""), ids),
        scope="Prokaryota",
    )
