from PySide6.QtCore import QRectF

from taxoheat.gui.widgets.plots import ThemedPlot


def test_axis_titles_are_inside_viewport(qtbot):
    plot = ThemedPlot()
    qtbot.addWidget(plot)
    for side in ("left", "bottom"):
        plot.setLabel(side, "greatest within")
    with qtbot.waitExposed(plot):
        plot.show()
    plot.grab()
    for side in ("left", "bottom"):
        assert QRectF(plot.viewport().rect()).contains(plot.getAxis(side).label.sceneBoundingRect())
