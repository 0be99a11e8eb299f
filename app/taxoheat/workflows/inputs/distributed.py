"""Computing distances on a Dask cluster, and streaming the tiles to a file without holding the matrix in memory."""

import hashlib
import json
import shutil
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path

from taxoheat.core.arrays import DistanceArray
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.distances import measures
from taxoheat.distances.tiling import tile_file
from taxoheat.distances.tiling.scheduler import DaskScheduler
from taxoheat.distances.tiling.tile_file import TileFile, TileRows
from taxoheat.distances.tiling.tiles import TILING_RUNNER, Tiling
from taxoheat.formats import writing
from taxoheat.formats.exports.matrices import streaming
from taxoheat.formats.output.overwrite_policy import OverwritePolicy
from taxoheat.model.distances import MAX_DISTANCE, DistanceMatrix
from taxoheat.model.sequences import AnySequences
from taxoheat.workflows.inputs import measurement
from taxoheat.workflows.outputs.finite_distances import with_finite_distances

_TEXT_CELL_BYTES = 12  # a typical float32 as text, with its delimiter


@dataclass(frozen=True)
class DistanceOutput:
    """An output file: a matrix in the format `format_name`, or the list of pairs within `max_distance`."""

    path: Path
    format_name: str | None = None
    max_distance: float | None = None
    overwrite_policy: OverwritePolicy = field(default_factory=OverwritePolicy)

    def __post_init__(self) -> None:
        if self.max_distance is None:
            writing.select_writer([DistanceMatrix], self.path, self.format_name)
        elif not 0 <= self.max_distance <= MAX_DISTANCE:
            raise InputError(
                f"the greatest distance of a pair must be from 0 to {MAX_DISTANCE:g}, got {self.max_distance:g}"
            )
        elif self.format_name or self.path.suffix.lower() not in writing.WRITERS["square"].extensions:
            raise InputError("a list of pairs has a format of its own: name a .tsv, .csv or .txt file, and no format")

    @property
    def default_tile_path(self) -> Path:
        """The path of the tile file, unless another is specified."""
        return self.path.with_name(f"{self.path.name}.tiles")

    @property
    def _writer(self) -> writing.FormatWriter:
        return writing.select_writer([DistanceMatrix], self.path, self.format_name)

    @property
    def needs_memory(self) -> bool:
        """Whether the whole matrix must be in memory to be written."""
        return self.max_distance is None and self._writer.needs_finite

    def estimate_size(self, entry_count: int) -> int:
        """Return the expected file size in bytes, or 0 for a list of pairs, whose size is unpredictable."""
        if self.max_distance is not None:
            return 0
        return entry_count**2 * (4 if self._writer is writing.WRITERS["npz"] else _TEXT_CELL_BYTES)

    def write_distances(self, ids: tuple[str, ...], values: DistanceArray | TileRows) -> tuple[str, ...]:
        """Write the distances and return notices."""
        with self.overwrite_policy.write_staged_file(self.path) as staging_path:
            if self.max_distance is not None:
                return streaming.write_pairs(ids, values, self.max_distance, staging_path)
            if self._writer is writing.WRITERS["npz"]:
                return streaming.write_npz(ids, values, staging_path)
            if self._writer.needs_finite:
                matrix, notices = with_finite_distances(DistanceMatrix(ids, values[:]))
                return notices + self._writer.write(matrix, staging_path)
            return self._writer.write(_MatrixAdapter(ids, values), staging_path)


@dataclass(frozen=True, eq=False)
class _MatrixAdapter:
    """The part of the `DistanceMatrix` interface that the text writers use."""

    ids: tuple[str, ...]
    values: DistanceArray | TileRows

    def __len__(self) -> int:
        return len(self.ids)


