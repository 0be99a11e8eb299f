"""The evidence finder: the labels that the distances contradict, with probabilities. See `docs/evidence.md`."""

from taxoheat.finders.evidence.finder import find_mislabelled_entries

__all__ = ["find_mislabelled_entries"]
