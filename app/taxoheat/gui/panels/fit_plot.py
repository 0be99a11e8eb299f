"""The Evidence panel's plot: a row per taxon, with its within-taxon range as a band and the entry's distances
as ticks.
"""

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen
from PySide6.QtWidgets import QWidget

from taxoheat.gui.widgets.theme import KIND_COLOURS, get_theme
from taxoheat.model.distance_format import format_distance
from taxoheat.model.finding import FindingKind
from taxoheat.workflows.views.entry_evidence import EntryFits

_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


def draw_fits(entry_fits: EntryFits, width: int, style_widget: QWidget) -> QImage:
    """Return an image of `entry_fits` on a shared distance axis, with the font and palette of `style_widget`.

    Each row is titled with its role and taxon name. Its dot marks the nearest member.
    """
    fits, as_identity, max_distance = entry_fits.by_role, entry_fits.as_identity, entry_fits.max_distance
    metrics, theme, pixel_ratio = (
        style_widget.fontMetrics(),
        get_theme(style_widget.palette()),
        style_widget.devicePixelRatioF(),
    )
    line_height = metrics.height()
    band_height, dot_radius = 0.7 * line_height, 0.25 * line_height
    row_height = line_height + band_height + 2
    image = QImage(
        round(width * pixel_ratio),
        round((row_height * len(fits) + line_height) * pixel_ratio),
        QImage.Format.Format_ARGB32_Premultiplied,
    )
    image.setDevicePixelRatio(pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    scale = (width - 2 * dot_radius - 2) / max_distance

    with QPainter(image) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setFont(style_widget.font())
        for index, (role, fit) in enumerate(fits.items()):
            colour = QColor(
                {"filed": KIND_COLOURS[FindingKind.MISPLACED], "nearest": theme.muted_foreground}.get(
                    role, theme.accent
                )
            )
            title_rect, centre_y = (
                QRectF(0, index * row_height, width, line_height),
                index * row_height + line_height + band_height / 2,
            )
            nearest_text = (
                format_distance(float(fit.distances[0]), as_identity) if len(fit.distances) else "none to compare"
            )
            painter.setPen(colour)
            painter.drawText(title_rect, _RIGHT, nearest_text)
            painter.setPen(QColor(theme.muted_foreground))
            painter.drawText(title_rect, _LEFT, role)
            title_rect.adjust(
                metrics.horizontalAdvance(f"{role}  "), 0, -metrics.horizontalAdvance(f"  {nearest_text}"), 0
            )
            painter.setPen(QColor(theme.foreground))
            name = metrics.elidedText(fit.name, Qt.TextElideMode.ElideMiddle, int(title_rect.width()))
            painter.drawText(title_rect, _LEFT | Qt.TextFlag.TextSingleLine, name)

            painter.fillRect(QRectF(dot_radius + 1, centre_y - 0.5, max_distance * scale, 1), QColor(theme.border))
            if fit.typical_range:
                low, high = fit.typical_range
                band = QRectF(
                    dot_radius + low * scale, centre_y - band_height / 2, 2 + (high - low) * scale, band_height
                )
                painter.fillRect(band, QColor(theme.border))
            tick_xs = np.unique((dot_radius + 1 + fit.distances * scale).round()).tolist()
            painter.setPen(QPen(colour, 0.7))
            painter.drawLines([QLineF(x, centre_y - dot_radius, x, centre_y + dot_radius) for x in tick_xs])
            painter.setPen(QColor(theme.background))
            painter.setBrush(colour)
            for x in tick_xs[:1]:
                painter.drawEllipse(QPointF(x, centre_y), dot_radius + 0.5, dot_radius + 0.5)

        axis = QRectF(0, row_height * len(fits), width, line_height)
        painter.setPen(QColor(theme.muted_foreground))
        min_text, max_text = (
            format_distance(0, as_identity),
            format_distance(max_distance, as_identity),
        )
        painter.drawText(axis, _LEFT, min_text)
        painter.drawText(axis, _RIGHT, max_text)
        legend = "band: usual within the taxon"
        has_band = any(fit.typical_range for fit in fits.values())
        if has_band and metrics.horizontalAdvance(f"{legend} {max_text} {max_text}") < width:
            painter.drawText(axis, Qt.AlignmentFlag.AlignCenter, legend)
    return image
