"""Newick trees, with or without NHX annotations.

`[Comments]` may occur between any two tokens. A label is unquoted, or in single quotes with `''` for a quote.
Underscores in an unquoted label are preserved, since most programs write ids that way. A support value in a comment
(RAxML's `[98]`, NHX's `B=98`) becomes the label of its node. Only the first tree is read.
"""

import math
import re

import numpy as np

from taxoheat.formats.reader_protocol import ReadContext
from taxoheat.formats.text.cells import is_number, quote_excerpt
from taxoheat.formats.text.input_stream import InputStream
from taxoheat.model.phylogeny import Phylogeny

_COMMENT = r"\[(?:[^\[\]]++|\[[^\[\]]*+\])*+\]"
_QUOTED = r"""'(?:[^']++|'')*+'|"[^"]*+\""""
_BARE = r"[^\s()\[\],:;'][^()\[\],:;]*+"
_TOKEN = re.compile(
    rf"(?P<mark>[(),:;])|(?P<comment>{_COMMENT})|(?P<quoted>{_QUOTED})|(?P<bare>{_BARE})|(?P<invalid>[^\s\x1a])"
)
# An opening parenthesis alone does not distinguish a tree from a table whose corner cell or title is in parentheses.
_OPENING = re.compile(
    rf"(?:\s|{_COMMENT})*+\((?:\s|{_COMMENT})*+(?:\(|(?:{_QUOTED}|{_COMMENT}|[^\t()])*?(?:,|\Z|\)[^\t,;]*;\s*\Z))"
)
_COUNT_LINE = re.compile(r"\A\s*\d+([ \t]+\d+)?(?=[ \t\r]*\n\s*\(.*\)[^\t]*;\s*\Z)", re.DOTALL)
"""The number of trees, which PHYLIP and PAML write above them."""
_DECIMAL_COMMA = re.compile(r",\d+([eE]-?\d+)?[,)]")
_ID_AND_LINEAGE = re.compile(r"\S[^\t]*\t[^\t;]*;[^\t]*")
_SUPPORT = re.compile(r"\[(?:&&NHX(?::[^:]*)*?:B=)?(\d[\d./]*)(?::.*)?\]")
_UNCLOSED = frozendict({"'": "a quote is never closed", "[": "a comment is never closed", "]": "']' closes no comment"})


def is_newick(source: InputStream) -> bool:
    lines = [line.text[:100_000] for line in source.head]
    if not _OPENING.match(_COUNT_LINE.sub("", "".join(lines))):
        return False
    # A taxonomy without a header may have an id that begins with a bracket.
    is_table = all(map(_ID_AND_LINEAGE.fullmatch, lines))
    return not is_table or all(line.startswith(("(", "[")) and ")" in line for line in lines)


def read_newick(source: InputStream, context: ReadContext) -> Phylogeny:
    with source.open_text(newline="") as (file, _):  # preserve line ends inside quotes
        text = _COUNT_LINE.sub("", file.read().removeprefix("\ufeff").rstrip("\x1a"))
    parents, lengths, names = [-1], [math.nan], [""]
    node, previous, has_nhx = 0, ",", False  # `previous` is the last punctuation mark, "label" or "length"

    def make_error(cause: str, offset: int) -> Exception:
        return source.make_error(cause, text.count("\n", 0, offset) + 1)

    for token_index, token in enumerate(_TOKEN.finditer(text)):
        kind, lexeme = token.lastgroup, token[0]
        if token_index % 8192 == 0:
            source.report_progress(token.start() / len(text))
        if kind == "invalid":
            raise make_error(_UNCLOSED[lexeme], token.start())
        if kind == "comment":
            support = _SUPPORT.fullmatch(lexeme)
            if support and node < len(names) - 1 and not names[node]:
                names[node] = support[1]
            has_nhx |= lexeme.startswith("[&&NHX")
            continue
        if previous == ":":
            lexeme = "".join(lexeme.split())
            if not is_number(lexeme) or not math.isfinite(float(lexeme)):
                raise make_error(
                    f"a branch length must follow ':', but there is {quote_excerpt(lexeme)}", token.start()
                )
            if lexeme.isdigit() and _DECIMAL_COMMA.match(text, token.end()):
                raise make_error("a branch length has a decimal comma; Newick needs a decimal point", token.start())
            lengths[node], previous = float(lexeme), "length"
        elif kind != "mark" and previous in ("(", ",", ")"):
            quote_character = lexeme[0]
            names[node] = (
                lexeme[1:-1].replace(quote_character * 2, quote_character)
                if kind == "quoted"
                else re.sub("[\r\n]", "", lexeme).strip()
            )
            previous = "label"
        elif (lexeme == "(" and previous in ("(", ",")) or (lexeme == "," and node):
            parents.append(node if lexeme == "(" else parents[node])
            lengths.append(math.nan)
            names.append("")
            node, previous = len(names) - 1, lexeme
        elif (lexeme == ")" and node) or (lexeme == ":" and previous != "length"):
            node, previous = parents[node] if lexeme == ")" else node, lexeme
        elif lexeme == ";" and not node:
            if "(" in re.sub(_COMMENT, "", text[token.end() :]):
                context.notices.add("the file holds several trees, and the first was read.")
            break
        else:
            cause = (
                "the brackets do not pair up" if lexeme in (",", ")", ";") else "a name that holds ( ) : needs quotes"
            )
            raise make_error(f"{quote_excerpt(lexeme)} cannot stand here in a Newick tree: {cause}", token.start())
    if node or previous == ":":
        raise make_error("the tree ends before its last bracket; the file may be cut off", len(text.rstrip()))
    if len(names) == 1:
        raise source.make_error("there is no Newick tree in this file")
    if has_nhx:
        context.notices.add("of the NHX annotations, only the supports were kept.")
    return Phylogeny(np.array(parents, np.intp), np.array(lengths), tuple(names))
