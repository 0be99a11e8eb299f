"""`distances --scheduler`, on clusters that these tests start on the loopback interface."""

import shutil
import socket
import sys
import tracemalloc
from pathlib import Path

import numpy as np
import psutil
import pytest

from simulated_sequences import (
    PROTEIN,
    generate_sequence,
    make_alignment,
    make_sequences,
    mutate_sequence,
    reverse_complement,
    write_input_files,
)
from taxoheat.cli import main
from taxoheat.core import limits
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Cancelled, ignore_progress
from taxoheat.distances import measures
from taxoheat.distances.measures import MEASURES
from taxoheat.distances.tiling import scheduler, tile_file
from taxoheat.distances.tiling.tiles import Tiling
from taxoheat.neighbours import inverted_file
from taxoheat.sequence.align import seeds
from taxoheat.sequence.align.multiple_alignment import ensure_aligned
from taxoheat.workflows.inputs.distributed import DistanceOutput, measure_to_file
from taxoheat.workflows.inputs.loader import load_files
from taxoheat.workflows.inputs.measurement import measure_distances

distributed = pytest.importorskip("distributed")


def simulate_family(count, length=120, letters="ACGT", seed=0):
    """Return distinct related sequences of equal length, which count as aligned. One has only ambiguous residues."""
    rng = np.random.default_rng(seed)
    root = generate_sequence(rng, length, letters)
    texts = [mutate_sequence(rng, root, rng.uniform(0.25, 0.9), letters) for _ in range(count)]
    texts[count // 2] = ("X" if letters == PROTEIN else "N") * length
    return texts


READS = simulate_family(530)  # more than one block of tiles, and the last block is partial
MANY_SEQUENCES = make_sequences(simulate_family(700, 40))
SHORT_WINDOW_SETTINGS = {"word": 4, "window": 30}


def start_local_cluster(worker_count):
    # Dask serves its health checks over HTTP even without a dashboard, on a fixed port unless it is told otherwise.
    scheduler_options = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    return distributed.LocalCluster(
        n_workers=worker_count,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs=scheduler_options,
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def cluster():
    with start_local_cluster(2) as dask_cluster:
        yield dask_cluster


@pytest.fixture
def scheduler_connection(cluster):
    with scheduler.connect_scheduler(cluster.scheduler_address) as connection:
        yield connection


@pytest.fixture
def single_tile_blocks(monkeypatch):
    monkeypatch.setattr(tile_file, "MAX_CHUNK_SIZE", 1)  # one tile per block


@pytest.fixture
def closed_port_address():
    """The address of a loopback port that this test has bound, and on which nothing listens."""
    with socket.socket() as bound_socket:
        bound_socket.bind(("127.0.0.1", 0))
        yield f"tcp://127.0.0.1:{bound_socket.getsockname()[1]}"


@pytest.fixture(autouse=True)
def run_distances(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_input_files(tmp_path, READS)
    return lambda arguments: (main(["distances", "in.fasta", *arguments.split()]), capsys.readouterr().err)


def assert_equals_local_result(path, name, data, settings):
    """Assert that the file at `path` equals the result without a scheduler, and return that run's notices."""
    (expected, notices), actual = measure_distances(data, name, settings), np.load(path)
    assert tuple(actual["ids"]) == expected.ids
    np.testing.assert_array_equal(actual["distances"], expected.values, strict=True)
    return notices


def make_progress_trigger(callback):
    """Return a progress function that calls `callback` once, when a third of the blocks are complete."""
    pending = [callback]

    def on_progress(step, fraction):
        if step == "Comparing k-mers" and fraction > 1 / 3 and pending:
            pending.pop()()

    return on_progress


def create_interrupted_run(connection, name, data, settings):
    def raise_cancelled():
        raise Cancelled

    with pytest.raises(Cancelled):
        measure_to_file(
            connection,
            data,
            DistanceOutput(Path("out.npz")),
            name,
            settings,
            progress=make_progress_trigger(raise_cancelled),
        )
    assert not Path("out.npz").exists()
    return Path("out.npz.tiles")


def test_cluster_listens_only_on_loopback(cluster):
    processes = [psutil.Process(), *(psutil.Process(worker.pid) for worker in cluster.workers.values())]
    sockets = [
        connection for process in processes for connection in process.net_connections() if connection.status == "LISTEN"
    ]
    assert {listener.laddr.ip for listener in sockets} == {"127.0.0.1"}


@pytest.mark.parametrize("name", MEASURES)
def test_distributed_measure_equals_local(name, scheduler_connection, monkeypatch):
    monkeypatch.setattr(scheduler, "MESSAGE_BYTES", 200_000)
    data = make_alignment(simulate_family(530, letters=PROTEIN) if name == "poisson" else READS)
    if name == "covariance":
        data = make_sequences(["+".join(READS[start : start + 3]) for start in range(150)])
    settings = {"word": 3} if name == "svd" else {}
    notices = measure_to_file(scheduler_connection, data, DistanceOutput(Path("out.npz")), name, settings)
    assert notices == assert_equals_local_result("out.npz", name, data, settings)
    assert not Path("out.npz.tiles").exists()


def test_distributed_alignment_and_neighbours_equal_local(cluster, monkeypatch):
    monkeypatch.setattr(measures, "MAX_DENSE_ENTRY_COUNT", 100)
    monkeypatch.setattr(seeds, "MAX_SEED_COUNT", 100)
    monkeypatch.setattr(inverted_file, "BATCH_SIZE", 300)
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 200)
    texts = [mutate_sequence(rng, gene[:cut] + gene[cut + cut % 4 :], 0.1) for cut in rng.integers(200, size=700)]
    texts[::9] = map(reverse_complement, texts[::9])
    local_sequences, remote_sequences, steps = make_sequences(texts), make_sequences(texts), set()
    expected = measures.build_on_demand_distances("p", local_sequences, {}).get_neighbour_table()
    with scheduler.connect_scheduler(cluster.scheduler_address):
        actual = measures.build_on_demand_distances(
            "p", remote_sequences, {}, lambda step, fraction: steps.add(step)
        ).get_neighbour_table()
    assert "Sending the sequences" in steps
    np.testing.assert_array_equal(actual, expected)
    np.testing.assert_array_equal(
        ensure_aligned(remote_sequences, is_single_marker=True).residues,
        ensure_aligned(local_sequences, is_single_marker=True).residues,
    )


def test_curate_with_scheduler_writes_same_findings(cluster, tmp_path, monkeypatch):
    monkeypatch.setattr(seeds, "MAX_SEED_COUNT", 10)
    monkeypatch.setattr("taxoheat.gui.launch.draw_heatmap", lambda *args, **kwargs: ())
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 300)
    genera = [mutate_sequence(rng, gene, 0.15) for _ in range(4)]
    texts = [mutate_sequence(rng, genera[index % 4], 0.02)[index % 3 :] for index in range(60)]
    write_input_files(tmp_path, texts, genus=["B", *("ABCD" * 15)[1:]])
    steps, original_run = [], scheduler.DaskScheduler.run_batches
    monkeypatch.setattr(
        scheduler.DaskScheduler, "run_batches", lambda *args: (steps.append(args[4]), original_run(*args))
    )
    for arguments in ("-o here", f"-o there --scheduler {cluster.scheduler_address}"):
        assert main(["curate", "in.fasta", "labels.tsv", *arguments.split()]) == 0
    findings = Path("there/findings.tsv").read_text()
    assert set(steps) == {"Aligning"} and "s0\tmisplaced" in findings
    assert findings == Path("here/findings.tsv").read_text()


def test_distributed_fragment_distances_equal_local(scheduler_connection):
    rng = np.random.default_rng(0)
    gene = generate_sequence(rng, 500)
    data = make_sequences(
        [mutate_sequence(rng, gene[start : start + 200], 0.05) for start in rng.integers(300, size=530)]
    )
    notices = measure_to_file(scheduler_connection, data, DistanceOutput(Path("out.npz")))
    assert notices == assert_equals_local_result("out.npz", None, data, {}) and "fragments" in notices[0]


@pytest.mark.parametrize("arguments", ["-o out.csv", "-o out.phy", "-o out.tsv --within 0.5"])
def test_command_with_scheduler_writes_same_file_and_notices(arguments, run_distances, cluster):
    path = Path(arguments.split()[1])
    local_result, expected_bytes = run_distances(f"{arguments} --metric k2p"), path.read_bytes()
    path.unlink()
    assert local_result[0] == 0 and "no distance at all: 1" in local_result[1] and "count as far" in local_result[1]
    assert run_distances(f"{arguments} --metric k2p --scheduler {cluster.scheduler_address}") == local_result
    assert path.read_bytes() == expected_bytes


def test_within_output_loads_omitted_pairs_as_infinite(run_distances):
    assert run_distances("-o near.tsv --within 0.4")[0] == 0
    full, sparse = load_files(["in.fasta"]).distances, load_files(["near.tsv"]).distances
    assert sparse.ids == full.ids and (full.values == np.float32(0.4)).any()
    np.testing.assert_array_equal(sparse.values, np.where(full.values <= np.float32(0.4), full.values, np.inf))


def test_measure_to_file_streams_matrix_beyond_entry_limit(scheduler_connection, monkeypatch, single_tile_blocks):
    data = make_alignment(simulate_family(100, 20) * 40)
    monkeypatch.setattr(limits, "MAX_MATRIX_ENTRY_COUNT", 1000)
    tracemalloc.start()
    try:
        measure_to_file(scheduler_connection, data, DistanceOutput(Path("out.npz")), "p")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < Path("out.npz").stat().st_size / 3
    assert np.load("out.npz")["distances"].shape == (4000, 4000)


def test_resume_recomputes_corrupt_tiles(scheduler_connection, single_tile_blocks, monkeypatch):
    path = create_interrupted_run(scheduler_connection, "hybrid", MANY_SEQUENCES, SHORT_WINDOW_SETTINGS)
    content = bytearray(path.read_bytes()[:-5])  # truncated in the middle of a write
    content[1000] ^= 1
    path.write_bytes(content)
    computed, original_put = [], tile_file.TileFile.write_chunk
    monkeypatch.setattr(
        tile_file.TileFile, "write_chunk", lambda *args: (computed.append(args[1]), original_put(*args))
    )
    notices = measure_to_file(
        scheduler_connection, MANY_SEQUENCES, DistanceOutput(Path("out.npz")), "hybrid", SHORT_WINDOW_SETTINGS
    )
    assert 0 in computed and len(computed) <= 15
    assert f"Resumed with {21 - len(computed)} of 21" in notices[0]
    assert notices[1:] == assert_equals_local_result("out.npz", "hybrid", MANY_SEQUENCES, SHORT_WINDOW_SETTINGS)


def test_resume_rejects_different_input_or_settings(scheduler_connection, single_tile_blocks):
    path = create_interrupted_run(scheduler_connection, "d2", MANY_SEQUENCES, SHORT_WINDOW_SETTINGS)
    content, texts = path.read_bytes(), [residues.decode() for residues in MANY_SEQUENCES.residues]
    for name, data, settings in [
        ("gred", MANY_SEQUENCES, SHORT_WINDOW_SETTINGS),
        ("d2", MANY_SEQUENCES, {**SHORT_WINDOW_SETTINGS, "one_strand": True}),
        ("d2", make_sequences([*texts[:-1], texts[0]]), SHORT_WINDOW_SETTINGS),
        ("d2", MANY_SEQUENCES.get_subset(np.arange(len(MANY_SEQUENCES))[::-1]), SHORT_WINDOW_SETTINGS),
    ]:
        with pytest.raises(InputError, match="other sequences, other settings"):
            measure_to_file(scheduler_connection, data, DistanceOutput(Path("out.npz")), name, settings)
        assert path.read_bytes() == content


def test_named_tile_file_is_reused_for_another_output(run_distances, cluster):
    arguments = f"--tiles kept --scheduler {cluster.scheduler_address}"
    assert run_distances(f"-o near.tsv --within 0.3 {arguments}")[0] == 0
    status, stderr = run_distances(f"-o out.npz {arguments}")
    assert status == 0 and "Resumed with 3 of 3" in stderr
    np.testing.assert_array_equal(load_files(["out.npz"]).distances.values, load_files(["in.fasta"]).distances.values)


def test_insufficient_disk_space_fails_before_computation(run_distances, cluster, monkeypatch):
    usage = shutil.disk_usage(".")._replace(free=5 * len(READS) ** 2)  # for the output or the tiles, but not both
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    monkeypatch.setattr(type(MEASURES["d2"]), "prepare_input", None)
    status, message = run_distances(f"-o out.npz --metric d2 --scheduler {cluster.scheduler_address}")
    assert status == 2 and "GB is free" in message
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--tiles in.fasta", "in.fasta"),
        ("--tiles labels.tsv", "not a file of tiles"),
        ("--tiles out.npz", "a file of its own"),
        ("--tiles .", "a directory"),
        ("--sweep", "whole matrix"),
        ("--within 1", "list of pairs"),
        ("--within nan", "must be from 0"),
    ],
)
def test_invalid_options_leave_files_unchanged(arguments, message, run_distances, cluster):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    status, stderr = run_distances(f"-o out.npz --scheduler {cluster.scheduler_address} {arguments}")
    assert status == 2 and message in stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_worker_failure_raises_input_error(scheduler_connection, monkeypatch):
    failing_tiling = Tiling(lambda rows, columns: 1 / 0, 4, "")
    with tile_file.open_tile_file(Path("tiles"), failing_tiling, b"") as file:
        with pytest.raises(InputError, match=r"failed \(ZeroDivisionError"):
            scheduler_connection.fill_tile_file(file, ignore_progress)
        monkeypatch.setattr(scheduler, "version", lambda name: "0.0")
        with pytest.raises(InputError, match="install the same"):
            scheduler_connection.fill_tile_file(file, ignore_progress)


