"""Readers for the tables that Taxoheat writes, independent of Taxoheat's own parsers."""

import csv
from pathlib import Path


def read_tsv_records(path):
    with Path(path).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t"))


def read_tsv_by_id(path):
    """Return the records of `path`, keyed by their `id` column."""
    return {row["id"]: row for row in read_tsv_records(path)}
