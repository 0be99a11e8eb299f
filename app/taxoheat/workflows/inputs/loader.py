"""Loading a dataset from files, in four stages: detect, parse, join and measure.

`read_files` runs the first three, whose result the user can preview. `load_files` runs all four.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.formats import reading
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.formats.text.input_stream import InMemoryFile
from taxoheat.model.dataset import Dataset
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.sequences import Alignment
from taxoheat.workflows.inputs.detect import detect_inputs
from taxoheat.workflows.inputs.join import join_inputs
from taxoheat.workflows.inputs.measure import LoadedInputs
from taxoheat.workflows.inputs.parse import parse_inputs


@dataclass(frozen=True)
class Example:
    title: str
    taxon_name: str | None = None  # restricts the example to this taxon


EXAMPLES = frozendict(
    {
        "gamma": Example("Gammaproteobacteria, 16S rRNA", "Gammaproteobacteria"),
        "16s": Example("Bacteria and Archaea, 16S rRNA"),
    }
)


def _get_example_directory() -> Path:
    return Path(str(resources.files("taxoheat_resources") / "16s"))


def read_example_credit() -> str:
    return "\n".join((_get_example_directory() / name).read_text(encoding="utf-8") for name in ("CREDIT.md", "LICENSE"))


def load_example(name: str = "gamma", progress: Progress = ignore_progress) -> Dataset:
    example, directory = EXAMPLES[name], _get_example_directory()
    table = reading.read_taxonomy(directory / "taxonomy.tsv").content
    alignment = reading.read_data(directory / "aligned.fasta.xz", progress=progress).content
    assert isinstance(table, TaxonomyTable) and isinstance(alignment, Alignment)
    if example.taxon_name:
        rows = [row for row, lineage in enumerate(table.lineages) if example.taxon_name in lineage]
        table = table.get_subset(rows)
        row_by_id = {entry_id: entry for entry, entry_id in enumerate(alignment.ids)}
        alignment = alignment.get_subset(np.array([row_by_id[entry_id] for entry_id in table.ids]))
    return LoadedInputs(alignment, table, match_table(alignment.ids, table), example.title).build_dataset(progress)


def read_files(
    paths: Sequence[Path | InMemoryFile], options: ReadOptions, progress: Progress = ignore_progress
) -> LoadedInputs:
    """Detect, parse and join `paths`.

    An `InputError` carries the formats detected so far; see `get_formats_by_role`.
    """
    files = detect_inputs(paths, options, progress)
    return join_inputs(files, parse_inputs(files), options)


def load_files(
    paths: Sequence[Path | InMemoryFile],
    values: str | None = None,
    progress: Progress = ignore_progress,
    **options: Any,
) -> Dataset:
    """Load a dataset from data and an optional taxonomy and tree, in any order.

    `options` are fields of `ReadOptions`.
    """
    inputs = read_files(paths, ReadOptions(values, **options), progress)
    return inputs.build_dataset(progress)
