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
_RUNNING = (1.1, 1.55)  # m/s, between which a walk becomes a run
_CENTRE_HEIGHT = 0.68  # m, of the centre of mass
_HIPS, _LEG_LENGTH = np.array([[0, 0.116, -0.103], [0, -0.116, -0.103]]), 0.652  # m
_SIDES = np.array([1.0, -1.0])  # left, right
_ELBOWS = [robot.JOINT_NAMES.index(f"{side}_elbow_joint") for side in ("left", "right")]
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
    duty = np.interp(speed, [0, 1.0, 1.5, 2.2, 3.0], [0.62, 0.57, 0.48, 0.36, 0.3])[:, None]

    qpos = _body(styles, phase, period, duty)
    feet = [_foot(styles, phase, period, duty, side) for side in _SIDES]
    return _with_legs(qpos, feet, period)


def hops(styles: GaitStyles, flight: Array) -> tuple[Array, Array]:
    """As `strides`, on both feet together, with `flight` (G,) of the time in the air.

    A mirror image is half a turn of the clock later, so a turn must hold two hops.
    """
    phase = np.arange(-1, PHASES + 1) / PHASES
    period, duty = 1 / cadence(styles.velocity)[:, None], 1 - flight[:, None]
    landings, since_landing = np.divmod(2 * phase, 1.0)
    stance = np.minimum(since_landing / duty, 1.0)
    swing = np.maximum((since_landing - duty) / (1 - duty), 0.0)
    take_off = robot.GRAVITY * period * (1 - duty) / 4  # m/s
    rise = take_off * period * (1 - duty) / 2 * swing * (1 - swing)
    dip = take_off * period * duty / (2 * np.pi) * np.sin(np.pi * stance)

    qpos = _body(styles, phase, period, duty)
    offset = _vectors(-0.3 * dip, 0.0, WALKING_HEIGHT + 0.02 + rise - dip)
    qpos[..., :3], heading = _on_path(styles.velocity, phase * period, offset)
    qpos[..., 3:7] = rotations.from_rpy(_vectors(0.0, 0.08 + 1.2 * dip, heading))
    qpos[..., 7:][..., _SHOULDERS] = styles.pose[:, None, _SHOULDERS]
    seconds = (landings + duty / 2 + 0.5 - 0.5 * np.cos(np.pi * swing)) * period / 2
    pitch = 0.3 * (1 - np.sin(np.pi * stance)) ** 2  # on the toes
    lift = _TOE * np.sin(pitch) + ANKLE_HEIGHT * np.cos(pitch) + 1.5 * rise
    feet = []
    for side in _SIDES:
        ankle = _vectors(_TOE * (1 - np.cos(pitch)) - 0.035, 0.11 * side, lift)
        position, yaw = _on_path(styles.velocity, seconds, ankle)
        feet.append((position, rotations.from_rpy(_vectors(0.0, pitch, yaw))))
    return _with_legs(qpos, feet, period)


def _with_legs(qpos: Array, feet: list[tuple[Array, Array]], period: Array) -> tuple[Array, Array]:
    """Bends the legs to each foot's positions and quaternions, and adds the velocities."""
    positions, quats = (np.stack(part, axis=2) for part in zip(*feet, strict=True))
    # A fast swing overshoots the leg's reach, where the solver would go astray.
    hips = qpos[..., None, :3] + rotations.rotate(qpos[..., None, 3:7], _HIPS)
    leg = positions - hips
    reach = np.sqrt(np.maximum(_LEG_LENGTH**2 - leg[..., 2:] ** 2, 0.01))
    span = np.linalg.norm(leg[..., :2], axis=-1, keepdims=True)
    positions[..., :2] -= leg[..., :2] * (1 - reach / np.maximum(span, reach))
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


def _running(styles: GaitStyles) -> Array:
    return np.interp(styles.velocity[:, :1], _RUNNING, [0.0, 1.0])


def _vectors(*components: Array | float) -> Array:
    return np.stack(np.broadcast_arrays(*components), axis=-1)


def _body(styles: GaitStyles, phase: Array, period: Array, duty: Array) -> Array:
    forward, crouch = styles.velocity[:, :1], styles.crouch[:, None]
    speed = np.linalg.norm(styles.velocity[:, :2], axis=1, keepdims=True)
    angle = 2 * np.pi * (phase - duty / 2)  # 0 over the left foot

    # An inverted pendulum's response to the weight moving from foot to foot.
    sway = 1.15 * _half_width(styles.velocity, period) / (1 + 0.07 * (2 * np.pi / period) ** 2)
    bounce = np.interp(speed, [0, 1.0, 1.6, 2.2], [0.002, 0.012, -0.008, -0.025])
    height = (
        WALKING_HEIGHT
        - crouch
        - np.minimum(0.022 * speed + 0.03 * np.abs(styles.velocity[:, 1:2]), 0.05)
        + 0.015 * _running(styles)
    )
    offset = _vectors(-0.35 * crouch, sway * np.cos(angle), height + bounce * np.cos(2 * angle))
    position, heading = _on_path(styles.velocity, phase * period, offset)
    lean = 0.05 * forward + 1.5 * crouch
    quat = rotations.from_rpy(_vectors(-_bank(styles.velocity)[1], lean, heading))

    joints = np.repeat(styles.pose[:, None], len(phase), axis=1)
    bend = 0.7 + 3 * crouch  # a first guess for the legs
    joints[..., robot.LEGS] = np.tile(_vectors(-bend / 2 - lean, 0, 0, bend, -bend / 2, 0), 2)
    swing = -(0.3 * np.tanh(1.2 * forward) + 0.25 * _running(styles)) * np.sin(angle)
    free, running = styles.arm_swing[:, None], _running(styles)[..., None]
    joints[..., _SHOULDERS] += (swing[..., None] * _SIDES + 0.1 * running) * free
    joints[..., _ELBOWS] -= 1.25 * running * free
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
    lift += 0.7 * _running(styles) * swing * (1 - swing) ** 2  # a runner's heel rises behind
    ahead, left = (-_CENTRE_HEIGHT * lean for lean in _bank(styles.velocity))
    offset = _vectors(
        ahead + pivot * (1 - np.cos(pitch)) + ANKLE_HEIGHT * np.sin(pitch) - 0.01,
        left + side * _half_width(styles.velocity, period),
        pivot * np.sin(pitch) + ANKLE_HEIGHT * np.cos(pitch) + lift,
    )
    position, heading = _on_path(styles.velocity, seconds, offset)
    toe_out = side * (0.03 + 0.04 * np.abs(styles.velocity[:, 2:]))
    return position, rotations.from_rpy(_vectors(0.0, pitch, heading + toe_out))
