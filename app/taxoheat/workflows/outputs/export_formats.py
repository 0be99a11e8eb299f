"""What each export format requires of a user: a file or a directory, and sequences."""

from dataclasses import dataclass

from taxoheat.formats.exports.taxonomies.dereplication import DEREPLICATION_MODES
from taxoheat.formats.exports.taxonomies.references import ReferenceDatabase
from taxoheat.formats.writing import WRITERS
from taxoheat.workflows.outputs.conversion import DEREPLICABLE_TYPES


@dataclass(frozen=True)
class ExportFormat:
    title: str
    extensions: tuple[str, ...]
    is_directory: bool
    can_dereplicate: bool
    has_sequences: bool

    def needs_sequences(self, dereplicate: str | None) -> bool:
        """Return whether an export with the dereplication mode `dereplicate` reads the sequences."""
        return self.has_sequences or (self.can_dereplicate and dereplicate is not None)


EXPORT_FORMATS = frozendict(
    {
        name: ExportFormat(
            writer.title,
            writer.extensions,
            is_directory=bool(writer.file_patterns),
            can_dereplicate=writer.content_type in DEREPLICABLE_TYPES,
            has_sequences=writer.content_type is ReferenceDatabase,
        )
        for name, writer in WRITERS.items()
    }
)
DEREPLICATION_TITLES = frozendict({mode: f"Keep one, with {text}" for mode, (text, _) in DEREPLICATION_MODES.items()})
"""The treatment of identical sequences, by dereplication mode."""
