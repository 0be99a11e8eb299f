"""The self-organising, self-correcting classifier of Garrity & Lilburn (2005), Bioinformatics 21:2309.

Where the paper is silent we chose as follows. An entry is not its own neighbour. It passes if another member of its
group is within gof. An entry with no known distance to another member is untested and is retained, as is a trusted
entry. Unnamed entries are removed with the failures. The retest uses only retained members, so two outliers cannot
support each other. Ties between neighbours are broken by id.
"""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from taxoheat.core.arrays import DistanceArray, Indices, Mask
from taxoheat.core.errors import InputError
from taxoheat.core.parallel import run_parallel_chunks
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.model.distances import DistanceMatrix
from taxoheat.model.taxonomy import Taxonomy
from taxoheat.neighbours.queries import find_kth_distances, find_nearest_entries

_SEARCH_CACHE_KEY = "gof neighbours"  # the test runs after every edit; only an exclusion changes the neighbours


@dataclass(frozen=True)
class GofSettings:
    """gof is this `percentile` of the distances to the `neighbour`-th nearest. `rank` defaults to the working rank."""

    percentile: float = 90.0
    neighbour: int = 2
    rank: str | None = None
    ids: tuple[str, ...] | None = None  # the ids of the entries to classify, or None for all

    def __post_init__(self) -> None:
        if not 0 <= self.percentile <= 100:
            raise InputError(f"percentile must be from 0 to 100, got {self.percentile:g}")
        if self.neighbour < 1:
            raise InputError(f"neighbour must be at least 1, got {self.neighbour}")


PAPER_SETTINGS = GofSettings()


class GofVerdict(StrEnum):
    PASS = "pass"
    FAIL = "fail"
    UNTESTED = "untested"
    UNNAMED = "unnamed"
    NOT_ASSESSABLE = "not assessable"
    EXCLUDED = "excluded"


@dataclass(frozen=True, eq=False)
class GofTest:
    """The result of steps 2 and 3. `own_neighbours` is each entry's nearest neighbour in its group, or -1."""

    rank: int
    gof: float
    verdicts: tuple[GofVerdict, ...]
    own_neighbours: Indices
    own_distances: DistanceArray

    def get_mask(self, *verdicts: GofVerdict) -> Mask:
        return np.array([verdict in verdicts for verdict in self.verdicts])


@dataclass(frozen=True, eq=False)
class Reinsertion:
    """The result of steps 5 and 6. `neighbours` is the nearest retained entry of each removed entry, otherwise -1."""

    reinserted: Indices  # in order of reinsertion
    outliers: Indices
    neighbours: Indices


def _sort_by_id(matrix: DistanceMatrix) -> Indices:
    return np.array(sorted(range(len(matrix)), key=matrix.ids.__getitem__))


def compute_gof(
    matrix: DistanceMatrix, entries: Indices, settings: GofSettings, progress: Progress = ignore_progress
) -> float:
    """Return gof. An infinite distance counts as the maximum finite one; otherwise it could be within gof."""
    k = max(1, min(settings.neighbour, len(entries) - 1))
    search = k, entries.tobytes()
    last_search, distances = matrix.cache.get(_SEARCH_CACHE_KEY, (None, None))
    if search != last_search:
        distances = find_kth_distances(matrix.values, entries, k, progress)
        matrix.cache[_SEARCH_CACHE_KEY] = search, distances
    max_finite = distances.max(initial=0, where=np.isfinite(distances))
    known = np.minimum(distances[~np.isnan(distances)], max_finite).astype(np.float64)
    return float(np.float32(np.percentile(known, settings.percentile))) if len(known) else 0.0


def compute_gof_test(
    matrix: DistanceMatrix,
    taxonomy: Taxonomy,
    settings: GofSettings = PAPER_SETTINGS,
    excluded: Mask | None = None,
    progress: Progress = ignore_progress,
) -> GofTest:
    rank = taxonomy.choose_working_rank() if settings.rank is None else taxonomy.get_rank_index(settings.rank)
    entries = _sort_by_id(matrix)
    if excluded is not None:
        entries = entries[~excluded[entries]]
    gof = compute_gof(matrix, entries, settings, progress)
    groups = taxonomy.codes[rank]
    own_neighbours, distances = _find_nearest_in_group(matrix, groups, entries, progress)
    verdicts = np.empty(len(matrix), object)
    verdicts.fill(GofVerdict.EXCLUDED)
    isolated = entries[own_neighbours[entries] < 0]
    candidates = isolated[np.isnan(matrix.values[isolated, isolated - 1])]  # one cell eliminates most entries
    unmeasured = [entry for entry in candidates if _has_no_known_distance(matrix.values[entry])]
    for verdict, selection in (
        (GofVerdict.FAIL, entries),
        (GofVerdict.PASS, distances <= gof),
        (GofVerdict.UNTESTED, isolated),
        (GofVerdict.UNNAMED, isolated[groups[isolated] < 0]),
        (GofVerdict.NOT_ASSESSABLE, unmeasured),
    ):
        verdicts[selection] = verdict
    return GofTest(rank, gof, tuple(verdicts.tolist()), own_neighbours, distances)


def _has_no_known_distance(row: DistanceArray) -> bool:
    return bool(np.isnan(row).sum() == len(row) - 1)


def _find_nearest_in_group(
    matrix: DistanceMatrix, groups: Indices, entries: Indices, progress: Progress
) -> tuple[Indices, DistanceArray]:
    neighbours, distances = np.full(len(matrix), -1), np.full(len(matrix), np.nan, np.float32)
    named = entries[groups[entries] >= 0]
    named = named[np.argsort(groups[named], kind="stable")]
    spans = np.searchsorted(groups[named], groups[named, None] + [0, 1])

    def search_chunk(start: int, stop: int) -> None:
        members = named[start:stop]
        neighbours[members], distances[members] = find_nearest_entries(matrix.values, members, named, spans[start:stop])

    run_parallel_chunks(search_chunk, len(named), "Testing groups", progress, chunk_size=2048)
    return neighbours, distances


def reinsert_failures(
    matrix: DistanceMatrix,
    taxonomy: Taxonomy,
    test: GofTest,
    trusted: Mask | None = None,
    progress: Progress = ignore_progress,
) -> Reinsertion:
    """Insert each failure next to its nearest retained neighbour and retest it there, until no more pass."""
    entries = _sort_by_id(matrix)
    is_removed = test.get_mask(GofVerdict.FAIL, GofVerdict.UNNAMED)
    if trusted is not None:
        is_removed &= ~trusted
    is_retained = ~is_removed & (taxonomy.codes[test.rank] >= 0) & ~test.get_mask(GofVerdict.EXCLUDED)
    neighbours = np.full(len(matrix), -1)
    reinserted: list[int] = []
    while True:
        progress("Re-inserting", 0.0)
        pending = entries[is_removed[entries]]
        neighbours[pending], distances = find_nearest_entries(matrix.values, pending, entries[is_retained[entries]])
        passed = pending[distances <= test.gof]
        if not len(passed):
            # An entry with no known distance to a retained entry is not an outlier.
            return Reinsertion(np.array(reinserted, np.intp), pending[neighbours[pending] >= 0], neighbours)
        reinserted += passed.tolist()
        is_removed[passed], is_retained[passed] = False, True
