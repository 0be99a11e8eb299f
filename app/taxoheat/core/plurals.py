"""Formatting of counts for findings, summaries and the GUI."""


def format_count(count: int, singular: str = "entry", plural: str = "entries") -> str:
    return f"{count:,} {singular if count == 1 else plural}"


def format_remainder(total_count: int, listed_count: int) -> str:
    """Return the suffix of a truncated list, such as " and 12 more", or "" if `listed_count` covers `total_count`."""
    return f" and {total_count - listed_count:,} more" if total_count > listed_count else ""
