import os

import pytest
from hypothesis import settings

os.environ["QT_QPA_PLATFORM"] = "offscreen"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def data_directory(tmp_path_factory, monkeypatch):
    """Return a temporary directory that replaces the user's data directory (drafts and preferences)."""
    directory = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("TAXOHEAT_HOME", str(directory))
    return directory


@pytest.fixture(scope="session")
def gamma():
    from taxoheat.workflows.inputs.loader import load_example

    return load_example("gamma")
