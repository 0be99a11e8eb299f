"""Clustering a project's entries, and converting the clusters to taxa."""
