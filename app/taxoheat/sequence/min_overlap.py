"""The number of sites that two sequences must share for a comparison to count."""

MIN_OVERLAP = 100


def clip_min_overlap(min_overlap: int, site_count: int) -> float:
    """Return `min_overlap`, limited to half of `site_count` and to at least 1."""
    return max(1.0, min(min_overlap, site_count / 2))
