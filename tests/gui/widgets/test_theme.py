"""Workarounds for Qt's default rendering."""

import pytest
from PySide6.QtWidgets import QComboBox, QMenu

from taxoheat.gui.dialogs.messages import FormDialog
from taxoheat.gui.widgets.theme import DARK_THEME, LIGHT_THEME


def measure_contrast(widget, rectangle):
    """Return the range of lightness values within `rectangle` of `widget`."""
    image = widget.grab(rectangle).toImage()
    lightnesses = [image.pixelColor(x, y).lightness() for x in range(image.width()) for y in range(image.height())]
    return max(lightnesses) - min(lightnesses)


@pytest.mark.parametrize("theme", [LIGHT_THEME, DARK_THEME], ids=["light", "dark"])
def test_unchecked_indicator_is_visible_in_menu_but_not_combo_box(driver, theme):
    driver.window.set_theme(theme)
    menu = QMenu(driver.window)
    action = menu.addAction(" ")
    action.setCheckable(True)
    menu.adjustSize()
    assert measure_contrast(menu, menu.actionGeometry(action).adjusted(2, 2, -2, -2)) > 30

    form, box = FormDialog(driver.window, "", ""), QComboBox()
    box.addItems(["chosen", " "])
    form.form.addRow(box)
    form.show()
    box.showPopup()
    view = box.view()
    item_contrast = measure_contrast(view.viewport(), view.visualRect(box.model().index(1, 0)))
    box.hidePopup()
    form.close()
    assert item_contrast < 30
