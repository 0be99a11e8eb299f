"""Writers for other programs, with one module per family of formats. `formats/writing.py` registers them."""
