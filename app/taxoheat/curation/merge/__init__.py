"""Merging another project's curation into a document: a colleague's, or one's own on an older release of the data.

It is a three-way merge, with entries matched by id and sequence, and ranks by name. Their changes are compared with the
last state that both sides share. A change is applied if it conflicts with nothing on our side. Otherwise the entry is
unchanged and gets their version as an opinion, which the review shows as a conflict.
"""

from taxoheat.curation.merge.result import Conflict, MergeResult

__all__ = ["Conflict", "MergeResult"]
