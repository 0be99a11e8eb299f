"""The pipeline of the evidence method, which is original to this project.

`neighbours.graph` lists each entry's neighbours, and `parts` partitions each taxon into clusters. `features` measures a
part against the nearby taxa, `logit` converts the features to probabilities, and `posterior` combines those with the
prior of an error. `inference` does so at every rank, using what `anchors` and `mixing` derive from the names.
`placement` proposes taxa, and `findings` and `taxon_findings` build the report.
"""

import numpy as np

from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.finders.evidence.features import FeatureExtractor
from taxoheat.finders.evidence.findings import EntryFindings
from taxoheat.finders.evidence.inference import LabelInference
from taxoheat.finders.evidence.lineage_gaps import close_gaps
from taxoheat.finders.evidence.placement import Placement
from taxoheat.finders.evidence.taxon_findings import build_taxon_findings
from taxoheat.finders.input import FinderInput
from taxoheat.model.finding import FinderReport
from taxoheat.neighbours.graph import NO_INDEX


def find_mislabelled_entries(data: FinderInput, progress: Progress = ignore_progress) -> FinderReport:
    """Test every label against the distances. A trusted entry is never moved, and anchors its name."""
    if (data.taxonomy.codes == NO_INDEX).all():
        return FinderReport()
    extractor = FeatureExtractor(data.distances, data.get_graph(progress), progress)
    inference = LabelInference(extractor, close_gaps(data.taxonomy), data)
    extractor.report_progress(0.7)
    placement = Placement(inference)
    extractor.report_progress(0.85)
    entry_findings = EntryFindings(inference, placement)
    ids = data.distances.ids
    findings = sorted(entry_findings.findings, key=lambda finding: (-finding.confidence, ids[finding.entry]))
    extractor.report_progress(0.95)
    is_tested = (data.taxonomy.codes != NO_INDEX).any(0)
    p_mislabelled = np.where(is_tested, entry_findings.p_wrong, np.nan)
    return FinderReport(tuple(findings), build_taxon_findings(inference, placement, entry_findings), p_mislabelled)
