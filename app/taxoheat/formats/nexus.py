"""NEXUS (Maddison, Swofford and Maddison 1997): the DISTANCES, DATA, CHARACTERS and TREES blocks.

Distances are a lower or upper triangle or both, with or without diagonal and labels, interleaved or not. They take
precedence over sequences, and the first block is read unless the `matrix` option selects another. Underscores in names
are preserved. A set of states, such as `{AG}`, is an unknown residue. From a file with only trees, the first is read.
Its tips are labels, keys of TRANSLATE, or numbers in the TAXA block.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import pairwise

from taxoheat.core.messages import Message
from taxoheat.formats.detected_format import DetectedFormat, attach_format
from taxoheat.formats.matrices.rows import NamedRow
from taxoheat.formats.matrices.values import RawMatrix
from taxoheat.formats.notices import NoticeList
from taxoheat.formats.options import refer_to_option, require_name_index
from taxoheat.formats.reader_protocol import ParsedContent, ReadContext
from taxoheat.formats.sequences import alignments
from taxoheat.formats.text.cells import quote_excerpt
from taxoheat.formats.text.input_stream import InputStream, Line
from taxoheat.formats.text.tokens import (
    QUOTED_TOKEN,
    collect_distances,
    split_tokens,
    split_tokens_into_rows,
    strip_comments,
)
from taxoheat.formats.trees import newick
from taxoheat.model.phylogeny import Phylogeny
from taxoheat.model.sequences import Alignment

_MATRIX_BLOCKS = ("distances", "data", "characters")
_COMMAND_END = re.compile(rf"{QUOTED_TOKEN}|(;)")


@dataclass
class _NexusBlock:
    """A NEXUS block. `commands` contains the first occurrence of each command name."""

    name: str
    line: int
    commands: dict[str, list[Line]] = field(default_factory=dict)

    def get_text(self, *commands: str) -> str:
        return " ".join(line.text.strip() for command in commands for line in self.commands.get(command, ()))

    def get_setting(self, key: str) -> str:
        """Return the lower-case value of `key` in FORMAT or DIMENSIONS: `yes` for a flag, `no` for a negated flag."""
        match = re.search(rf"\b(no\s*)?{key}\b(?:\s*=\s*(\S+))?", self.get_text("format", "dimensions").lower())
        return "" if not match else "no" if match[1] else (match[2] or "yes").strip("'\"")

    def get_count(self, key: str) -> int:
        return int(self.get_setting(key)) if self.get_setting(key).isdecimal() else 0


def _iter_commands(source: InputStream) -> Iterator[list[Line]]:
    command: list[Line] = []
    for number, text in strip_comments(source, source.iter_lines(blank_characters=" \t\n")):
        start = text.lower().index("#nexus") + 6 if number == source.head[0].number else 0
        for match in _COMMAND_END.finditer(text) if ";" in text else ():
            if match[1]:
                yield [line for line in (*command, Line(number, text[start : match.start()])) if line.text.strip()]
                command, start = [], match.end()
        if text[start:].strip():
            command.append(Line(number, text[start:]))
    if command and command[0].text.strip().lower() != "end":
        raise source.make_error("this command has no closing semicolon; the file seems cut off", command[0].number)


def _parse_blocks(source: InputStream) -> list[_NexusBlock]:
    blocks: list[_NexusBlock] = []
    for (number, text), *rest in filter(None, _iter_commands(source)):
        keyword, *arguments = text.split(None, 1)
        lines = [Line(number, argument) for argument in arguments] + rest
        if keyword.lower() == "begin" and lines:
            blocks.append(_NexusBlock(lines[0].text.strip().lower(), number))
        elif blocks:
            blocks[-1].commands.setdefault(keyword.lower(), lines)
    return blocks


def has_only_trees(source: InputStream) -> bool:
    if not source.head[0].text.lstrip().lower().startswith("#nexus"):
        return False
    has_trees = False
    for line in source.iter_lines(report_progress=False):
        block_names = set(re.findall(r"\bbegin\s+(\w+)", line.text[:1000].lower()))
        if not block_names.isdisjoint(_MATRIX_BLOCKS):
            return False
        has_trees |= "trees" in block_names
    return has_trees


def _find_taxon_labels(blocks: list[_NexusBlock], block: _NexusBlock) -> list[str]:
    """Return the TAXLABELS that apply to `block`: those of the block that it links to, or else the last before it."""
    candidates = [other for other in blocks[blocks.index(block) :: -1] if "taxlabels" in other.commands]
    link = split_tokens(block.get_text("link").replace("=", " ").lower())
    titles = [title for keyword, title in pairwise(link) if keyword == "taxa"]
    linked = [other for other in candidates if titles and split_tokens(other.get_text("title").lower()) == titles]
    return split_tokens((linked or candidates)[0].get_text("taxlabels")) if candidates else []


def read_nexus_tree(source: InputStream, context: ReadContext) -> Phylogeny:
    blocks = _parse_blocks(source)
    block = next((candidate for candidate in blocks if candidate.name == "trees"), _NexusBlock("", 0))
    text = block.get_text("tree") or block.get_text("utree")
    if "=" not in text:
        raise source.make_error("there is no TREE command in a TREES block", block.line)
    tree = newick.read_newick(
        source.make_memory_part("the first tree", (text.partition("=")[2] + ";").encode),
        ReadContext(context.options, NoticeList(source.path.name)),
    )
    items = split_tokens(re.sub(rf"({QUOTED_TOKEN})|,", lambda match: match[1] or " ", block.get_text("translate")))
    taxa, internal_nodes = _find_taxon_labels(blocks, block), set(tree.parents.tolist())
    # A token is a key of TRANSLATE, or else a taxon's label, or else a taxon's number.
    translation = {str(number): label for number, label in enumerate(taxa, 1)} | {label: label for label in taxa}
    translation |= zip(items[::2], items[1::2], strict=False)
    names = (name if node in internal_nodes else translation.get(name, name) for node, name in enumerate(tree.names))
    return replace(tree, names=tuple(names))


def read_nexus(source: InputStream, context: ReadContext) -> ParsedContent[RawMatrix | Alignment]:
    blocks = _parse_blocks(source)
    matrix_blocks = [block for block in blocks if block.name in _MATRIX_BLOCKS and block.commands.get("matrix")]
    if not matrix_blocks:
        raise source.make_error("there is no DISTANCES, DATA or CHARACTERS block with a MATRIX")
    matrix_blocks.sort(key=lambda block: block.name != "distances")
    names = [block.get_text("title").strip("'") or f"{block.name}, line {block.line}" for block in matrix_blocks]
    with attach_format(DetectedFormat() if source.part else DetectedFormat(parts=names)):
        index = _select_matrix(source, context, names)
    detected = DetectedFormat() if source.part else DetectedFormat(parts=names, part=names[index])
    with attach_format(detected):
        return ParsedContent(_read_matrix_block(source, context.notices, blocks, matrix_blocks[index]), detected)


def _select_matrix(source: InputStream, context: ReadContext, names: list[str]) -> int:
    """Return the index in `names` of the matrix that the `matrix` option selects, by default the first."""
    if context.options.matrix:
        return require_name_index(source, context.options.matrix, names, refer_to_option("matrix"))
    if len(names) > 1:
        hint = Message(t"{refer_to_option('matrix', '2')} picks {quote_excerpt(names[1])}")
        context.notices.add(Message(t"of {len(names)} matrices, {quote_excerpt(names[0])} was read; {hint}."))
    return 0


def _read_matrix_block(
    source: InputStream, notices: NoticeList, blocks: list[_NexusBlock], block: _NexusBlock
) -> RawMatrix | Alignment:
    taxa = _find_taxon_labels(blocks, block)
    entry_count = block.get_count("ntax") or len(taxa)
    if block.get_setting("transpose") == "yes" or (
        block.get_setting("labels") == "no"
        and (block.name != "distances" or _is_interleaved(block) or len(taxa) != entry_count)
    ):
        raise source.make_error(
            "save this matrix with a row a taxon, and each taxon's label before its row", block.line
        )
    return (
        _read_distances(source, block, taxa, entry_count)
        if block.name == "distances"
        else _read_characters(source, notices, block, entry_count)
    )


def _is_interleaved(block: _NexusBlock) -> bool:
    return block.get_setting("interleaved?") not in ("", "no")


def _read_distances(source: InputStream, block: _NexusBlock, taxa: list[str], entry_count: int) -> RawMatrix:
    lines, triangle, has_diagonal = (
        block.commands["matrix"],
        block.get_setting("triangle"),
        block.get_setting("diagonal") != "no",
    )

    def get_row_length(row: int) -> int:
        return {"both": entry_count - 1, "upper": entry_count - 1 - row}.get(triangle, row) + has_diagonal

    if _is_interleaved(block) or not entry_count:
        cells_by_name: dict[str, tuple[int, list[str]]] = {}
        for number, text in lines:
            name, *cells = split_tokens(text)
            cells_by_name.setdefault(name, (number, []))[1].extend(cells)
        rows = iter(
            [NamedRow(number, name, " ".join(cells) or None) for name, (number, cells) in cells_by_name.items()]
        )
        entry_count = entry_count or len(cells_by_name)
    else:
        rows = split_tokens_into_rows(
            source, lines, entry_count, get_row_length, taxa if block.get_setting("labels") == "no" else None
        )
    missing = block.get_setting("missing")

    def normalise_row(index: int, row: NamedRow) -> NamedRow:
        cells = ["NA" if cell.lower() == missing else cell for cell in (row.text or "").split()]
        if triangle == "both" and not has_diagonal:
            cells.insert(index, "0")
        return row._replace(text=" ".join(cells) or None)

    needs_normalising = missing not in ("", "?") or (triangle == "both" and not has_diagonal)
    return collect_distances(
        source, (normalise_row(*item) for item in enumerate(rows)) if needs_normalising else rows, entry_count
    )


def _read_characters(source: InputStream, notices: NoticeList, block: _NexusBlock, entry_count: int) -> Alignment:
    if block.get_setting("datatype") in ("standard", "continuous", "restriction"):
        raise source.make_error(
            "these characters are not DNA, RNA or protein; give their distances instead", block.line
        )
    symbols = {
        block.get_setting(key): standard for key, standard in {"gap": "-", "missing": "?", "matchchar": "."}.items()
    }
    translation = {
        ord(character): standard
        for symbol, standard in symbols.items()
        if len(symbol) == 1
        for character in symbol + symbol.upper()
    }

    def normalise_residues(text: str) -> str:
        return re.sub(r"[({][^)}]*[)}]", "?", text).translate(translation)

    def split_name(text: str) -> tuple[str, str]:
        name, *rest = split_tokens(text)
        return name, "".join(rest)

    lines, site_count = block.commands["matrix"], block.get_count("nchar")
    if _is_interleaved(block) or not site_count:
        named_lines = ((number, *split_name(text)) for number, text in lines)
        records = alignments.collect_interleaved(
            source, notices, (NamedRow(number, name, normalise_residues(text)) for number, name, text in named_lines)
        )
    else:
        records = alignments.collect_sequential(source, notices, lines, site_count, split_name, normalise_residues)
    return records.to_alignment(block.get_count("ntax"), site_count, dot_is_match=bool(block.get_setting("matchchar")))
