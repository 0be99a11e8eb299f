"""The dialog that selects the classifier's rule and rank."""

from PySide6.QtWidgets import QComboBox, QWidget

from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.widgets.text import create_label, create_rank_box
from taxoheat.workbench.project import OpenProject
from taxoheat.workflows.finders import CLASSIFIERS
from taxoheat.workflows.studies.dispersion import RULE_TITLES


def create_rule_box() -> QComboBox:
    combo_box = QComboBox()
    for rule, title in RULE_TITLES.items():
        combo_box.addItem(title, rule)
    return combo_box


class ClassifyDialog(FormDialog):
    def __init__(self, parent: QWidget, project: OpenProject) -> None:
        super().__init__(parent, "Classify the unnamed", "Classify")
        ranks, finders = project.curation.ranks, list(CLASSIFIERS.values())
        self.rank = create_rank_box(ranks, project.curation.taxonomy.choose_working_rank())
        self.rule = create_rule_box()
        self.rule.setCurrentIndex(finders.index(project.method) if project.method in finders else 0)
        help_text = "Each entry without a name at the rank is proposed for the nearest taxon, as a finding to review."
        self.form.addRow(create_label(help_text, wrap=True))
        self.form.addRow("Rank", self.rank)
        self.form.addRow("Nearest by", self.rule)

        def run_classifier() -> None:
            settings = {"rank": ranks[self.rank.currentIndex()]}
            project.run_finders(CLASSIFIERS[self.rule.currentData()], settings)

        self.accepted.connect(run_classifier)
        self.watch_project(project)
