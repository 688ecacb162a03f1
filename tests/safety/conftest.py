import pytest

from bfm_core import Model


@pytest.fixture(scope="session")
def model():
    return Model.load()
