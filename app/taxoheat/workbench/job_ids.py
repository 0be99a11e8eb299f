"""The identifiers of background jobs. At most one job runs for each."""

from enum import Enum, auto


class JobId(Enum):
    # Results that follow each edit.
    FIND = auto()
    ORDER = auto()
    BUILD_DENDROGRAM = auto()
    CLUSTER = auto()
    # Files.
    PREVIEW_INPUT = auto()
    OPEN = auto()
    SAVE = auto()
    EXPORT = auto()
    SAVE_TREE = auto()
    BUILD_TEMPLATE = auto()
    WRITE_DISTANCES = auto()
    WRITE_VIEW_STATE = auto()
    # Jobs that end in an edit.
    ADD = auto()
    WRITE_AHEAD = auto()
    MERGE = auto()
    COMPARE = auto()
    READ_CHECKLIST = auto()
    SCREEN = auto()
    RESTORE_MARKERS = auto()
    # Analyses.
    MEASURE = auto()
    BUILD_TREE = auto()
    FIND_CLADES = auto()
    SWEEP = auto()
    TRY_CLUSTERINGS = auto()
    SURVEY_SUBSPACES = auto()
    TRY_SUBSPACE_CLUSTERING = auto()
    VARY_LENGTH = auto()
    SIMULATE_TREES = auto()
    # The contents of views.
    DRAW_HEATMAP = auto()
    COLOUR_HEATMAP = auto()
    PREVIEW_FIGURE = auto()
    UPDATE_ALIGNMENT = auto()
    UPDATE_TREE = auto()
    UPDATE_LOCAL_TREE = auto()
    UPDATE_BARCODE_GAP = auto()
    UPDATE_MEDIOIDS = auto()
    UPDATE_MAP = auto()
    UPDATE_HISTOGRAM = auto()
