"""A tracker that was made for another type of G1, on the whole stack."""

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from stack_rig import VISION, running_rig
from toy_policies import passive_policy, wrapped

from bfm_core import robot
from bfm_interfaces.action import Instruct, Prompt
from bfm_interfaces.msg import SafetyStatus

ELBOW = 7 + robot.JOINT_NAMES.index("left_elbow_joint")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    graph, contract = passive_policy("tracker")
    model = wrapped(tmp_path_factory.mktemp("toy"), graph, contract | {"mode_machines": [11]})
    with running_rig(model=str(model.folder), without=VISION) as rig:
        yield rig


def test_it_follows_a_motion(rig):
    qpos = np.tile(robot.stand_qpos(), (50, 1))
    qpos[:, ELBOW] = 0.3
    sent = rig.send(Prompt.Goal(kind="motion", qpos=qpos.ravel().tolist(), fps=50.0))
    assert rig.finish(sent).error_code == Prompt.Result.NONE
    assert min(truth.qpos[ELBOW] for truth in rig.seen["sim/truth"]) == pytest.approx(0.3, abs=0.1)


def test_it_refuses_to_walk_and_says_why(rig):
    walk = Twist(linear=Vector3(x=0.5))
    for goal in (
        Instruct.Goal(text="wave, then turn left"),
        Prompt.Goal(kind="velocity", velocity=walk),
    ):
        result = rig.finish(rig.send(goal))
        assert result.error_code == result.INVALID and "lacks velocity prompts" in result.message
    cmd_vel = rig.publisher(Twist, "cmd_vel")
    rig.advance(0.5, lambda: cmd_vel.publish(walk))
    assert rig.latest("safety_status").state == SafetyStatus.ARMED
