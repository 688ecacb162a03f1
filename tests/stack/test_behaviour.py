"""What the robot does when it is told, through all the nodes."""

import numpy as np
import pytest
from geometry_msgs.msg import Twist, Vector3
from sensor_msgs.msg import Imu, JointState
from std_msgs.msg import Float32MultiArray, String
from tf2_msgs.msg import TFMessage

from bfm_core import BfmError, Model, robot, rotations
from bfm_core.robot.kinematics import BODY_NAMES, forward_kinematics
from bfm_interfaces.action import Instruct, Prompt
from bfm_interfaces.srv import Push
from bfm_ros import qos
from bfm_ros.messages import read_quaternion

Result = Prompt.Result
FORWARD = Twist(linear=Vector3(x=0.5))
ELBOW = robot.JOINT_NAMES.index("left_elbow_joint")


def assert_comes_to_rest(rig):
    rig.advance(2.0)
    start = rig.pose
    rig.advance(1.0)
    assert np.abs(rig.moved_since(start)).max() < 0.1


def test_standard_topics_describe_the_same_robot(rig):
    rig.listen(String, "robot_description", qos.LATCHED)
    rig.listen(TFMessage, "tf_static", qos.HISTORY)
    for kind, topic in ((JointState, "joint_states"), (Imu, "imu"), (TFMessage, "tf")):
        rig.listen(kind, topic)

    def known_frames():
        messages = [*rig.seen["tf_static"], *rig.seen["tf"]]
        return {each.child_frame_id: each for message in messages for each in message.transforms}

    rig.advance(0.5)
    rig.advance_until(lambda: known_frames().keys() >= {"base_link", *BODY_NAMES})  # three writers
    frames, joints = known_frames(), rig.latest("joint_states")
    assert joints.name == list(robot.JOINT_NAMES)
    np.testing.assert_allclose(joints.position, rig.truth.qpos[7:], atol=0.05)
    measured = rotations.gravity(read_quaternion(rig.latest("imu").orientation))
    np.testing.assert_allclose(measured, rotations.gravity(rig.truth.qpos[3:7]), atol=0.06)

    assert all(f'link name="{name}"' in rig.latest("robot_description").data for name in BODY_NAMES)
    assert frames["base_link"].header.frame_id == "odom"
    frame, hand = "left_wrist_yaw_link", np.zeros(3)
    while frame != "base_link":
        shift, turn = frames[frame].transform.translation, frames[frame].transform.rotation
        hand = rotations.rotate(read_quaternion(turn), hand) + np.array([shift.x, shift.y, shift.z])
        frame = frames[frame].header.frame_id
    bodies = forward_kinematics(np.concatenate([[0, 0, 0, 1, 0, 0, 0], rig.truth.qpos[7:]]))
    expected = bodies.positions[BODY_NAMES.index("left_wrist_yaw_link")]
    np.testing.assert_allclose(hand, expected, atol=0.03)


def test_cmd_vel_walks_and_lapses_and_survives_nonsense(rig):
    cmd_vel, start = rig.publisher(Twist, "cmd_vel"), rig.pose
    rig.advance_until(lambda: cmd_vel.publish(FORWARD) or rig.moved_since(start)[0] > 0.7, 15.0)
    rig.advance(0.5, lambda: cmd_vel.publish(Twist(linear=Vector3(x=np.nan))))
    assert_comes_to_rest(rig)


def test_streamed_latents_walk_and_lapse(rig):
    latent, start = rig.publisher(Float32MultiArray, "latent"), rig.pose
    walk = Float32MultiArray(data=Model.load().velocity(0.5, 0, 0).tolist())
    rig.advance_until(lambda: latent.publish(walk) or rig.moved_since(start)[0] > 0.7, 15.0)
    rig.advance(0.5, lambda: latent.publish(Float32MultiArray(data=[1.0])))
    assert_comes_to_rest(rig)


def test_a_motion_is_played_between_two_blends(rig):
    qpos = np.tile(robot.stand_qpos(), (100, 1))
    qpos[:, 7 + ELBOW] = np.linspace(0.9, 0.0, 100)
    sent = rig.send(Prompt.Goal(kind="motion", qpos=qpos.ravel().tolist(), fps=50.0))
    first = len(rig.seen["sim/truth"])
    assert rig.finish(sent).error_code == Result.NONE
    phases = [
        phase for phase in dict.fromkeys(f.phase for f in sent.feedback) if phase != "encoding"
    ]
    assert phases == ["blending_in", "running", "blending_out"]
    assert min(truth.qpos[7 + ELBOW] for truth in rig.seen["sim/truth"][first:]) < 0.35
    assert rig.truth.qpos[7 + ELBOW] > 0.7


def test_a_prompt_is_replaced_by_a_good_one_only_and_can_be_cancelled(rig):
    first = rig.send(Prompt.Goal(kind="velocity", velocity=FORWARD))
    bad = rig.finish(rig.send(Prompt.Goal(kind="motion", path="/no/such/file.csv")))
    assert bad.error_code == Result.INVALID
    assert "/no/such/file.csv" in bad.message
    assert not first.future.done()

    bent = JointState(name=["left_elbow"], position=[0.0])
    second = rig.send(Prompt.Goal(kind="goal", joints=bent))
    assert rig.finish(first).error_code == Result.PREEMPTED
    rig.advance(2.0)
    assert rig.truth.qpos[7 + ELBOW] < 0.35
    second.handle.cancel()
    assert rig.finish(second).error_code == Result.CANCELLED


@pytest.mark.parametrize("ending", ["stop", "cancel", "prompt"])
def test_a_plan_can_be_cut_short(rig, ending):
    start, sent = rig.pose, rig.send(Instruct.Goal(text="walk forward 20 m"))
    assert rig.finish(rig.send(Instruct.Goal(text="fly"))).error_code == Result.INVALID
    rig.advance_until(lambda: rig.moved_since(start)[0] > 0.3)
    if ending == "stop":
        rig.client.call("stop")
    elif ending == "cancel":
        sent.handle.cancel()
    else:
        rig.send(Prompt.Goal(kind="stand"))
    expected = {"stop": Result.STOPPED, "cancel": Result.CANCELLED, "prompt": Result.PREEMPTED}
    assert rig.finish(sent).error_code == expected[ending]
    assert sent.feedback[0].description == "walk 20 m forward"
    assert_comes_to_rest(rig)


def test_the_stand_takes_a_push(rig):
    first = len(rig.seen["sim/truth"])
    rig.client.call("sim/push", Push.Request(force=Vector3(y=100.0), duration=0.1), Push)
    rig.advance(2.0)
    assert max(truth.qvel[1] for truth in rig.seen["sim/truth"][first:]) > 0.15
    with pytest.raises(BfmError, match="at most"):
        rig.client.call("sim/push", Push.Request(force=Vector3(x=np.nan), duration=0.1), Push)


def test_a_fall_fails_the_prompt(stack):
    """Last, as it leaves the robot on the floor."""
    sent = stack.send(Prompt.Goal(kind="velocity"))
    stack.advance_until(lambda: sent.feedback)
    stack.client.call("sim/push", Push.Request(force=Vector3(x=-1500.0), duration=0.2), Push)
    result = stack.finish(sent)
    assert (result.error_code, "fell" in result.message) == (result.FAILED, True)
