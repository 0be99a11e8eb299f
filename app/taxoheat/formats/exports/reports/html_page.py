"""A self-contained HTML page without scripts. All text is escaped here, and nowhere else."""

import base64
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from pathlib import Path

from taxoheat.formats.output.atomic_write import write_lines

MAX_TABLE_ROW_COUNT = 2000
"""Browsers are slow with many more rows, and a page is not where they are read."""

_MIN_PROSE_CHARS = 90  # mean cell length
_CONTENT_SECURITY_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_STYLE = """
:root { color-scheme: light dark; --ink: #1c2430; --faint: #5a6574; --rule: #d9dee5; --paper: #fff; --band: #f3f5f8; }
@media screen and (prefers-color-scheme: dark) {
  :root { --ink: #e3e7ed; --faint: #9ba6b5; --rule: #39414d; --paper: #171b21; --band: #222831; }
}
body { font: 15px/1.45 system-ui, sans-serif; color: var(--ink); background: var(--paper); margin: 0 auto;
  padding: 1.5rem 2rem 4rem; max-width: 100rem; overflow-wrap: break-word; }
h1 { font-size: 1.6rem; margin: 0; }
h2 { font-size: 1.2rem; margin: 2.2rem 0 .4rem; }
p { color: var(--faint); margin: .4rem 0 .7rem; }
nav a { color: inherit; margin-right: 1.2rem; white-space: nowrap; }
.counts { display: flex; flex-wrap: wrap; gap: .6rem; margin: 1rem 0; }
.counts div { background: var(--band); border-radius: 6px; padding: .5rem 1rem; color: var(--faint); }
.counts b { display: block; font-size: 1.4rem; color: var(--ink); }
.figures { display: flex; flex-wrap: wrap; gap: 1rem; }
figure { flex: 1 1 32rem; max-width: 70rem; margin: 0; break-inside: avoid; }
figure:has(input:checked) { flex-basis: 100%; max-width: none; }
figure input { position: absolute; opacity: 0; }
figure input:focus-visible + img { outline: 2px solid var(--ink); }
figcaption { font-weight: 600; margin-bottom: .3rem; }
img { width: 100%; box-sizing: border-box; border: 1px solid var(--rule); cursor: zoom-in; }
input:checked + img { cursor: zoom-out; }
.rows { max-height: 75vh; overflow: auto; border: 1px solid var(--rule); }
table { border-collapse: collapse; width: 100%; font-size: .88rem; }
th { position: sticky; top: 0; background: var(--band); white-space: nowrap; }
th, td { text-align: left; vertical-align: top; padding: .3rem .6rem; }
td { border-top: 1px solid var(--rule); white-space: pre-line; max-width: 48rem; }
col.prose { width: 36%; }
pre { background: var(--band); padding: .7rem 1rem; white-space: pre-wrap; }
@media print { nav { display: none; } .rows { max-height: none; overflow: visible; } tr { break-inside: avoid; } }
"""


@dataclass(frozen=True)
class HtmlTable:
    """A table. `empty_text` is shown if there are no rows, and `overflow_text` says where to find truncated rows."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    empty_text: str = "None."
    overflow_text: str = ""


@dataclass(frozen=True)
class HtmlFigures:
    images: dict[str, bytes]  # PNG, by caption


@dataclass(frozen=True)
class HtmlCommand:
    text: str


type HtmlPart = str | HtmlTable | HtmlFigures | HtmlCommand


def _render_row(tag: str, cells: Sequence[str]) -> str:
    # A lineage may break after a semicolon.
    texts = (";<wbr>".join(map(escape, cell.split(";"))) for cell in cells)
    return "<tr>" + "".join(f"<{tag}>{text}</{tag}>" for text in texts) + "</tr>"


def _render_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """Return `<col>` tags that reserve width for prose columns, which a browser would otherwise give to long names."""
    lengths = [sum(map(len, column)) / len(column) for column in zip(*rows[:MAX_TABLE_ROW_COUNT], strict=True)]
    has_many_columns = len(header) > 5
    return "".join(
        '<col class="prose">' if has_many_columns and length > _MIN_PROSE_CHARS else "<col>" for length in lengths
    )


def _render_part(part: HtmlPart) -> Iterator[str]:
    match part:
        case str():
            yield f"<p>{escape(part)}</p>"
        case HtmlCommand(text):
            yield f"<pre>{escape(text)}</pre>"
        case HtmlFigures(images):
            yield '<div class="figures">'
            for caption, png in images.items():
                yield f'<figure><figcaption>{escape(caption)}</figcaption><label><input type="checkbox">'
                yield f'<img alt="{escape(caption)}" src="data:image/png;base64,{base64.b64encode(png).decode()}">'
                yield "</label></figure>"
            yield "</div>"
        case HtmlTable(rows=[]):
            yield from _render_part(part.empty_text)
        case HtmlTable(header, rows):
            yield (
                "<div "
                f'class="rows"><table>{_render_columns(header, rows)}<thead>{_render_row("th", header)}</thead><tbody>'
            )
            yield from (_render_row("td", row) for row in rows[:MAX_TABLE_ROW_COUNT])
            yield "</tbody></table></div>"
            if len(rows) > MAX_TABLE_ROW_COUNT:
                yield from _render_part(
                    f"These are the first {MAX_TABLE_ROW_COUNT:,} of {len(rows):,}. {part.overflow_text}"
                )


def write_page(
    path: Path, title: str, byline: str, counts: dict[str, int], sections: dict[str, list[HtmlPart]]
) -> None:
    lines = [
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_CONTENT_SECURITY_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{escape(title)}</title><style>{_STYLE}</style></head><body>",
        f"<h1>{escape(title)}</h1>",
        *_render_part(byline),
        '<div class="counts">',
        *(f"<div><b>{count:,}</b>{escape(label)}</div>" for label, count in counts.items()),
        "</div><nav>",
        *(f'<a href="#part{index}">{escape(heading)}</a>' for index, heading in enumerate(sections)),
        "</nav>",
    ]
    for index, (heading, parts) in enumerate(sections.items()):
        lines.append(f'<h2 id="part{index}">{escape(heading)}</h2>')
        lines += (line for part in parts for line in _render_part(part))
    write_lines(path, [*lines, "</body></html>"])
