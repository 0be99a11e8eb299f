"""Distance measures that need no alignment."""
