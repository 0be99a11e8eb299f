"""The results that panels and dialogs display, computed without Qt."""
