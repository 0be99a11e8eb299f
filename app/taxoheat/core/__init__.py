"""Errors, progress, parallel execution, settings and limits. This package imports no other part of Taxoheat."""
