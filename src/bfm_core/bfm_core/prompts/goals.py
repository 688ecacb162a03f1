"""Goals from a few named joints and a height, alone or on top of a velocity."""

from collections.abc import Mapping

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.model import Model
from bfm_core.prompts.posture import pose_from_joints
from bfm_core.robot.joint_names import joint_index


def joint_goal(model: Model, joints: Mapping[str, float], height: float | None = None) -> Array:
    """The latent that holds joints (rad) and a pelvis height (m); the rest of the body balances."""
    model.require("goal")
    return model.goal(pose_from_joints(joints, height))


def posture_offset(model: Model, joints: Mapping[str, float], height: float | None = None) -> Array:
    """What to add to a velocity's latent to walk with these arms, this waist or at this height."""
    if legs := [name for name in joints if joint_index(name) < robot.LEGS.stop]:
        raise InputError(
            f"the legs are needed for walking, so {', '.join(legs)} cannot be held: "
            "name only arm and waist joints, and give a height to bend the knees"
        )
    return joint_goal(model, joints, height) - model.stand
