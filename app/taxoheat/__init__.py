"""Taxoheat: curate a classification on a heatmap.

The names in `__all__` are the Python API, which docs/api.md describes. They are loaded on first use, since every
command imports this module, and none of them needs pandas.
"""

lazy from taxoheat.api.frames import Clusters
lazy from taxoheat.api.functions import convert, example, measure, open_project, read
lazy from taxoheat.api.notices import Notice
lazy from taxoheat.api.project import Project
lazy from taxoheat.api.studies import dispersion, length_experiment, simulate, simulated_ranks, subspaces, sweep, trials
lazy from taxoheat.core.errors import InputError

__all__ = [
    "Clusters",
    "InputError",
    "Notice",
    "Project",
    "convert",
    "dispersion",
    "example",
    "length_experiment",
    "measure",
    "open_project",
    "read",
    "simulate",
    "simulated_ranks",
    "subspaces",
    "sweep",
    "trials",
]
