import json
import shutil

import pytest
from last_release import unpacked


@pytest.fixture
def stored(tmp_path, monkeypatch):
    """Works in a copy of the release's files. Gives what the release itself read in them."""
    monkeypatch.chdir(shutil.copytree(unpacked(), tmp_path / "stored"))
    monkeypatch.setenv("BFM_HOME", str(tmp_path / "home"))
    return json.loads((unpacked() / "expected.json").read_text())
