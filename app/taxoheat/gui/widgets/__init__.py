"""Widgets, text formatting and themes that panels and dialogs share."""
