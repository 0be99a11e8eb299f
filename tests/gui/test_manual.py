import re
from pathlib import Path

from PySide6.QtCore import QUrl

from taxoheat.gui.dialogs import manual
from taxoheat.gui.window.panel_table import PANELS

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"


def read_anchors(page):
    return {manual.to_anchor(heading) for heading in re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.M)}


def test_manual_links_resolve():
    links = [(DOCS / "README.md", panel.manual_page) for panel in PANELS]
    for page in (*ROOT.glob("*.md"), *DOCS.glob("*.md")):
        links += [(page, url) for url in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8"))]
    broken_links = []
    for page, link in links:
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        if not target.exists() or (anchor and anchor not in read_anchors(target)):
            broken_links.append(f"{page.name}: {link}")
    assert broken_links == []


def test_f1_opens_page_of_active_panel(example_driver):
    example_driver.workspace.show_panel(example_driver.workspace.cluster_panel)
    example_driver.workspace.cluster_panel.controls.method.setFocus()
    example_driver.press_keys("F1")
    dialog = example_driver.get_dialog()
    assert dialog.page == "clustering.md" and dialog.pages.count() == len(list(DOCS.glob("*.md")))
    dialog.browser.anchorClicked.emit(QUrl("projects.md#the-file-format"))
    assert dialog.page == "projects.md" and dialog.browser.verticalScrollBar().value() > 0
    dialog.search.setText("user_version")
    assert [row for row in range(dialog.pages.count()) if not dialog.pages.item(row).isHidden()] == [
        dialog.pages.currentRow()
    ]
    dialog.close()


def test_images_do_not_overlap_text(example_driver):
    example_driver.press_keys("F1")
    dialog = example_driver.get_dialog()
    dialog.open_page("tutorial.md")
    layout = dialog.browser.document().documentLayout()
    heights = [layout.blockBoundingRect(block).height() for block in dialog._iter_blocks() if block.text() == "\ufffc"]
    dialog.close()
    assert len(heights) == 3 and min(heights) > 200
