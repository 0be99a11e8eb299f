"""Detecting the format of a file, and of its sheets or members, from its first bytes and lines."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

from taxoheat.core.errors import InputError
from taxoheat.formats.format_table import DATA, EXPECTED_CONTENT, FORMATS, GENERIC_TABLE, TAXONOMY, FileFormat
from taxoheat.formats.matrices import grid
from taxoheat.formats.options import ReadOptions
from taxoheat.formats.records.fasta_headers import SAMPLED_HEADER_COUNT
from taxoheat.formats.records.fields import Fields
from taxoheat.formats.sequences import fasta
from taxoheat.formats.text.input_stream import InputStream


@dataclass(eq=False)
class DetectedFile:
    """A file, sheet or member, with its options and the first of `FORMATS` that matches it.

    Attributes
    ----------
    error : why no format could be tested, for a part that is empty, binary or damaged
    fields : its parsed cells, which the data and the taxonomy share if both come from this file
    """

    source: InputStream
    options: ReadOptions
    matched_format: FileFormat | None
    error: InputError | None = None
    fields: Fields | None = None

    @property
    def name(self) -> str:
        return self.source.part

    def get_format(self, role: str | None = None) -> FileFormat:
        """Return the format to read in `role`, after applying the options. Raise `InputError` if there is none."""
        source, options, matched = self.source, self.options, self.matched_format
        if self.error:
            raise self.error
        is_generic = matched is None or matched.layout or matched.roles == (TAXONOMY,)
        if is_generic and source.content is None and options.layout and role in (DATA, None):
            return next(candidate for candidate in FORMATS if candidate.layout == options.layout)
        # Numeric columns make a table look like a matrix. An explicit column mapping, or its shape, overrides that.
        if options.has_mapping and role != DATA and (matched is None or matched.layout in ("grid", "pairs")):
            return GENERIC_TABLE if role == TAXONOMY or matched is None else matched
        if role == TAXONOMY and matched and matched.layout == "grid" and grid.is_narrow(source):
            return GENERIC_TABLE
        if matched is None or not (matched.read or matched.list_parts):
            cause = f"this is {matched.title}, which cannot be read" if matched else "the format is not recognised"
            raise source.make_error(
                f"{cause}. Give the data as {EXPECTED_CONTENT[DATA]}, and the taxonomy as {EXPECTED_CONTENT[TAXONOMY]}"
            )
        return matched

    @cached_property
    def readable_format(self) -> FileFormat | None:
        """The format in the default role, or None if the file cannot be read."""
        with suppress(InputError):
            return None if self.error else self.get_format()
        return None

    @cached_property
    def parts(self) -> list[DetectedFile]:
        """The sheets or members. A file that is no container has none."""
        list_parts = self.matched_format and self.matched_format.list_parts
        if list_parts and self.name:
            raise self.source.make_error("this archive holds another; unpack it first")
        return [self._detect_part(part) for part in list_parts(self.source)] if list_parts else []

    def _detect_part(self, part: InputStream) -> DetectedFile:
        self.source.progress(f"Reading {part.path.name}", 0.0)  # lets the user cancel between parts
        options = self.options.drop_part_selection()
        try:
            return detect_file(part, options)
        except InputError as error:
            # A copy has no traceback or context, whose frames would keep the archive open.
            return DetectedFile(part, options, None, part.make_error(error.cause, error.line))

    @cached_property
    def has_fasta_lineages(self) -> bool:
        """Whether the headers of the FASTA members hold a taxonomy, which one record alone does not reveal."""
        sources = (part.source for part in self.parts if part.readable_format)
        lines = (line.text.strip() for source in filter(fasta.is_fasta, sources) for line in source.head)
        text = "\n".join(islice((line for line in lines if line.startswith(">")), SAMPLED_HEADER_COUNT))
        return bool(text) and (
            bool(self.options.columns) or fasta.has_lineages(self.source.make_memory_part("headers", text.encode))
        )

    def can_read_as(self, role: str, is_strict: bool = False) -> bool:
        """Return whether the file or one of its parts can be read in `role`.

        With `is_strict`, the generic table does not count. Raise `InputError` if the file has no readable format.
        """
        file_format = self.get_format(role)
        formats = [part.readable_format for part in self.parts] if file_format.list_parts else [file_format]
        return (role == TAXONOMY and self.has_fasta_lineages) or any(
            candidate.has_role(role) and not (is_strict and candidate is GENERIC_TABLE)
            for candidate in filter(None, formats)
        )


def detect_file(source: InputStream, options: ReadOptions) -> DetectedFile:
    """Return `source` with its format. Raise `InputError` if it is missing, empty or binary."""
    matches = (
        candidate for candidate in FORMATS if candidate.is_match(source) or candidate.is_requested(source, options)
    )
    return DetectedFile(source, options, next(matches, None))
