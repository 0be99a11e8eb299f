"""The finder that checks the sequences themselves. See docs/sequence-checks.md."""

from taxoheat.finders.sequence_checks.finder import run_sequence_checks

__all__ = ["run_sequence_checks"]
