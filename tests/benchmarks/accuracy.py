"""Plant wrong labels in the 16S example, and score what each method makes of them.

    python tests/benchmarks/accuracy.py [--seeds N] [--first-seed S]

An entry is flagged if its finding is `misplaced` or `foreign`. A flagged entry that was not planted is a false alarm,
unless its published label is itself in doubt: the method flags that too, or it differs from the organism's genus.
"""

import argparse
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "scaffolding"))

import numpy as np
import pandas as pd
from planting import ERROR_MODES, plant_errors

from simulated_datasets import make_dataset
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.inputs.loader import load_example

SAMPLES = "Gammaproteobacteria", "Bacilli", "Actinobacteria", "Alphaproteobacteria", "all"
METHODS = "evidence", "soscc"
CONFIDENCE_BINS = 0.2, 0.35, 0.5, 0.7, 0.9, 0.99, 1.0


class Sample:
    def __init__(self, dataset, name):
        lineages, self.ranks = dataset.entries.taxonomy.lineages, dataset.entries.taxonomy.ranks
        entries = [entry for entry, lineage in enumerate(lineages) if name in ("all", lineage[2])]
        self.true_lineages = [lineages[entry] for entry in entries]
        self.values = dataset.distances.to_dense(np.array(entries)).values
        organisms = np.array(dataset.entries.get_column("organism"))[entries]
        genera = [lineage[-1] for lineage in self.true_lineages]
        self.is_label_reliable = np.array(
            [a.split()[:1] == b.split()[:1] for a, b in zip(organisms, genera, strict=True)]
        )
        self.published_flags = {method: self._flag_entries(method, self.true_lineages).flagged for method in METHODS}

    def run_trial(self, method, error_mode, seed, rate):
        """Plant errors, run the finder `method`, and return a row for each entry."""
        table = self._flag_entries(method, plant_errors(self.true_lineages, self.values, error_mode, seed, rate))
        return table.assign(scored=table.planted | (self.is_label_reliable & ~self.published_flags[method]))

    def _flag_entries(self, method, lineages):
        table = pd.DataFrame({"planted": [a != b for a, b in zip(lineages, self.true_lineages, strict=True)]})
        table = table.assign(flagged=False, restored=False, confidence=0.0)
        project = OpenProject(make_dataset(self.values, lineages, self.ranks))
        project.run_finders(method)
        for finding in project.findings:
            if finding.kind in ("misplaced", "foreign", "doubtful"):
                is_flagged = finding.kind != "doubtful"
                is_restored = is_flagged and finding.proposed == self.true_lineages[finding.entry]
                table.loc[finding.entry, ["flagged", "restored", "confidence"]] = (
                    is_flagged,
                    is_restored,
                    finding.confidence,
                )
        return table


def compute_scores(tables):
    table = pd.concat(tables)
    hit_count, miss_count = (table.planted & table.flagged).sum(), (table.planted & ~table.flagged).sum()
    false_alarm_count = (table.flagged & ~table.planted & table.scored).sum()
    totals = {"planted": hit_count + miss_count, "missed": miss_count, "false alarms": false_alarm_count}
    return {name: round(count / len(tables), 1) for name, count in totals.items()} | {
        "F1": round(2 * hit_count / (2 * hit_count + miss_count + false_alarm_count), 2),
        "restored": round(table.restored[table.planted].mean(), 2),
    }


def print_table(title, rows):
    print(f"\n{title}\n{pd.DataFrame(rows).T.to_string()}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5, help="how many")
    parser.add_argument("--first-seed", type=int, default=1000)
    options = parser.parse_args()
    seeds, dataset = range(options.first_seed, options.first_seed + options.seeds), load_example("16s")
    samples = {name: Sample(dataset, name) for name in SAMPLES}

    def run_trials(names, method, error_mode="single", rate=0.05):
        return [samples[name].run_trial(method, error_mode, seed, rate) for name in names for seed in seeds]

    singles = {(name, method): run_trials([name], method) for name in SAMPLES for method in METHODS}
    print_table(
        "5% of the entries misfiled, one by one", {key: compute_scores(tables) for key, tables in singles.items()}
    )
    print_table(
        "20% misfiled",
        {(name, m): compute_scores(run_trials([name], m, rate=0.2)) for name in SAMPLES for m in METHODS},
    )
    mode_methods = [(error_mode, method) for error_mode in ERROR_MODES if error_mode != "single" for method in METHODS]
    print_table(
        "5% misfiled in other ways; the four classes",
        {(w, m): compute_scores(run_trials(SAMPLES[:-1], m, w)) for w, m in mode_methods},
    )
    published = samples["all"].published_flags
    print_table(
        "As published",
        {m: {"flagged": flags.sum(), "%": round(100 * flags.mean(), 1)} for m, flags in published.items()},
    )
    table = pd.concat([trial_table for name in SAMPLES for trial_table in singles[name, "evidence"]]).query("scored")
    bins = table.groupby(pd.cut(table.confidence, CONFIDENCE_BINS, right=False), observed=True)
    calibration = bins.agg(findings=("planted", "size"), stated=("confidence", "mean"), planted=("planted", "mean"))
    print_table("Calibration of the evidence finder", calibration.round(3).T)


if __name__ == "__main__":
    main()
