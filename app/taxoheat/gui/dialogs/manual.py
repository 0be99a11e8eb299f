"""The manual viewer, which reads the Markdown pages that are installed with the program."""

import re
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QDesktopServices, QImage, QTextBlock, QTextCursor, QTextDocument, QTextTable
from PySide6.QtWidgets import QDialog, QGridLayout, QLineEdit, QListWidget, QListWidgetItem, QTextBrowser, QWidget

CONTENTS_PAGE = "README.md"
_LINK_PATTERN = re.compile(r"\]\((?:docs/)?([\w-]+\.md)[#)]")


def get_manual_directory() -> Path:
    """Return the manual's directory.

    A source checkout's `docs/` takes precedence, because the installed copy may be stale.
    """
    checkout = Path(__file__).parents[4]
    return (
        checkout / "docs"
        if (checkout / "app" / "taxoheat").is_dir()
        else Path(str(files("taxoheat_resources") / "docs"))
    )


def to_anchor(heading: str) -> str:
    """Return the URL fragment that Markdown hosting sites generate for `heading`."""
    return re.sub(r"[^\w\- ]|[²³¹]", "", heading.lower()).replace(" ", "-")


class ManualDialog(QDialog):
    """Lists the pages in the order of their links in the contents page."""

    def __init__(self, parent: QWidget, directory: Path | None = None) -> None:
        super().__init__(parent)
        self.setWindowTitle("Manual – Taxoheat")
        self._directory = directory or get_manual_directory()
        contents = (self._directory / CONTENTS_PAGE).read_text(encoding="utf-8")
        names = dict.fromkeys([CONTENTS_PAGE, *_LINK_PATTERN.findall(contents)])
        self._texts = {name: (self._directory / name).read_text(encoding="utf-8") for name in names}
        self.search = QLineEdit(placeholderText="Search the manual", clearButtonEnabled=True)
        self.pages = QListWidget()
        for name, text in self._texts.items():
            item = QListWidgetItem(text.partition("\n")[0].removeprefix("# "), self.pages)
            item.setData(Qt.ItemDataRole.UserRole, name)
        self.browser = QTextBrowser(openLinks=False)
        self.browser.document().setDocumentMargin(16)
        line_height = self.fontMetrics().height()
        for widget in (self.search, self.pages):
            widget.setFixedWidth(self.pages.sizeHintForColumn(0) + 2 * line_height)
        layout = QGridLayout(self)
        layout.addWidget(self.search, 0, 0)
        layout.addWidget(self.pages, 1, 0)
        layout.addWidget(self.browser, 0, 1, 2, 1)
        self.resize(min(70 * line_height, parent.width()), round(0.9 * parent.height()))
        self.pages.currentItemChanged.connect(self._show_page)
        self.browser.anchorClicked.connect(self._open_link)
        self.search.textChanged.connect(self._filter_pages)
        self.search.returnPressed.connect(lambda: self.browser.find(self.search.text()))

    @property
    def page(self) -> str:
        return self.pages.currentItem().data(Qt.ItemDataRole.UserRole)

    def open_page(self, address: str) -> None:
        """Show `address`: a page's file name, optionally followed by `#` and a heading's anchor."""
        name, _, anchor = address.partition("#")
        self.show()
        self.raise_()
        self.pages.setCurrentRow(list(self._texts).index(name or self.page))
        for block in self._iter_blocks():
            if block.blockFormat().headingLevel() and to_anchor(block.text()) == anchor:
                top = self.browser.document().documentLayout().blockBoundingRect(block).top()
                self.browser.verticalScrollBar().setValue(round(top))

    def _iter_blocks(self) -> Iterator[QTextBlock]:
        block = self.browser.document().begin()
        while block.isValid():
            yield block
            block = block.next()

    def _show_page(self) -> None:
        text, document = self._texts[self.page], self.browser.document()
        document.setMarkdown(text)
        for name in re.findall(r"!\[.*?\]\((.+?)\)", text):
            image, available_width = QImage(str(self._directory / name)), self.browser.viewport().width() - 60
            if image.width() > available_width:
                image = image.scaledToWidth(available_width, Qt.TransformationMode.SmoothTransformation)
            document.addResource(QTextDocument.ResourceType.ImageResource.value, QUrl(name), image)
        document.markContentsDirty(0, document.characterCount())  # the first layout was computed without the images
        self._add_margins()
        self.browser.moveCursor(QTextCursor.MoveOperation.Start)
        self.browser.find(self.search.text())

    def _add_margins(self) -> None:
        """Add margins to headings and table cells, which Qt's Markdown renderer omits."""
        line_height = self.fontMetrics().height()
        for block in self._iter_blocks():
            style = block.blockFormat()
            if style.headingLevel():
                style.setTopMargin(line_height)
                style.setBottomMargin(line_height / 2)
                QTextCursor(block).setBlockFormat(style)
        for frame in self.browser.document().rootFrame().childFrames():
            if isinstance(frame, QTextTable):
                table_style = frame.format()
                table_style.setCellPadding(line_height / 4)
                table_style.setTopMargin(line_height / 2)
                table_style.setBottomMargin(line_height / 2)
                frame.setFormat(table_style)

    def _open_link(self, link: QUrl) -> None:
        if link.scheme() in ("http", "https"):
            QDesktopServices.openUrl(link)
        elif not link.path() or link.path() in self._texts:
            self.open_page(link.toString())

    def _filter_pages(self, query: str) -> None:
        words = query.casefold().split()
        for row, text in enumerate(self._texts.values()):
            self.pages.item(row).setHidden(not all(word in text.casefold() for word in words))
