"""NCBI's taxdump: `names.dmp` and `nodes.dmp`, in a directory, a zip archive or a tar archive.

Cells are separated by a tab, a bar and a tab. Each taxon has one `scientific name`. Its synonyms, equivalent names
and misspellings point to it. Names of the classes `includes`, `in-part` and `misnomer`, or of an unknown class, point
to it without certainty. The rows of class `authority` give the years.
"""

import csv
import tarfile
from collections.abc import Iterator, Mapping
from pathlib import PurePosixPath
from typing import IO

import numpy as np
import pandas as pd

from taxoheat.formats.checklists.name_table import (
    NameTable,
    find_linked_rows,
    make_empty_links,
    make_empty_strings,
    to_string_array,
)
from taxoheat.formats.checklists.statuses import Status, classify_status
from taxoheat.formats.text.input_stream import InputStream

NAMES_FILE, NODES_FILE = "names.dmp", "nodes.dmp"
_COLUMNS = frozendict(
    {
        NAMES_FILE: {0: ("id", "int64"), 2: ("name", "object"), 6: ("status", "category")},
        NODES_FILE: {0: ("id", "int64"), 2: ("parent", "int64"), 4: ("rank", "category")},
    }
)
_SCIENTIFIC, _AUTHORITY = "scientific name", "authority"
_IGNORED_CLASSES = ("common name", "genbank common name", "blast name", "acronym", "genbank acronym", "type material")
_CHUNK_ROW_COUNT = 100_000
_ESTIMATED_NAME_COUNT = 4_500_000  # only for the progress of a stream, whose length is unknown


def read_tar(source: InputStream) -> NameTable | None:
    """Read the taxdump in one pass, since a compressed tar archive has no random access. Return None if it has none."""
    tables = {}
    with source.open_binary() as file:
        try:
            with tarfile.open(fileobj=file, mode="r:") as archive:
                for member in archive:
                    name = PurePosixPath(member.name).name
                    if name in _COLUMNS and member.isfile() and (stream := archive.extractfile(member)):
                        tables[name] = pd.concat(_iter_chunks(source, stream, name))
                    if len(tables) == len(_COLUMNS):
                        return _build_name_table(tables[NAMES_FILE], tables[NODES_FILE])
        except tarfile.TarError:
            raise source.make_error("the archive is cut off or damaged; copy or download it again") from None
    return None


def read_files(files: Mapping[str, InputStream]) -> NameTable:
    tables = {}
    for name in _COLUMNS:
        with files[name].open_binary() as stream:
            tables[name] = pd.concat(_iter_chunks(files[name], stream, name))
    return _build_name_table(tables[NAMES_FILE], tables[NODES_FILE])


def _iter_chunks(source: InputStream, stream: IO[bytes], name: str) -> Iterator[pd.DataFrame]:
    columns = _COLUMNS[name]
    try:
        for chunk in pd.read_csv(
            stream,
            sep="\t",
            header=None,
            usecols=list(columns),
            dtype={index: dtype for index, (_, dtype) in columns.items()},
            na_filter=False,
            quoting=csv.QUOTE_NONE,
            encoding_errors="replace",
            chunksize=_CHUNK_ROW_COUNT,
        ):
            chunk.columns = [title for title, _ in columns.values()]
            source.progress(f"Reading {name}", min(chunk.index[-1] / _ESTIMATED_NAME_COUNT, 1.0))
            if name == NAMES_FILE:
                # Comparisons are fast only within a chunk, where the classes are categories.
                classes = chunk["status"]
                chunk = chunk.assign(is_taxon=classes == _SCIENTIFIC, is_authority=classes == _AUTHORITY)
                chunk = chunk[~classes.isin(_IGNORED_CLASSES)]
            yield chunk
    except ValueError as error:
        raise source.make_error(f"{name} is cut off, or is not in NCBI's format ({str(error).strip()})") from None


def _build_name_table(names: pd.DataFrame, nodes: pd.DataFrame) -> NameTable:
    is_taxon, is_authority = names["is_taxon"], names["is_authority"]
    taxa, synonyms, authorities = names[is_taxon], names[~is_taxon & ~is_authority], names[is_authority]
    ids = pd.concat([taxa["id"], synonyms["id"]], ignore_index=True)
    texts = np.append(to_string_array(taxa["name"]), to_string_array(synonyms["name"]))
    caveats = ["" if classify_status(status) is Status.SYNONYM else status for status in synonyms["status"].tolist()]
    accepted = np.append(np.arange(len(taxa)), find_linked_rows(synonyms["id"], taxa["id"]))
    node_rows = find_linked_rows(ids, nodes["id"])
    authorities = authorities.sort_values("id", kind="stable")
    row_ids, authority_ids, citations = ids.to_numpy(), authorities["id"].to_numpy(), authorities["name"].to_numpy()

    def get_citation(row: int) -> str:
        """Return the authority of the taxon that begins with the name in `row`."""
        start, end = np.searchsorted(authority_ids, [row_ids[row], row_ids[row] + 1])
        return next((text for text in citations[start:end] if text.replace('"', "").startswith(f"{texts[row]} ")), "")

    return NameTable(
        names=texts,
        authors=make_empty_strings(len(texts)),
        ranks=np.append(to_string_array(nodes["rank"]), "")[node_rows],
        parents=np.append(find_linked_rows(nodes["parent"], taxa["id"]), -1)[node_rows],
        accepted=accepted,
        caveats=np.append(make_empty_strings(len(taxa)), np.array(caveats, object)),
        types=make_empty_links(len(texts)),
        get_citation=get_citation,
    )
