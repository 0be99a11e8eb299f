"""The project file: its layout, and reading and writing it."""
