"""The stack without what rclpy gained after Humble. `.ci/oldest-python` runs it on Python 3.10."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from stack_rig import running_rig

from bfm_interfaces.action import Instruct
from bfm_tools.bags.reader import Bag


@pytest.fixture(autouse=True)
def humble(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).with_name("humble")), prepend=os.pathsep)
    monkeypatch.setenv("ROS_DISTRO", "humble")
    monkeypatch.setenv("ROS_PYTHON_CHECK_FIELDS", "1")  # Humble's messages always check types


def test_every_node_runs_and_the_robot_walks(tmp_path):
    probe = [sys.executable, "-c", "import rclpy.experimental"]
    assert b"ModuleNotFoundError" in subprocess.run(probe, capture_output=True).stderr
    log, viewer = tmp_path / "log", {"port": 0}
    with running_rig(log=log, record=str(tmp_path / "bag"), attended=True, viewer=viewer) as rig:
        start = rig.pose
        result = rig.finish(rig.send(Instruct.Goal(text="walk forward 50 cm")))
        assert result.error_code == result.NONE, result.message
        assert rig.moved_since(start)[0] == pytest.approx(0.5, abs=0.15)
        assert not rig.stack.ended()
    assert "Traceback" not in log.read_text()
    assert Bag(tmp_path / "bag")
