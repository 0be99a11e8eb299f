import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QWidget

from taxoheat.formats.options import ReadOptions
from taxoheat.gui.dialogs.import_dialog import ImportDialog
from taxoheat.workbench.jobs import JobRunner


@pytest.fixture
def import_files(qtbot, tmp_path):
    """A function that enters files and presses Open immediately. It returns the dialog and the list of opened
    inputs.
    """

    parent = QWidget()
    qtbot.addWidget(parent)

    def open_dialog(*texts):
        jobs, opened = JobRunner(posted_callbacks.append), []
        dialog = ImportDialog(parent, jobs, opened.append)
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose, False)
        dialog.show()
        for index, (field, text) in enumerate(zip((dialog.data, dialog.taxonomy), texts, strict=False)):
            (tmp_path / str(index)).write_text(text)
            field.line_edit.setText(str(tmp_path / str(index)))
        dialog.ok_button.click()
        run_next_callback()
        return dialog, opened

    def run_next_callback():
        qtbot.waitUntil(lambda: bool(posted_callbacks))
        posted_callbacks.pop()()

    posted_callbacks, open_dialog.wait = [], run_next_callback
    return open_dialog


def get_tab_texts(dialog):
    return {
        dialog.tabs.tabText(index): dialog.tabs.widget(index).toPlainText() for index in range(1, dialog.tabs.count())
    }


def select_text(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def test_consistent_files_open_immediately(import_files):
    dialog, (inputs,) = import_files(",a,b\na,0,0.1\nb,0.1,0\n", "id,genus\na,G\nb,H\n")
    assert (dialog.isVisible(), inputs.data.ids) == (False, ("a", "b"))


def test_mismatches_are_listed_before_opening(import_files):
    dialog, opened = import_files("x/A.fna B 0.1\nB C NA\nx/A.fna C 0.2\n", "id,<b>genus\nA,G\nB,uncultured\nZ,H\n")
    assert opened == []
    assert dialog.summary_labels["data"].text() == "A list of pairs: 3 × 3"
    assert get_tab_texts(dialog).items() >= {
        ("Not in taxonomy (1)", "C"),
        ("Not in data (1)", "Z"),
        ("Near matches (1)", "'x/A.fna' as 'A'"),
        ("Missing cells (2)", "B: 1 unknown, to 'C'\nC: 1 unknown, to 'B'"),
        ("Unnamed (1)", "uncultured (1)"),
    }
    assert all(
        label.textFormat() == Qt.TextFormat.PlainText for label in dialog.findChildren(QLabel) if "<" in label.text()
    )
    dialog.ok_button.click()
    assert opened[0].table.ranks == ("<b>genus",)


def test_ambiguous_options_can_be_overridden(import_files):
    dialog, opened = import_files("a\nb\t80\nc\t90\t70\n", "id,code,genus,batch\nx,a,G,7\ny,b,G,8\nz,c,H,7\n")
    assert "Percent similarities" in get_tab_texts(dialog)["Problem"] or "percent" in get_tab_texts(dialog)["Problem"]
    select_text(dialog.boxes["values"], "Percent similarities")
    import_files.wait()
    assert dialog.boxes["id_column"].currentText() == "code"
    assert (dialog.list_fields["ranks"].text(), opened) == ("genus", [])
    dialog.list_fields["ranks"].end(False)
    QTest.keyClicks(dialog.list_fields["ranks"], ", batch")
    QTest.keyClicks(dialog.list_fields["placeholders"], "h")
    dialog.ok_button.click()
    import_files.wait()
    assert opened[0].data.values[0, 1] == pytest.approx(0.2)
    assert opened[0].build_dataset().entries.taxonomy.paths == (("G", "7"), ("G", "8"), ("", "7"))


def test_matrix_option_resets_when_path_changes(import_files, tmp_path):
    dialog, opened = import_files("2\na 0 NA\nb NA 0\n2\na 0 0.5\nb 0.5 0\n")
    select_text(dialog.boxes["matrix"], "2")
    import_files.wait()
    assert "Missing cells (2)" not in get_tab_texts(dialog)
    (tmp_path / "other").write_text("2\nx 0 1\ny 1 0\n")
    dialog.data.line_edit.setText(str(tmp_path / "other"))
    dialog.ok_button.click()
    import_files.wait()
    assert opened[0].data.ids == ("x", "y")


def test_column_roles_can_be_set_in_preview(import_files):
    header = "processid,genus,lot,marker_code,nuc\n"
    dialog, opened = import_files(header + "a,G,x,COI,ACGT\nb,H,y,COI,ACGA\nb,H,y,28S,TTTT\nc,H,y,,\n")
    boxes = dialog.column_table.boxes
    assert [box.currentText() for box in boxes.values()] == ["id", "genus", "metadata", "marker", "sequence"]
    assert (dialog.tabs.currentWidget(), dialog.column_table.item(2, 1).text()) == (dialog.column_table, "H")
    select_text(boxes["lot"], "species")
    import_files.wait()
    QTest.keyClicks(dialog.list_fields["where"], "marker_code=COI")
    dialog.ok_button.click()
    import_files.wait()
    assert (opened[0].table.lineages, opened[0].other_markers) == ((("G", "x"), ("H", "y")), {})
    assert opened[0].options == ReadOptions(columns=("lot=species",), where=("marker_code=COI",))


def test_id_column_can_be_selected_after_duplicate_id_error(import_files):
    dialog, opened = import_files("id,tube,genus,sequence\na,t1,Apis,ACGT\na,t2,Vespa,ACGA\n")
    box = dialog.boxes["id_column"]
    assert (opened, box.isEnabled(), box.currentText()) == ([], True, "id")
    select_text(box, "tube")
    import_files.wait()
    dialog.ok_button.click()
    assert opened[0].data.ids == ("t1", "t2")
