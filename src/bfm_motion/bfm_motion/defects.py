"""What is physically wrong with a motion, measured without simulation."""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.motion.motion import Motion
from bfm_core.robot.colliders import collider_heights
from bfm_core.robot.kinematics import forward_kinematics
from bfm_motion import absurdity, signals
from bfm_motion.feet import Feet

MAX_FLOATING = 0.03  # m
MAX_SINKING = 0.02  # m
MAX_SLIDING = 0.05  # m/s
MAX_PAST_LIMIT = 0.01  # rad
PLANTED_HEIGHT = 0.01  # m
MAX_ROOT_SPEED = 12.0  # m/s
MAX_ROOT_SPIN = 30.0  # rad/s
# No repair mends these: a motion past their limits was misread, or needs stairs or a seat.
ABSURD = ("off_balance", "leg_twist", "floor_change")
MAX_OFF_BALANCE = 0.16  # m; the wildest of 59 dances and karate forms reaches 0.13
MAX_LEG_TWIST = 2.0  # rad
MAX_FLOOR_CHANGE = 0.6  # m


@dataclass(frozen=True)
class Defect:
    """One measure of a motion. `time` (s) and `joint` locate the worst case of a defect."""

    value: float
    limit: float
    unit: str
    time: float | None = None
    joint: str | None = None

    @property
    def is_defect(self) -> bool:
        """Whether the measure is past its limit."""
        return self.value > self.limit


@dataclass(frozen=True)
class Defects:
    """Findings by name: floating, sunken, foot_sliding, joint_limits, speed_spikes and ABSURD."""

    findings: dict[str, Defect]

    @property
    def names(self) -> list[str]:
        """The measures that are past their limits."""
        return [name for name, finding in self.findings.items() if finding.is_defect]

    @property
    def repairable(self) -> list[str]:
        """Those of `names` that are not absurd."""
        return [name for name in self.names if name not in ABSURD]

    def has(self, *names: str) -> bool:
        """Whether any of these measures is past its limit."""
        return any(self.findings[name].is_defect for name in names)


def find_defects(motion: Motion) -> Defects:
    """Measure a motion."""
    poses, fps = forward_kinematics(motion.qpos), motion.fps
    lowest = collider_heights(poses).min(axis=1)
    floor = signals.floor_under(lowest, fps)
    angles = motion.qpos[:, 7:]
    past_limits = np.maximum(robot.LOWER - angles, angles - robot.UPPER)
    return Defects(
        {
            "floating": _worst(floor, MAX_FLOATING, "m", fps),
            "sunken": _worst(-lowest, MAX_SINKING, "m", fps),
            "foot_sliding": _sliding(Feet.of(poses, fps), floor),
            "joint_limits": _worst(past_limits, MAX_PAST_LIMIT, "rad", fps),
            "speed_spikes": _spikes(motion),
            "off_balance": _worst(absurdity.off_balance(poses, fps), MAX_OFF_BALANCE, "m", fps),
            "leg_twist": _worst(absurdity.leg_twist(motion.qpos, fps), MAX_LEG_TWIST, "rad", fps),
            "floor_change": Defect(float(np.ptp(floor)), MAX_FLOOR_CHANGE, "m"),
        }
    )


def spike_frames(qpos: Array, fps: float, share: float | Array) -> Array:
    """Which entries (T, 36) changed since the last frame by more than `share` of their limit."""
    return _speed_shares(qpos, fps) > share


def _speed_shares(qpos: Array, fps: float) -> Array:
    steps = np.abs(np.diff(qpos, axis=0, prepend=qpos[:1]))
    steps[:, :3] = np.linalg.norm(steps[:, :3], axis=1, keepdims=True)
    alike = np.abs(np.sum(qpos[1:, 3:7] * qpos[:-1, 3:7], axis=1, keepdims=True))
    steps[1:, 3:7] = 2 * np.arccos(np.minimum(alike, 1))
    limits = np.r_[[MAX_ROOT_SPEED] * 3, [MAX_ROOT_SPIN] * 4, robot.SPEED_LIMIT]
    return steps * fps / limits


def _worst(values: Array, limit: float, unit: str, fps: float) -> Defect:
    """The largest of `values`, which are (T,) or one a joint."""
    frame, *joint = np.unravel_index(values.argmax(), values.shape)
    value = max(float(values.max()), 0.0)
    if value <= limit:
        return Defect(value, limit, unit)
    name = robot.JOINT_NAMES[joint[0]] if joint else None
    return Defect(value, limit, unit, float(frame / fps), name)


def _sliding(feet: Feet, floor: Array) -> Defect:
    """The mean speed of soles that stay within a centimetre of the floor for two frames."""
    low = feet.heights() - floor[:, None] < PLANTED_HEIGHT
    speeds = feet.speeds()[1:][low[1:] & low[:-1]]
    return Defect(float(speeds.mean()) if len(speeds) else 0.0, MAX_SLIDING, "m/s")


def _spikes(motion: Motion) -> Defect:
    shares = _speed_shares(motion.qpos, motion.fps)
    count = int((shares > 1).any(axis=1).sum())
    if count == 0:
        return Defect(0, 0, "frames")
    frame, column = np.unravel_index(shares.argmax(), shares.shape)
    joint = robot.JOINT_NAMES[column - 7] if column >= 7 else "pelvis"
    return Defect(count, 0, "frames", float(frame / motion.fps), joint)
