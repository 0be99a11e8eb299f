"""File readers and writers, with one module per format."""
