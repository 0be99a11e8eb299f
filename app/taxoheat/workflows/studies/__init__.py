"""The experiments of the papers, on the user's data."""
