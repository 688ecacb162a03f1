"""Generated strides for any velocity, height and upper-body pose.

Capture has few slow, sideways or turning walks, and none with the arms held up. Every stride here
starts as the left foot lands and lasts one turn of the policy's clock, so a constant latent plus
the clock names one frame of it, and strides can be mixed frame by frame.
"""

from dataclasses import dataclass

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.robot.colliders import ANKLE_HEIGHT
from bfm_training.motion_lib.legs import place_feet

PHASES = 48  # frames in a stride
WALKING_HEIGHT = 0.768  # m, of the pelvis when stepping on the spot

# Strides a second: the base, plus so much for each m/s forward, m/s sideways and rad/s of turn.
BASE_CADENCE, CADENCE_GAINS, MAX_CADENCE = 1.0, (0.25, 0.45, 0.13), 1.9

_TOE, _HEEL = 0.125, -0.05  # m ahead of the ankle
_STEP_HEIGHT = 0.1  # m; given less, the teacher drags its feet when it walks slowly
_CENTRE_HEIGHT = 0.68  # m, of the centre of mass
_SIDES = np.array([1.0, -1.0])  # left, right
_SHOULDERS = [robot.JOINT_NAMES.index(f"{s}_shoulder_pitch_joint") for s in ("left", "right")]


@dataclass(frozen=True)
class GaitStyles:
    """One row a gait."""

    velocity: Array  # (G, 3): forward and left in m/s, yaw rate in rad/s
    crouch: Array  # (G,): m below the walking height
    pose: Array  # (G, 29): the waist's and the arms' angles are used
    arm_swing: Array  # (G, 2): 1 for a free arm, 0 for one that is held still

    @classmethod
    def plain(cls, velocity: Array) -> "GaitStyles":
        count = len(velocity)
        pose = np.tile(robot.STAND_POSE, (count, 1))
        return cls(velocity, np.zeros(count), pose, np.ones((count, 2)))


def cadence(velocity: Array) -> Array:
    return np.minimum(BASE_CADENCE + np.abs(velocity) @ CADENCE_GAINS, MAX_CADENCE)


def strides(styles: GaitStyles) -> tuple[Array, Array]:
    """One stride of each gait: qpos (G, PHASES, 36) and qvel (G, PHASES, 35)."""
    phase = np.arange(-1, PHASES + 1) / PHASES  # one spare frame at each end, for differences
    period = 1 / cadence(styles.velocity)[:, None]
    speed = np.abs(styles.velocity) @ [1.0, 1.0, 0.2]
    duty = np.interp(speed, [0, 1.0, 1.5, 2.5], [0.62, 0.57, 0.48, 0.36])[:, None]

    qpos = _body(styles, phase, period, duty)
    feet = [_foot(styles, phase, period, duty, side) for side in _SIDES]
    positions, quats = (np.stack(part, axis=2) for part in zip(*feet, strict=True))
    flat = place_feet(qpos.reshape(-1, 36), positions.reshape(-1, 2, 3), quats.reshape(-1, 2, 4))
    qpos = flat.reshape(qpos.shape)

    before, after = qpos[:, :-2], qpos[:, 2:]
    turn = rotations.multiply(rotations.conjugate(before[..., 3:7]), after[..., 3:7])
    change = after - before
    change = np.concatenate([change[..., :3], rotations.to_rotvec(turn), change[..., 7:]], axis=-1)
    return qpos[:, 1:-1], change * PHASES / (2 * period[..., None])


def _on_path(velocity: Array, seconds: Array, offset: Array) -> tuple[Array, Array]:
    """The world position of `offset` in a frame that keeps `velocity`, and that frame's yaw."""
    heading = velocity[:, 2:] * seconds
    chord = (velocity * [1, 1, 0])[:, None] * (seconds * np.sinc(heading / (2 * np.pi)))[..., None]
    origin = rotations.rotate(rotations.from_yaw(heading / 2), chord)
    return origin + rotations.rotate(rotations.from_yaw(heading), offset), heading


def _half_width(velocity: Array, period: Array) -> Array:
    """Wide enough for the feet to pass each other when stepping sideways or turning."""
    _, sideways, turning = np.abs(velocity.T[..., None])
    return 0.105 + 0.2 * sideways * period + 0.005 * turning


