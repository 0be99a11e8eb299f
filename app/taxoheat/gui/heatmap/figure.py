"""The heatmap as a PNG, SVG or PDF file. It uses no widget, so it works on any thread and without a display.

In the vector formats the cells are lossless images, whose size depends on the page and not on the entry count.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from PySide6.QtCore import QBuffer, QIODevice, QMarginsF, QRectF, QSizeF
from PySide6.QtGui import QColor, QFont, QFontInfo, QFontMetrics, QImage, QPageSize, QPainter, QPdfWriter
from PySide6.QtSvg import QSvgGenerator

from taxoheat.core.errors import InputError
from taxoheat.core.plurals import format_count
from taxoheat.core.progress import Progress, ignore_progress
from taxoheat.gui.heatmap.layers import Layer, build_indexed_image, map_to_palette
from taxoheat.gui.heatmap.margins import draw_elided_text
from taxoheat.gui.heatmap.page import FONT_UNITS, MM_PER_INCH, FigureOptions, PageLayout, compute_page_layout
from taxoheat.gui.heatmap.painting import Drawing
from taxoheat.gui.heatmap.regions import Regions
from taxoheat.gui.heatmap.scale import Colouring
from taxoheat.gui.heatmap.scene import Scene
from taxoheat.gui.heatmap.settings import ColourLimits
from taxoheat.gui.widgets.text import elide_text
from taxoheat.gui.widgets.theme import LIGHT_THEME
from taxoheat.model.curation import Curation
from taxoheat.model.finding_table import NO_FINDINGS
from taxoheat.ordering.raster import MAX_POOLED_LINE_COUNT, pool_pixels
from taxoheat.workflows.orders import get_order_title
from taxoheat.workflows.outputs.export import CurationResults
from taxoheat.workflows.outputs.images import write_image
from taxoheat.workflows.views.distance_histogram import compute_distance_histogram

SCREEN_OPTIONS = FigureOptions(dpi=192)
_VECTOR_DPI = 96  # the unit of an SVG or PDF page
_MAX_PIXEL_COUNT = 150_000_000
_BAND_HEIGHT_PIXELS = 64  # of one image in a vector figure
_PROGRESS_STEP = "Saving the figure"


@contextmanager
def _open_raster_page(image: QImage, size: QSizeF, units_per_inch: float, dpi: float) -> Iterator[QPainter]:
    """Yield a painter for a page of `size` layout units. The contents of `image` are replaced."""
    zoom = dpi / units_per_inch
    image.swap(QImage((size * zoom).toSize(), QImage.Format.Format_RGB32))
    with QPainter(image) as painter:
        painter.scale(zoom, zoom)
        yield painter
    image.setDotsPerMeterX(round(1000 * dpi / MM_PER_INCH))
    image.setDotsPerMeterY(image.dotsPerMeterX())


@contextmanager
def _open_png_page(buffer: QBuffer, size: QSizeF, options: FigureOptions) -> Iterator[QPainter]:
    image = QImage()
    with _open_raster_page(image, size, options.units_per_inch, options.dpi) as painter:
        yield painter
    image.save(buffer, "PNG", 80)  # type: ignore[call-overload]


@contextmanager
def _open_svg_page(buffer: QBuffer, size: QSizeF, options: FigureOptions) -> Iterator[QPainter]:
    page = QSvgGenerator(QSvgGenerator.SvgVersion.Svg11)  # the default version has no clipping
    page.setOutputDevice(buffer)
    page.setResolution(_VECTOR_DPI)
    page.setSize((size * _VECTOR_DPI / options.units_per_inch).toSize())
    page.setViewBox(QRectF(0, 0, size.width(), size.height()))
    page.setTitle("Heatmap")
    page.setDescription("Drawn by Taxoheat")
    with QPainter(page) as painter:
        yield painter


@contextmanager
def _open_pdf_page(buffer: QBuffer, size: QSizeF, options: FigureOptions) -> Iterator[QPainter]:
    page = QPdfWriter(buffer)
    page.setCreator("Taxoheat")
    page.setResolution(_VECTOR_DPI)
    inches = size / options.units_per_inch
    page.setPageSize(QPageSize(inches, QPageSize.Unit.Inch, "", QPageSize.SizeMatchPolicy.ExactMatch))
    page.setPageMargins(QMarginsF())
    with QPainter(page) as painter:
        zoom = _VECTOR_DPI / options.units_per_inch
        painter.scale(zoom, zoom)
        painter.setRenderHint(QPainter.RenderHint.LosslessImageRendering)
        yield painter


_PAGE_OPENERS = frozendict({".png": _open_png_page, ".svg": _open_svg_page, ".pdf": _open_pdf_page})


def _create_font() -> QFont:
    font = QFont(QFontInfo(QFont()).family())  # the resolved family name, which other programs can find
    font.setPixelSize(FONT_UNITS)
    font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)  # so that text scales with the page
    return font


def _paint_in_bands(painter: QPainter, rect: QRectF, image: QImage, band_height: int) -> None:
    """Paint `image` in bands, because Qt holds the GIL while it compresses one. Bands overlap to hide the seams."""
    pitch = rect.height() / image.height()
    for top in range(0, image.height(), band_height):
        part = image.copy(0, top, image.width(), min(band_height + 4, image.height() - top))
        painter.drawImage(QRectF(rect.left(), rect.top() + top * pitch, rect.width(), part.height() * pitch), part)


def describe_curation_state(scene: Scene, loaded: Curation, curated: Curation) -> str:
    """Return the phrase for the title that says which version of the taxonomy `scene` shows."""
    if scene.ordering.taxonomy.paths != curated.taxonomy.paths:
        return "with every proposal accepted"
    return "as filed" if curated.states == loaded.states else "as edited"


@dataclass(frozen=True, eq=False)
class Figure:
    drawing: Drawing
    state: str
    view: tuple[slice, slice] | None = None  # rows and columns; all of them by default

    @property
    def _spans(self) -> tuple[slice, slice]:
        all_positions = slice(0, len(self.drawing.scene))
        return self.view or (all_positions, all_positions)

    @property
    def default_title(self) -> str:
        scene, rows = self.drawing.scene, self._spans[0]
        entries = format_count(len(scene))
        if rows.stop - rows.start < len(scene):
            entries = f"{rows.stop - rows.start:,} of {entries}"
        subject = ": ".join(elide_text(name) for name in (scene.dataset.name, *scene.focus[-1:]))
        return f"{subject}  ·  {entries}, {self.state}  ·  {get_order_title(scene.ordering.name)}"

    def save_to_file(
        self, path: Path, options: FigureOptions = SCREEN_OPTIONS, progress: Progress = ignore_progress
    ) -> None:
        """Write the figure to `path`, in the format of its extension."""
        open_page = _PAGE_OPENERS.get(path.suffix.lower())
        if open_page is None:
            raise InputError(f"a figure's extension must be .png, .svg or .pdf, got '{path.suffix}'", path)
        drawing, page = self._prepare_page(options, progress)
        cells = _render_cells(drawing, page.regions, options.dpi / options.units_per_inch, progress)
        progress(_PROGRESS_STEP, 0.0)
        buffer = QBuffer()
        buffer.open(QIODevice.OpenModeFlag.WriteOnly)
        with open_page(buffer, page.size, options) as painter:
            _paint_page(
                painter, drawing, page, cells, cells.height() if open_page is _open_png_page else _BAND_HEIGHT_PIXELS
            )
        progress(_PROGRESS_STEP, 1.0)  # the last cancellation point
        write_image(path, bytes(buffer.data().data()))

    def render_preview(
        self, options: FigureOptions, max_pixel_size: QSizeF, progress: Progress = ignore_progress
    ) -> tuple[QImage, QSizeF]:
        """Return the page as an image that fits in `max_pixel_size`, and the page size in millimetres."""
        drawing, page = self._prepare_page(options, progress)
        zoom = min(max_pixel_size.width() / page.size.width(), max_pixel_size.height() / page.size.height())
        image, cells = QImage(), _render_cells(drawing, page.regions, zoom, progress)
        with _open_raster_page(image, page.size, options.units_per_inch, zoom * options.units_per_inch) as painter:
            _paint_page(painter, drawing, page, cells, cells.height())
        return image, page.size * MM_PER_INCH / options.units_per_inch

    def _prepare_page(self, options: FigureOptions, progress: Progress) -> tuple[Drawing, PageLayout]:
        scene = self.drawing.scene
        # Directly after an edit, the displayed dendrogram is still the previous one.
        ordering = scene.ordering.with_tree(scene.dataset.distances, progress)
        scene = replace(scene, ordering=ordering, is_figure=True, has_italics=options.italics)
        title = self.default_title if options.title is None else options.title
        page = compute_page_layout(scene, *self._spans, title, options, QFontMetrics(_create_font()))
        pixel_size = page.size * options.dpi / options.units_per_inch
        if pixel_size.width() * pixel_size.height() > _MAX_PIXEL_COUNT:
            raise InputError(
                f"the figure may have at most {_MAX_PIXEL_COUNT // 10**6} million pixels, got "
                f"{pixel_size.width():,.0f} × {pixel_size.height():,.0f} at {options.dpi:g} dpi; "
                "choose a smaller page or a lower resolution"
            )
        return replace(self.drawing, scene=scene), page


def _render_cells(drawing: Drawing, regions: Regions, zoom: float, progress: Progress) -> QImage:
    """Return the image of the visible cells at `zoom` pixels per layout unit."""
    order, rows, columns = drawing.scene.ordering.order, regions.rows.visible_slice, regions.columns.visible_slice
    height, width = (min(int(axis.length * zoom), MAX_POOLED_LINE_COUNT) for axis in (regions.rows, regions.columns))
    values = [
        pool_pixels(layer.distances, order[rows], order[columns], height, width, progress) for layer in drawing.layers
    ]
    palette_indices, colours = map_to_palette(drawing.layers, values, rows, columns)
    # Some viewers blur an image that they have to enlarge.
    palette_indices = palette_indices.repeat(max(1, height // palette_indices.shape[0]), 0).repeat(
        max(1, width // palette_indices.shape[1]), 1
    )
    return build_indexed_image(palette_indices, colours)


def _paint_page(painter: QPainter, drawing: Drawing, page: PageLayout, cells: QImage, band_height: int) -> None:
    painter.fillRect(QRectF(0, 0, page.size.width() + 1, page.size.height() + 1), LIGHT_THEME.background)
    painter.setFont(_create_font())
    _paint_in_bands(painter, page.regions.cells, cells, band_height)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    drawing.paint(painter, page.regions, LIGHT_THEME)
    painter.setPen(QColor(LIGHT_THEME.foreground))
    for line in page.title:
        draw_elided_text(painter, line.rect, line.text)
    for rect, text, colour in page.legend:
        if colour is not None:
            painter.fillRect(QRectF(rect.left() - 14, rect.center().y() - 5, 10, 10), colour)
        painter.setPen(QColor(LIGHT_THEME.muted_foreground if colour is None else LIGHT_THEME.foreground))
        draw_elided_text(painter, rect, text)


def build_results_figure(
    results: CurationResults, limits: ColourLimits | None = None, second_marker: str | None = None
) -> Figure:
    """Return the whole heatmap of `results`.

    `second_marker` names the marker in the upper triangle: None selects the next marker, and "" selects none.
    """
    dataset = results.dataset
    other_markers = [marker for marker in dataset.markers if marker is not dataset.marker]
    if second_marker is not None:
        other_markers = [dataset.markers[dataset.get_marker_index(second_marker)]] if second_marker else []
    layers = []
    for marker, layer_limits in zip([dataset.marker, *other_markers], (limits, None), strict=False):
        distances = dataset.get_entry_distances(marker)
        histogram = compute_distance_histogram(distances)
        layers.append(Layer(marker.name, distances, histogram, Colouring(layer_limits or histogram.limits)))
    findings = results.review.table if results.review else NO_FINDINGS
    scene = Scene(dataset, results.ordering, findings, results.proposed.excluded)
    return Figure(Drawing(scene, layers), describe_curation_state(scene, results.loaded, results.curated))


def save_figure(
    path: Path, results: CurationResults, limits: ColourLimits | None = None, progress: Progress = ignore_progress
) -> None:
    """Write the whole heatmap to `path` at screen resolution, in the format of its extension."""
    build_results_figure(results, limits).save_to_file(path, SCREEN_OPTIONS, progress)
