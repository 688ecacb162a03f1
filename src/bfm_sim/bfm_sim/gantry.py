"""A rope from a winch above the robot to its shoulders."""

import mujoco
import numpy as np

from bfm_core.arrays import Array

HOOK = np.array([0.0, 0.0, 0.33])  # m, in the torso's frame
LENGTH = 1.0  # m
STIFFNESS, DAMPING = 20_000.0, 1000.0  # N/m and N s/m, along the rope
SWAY_DAMPING = 150.0  # N s/m while it is taut, as from an operator's steadying hand
WINCH_SPEED = 0.1  # m/s


class Gantry:
    """The rope only pulls. `lift` is how far above the floor it holds a standing robot, in m."""

    def __init__(self, model: mujoco.MjModel, data: mujoco.MjData) -> None:
        self._model, self._data = model, data
        self._torso = data.body("torso_link")
        self._standing_hook = float(self._hook()[2])
        self._anchor: Array | None = None
        self._wanted = 0.0

    def attach(self, lift: float) -> None:
        """A new rope starts just taut, and the winch takes it from there."""
        if self._anchor is None:
            self._anchor = self._hook() + np.array([0.0, 0.0, LENGTH])
        self._wanted = self._standing_hook + lift + LENGTH

    def detach(self) -> None:
        self._anchor = None
        self._torso.xfrc_applied[:] = 0.0

    def pull(self) -> None:
        """Set the rope's force for the next physics step."""
        if self._anchor is None:
            return
        most = WINCH_SPEED * self._model.opt.timestep
        self._anchor[2] += min(max(self._wanted - self._anchor[2], -most), most)
        hook, motion = self._hook(), np.empty(6)
        mujoco.mj_objectVelocity(
            self._model, self._data, mujoco.mjtObj.mjOBJ_BODY, self._torso.id, motion, 0
        )
        lever = hook - self._torso.xipos
        velocity = motion[3:] + np.cross(motion[:3], lever)
        rope = self._anchor - hook
        length = float(np.linalg.norm(rope))
        force = np.zeros(3)
        if length > LENGTH:
            along = rope / length
            speed = velocity @ along
            force = max(STIFFNESS * (length - LENGTH) - DAMPING * speed, 0.0) * along
            force -= SWAY_DAMPING * (velocity - speed * along)
        self._torso.xfrc_applied[:] = np.concatenate([force, np.cross(lever, force)])

    def _hook(self) -> Array:
        return self._torso.xpos + self._torso.xmat.reshape(3, 3) @ HOOK
