import os
from pathlib import Path

import pytest
from hypothesis import settings

from support.skipping import skip_outside_ci

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")

DATA = Path(os.environ.get("VST_DATA", Path(__file__).parents[2] / "shared" / "data"))


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets. Tests that need it skip without it, except in CI."""
    if not DATA.is_dir():
        skip_outside_ci(f"No public data at {DATA}; set VST_DATA.")
    return DATA


@pytest.fixture(scope="session", autouse=True)
def private_user_folders(tmp_path_factory):
    """Keep tests away from the user's own cache, settings and autosaves."""
    with pytest.MonkeyPatch.context() as patch:
        for kind in ("CACHE", "CONFIG", "DATA", "STATE"):
            patch.setenv(f"XDG_{kind}_HOME", str(tmp_path_factory.mktemp(kind.lower())))
        yield
