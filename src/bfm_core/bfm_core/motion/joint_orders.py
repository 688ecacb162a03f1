"""The orders in which tools store the G1's joints."""

from bfm_core import robot
from bfm_core.robot.kinematics import PARENTS


def _breadth_first() -> list[int]:
    depths = [0]
    for parent in PARENTS:
        depths.append(depths[parent] + 1)
    return sorted(range(robot.NUM_JOINTS), key=lambda joint: depths[joint + 1])


def _without(*parts: str) -> list[int]:
    return [i for i, name in enumerate(robot.JOINT_NAMES) if not any(p in name for p in parts)]


# The motor that each stored column belongs to. Of equal lengths, the more common comes first.
ORDERS = {
    "unitree": _without(),
    "isaaclab": _breadth_first(),
    "no-wrists": _without("wrist"),
    "unitree-23": _without("waist_roll", "waist_pitch", "wrist_pitch", "wrist_yaw"),
}
