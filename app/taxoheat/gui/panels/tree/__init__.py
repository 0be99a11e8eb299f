"""Trees in the window: the Tree panel, and the local tree of the evidence."""
