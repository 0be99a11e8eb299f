"""Benchmarks of the Python API on DataFrames. A warm-up run on 60 entries keeps imports out of the timings."""

import warnings
from contextlib import redirect_stdout
from functools import partial
from io import StringIO

import pandas as pd
from timing import build_dataset, print_row, time_and_print, time_call

import taxoheat
from taxoheat.clustering import METHODS

_MAX_ENTRIES_FOR_ALL_METHODS = 2000


def run_api_benchmarks(count, directory):
    warnings.simplefilter("ignore", taxoheat.Notice)
    with redirect_stdout(StringIO()):
        _time_calls(build_dataset(60), directory / "small")
    _time_calls(build_dataset(count), directory / "large")


def _time_read(dataset):
    ids, table, projects = list(dataset.ids), dataset.entries.table, []
    distances = pd.DataFrame(dataset.distances.values, ids, ids, copy=False)
    taxonomy = pd.DataFrame(list(table.lineages), list(table.ids), list(table.ranks))
    print_row("read", time_call(lambda: projects.append(taxoheat.read(distances, taxonomy))))
    return projects[0]


def _time_calls(dataset, directory):
    directory.mkdir()
    project, ids, paths = _time_read(dataset), dataset.ids, dataset.entries.taxonomy.paths
    print_row("findings, the first time", time_call(lambda: project.findings))
    time_and_print(
        "a move, and the findings again", lambda: (project.move(ids[len(ids) // 2], paths[0]), project.findings)
    )
    time_and_print("a hundred moves", lambda: [project.move(name, paths[1]) for name in ids[-100:]])
    time_and_print("a hundred undos", lambda: [project.undo() for _ in ids[-100:]])
    time_and_print("the taxonomy as a table", lambda: project.taxonomy)
    for name in ("soscc", "evidence"):
        time_and_print(f"find: {name}", partial(project.find, name))
    time_and_print("write for QIIME 2", partial(project.write, directory / "qiime.tsv", "qiime2"))
    time_and_print("export", partial(project.export, directory / "out"))
    project_path = directory / "saved.taxoheat"
    if time_and_print("project: save", partial(project.save, project_path)):
        time_and_print("project: open", partial(taxoheat.open_project, project_path))
    for name in METHODS if len(ids) <= _MAX_ENTRIES_FOR_ALL_METHODS else ("average", "dbscan", "kmedoids", "kmeans"):
        clusters = 20 if any(setting.name == "clusters" for setting in METHODS[name].settings) else None
        try:
            time_and_print(f"cluster: {name}", partial(project.cluster, name, clusters=clusters))
        except taxoheat.InputError as error:
            print_row(f"cluster: {name}", f"refused: {error}")
    for name in ("nj", "upgma"):
        time_and_print(f"tree: {name}", partial(project.build_tree, name))