def test_run_survives_killed_worker(cluster, scheduler_connection, single_tile_blocks):
    killed = []

    def kill_busiest_worker():
        busiest = max(
            cluster.scheduler.workers.values(), key=lambda worker: len(worker.processing) + len(worker.has_what)
        )
        killed.append(psutil.Process(cluster.workers[busiest.name].pid))
        killed[0].kill()

    measure_to_file(
        scheduler_connection,
        MANY_SEQUENCES,
        DistanceOutput(Path("out.npz")),
        "hybrid",
        SHORT_WINDOW_SETTINGS,
        progress=make_progress_trigger(kill_busiest_worker),
    )
    assert not psutil.wait_procs(killed, timeout=10)[1] and killed
    assert_equals_local_result("out.npz", "hybrid", MANY_SEQUENCES, SHORT_WINDOW_SETTINGS)


def test_run_waits_for_workers_until_scheduler_disconnects(monkeypatch):
    monkeypatch.setattr(scheduler, "CONNECT_TIMEOUT_SECONDS", 1.0)
    with (
        start_local_cluster(0) as empty_cluster,
        scheduler.connect_scheduler(empty_cluster.scheduler_address) as connection,
    ):

        def on_progress(step, fraction):
            if step == "Waiting for workers":
                empty_cluster.close()

        with pytest.raises(InputError, match=r"was lost.*to resume"):
            measure_to_file(connection, MANY_SEQUENCES, DistanceOutput(Path("out.npz")), "d2", progress=on_progress)


def test_unreachable_scheduler_prints_one_error_line(run_distances, closed_port_address, monkeypatch):
    monkeypatch.setattr(scheduler, "CONNECT_TIMEOUT_SECONDS", 0.3)
    status, message = run_distances(f"-o out.npz --scheduler {closed_port_address}")
    assert (
        status == 2
        and message.count("\n") == 1
        and f"no Dask scheduler can be reached at {closed_port_address}" in message
    )
    assert not list(Path().glob("out*"))


@pytest.mark.parametrize("address", ["", "127.0.0.1", "tcp://127.0.0.1:99999"])
def test_malformed_address_is_rejected_without_connecting(address, run_distances, monkeypatch):
    monkeypatch.setattr(distributed, "Client", None)
    status, message = run_distances(f"-o out.npz --scheduler={address}")
    assert status == 2 and "tcp://HOST:PORT" in message


def test_missing_dask_error_names_package(run_distances, closed_port_address, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    status, message = run_distances(f"-o out.npz --scheduler {closed_port_address}")
    assert status == 2 and "dask[distributed]" in message
