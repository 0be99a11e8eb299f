import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PySide6.QtGui import QImage, QPainter
from PySide6.QtSvg import QSvgRenderer

from simulated_datasets import make_dataset, make_linear_dataset, simulate_dataset
from taxoheat.core.errors import InputError
from taxoheat.core.progress import Cancelled, ignore_progress
from taxoheat.gui.heatmap.figure import build_results_figure, save_figure
from taxoheat.gui.heatmap.latin_names import abbreviate_genus, find_italic_spans
from taxoheat.gui.heatmap.page import WIDTH, FigureOptions
from taxoheat.gui.heatmap.viewport import ViewPosition
from taxoheat.workbench.exports import snapshot_results
from taxoheat.workbench.project import OpenProject

pytestmark = pytest.mark.usefixtures("qapp")


def build_results(dataset):
    return snapshot_results(OpenProject(dataset))(ignore_progress)


def read_svg_texts(path):
    return [element.text for element in ElementTree.parse(path).iter("{http://www.w3.org/2000/svg}text")]


def to_pixel_array(image):
    rgb_image = image.convertToFormat(QImage.Format.Format_RGB32)
    return np.frombuffer(rgb_image.constBits(), np.uint8).astype(int)


def test_svg_contains_names_and_values_as_text(tmp_path):
    ids = ["<b>&amp;", "bell\x07", "Bacillus é"]
    save_figure(
        tmp_path / "f.svg",
        build_results(make_linear_dataset([0, 0.125, 0.5], [("A<",), ("A<",), ("B",)], ranks=["genus"], ids=ids)),
    )
    assert {"<b>&amp;", "bell ", "Bacillus é", "A<", "genus", "distance", "0.3750"} <= set(
        read_svg_texts(tmp_path / "f.svg")
    )


@pytest.mark.parametrize(
    ("max_distance", "expected"),
    [(4e-7, {"distance / 10⁻⁷", "3"}), (4e4, {"distance / 10⁴", "3"}), (4e3, {"distance", "3000"})],
)
def test_colour_bar_factors_out_power_of_ten(tmp_path, max_distance, expected):
    save_figure(
        tmp_path / "f.svg",
        build_results(make_linear_dataset([0, max_distance / 8, max_distance], [("A",)] * 3, ranks=["genus"])),
    )
    assert expected <= set(read_svg_texts(tmp_path / "f.svg"))


def test_svg_rendering_matches_png(tmp_path):
    results = build_results(simulate_dataset(200, misfiled=3)[0])
    for name in ("f.png", "f.SVG"):
        save_figure(tmp_path / name, results)
    png = QImage(str(tmp_path / "f.png"))
    svg = QImage(png.size(), QImage.Format.Format_RGB32)
    with QPainter(svg) as painter:
        QSvgRenderer(str(tmp_path / "f.SVG")).render(painter)
    assert to_pixel_array(png).std() > 50
    assert np.abs(to_pixel_array(png) - to_pixel_array(svg)).mean() < 5


def test_pdf_has_one_page_fonts_and_lossless_image(tmp_path):
    save_figure(tmp_path / "f.pdf", build_results(simulate_dataset(30)[0]))
    content = (tmp_path / "f.pdf").read_bytes()
    assert len(re.findall(rb"/Type /Page\b", content)) == 1
    assert b"/ToUnicode" in content
    assert b"DCTDecode" not in content


def test_view_figure_labels_only_visible_rows_and_columns(driver, tmp_path):
    driver.show_dataset(simulate_dataset(200)[0])
    heatmap, ids = driver.workspace.heatmap, np.array(driver.project.dataset.ids)
    heatmap.set_view_position(ViewPosition(20, 120, 40))
    driver.window.commands["identity"].trigger()
    order, regions = driver.project.ordering.order, heatmap.regions
    figure = heatmap.build_figure(is_whole_matrix=False)
    heatmap.zoom_to_all()
    figure.save_to_file(tmp_path / "view.svg")
    svg_texts = read_svg_texts(tmp_path / "view.svg")
    assert [text for text in svg_texts if text in ids] == [
        *ids[order[regions.rows.visible_slice]],
        *ids[order[regions.columns.visible_slice]],
    ]
    assert f"{100 * (1 - float(driver.project.dataset.distances.values[order[20], order[120]])):.2f}" in svg_texts


def test_failed_save_preserves_existing_file(tmp_path):
    def cancel_at_last_step(step, fraction):
        if (step, fraction) == ("Saving the figure", 1):
            raise Cancelled

    results = build_results(make_dataset([[0, 1], [1, 0]], [("a",), ("b",)], ["genus"]))
    (tmp_path / "f.pdf").write_text("earlier")
    with pytest.raises(Cancelled):
        save_figure(tmp_path / "f.pdf", results, progress=cancel_at_last_step)
    with pytest.raises(InputError, match=r"\.png, \.svg or \.pdf"):
        save_figure(tmp_path / "f.jpg", results)
    with pytest.raises(InputError, match="directory"):
        save_figure(tmp_path / "missing" / "f.png", results)
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("f.pdf", "earlier")]


