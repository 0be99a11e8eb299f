"""Writing a project's output files."""
