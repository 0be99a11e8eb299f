"""The finders, one package or module each. Their registry is in `workflows/finders.py`."""