def _bank(velocity: Array) -> tuple[Array, Array]:
    """The lean into a curve that balances it, forward and to the left, in radians."""
    forward, sideways, turning = velocity.T[..., None]
    lean = turning / robot.GRAVITY
    return -sideways * lean, np.clip(forward * lean, -0.22, 0.22)


def _vectors(*components: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*components), axis=-1)


def _body(styles: GaitStyles, phase: Array, period: Array, duty: Array) -> Array:
    forward, crouch = styles.velocity[:, :1], styles.crouch[:, None]
    speed = np.linalg.norm(styles.velocity[:, :2], axis=1, keepdims=True)
    angle = 2 * np.pi * (phase - duty / 2)  # 0 over the left foot

    # An inverted pendulum's response to the weight moving from foot to foot.
    sway = 1.15 * _half_width(styles.velocity, period) / (1 + 0.07 * (2 * np.pi / period) ** 2)
    bounce = np.interp(speed, [0, 1.0, 1.6, 2.5], [0.002, 0.012, -0.008, -0.02])
    height = (
        WALKING_HEIGHT
        - crouch
        - np.minimum(0.022 * speed + 0.03 * np.abs(styles.velocity[:, 1:2]), 0.05)
    )
    offset = _vectors(-0.35 * crouch, sway * np.cos(angle), height + bounce * np.cos(2 * angle))
    position, heading = _on_path(styles.velocity, phase * period, offset)
    lean = 0.05 * forward + 1.5 * crouch
    quat = rotations.from_rpy(_vectors(-_bank(styles.velocity)[1], lean, heading))

    joints = np.repeat(styles.pose[:, None], len(phase), axis=1)
    bend = 0.7 + 3 * crouch  # a first guess for the legs
    joints[..., robot.LEGS] = np.tile(_vectors(-bend / 2 - lean, 0, 0, bend, -bend / 2, 0), 2)
    swing = -0.3 * np.tanh(1.2 * forward) * np.sin(angle)
    joints[..., _SHOULDERS] += swing[..., None] * (_SIDES * styles.arm_swing)[:, None]
    return np.concatenate([position, quat, joints], axis=-1)


def _foot(
    styles: GaitStyles, phase: Array, period: Array, duty: Array, side: float
) -> tuple[Array, Array]:
    forward = styles.velocity[:, :1]
    delay = 0.0 if side > 0 else 0.5
    landings, since_landing = np.divmod(phase - delay, 1.0)
    stance = np.minimum(since_landing / duty, 1.0)
    swing = np.maximum((since_landing - duty) / (1 - duty), 0.0)

    # The foot rests where the body will be at mid-stance, then moves on to the next such place.
    travel = 0.5 - 0.5 * np.cos(np.pi * swing)
    seconds = (delay + landings + duty / 2 + travel) * period
    briskness = np.clip(forward, 0.0, 1.2)
    toe_off = 0.45 * briskness * np.maximum(stance / 0.4 - 1.5, 0) ** 2
    pitch = toe_off * (1 - travel) + 0.5 * briskness * swing * (1 - swing) ** 2
    pitch -= 0.12 * briskness * (travel + np.maximum(1 - stance / 0.2, 0) ** 2)
    pivot = np.where(pitch > 0, _TOE, _HEEL)
    lift = _STEP_HEIGHT * np.sin(np.pi * swing) ** 1.5
    ahead, left = (-_CENTRE_HEIGHT * lean for lean in _bank(styles.velocity))
    offset = _vectors(
        ahead + pivot * (1 - np.cos(pitch)) + ANKLE_HEIGHT * np.sin(pitch) - 0.01,
        left + side * _half_width(styles.velocity, period),
        pivot * np.sin(pitch) + ANKLE_HEIGHT * np.cos(pitch) + lift,
    )
    position, heading = _on_path(styles.velocity, seconds, offset)
    toe_out = side * (0.03 + 0.04 * np.abs(styles.velocity[:, 2:]))
    return position, rotations.from_rpy(_vectors(0.0, pitch, heading + toe_out))
