import pytest

from bfm_core import Model


@pytest.fixture(scope="module")
def model():
    return Model.load()
