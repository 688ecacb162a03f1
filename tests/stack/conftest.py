import os
from unittest import mock

import pytest
from stack_rig import VISION, running_rig


@pytest.fixture(scope="module", autouse=True)
def own_environment():
    """A client puts its ROS domain in the environment; keep that from other tests."""
    with mock.patch.dict(os.environ):
        os.environ.pop("ROS_DOMAIN_ID", None)
        yield


@pytest.fixture(scope="module")
def stack():
    with running_rig(seed=3, without=VISION) as rig:
        yield rig


@pytest.fixture
def rig(stack):
    """The module's stack, with a check that the test left the robot on its feet."""
    yield stack
    stack.client.call("stop")
    stack.advance(1.0)
    assert not stack.truth.fallen
