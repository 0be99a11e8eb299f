"""Regenerate the manual's screenshot: the example at 1366 × 768, with its first finding selected.

python tests/gui/screenshot.py docs/window.png
"""

import sys
import time

import numpy as np
from sklearn.cluster import KMeans

from taxoheat.gui import qt_startup


def to_indexed_colour(image):
    """Quantise `image` to 256 colours by k-means, which halves the file size.

    Qt's palette would band the colour scale.
    """
    pixels, counts = np.unique(np.frombuffer(image.constBits(), np.uint32), return_counts=True)
    shifts = np.array([16, 8, 0])
    centroids = (
        KMeans(256, random_state=0).fit((pixels[:, None] >> shifts) & 255, sample_weight=counts).cluster_centers_
    )
    palette = 0xFF000000 + (centroids.round().astype(np.int64) << shifts).sum(axis=1)
    return image.convertToFormat(image.Format.Format_Indexed8, palette.tolist())


def main(path):
    app = qt_startup.get_application(needs_display=False)
    from taxoheat.gui.widgets.theme import LIGHT_THEME
    from taxoheat.gui.window.main_window import MainWindow

    window = MainWindow(is_interactive=False)
    sys.excepthook = lambda error_type, error, error_traceback: window.show_error(error)
    window.set_theme(LIGHT_THEME)
    window.show()
    for command in ("example:gamma", "next"):
        window.commands[command].trigger()
        while not window.is_idle:
            app.processEvents()
            time.sleep(0.01)
    window.status_bar.poll_jobs()
    app.processEvents()
    is_saved = to_indexed_colour(window.grab().toImage()).save(path)
    window.close()
    sys.excepthook = sys.__excepthook__
    return window.error or (None if is_saved else f"{path} can't be saved")


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
