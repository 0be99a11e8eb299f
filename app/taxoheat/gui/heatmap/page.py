"""The page layout of a figure: title, heatmap and legend.

The layout uses units in which the text is `FONT_UNITS` high. Painting scales them to the requested font size.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

from PySide6.QtCore import QRectF, QSizeF
from PySide6.QtGui import QColor, QFontMetrics

from taxoheat.core.errors import InputError
from taxoheat.core.settings import Setting
from taxoheat.gui.heatmap.latin_names import abbreviate_genus
from taxoheat.gui.heatmap.margins import replace_unprintable
from taxoheat.gui.heatmap.regions import (
    MIN_NAMED_RUN_LINES,
    PADDING_PIXELS,
    AxisSpan,
    MarginSizes,
    Regions,
    measure_text_width,
)
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.widgets.text import elide_text

FONT_UNITS = 12
MM_PER_INCH, _POINTS_PER_INCH = 25.4, 72
WIDTH = Setting("width", "Width", "of the page, in millimetres", float, None, 40, 1200)
HEIGHT = Setting("height", "Height", "of the page, in millimetres", float, None, 40, 1200)
FONT_SIZE = Setting("font_size", "Font size", "in points", float, 9, 3, 36)
DPI = Setting("dpi", "Resolution", "of a PNG, and of the cells in SVG and PDF", int, 300, 72, 1200)

_PAGE_MARGIN = 14
_DEFAULT_MATRIX_SIZE = 820  # in layout units; larger if the labels need it
_MAX_LABEL_COUNT = 160
_MAX_TEXT_WIDTH_LINES = 60  # in line heights
_ASPECT_RATIO = 1.25  # used if only one of width and height is specified


@dataclass(frozen=True)
class FigureOptions:
    """Options of a saved figure.

    If `width` and `height` are None, the page is sized to fit its labels. A `title` of None selects the default title,
    which describes the data; "" omits the title.
    """

    KEY: ClassVar[str] = "figure"
    width: float | None = None  # millimetres
    height: float | None = None
    font_size: float = 9  # points
    title: str | None = None
    italics: bool = True
    dpi: int = 300

    def __post_init__(self) -> None:
        for setting in (WIDTH, HEIGHT, FONT_SIZE, DPI):
            object.__setattr__(self, setting.name, setting.validate_value(getattr(self, setting.name)))

    @property
    def units_per_inch(self) -> float:
        return FONT_UNITS * _POINTS_PER_INCH / self.font_size

    def to_layout_units(self, millimetres: float | None) -> float | None:
        return None if millimetres is None else millimetres / MM_PER_INCH * self.units_per_inch


class Caption(NamedTuple):
    """A title line or a legend item. A legend key has a `colour`, which is drawn to the left of `rect`."""

    rect: QRectF
    text: str
    colour: QColor | None = None


@dataclass(frozen=True)
class PageLayout:
    size: QSizeF
    regions: Regions
    title: list[Caption]
    legend: list[Caption]


def compute_page_layout(
    scene: Scene, rows: slice, columns: slice, title: str, options: FigureOptions, metrics: QFontMetrics
) -> PageLayout:
    """Return the layout of a page that shows the positions `rows` and `columns` of `scene`."""
    spans = (rows.start, rows.stop), (columns.start, columns.stop)
    width, height = options.to_layout_units(options.width), options.to_layout_units(options.height)
    line_height = metrics.height()
    natural_layout = None
    if width is None and height is not None:
        width = _ASPECT_RATIO * height
    if width is None:
        natural_layout = _compute_natural_sizes(scene, *spans, metrics)
        width = natural_layout[1].grownBy(natural_layout[0].compute_margins(scene)).width() + 2 * (
            _PAGE_MARGIN - PADDING_PIXELS
        )
        width = max(width, min(metrics.horizontalAdvance(title) + 4, _DEFAULT_MATRIX_SIZE) + 2 * _PAGE_MARGIN)
    title_lines = [
        Caption(
            QRectF(_PAGE_MARGIN, _PAGE_MARGIN - 4 + index * line_height, width - 2 * _PAGE_MARGIN, line_height), text
        )
        for index, text in enumerate(_wrap_text(title, width - 2 * _PAGE_MARGIN, metrics))
    ]
    legend = _build_legend(scene, rows, width, metrics)
    top_margin = _PAGE_MARGIN + len(title_lines) * line_height if title_lines else _PAGE_MARGIN - PADDING_PIXELS
    bottom_margin = max((key.rect.bottom() for key in legend), default=0) + _PAGE_MARGIN - PADDING_PIXELS
    available_height = None if height is None else height - top_margin - bottom_margin
    sizes, cells = natural_layout or _compute_constrained_sizes(
        scene, *spans, width - 2 * (_PAGE_MARGIN - PADDING_PIXELS), available_height, metrics
    )
    margins = sizes.compute_margins(scene)
    corner = margins.left() + _PAGE_MARGIN - PADDING_PIXELS, margins.top() + top_margin
    regions = sizes.compute_regions(scene, QRectF(*corner, cells.width(), cells.height()), *spans)
    bottom = max(regions.cells.bottom() + margins.bottom(), regions.colour_bar.bottom() + 3 * line_height)
    legend = [key._replace(rect=key.rect.translated(0, bottom)) for key in legend]
    return PageLayout(QSizeF(width, height or bottom + bottom_margin), regions, title_lines, legend)


def _measure_margin_width(texts: Iterable[str], metrics: QFontMetrics) -> int:
    return min(max(measure_text_width(metrics, texts), 3 * metrics.height()), _MAX_TEXT_WIDTH_LINES * metrics.height())


def _measure_labels_width(scene: Scene, span: AxisSpan, metrics: QFontMetrics, abbreviate: bool = False) -> int:
    labels = map(scene.dataset.entries.format_label, scene.ordering.order[int(span[0]) : int(span[1])])
    return _measure_margin_width(
        (abbreviate_genus(label, scene.genera) if abbreviate else label for label in labels), metrics
    )


def _measure_names_width(scene: Scene, rows: AxisSpan, height: float, metrics: QFontMetrics) -> int:
    """Return the strip width for the names of those runs that are high enough to be named."""
    min_run_length = MIN_NAMED_RUN_LINES * metrics.height() * (rows[1] - rows[0]) / height
    strip = scene.choose_named_strip(min_run_length)
    sizes = strip.edges.clip(*rows)[1:] - strip.edges.clip(*rows)[:-1]
    names = {
        name or f"(no {strip.title})" for name, size in zip(strip.names, sizes, strict=True) if size >= min_run_length
    }
    return _measure_margin_width(names, metrics)


def _compute_natural_sizes(
    scene: Scene, rows: AxisSpan, columns: AxisSpan, metrics: QFontMetrics
) -> tuple[MarginSizes, QSizeF]:
    """Return the margin sizes and the matrix size for a page of unspecified size.

    Rows are labelled if there are at most `_MAX_LABEL_COUNT`, and each margin fits its texts.
    """
    line_height = metrics.height()
    row_count = rows[1] - rows[0]
    column_count = columns[1] - columns[0]
    pitch = _DEFAULT_MATRIX_SIZE / max(row_count, column_count * 0.7)
    labels_width = labels_height = 0
    if row_count <= _MAX_LABEL_COUNT:
        pitch = min(max(pitch, line_height - 2), 4 * line_height)
        labels_width, labels_height = (
            _measure_labels_width(scene, rows, metrics),
            _measure_labels_width(scene, columns, metrics),
        )
    cells = QSizeF(round(column_count * pitch), round(row_count * pitch))
    return MarginSizes(
        line_height,
        3,
        9 * line_height,
        _measure_names_width(scene, rows, cells.height(), metrics),
        labels_width,
        labels_height,
    ), cells


def _compute_constrained_sizes(
    scene: Scene, rows: AxisSpan, columns: AxisSpan, width: float, height: float | None, metrics: QFontMetrics
) -> tuple[MarginSizes, QSizeF]:
    """Return the margin sizes and the matrix size that fill `width` and `height`.

    Rows, and then columns, are labelled if their pitch remains large enough.
    """
    line_height = metrics.height()
    row_count = rows[1] - rows[0]
    column_count = columns[1] - columns[0]

    def compute_matrix_size(sizes: MarginSizes) -> QSizeF:
        """Return the size inside the margins. If `height` is None, cells are square unless their labels need more."""
        matrix_size = QSizeF(width, height or 0).shrunkBy(sizes.compute_margins(scene))
        if height is None:
            matrix_size.setHeight(
                max(
                    matrix_size.width() * row_count / column_count,
                    row_count * (line_height - 1) if sizes.labels_width else 0,
                )
            )
        return matrix_size

    def fit_names_width(sizes: MarginSizes) -> MarginSizes:
        """Iterate, because the named rank depends on the matrix height, which may depend on `names_width`."""
        for _ in range(3):
            names_width = _measure_names_width(
                scene, rows, max(compute_matrix_size(sizes).height(), line_height), metrics
            )
            sizes = replace(sizes, names_width=min(names_width, round(width / 4)))
        return sizes

    min_matrix_size = 7 * line_height
    unlabelled_sizes = MarginSizes(line_height, 3, round(min(9 * line_height, width / 10)), 3 * line_height)
    if row_count * (line_height - 3) <= (height or _ASPECT_RATIO * width):
        sizes = fit_names_width(replace(unlabelled_sizes, labels_width=1))
        available_width = compute_matrix_size(sizes).width()
        labels_width = _measure_labels_width(scene, rows, metrics)
        if available_width - labels_width < width / 3:
            labels_width = _measure_labels_width(scene, rows, metrics, abbreviate=True)
        max_labels_width = int(available_width - max(width / 5, min_matrix_size))
        sizes = replace(sizes, labels_width=min(labels_width, max_labels_width))
        for labels_height in (
            (_measure_labels_width(scene, columns, metrics), 0) if max_labels_width >= 3 * line_height else ()
        ):
            cells = compute_matrix_size(replace(sizes, labels_height=labels_height))
            column_labels_fit = not labels_height or cells.width() >= column_count * (line_height - 3)
            if column_labels_fit and cells.height() >= max(row_count * (line_height - 3), min_matrix_size):
                return replace(sizes, labels_height=labels_height), cells
    sizes = fit_names_width(unlabelled_sizes)
    cells = compute_matrix_size(sizes)
    if min(cells.width(), cells.height()) < min_matrix_size:
        raise InputError("the page has no room for the heatmap; choose a larger page or a smaller font")
    return sizes, cells


def _wrap_text(text: str, width: float, metrics: QFontMetrics) -> list[str]:
    lines: list[str] = []
    for word in replace_unprintable(text).split(" ") if text.strip() else ():
        if lines and metrics.horizontalAdvance(f"{lines[-1]} {word}") < width - 2:
            lines[-1] += f" {word}"
        elif word:
            lines.append(word)
    return lines


def _build_legend(scene: Scene, rows: slice, width: float, metrics: QFontMetrics) -> list[Caption]:
    """Return one legend line for the marks and one per metadata strip, with the top of the legend at y = 0."""
    marks = []
    for name, colour, positions in reversed(scene.marks):
        count = ((positions >= rows.start) & (positions < rows.stop)).sum()
        if count:
            marks.append((f"{name} ({count:,})", colour))
    groups = [("marked rows", marks), *((elide_text(column.title), column.legend) for column in scene.columns)]
    line_height = metrics.height()
    captions = []
    y = 2.0

    def get_text_rect(x: float, text: str) -> QRectF:
        return QRectF(x, y, min(metrics.horizontalAdvance(text) + 3, width - _PAGE_MARGIN - x), line_height)

    for title, keys in groups:
        if not keys:
            continue
        captions.append(Caption(get_text_rect(_PAGE_MARGIN, title), title))
        for name, key_colour in keys:
            x = captions[-1].rect.right() + 26
            if x + metrics.horizontalAdvance(name) + 3 > width - _PAGE_MARGIN:
                x, y = _PAGE_MARGIN + 26, y + line_height + 4
            captions.append(Caption(get_text_rect(x, name), name, QColor(key_colour)))
        y += line_height + 4
    return captions