def test_page_has_requested_size_font_and_title(tmp_path):
    figure = build_results_figure(build_results(simulate_dataset(200)[0]))
    options = FigureOptions(width=170, height=120, font_size=6, title="Figure 2 <draft>")
    for name in ("f.png", "f.svg", "f.pdf"):
        figure.save_to_file(tmp_path / name, options)
    assert QImage(str(tmp_path / "f.png")).size().toTuple() == (round(170 / 25.4 * 300), round(120 / 25.4 * 300))
    box = re.search(rb"MediaBox \[0 0 (\S+) (\S+)\]", (tmp_path / "f.pdf").read_bytes())
    assert [float(size) / 72 * 25.4 for size in box.groups()] == pytest.approx([170, 120], abs=0.3)
    page = ElementTree.parse(tmp_path / "f.svg").getroot()
    millimetres = float(page.get("width").removesuffix("mm"))
    (title,) = (element for element in page.iter("{http://www.w3.org/2000/svg}text") if element.text == options.title)
    points = float(title.get("font-size")) * millimetres / float(page.get("viewBox").split()[2]) / 25.4 * 72
    assert (millimetres, points) == pytest.approx((170, 6), rel=0.01)
    with pytest.raises(InputError, match="larger page or a smaller font"):
        figure.save_to_file(tmp_path / "f.png", FigureOptions(width=50, font_size=20))
    with pytest.raises(InputError, match="width must be a number from 40"):
        FigureOptions(width=-1)


def test_long_names_are_not_elided_and_only_genera_and_species_are_italic(tmp_path):
    family, strain = "Thioalkalivibrionaceae_and_relatives", " strain 5GB1 from a soda lake in the Transbaikal region"
    organisms = (f"Vibrio cholerae{strain}", "Vibrio sp. A1", "Uncultured bacterium", "Aliivibrio fischeri")
    lineages = [(family, "Vibrio")] * 2 + [("B", "Aliivibrio")] * 2
    figure = build_results_figure(
        build_results(
            make_linear_dataset(range(4), lineages, ranks=["family", "genus"], columns={"organism": organisms})
        )
    )

    def get_italic_texts(**options):
        figure.save_to_file(tmp_path / "f.svg", FigureOptions(**options))
        elements = ElementTree.parse(tmp_path / "f.svg").iter("{http://www.w3.org/2000/svg}text")
        return {element.text for element in elements if element.get("font-style") == "italic"}

    assert get_italic_texts() == {"Vibrio", "Aliivibrio", "Vibrio cholerae", "Aliivibrio fischeri"}
    assert f"{strain} · e00000" in read_svg_texts(tmp_path / "f.svg")
    assert get_italic_texts(italics=False) == set()


@pytest.mark.parametrize(
    ("label", "expected", "expected_abbreviated"),
    [
        ("Vibrio cholerae O1", ["Vibrio cholerae"], ["V. cholerae"]),
        ("Vibrio vera subsp. alba · e1", ["Vibrio vera", "alba"], ["V. vera", "alba"]),
        ("Vibrio (Subia) vera", ["Vibrio", "Subia", "vera"], ["V.", "Subia", "vera"]),
        ("Vibrio vera × Vibrio alba", ["Vibrio vera", "Vibrio alba"], ["Vibrio vera", "Vibrio alba"]),
        ("Vibrio sp. 12", ["Vibrio"], ["Vibrio"]),
        ("Candidatus Vibrio vera", ["Candidatus"], ["Candidatus"]),
        ("Vibrio phage T4", [], []),
        ("Marina sample", [], []),
    ],
)
def test_latin_words_of_label_are_italic(label, expected, expected_abbreviated):
    for text, words in (label, expected), (abbreviate_genus(label, {"Vibrio"}), expected_abbreviated):
        assert [text[start:end] for start, end in find_italic_spans(label, text, {"Vibrio"})] == words


def test_figure_dialog_preview_matches_saved_page(driver, tmp_path):
    driver.show_dataset(simulate_dataset(40)[0])
    driver.window.commands["save-figure"].trigger()
    dialog = driver.get_dialog()
    dialog.number_fields[WIDTH].setValue(40)
    driver.qtbot.waitUntil(lambda: "no room" in dialog.preview.text())
    assert not dialog.ok_button.isEnabled()
    dialog.number_fields[WIDTH].setValue(254)
    driver.qtbot.waitUntil(lambda: dialog.page_size.text().startswith("254 ×"))
    preview_size = dialog.preview.pixmap().size()
    driver.set_field_text(dialog.target.line_edit, tmp_path / "f.png")
    driver.click_dialog_button("Save")
    saved_image = QImage(str(tmp_path / "f.png"))
    assert saved_image.width() == 3000
    assert saved_image.height() / 3000 == pytest.approx(preview_size.height() / preview_size.width(), rel=0.01)
