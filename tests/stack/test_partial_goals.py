"""Partial goals through the whole stack: as prompts, and as live topics."""

import numpy as np
from geometry_msgs.msg import Point, PoseStamped, Twist, Vector3
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64

from bfm_core import robot, rotations
from bfm_core.generative.inpainting.points import LEFT_HAND, RIGHT_HAND, body_points, wrist_quats
from bfm_core.robot.joint_names import joint_index
from bfm_interfaces.action import Prompt
from bfm_interfaces.msg import BodyTarget
from bfm_ros.messages import set_quaternion

Result = Prompt.Result


def reach(x, y, z, **fields):
    target = BodyTarget(body=BodyTarget.RIGHT_HAND, position=Point(x=x, y=y, z=z))
    return Prompt.Goal(kind="partial", targets=[target], **fields)


def miss(rig, hand, position):
    return np.linalg.norm(body_points(np.array(rig.truth.qpos))[hand] - position)


def test_a_reach_is_held_and_a_bad_prompt_does_not_disturb_it(rig):
    sent = rig.send(reach(0.3, -0.2, 1.1))
    rig.advance_until(lambda: miss(rig, RIGHT_HAND, (0.3, -0.2, 1.1)) < 0.04)
    refused = rig.finish(rig.send(reach(0.3, -0.2, 1.1, frame_id="map")))
    assert refused.error_code == Result.INVALID and "frame" in refused.message
    rig.advance(1.0)
    assert not sent.future.done() and miss(rig, RIGHT_HAND, (0.3, -0.2, 1.1)) < 0.04


def test_an_unreachable_target_is_reported(rig):
    sent = rig.send(reach(3.0, 0.0, 1.0, duration=2.0))
    result = rig.finish(sent)
    assert result.error_code == Result.NONE and "m out of reach" in result.message
    assert any("m out of reach" in feedback.note for feedback in sent.feedback)


def test_a_path_is_walked_by_odometry(rig):
    start, corners = rig.pose, [Point(x=1.0), Point(x=1.5, y=0.7)]
    result = rig.finish(rig.send(Prompt.Goal(kind="partial", waypoints=corners)))
    assert result.error_code == Result.NONE, result.message
    assert np.linalg.norm(rig.moved_since(start)[:2] - [1.5, 0.7]) < 0.25


def test_a_live_hand_goes_with_cmd_vel_and_lapses_to_the_stand(rig):
    hand, cmd_vel = rig.publisher(PoseStamped, "left_hand_target"), rig.publisher(Twist, "cmd_vel")
    target, start = PoseStamped(), rig.pose
    target.pose.position = Point(x=0.25, y=0.25, z=1.2)

    def publish():
        hand.publish(target)
        cmd_vel.publish(Twist(linear=Vector3(x=0.4)))

    rig.advance(4.0, publish)
    assert miss(rig, LEFT_HAND, (0.25, 0.25, 1.2)) < 0.08
    assert 1.0 < rig.moved_since(start)[0] < 1.9
    rig.advance(3.0)
    assert np.abs(rig.truth.qpos[7:] - robot.STAND_POSE).max() < 0.25

    target.header.frame_id = "camera_link"
    rig.advance(1.0, lambda: hand.publish(target))
    target.header.frame_id, target.pose.position.x = "base", float("nan")
    rig.advance(1.0, lambda: hand.publish(target))
    assert np.abs(rig.truth.qpos[7:] - robot.STAND_POSE).max() < 0.25


def test_joints_a_height_and_a_wrists_orientation_are_streamed_together(rig):
    turn, hand = rotations.from_rpy(np.array([1.0, 0.3, 0.0])), PoseStamped()
    hand.pose.position = Point(x=0.35, y=-0.2, z=0.8)
    set_quaternion(hand.pose.orientation, turn)
    messages = {
        "right_hand_target": hand,
        "joint_targets": JointState(name=["left_elbow_joint"], position=[-0.3]),
        "height_target": Float64(data=0.62),
    }
    publishers = {topic: rig.publisher(type(message), topic) for topic, message in messages.items()}

    def publish():
        for topic, message in messages.items():
            publishers[topic].publish(message)

    rig.advance(3.5, publish)
    qpos = np.array(rig.truth.qpos)
    assert abs(qpos[7 + joint_index("left_elbow")] + 0.3) < 0.08 and abs(qpos[2] - 0.62) < 0.04
    assert abs(wrist_quats(qpos)[1] @ turn) > np.cos(0.1)

    messages = {  # in degrees, and in centimetres
        "joint_targets": JointState(name=["left_elbow_joint"], position=[-17.0]),
        "height_target": Float64(data=62.0),
    }
    rig.advance(2.5, publish)
    assert np.abs(rig.truth.qpos[7:] - robot.STAND_POSE).max() < 0.25


def test_a_reach_to_the_floor_is_no_fault_and_the_robot_rises_when_it_lapses(rig):
    hand, target = rig.publisher(PoseStamped, "left_hand_target"), PoseStamped()
    target.pose.position = Point(x=0.32, y=0.22, z=0.1)
    set_quaternion(target.pose.orientation, rotations.from_rpy(np.array([0, 0.3, 0])))
    rig.advance_until(
        lambda: miss(rig, LEFT_HAND, (0.32, 0.22, 0.1)) < 0.03, 10.0, lambda: hand.publish(target)
    )
    rig.advance(3.0)
    assert rig.truth.qpos[2] > 0.72 and not rig.truth.fallen
    assert not any(status.fault for status in rig.seen["safety_status"])
