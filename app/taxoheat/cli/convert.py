"""`taxoheat convert`"""

import argparse
from pathlib import Path

from taxoheat.cli.common import (
    add_input_options,
    format_help_section,
    get_read_options,
    print_notices,
    show_progress_bar,
)
from taxoheat.cli.files import add_overwrite_option
from taxoheat.formats.exports.taxonomies.dereplication import DEREPLICATION_MODES
from taxoheat.formats.writing import WRITERS
from taxoheat.workflows.outputs.conversion import convert_file


def add_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a project, a taxonomy, a matrix, sequences or a tree")
    directory_formats = " and ".join(name for name, writer in WRITERS.items() if writer.file_patterns)
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help=f"the file to write; a folder for {directory_formats}",
    )
    add("--to", choices=WRITERS, metavar="FORMAT", help="one of those below; without it, OUT's extension decides")
    add("--sequences", type=Path, metavar="FASTA", help="for the formats that hold sequences, if FILE has none")
    add("--marker", metavar="NAME", help="whose sequences or distances to write, if a project has several markers")
    modes = "; ".join(f"{name}: {description}" for name, (description, _) in DEREPLICATION_MODES.items())
    add(
        "--dereplicate",
        choices=DEREPLICATION_MODES,
        help=f"write one entry for each set of identical sequences, with {modes}",
    )
    add_overwrite_option(parser)
    add_input_options(parser, include_trusted=False)
    parser.epilog = format_help_section("formats", {name: writer.title for name, writer in WRITERS.items()})
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.set_defaults(run=_run_command)


def _run_command(args: argparse.Namespace) -> None:
    with show_progress_bar() as progress:
        export_options = {"marker": args.marker, "dereplicate": args.dereplicate, "overwrite": args.overwrite}
        notices = convert_file(
            args.file, args.output, args.to, args.sequences, progress, **export_options, **get_read_options(args)
        )
    print_notices(notices)
