"""Dialogs. They are non-blocking and return their result through a callback."""
