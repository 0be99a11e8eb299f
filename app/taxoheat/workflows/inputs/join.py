"""Stage 3 of loading: joining the entries of the data to the rows of the taxonomy."""

from collections.abc import Mapping, Sequence

from taxoheat.core.errors import InputError
from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat, attach_formats_by_role
from taxoheat.formats.detection import DetectedFile
from taxoheat.formats.format_table import DATA, TAXONOMY, TREE
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.parsing import ReadResult
from taxoheat.formats.taxonomies.join import match_table
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.entries import TaxonomyTable
from taxoheat.model.marker import DEFAULT_MARKER_NAME
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import Alignment, Sequences
from taxoheat.workflows.inputs.measure import LoadedInputs
from taxoheat.workflows.inputs.parse import collect_notices

NO_TAXONOMY_NOTICE = "No taxonomy was given, so every entry is unnamed."


def build_unnamed_table(ids: tuple[str, ...], ranks: Sequence[str] = ()) -> TaxonomyTable:
    """Return a table in which each of `ids` is unnamed at `ranks`, by default the one rank `group`."""
    ranks = tuple(ranks) or ("group",)
    return TaxonomyTable(ids, ranks, (("",) * len(ranks),) * len(ids))


def join_inputs(
    files: Mapping[str, DetectedFile], results: Mapping[str, ReadResult], options: ReadOptions
) -> LoadedInputs:
    """Join the `results` of parsing `files`, both by role. Without a usable taxonomy, every entry is unnamed."""
    contents = {role: result.content for role, result in results.items()}
    data, table, phylogeny = contents[DATA], contents.get(TAXONOMY), contents.get(TREE)
    assert isinstance(data, DistanceMatrix | Alignment | Sequences) and isinstance(phylogeny, Phylogeny | None)
    assert isinstance(table, TaxonomyTable | None)
    ids, notices, data_path = results[DATA].ids, collect_notices(results), files[DATA].source.path
    formats = {role: result.detected for role, result in results.items()}
    try:
        with attach_formats_by_role(formats):
            joined = match_table(ids, table) if table else None
    except InputError as error:
        if files[TAXONOMY].source.path != data_path or options.sheet or options.id_column:
            raise
        joined = None
        notices += (Message(t"The file's own taxonomy was not used: {error.message}."),)
    if table is None or joined is None:
        table = build_unnamed_table(ids, options.ranks)
        joined = match_table(ids, table)
        notices += (NO_TAXONOMY_NOTICE,)
    sources = (files[role].source for role in (DATA, TREE, TAXONOMY) if role in files)
    paths = tuple(dict.fromkeys(source.path.resolve() for source in sources if source.content is None))
    marker = next(iter(results[DATA].markers), DEFAULT_MARKER_NAME)
    other_markers = {name: sequences for name, sequences in results[DATA].markers.items() if name != marker}
    identity = _infer_identity_kind(formats[DATA])
    return LoadedInputs(
        data,
        table,
        joined,
        data_path.name,
        paths,
        notices,
        phylogeny,
        options,
        marker,
        other_markers,
        identity,
        formats,
    )


def _infer_identity_kind(detected_format: DetectedFormat) -> str:
    """Return the kind of identity that a matrix holds, or "".

    Percentages are identities; the heading may name the kind.
    """
    heading = detected_format.value_column.upper()
    kind = next((label for label in ("ANI", "AAI") if label in heading), "")
    if detected_format.values == "percent":
        return kind or "identity"
    return kind if detected_format.values == "fraction" else ""
