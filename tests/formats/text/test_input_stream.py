import random

import pytest

from taxoheat.formats.text import decoding
from taxoheat.formats.text.input_stream import InputStream


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "cp1252"])
def test_block_boundaries_do_not_change_text(write_input, monkeypatch, encoding, newline):
    generator = random.Random(encoding)
    words = ["ACGT", "0.25", "\t", "Müller", "°C", "×", "O’Brien"] + ["上", "Пига", "🐝"] * (encoding != "cp1252")
    lines = ["ACGT\n"] * 30 + [" ".join(generator.choices(words, k=generator.randrange(9))) + "\n" for _ in range(60)]
    text = "\ufeff" * encoding.startswith("utf-16") + "".join(lines).replace("\n", newline)
    source = InputStream(write_input(text.encode(encoding)))
    for block_bytes in (4, 10, 64, 1000):
        monkeypatch.setattr(decoding, "BLOCK_BYTES", block_bytes)
        assert list(source.iter_all_lines()) == list(enumerate(lines, 1))
        assert "".join(block.text for block in source.iter_blocks(40)) == "".join(lines[39:])
        with source.open_text() as (file, _):
            assert list(file) == lines