def _check_disk_space(entry_count: int, output: DistanceOutput, tile_path: Path, tile_file_bytes: int) -> None:
    """Raise `InputError` unless there is disk space for `output`, and for `tile_path` to grow to `tile_file_bytes`."""
    if tile_path.exists() and not tile_path.is_file():
        raise InputError("the tiles need a file, and this is a folder or a device", tile_path)
    requirements = (
        (tile_path, max(0, tile_file_bytes - (tile_path.stat().st_size if tile_path.exists() else 0))),
        (output.path, output.estimate_size(entry_count)),
    )
    bytes_by_device = Counter[int]()
    for path, extra_bytes in requirements:
        bytes_by_device[path.resolve().parent.stat().st_dev] += extra_bytes
    for path, _ in requirements:
        directory = path.resolve().parent
        required_bytes, free_bytes = bytes_by_device[directory.stat().st_dev], shutil.disk_usage(directory).free
        if required_bytes > free_bytes:
            advice = "Put the tiles on another disk"
            if output.max_distance is None:
                advice += ", or write only the near pairs"
            sizes = f"at least {required_bytes / 1e9:,.1f} GB on this disk, and {free_bytes / 1e9:,.1f} GB is free"
            raise InputError(f"{entry_count:,} entries need {sizes}. {advice}", directory)


def _hash_inputs(measure_name: str, data: AnySequences, settings: measures.Settings) -> bytes:
    digest = hashlib.sha256(
        json.dumps([version("taxoheat"), measure_name, settings, data.ids], sort_keys=True).encode()
    )
    for row in data.residues:
        digest.update(bytes(row) + b"\n")
    return digest.digest()


def measure_to_file(
    scheduler: DaskScheduler,
    data: AnySequences,
    output: DistanceOutput,
    measure_name: str | None = None,
    settings: measures.Settings | None = None,
    tile_path: Path | None = None,
    progress: Progress = ignore_progress,
) -> tuple[str, ...]:
    """Compute the matrix of `measurement.measure_distances` on `scheduler`, write it to `output`, and return notices.

    The tile file is deleted at the end, unless `tile_path` is given.
    """
    measure_name, notices = measurement.resolve_measure_name(data, measure_name)
    settings, path = settings or {}, tile_path or output.default_tile_path
    measure = measures.validate_measure(measure_name, data, in_memory=output.needs_memory)
    _check_disk_space(len(data), output, path, 2 * len(data) * (len(data) - 1))  # checked before any slow step
    prepared, resolved_settings = measure.prepare_input(data, settings, progress)

    with ExitStack() as stack:

        def fill_tile_file(tiling: Tiling) -> TileFile:
            nonlocal notices
            _check_disk_space(len(data), output, path, tile_file.get_max_file_size(tiling))
            file = stack.enter_context(
                tile_file.open_tile_file(path, tiling, _hash_inputs(measure_name, prepared, resolved_settings))
            )
            file.scan_existing_chunks(progress)
            if file.is_done.any():
                notices += (
                    f"Resumed with {file.is_done.sum():,} of {len(file.is_done):,} parcels of tiles from {path}.",
                )
            scheduler.fill_tile_file(file, progress)
            return file

        def compute_in_memory(tiling: Tiling, progress: Progress) -> list[DistanceArray]:
            return [TileRows(fill_tile_file(tiling), "Reading the tiles", progress)[:]]

        values: DistanceArray | TileRows
        if measure.build_tiling:
            file = fill_tile_file(measure.build_tiling(prepared, progress=progress, **resolved_settings))
            values = TileRows(file, "Writing", progress)
            missing_notices = measurement.describe_missing_distances(
                data.ids, file.unknown_counts, file.far_count, measure_name
            )
        else:
            stack.callback(TILING_RUNNER.reset, TILING_RUNNER.set(compute_in_memory))
            matrix = measure.compute(prepared, progress=progress, **resolved_settings)
            values, missing_notices = matrix.values, measurement.describe_matrix_gaps(matrix, measure_name)
        notices += (
            measurement.describe_method(data, measure_name, settings)
            + missing_notices
            + output.write_distances(data.ids, values)
        )
    if not tile_path:
        path.unlink(missing_ok=True)
    return notices
