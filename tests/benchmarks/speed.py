"""Time Taxoheat through the window, the command line and the API, beside its peers.

    python tests/benchmarks/speed.py [PART ...] [--entries N ...] [--only WORD ...] [--alone] [--real]

Each part runs in a process of its own at each size. Peers are looked for on PYTHONPATH, and a missing one is named.
docs/performance.md has the method.
"""

import argparse
import os
import platform
import subprocess
import sys
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory

import timing

from taxoheat.cli import set_openblas_thread_timeout

SIZES = 1000, 5000, 20_000
PARTS = {
    "start": ("cli_commands", "run_startup_benchmarks", (None,)),
    "window": ("window_features", "run_window_benchmarks", SIZES),
    "commands": ("cli_commands", "run_command_benchmarks", SIZES),
    "api": ("api_calls", "run_api_benchmarks", SIZES),
    "reading": ("reading", "run_peer_benchmarks", SIZES),
    "distances": ("distances", "run_peer_benchmarks", (1000, timing.EXAMPLE_ENTRY_COUNT, 20_000)),
    "checks": ("sequence_checks", "run_check_benchmarks", (1500, 20_000, 100_000)),
    "alignment": ("distances", "run_alignment_benchmarks", (timing.EXAMPLE_ENTRY_COUNT, 20_000, 100_000)),
    "sets": ("sets", "run_set_benchmarks", SIZES),
    "trees": ("peers", "run_tree_benchmarks", (1000, timing.EXAMPLE_ENTRY_COUNT, 20_000)),
    "bootstrap": ("panels", "run_bootstrap_benchmarks", (32, 200)),
    "panels": ("panels", "run_panel_benchmarks", (5000, 100_000)),
    "figure": ("peers", "run_figure_benchmarks", (1000, timing.EXAMPLE_ENTRY_COUNT, 20_000)),
}
"""Each part's module, its function, and its sizes."""


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)} (default: all)")
    sizes = f"{timing.EXAMPLE_ENTRY_COUNT} is the 16S example, and any other size is simulated"
    parser.add_argument("--entries", nargs="+", type=int, metavar="N", help=sizes)
    parser.add_argument("--only", nargs="+", default=[], metavar="WORD", help="only the rows whose titles hold one")
    parser.add_argument("--alone", action="store_true", help="leave out the peers")
    parser.add_argument("--real", action="store_true", help="draw every matrix and taxonomy from the 16S example")
    parser.add_argument("--here", action="store_true", help="stay in this process, as a profiler needs")
    args = parser.parse_args()
    if unknown_parts := set(args.parts) - set(PARTS):
        parser.error(f"there is no part '{min(unknown_parts)}'; choose from {', '.join(PARTS)}")
    if not args.here:
        print(f"{platform.platform()}, Python {platform.python_version()}, {os.cpu_count()} cores", flush=True)
    has_failed = False
    for part in args.parts or PARTS:
        module, function, sizes = PARTS[part]
        for count in args.entries if args.entries and sizes[0] else sizes:
            if args.here:
                run_part(part, module, function, count, args)
                continue
            flags = [f"--{name}" for name in ("alone", "real", "only") if getattr(args, name)]
            options = ["--entries", str(count or 0), *flags]
            has_failed |= bool(subprocess.call([sys.executable, __file__, part, "--here", *options, *args.only]))
    return has_failed


def run_part(part, module, function, count, args):
    load = f", load {os.getloadavg()[0]:.1f}" if hasattr(os, "getloadavg") else ""
    print(f"\n{part}{f', {count:,} entries' if count else ''}{load}", flush=True)
    if part == "window":
        set_openblas_thread_timeout()  # as the window's command does
    timing.BenchmarkOptions.title_filters, timing.BenchmarkOptions.skip_peers, timing.BenchmarkOptions.use_real_data = (
        args.only,
        args.alone,
        args.real,
    )
    sys.path.append(str(Path(__file__).resolve().parents[1] / "scaffolding"))
    with TemporaryDirectory() as directory:
        os.environ["TAXOHEAT_HOME"] = str(Path(directory) / "home")
        os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
        getattr(import_module(module), function)(count, Path(directory))


if __name__ == "__main__":
    sys.exit(main())
