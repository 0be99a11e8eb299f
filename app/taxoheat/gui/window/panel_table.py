"""The panel table, which defines the tabs, the Panels menu and their order."""

from taxoheat.gui.panels.alignment.panel import AlignmentPanel
from taxoheat.gui.panels.barcode_gap import BarcodeGapPanel
from taxoheat.gui.panels.clusters import ClusterPanel
from taxoheat.gui.panels.entries.panel import EntriesPanel
from taxoheat.gui.panels.evidence import EvidencePanel
from taxoheat.gui.panels.histogram import HistogramPanel
from taxoheat.gui.panels.history import HistoryPanel
from taxoheat.gui.panels.map import MapPanel
from taxoheat.gui.panels.medioids import MedioidPanel
from taxoheat.gui.panels.review import ReviewPanel
from taxoheat.gui.panels.taxonomy import TaxonomyPanel
from taxoheat.gui.panels.tree.panel import TreePanel
from taxoheat.gui.window.docking import PanelLocation, PanelSpec

PANELS = (
    PanelSpec(
        "taxonomy",
        "Taxonomy",
        TaxonomyPanel,
        PanelLocation.LEFT,
        "The taxa and their entries",
        "curating.md#editing-taxa",
    ),
    PanelSpec(
        "review",
        "Findings",
        ReviewPanel,
        PanelLocation.RIGHT,
        "The findings that await a decision",
        "curating.md#reviewing-findings",
    ),
    PanelSpec(
        "evidence",
        "Evidence",
        EvidencePanel,
        PanelLocation.RIGHT,
        "Why the selection is in question",
        "curating.md#the-evidence",
    ),
    PanelSpec(
        "alignment",
        "Alignment",
        AlignmentPanel,
        PanelLocation.BELOW,
        "The sequences of a finding, or of the selection",
        "window.md#alignment",
    ),
    PanelSpec(
        "tree", "Tree", TreePanel, PanelLocation.CENTRE, "A tree of the selection, or of all the entries", "trees.md"
    ),
    PanelSpec(
        "entries",
        "Entries",
        EntriesPanel,
        PanelLocation.CENTRE,
        "A table of the entries, to sort, filter and edit",
        "window.md#entries",
    ),
    PanelSpec(
        "clusters",
        "Clusters",
        ClusterPanel,
        PanelLocation.BELOW,
        "Cluster the entries, and compare the result with the taxa",
        "clustering.md",
    ),
    PanelSpec(
        "barcode-gap",
        "Barcode gap",
        BarcodeGapPanel,
        PanelLocation.BELOW,
        "How well the distances separate each taxon",
        "sequence-checks.md",
    ),
    PanelSpec("map", "Map", MapPanel, PanelLocation.BELOW, "The entries on their principal coordinates"),
    PanelSpec(
        "histogram", "Distances", HistogramPanel, PanelLocation.BELOW, "The distances within taxa and between them"
    ),
    PanelSpec(
        "medioids", "Taxon by taxon", MedioidPanel, PanelLocation.CENTRE, "A heatmap of the mean distances between taxa"
    ),
    PanelSpec("history", "History", HistoryPanel, PanelLocation.BELOW, "The edits so far", "curating.md#history"),
)
