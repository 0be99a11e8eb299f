import pytest

from taxoheat.core.errors import InputError
from taxoheat.formats.reading import read_file


@pytest.fixture
def write_input(tmp_path):
    """Return a function that writes text or bytes to a file whose name has no extension, and returns its path."""

    def write_content(content, name="input"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write_content


@pytest.fixture
def load_content(write_input):
    """Return a function that reads `content` as a file, and returns the parsed content and its notices as one
    string.
    """

    def read_content(content, **options):
        loaded = read_file(write_input(content), **options)
        return loaded.content, "\n".join(loaded.notices)

    return read_content


@pytest.fixture
def get_read_error(write_input):
    """Return a function that reads `content` as a file, and returns the `InputError` message without its required path
    prefix.
    """

    def get_error_message(content, **options):
        path = write_input(content)
        with pytest.raises(InputError) as caught:
            read_file(path, **options)
        assert str(caught.value).startswith(str(path))
        return str(caught.value).removeprefix(str(path))

    return get_error_message
