"""The status bar's label for each job."""

from taxoheat.workbench.job_ids import JobId

JOB_LABELS = frozendict(
    {
        JobId.FIND: "Finding",
        JobId.ORDER: "Ordering",
        JobId.BUILD_DENDROGRAM: "Dendrogram",
        JobId.CLUSTER: "Clustering",
        JobId.PREVIEW_INPUT: "Reading",
        JobId.OPEN: "Opening",
        JobId.SAVE: "Saving",
        JobId.EXPORT: "Exporting",
        JobId.SAVE_TREE: "Saving the tree",
        JobId.BUILD_TEMPLATE: None,
        JobId.WRITE_DISTANCES: "Saving the distances",
        JobId.WRITE_VIEW_STATE: None,
        JobId.ADD: "Adding",
        JobId.WRITE_AHEAD: "Saving the new data",
        JobId.MERGE: "Merging",
        JobId.COMPARE: "Comparing",
        JobId.READ_CHECKLIST: "Reading the checklist",
        JobId.SCREEN: "Screening",
        JobId.RESTORE_MARKERS: "Restoring the distances",
        JobId.MEASURE: "Measuring",
        JobId.BUILD_TREE: "Tree",
        JobId.FIND_CLADES: "Splitting",
        JobId.SWEEP: "Sweeping",
        JobId.TRY_CLUSTERINGS: "Clustering trials",
        JobId.SURVEY_SUBSPACES: "Subspaces of the taxa",
        JobId.TRY_SUBSPACE_CLUSTERING: "Trials of subspace clustering",
        JobId.VARY_LENGTH: "Length experiment",
        JobId.SIMULATE_TREES: "Ranks of simulated trees",
        JobId.DRAW_HEATMAP: None,
        JobId.COLOUR_HEATMAP: "Colouring",
        JobId.PREVIEW_FIGURE: "Preview",
        JobId.UPDATE_ALIGNMENT: "Comparing sequences",
        JobId.UPDATE_TREE: "Tree panel",
        JobId.UPDATE_LOCAL_TREE: "Local tree",
        JobId.UPDATE_BARCODE_GAP: "Barcode gap",
        JobId.UPDATE_MEDIOIDS: "Medioids",
        JobId.UPDATE_MAP: "Map",
        JobId.UPDATE_HISTOGRAM: "Distances",
    }
)
"""A job whose label is None is not displayed."""
