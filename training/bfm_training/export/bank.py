"""The bank of the policy's own simulated states, over which reward prompts are computed."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS, WRIST_HEIGHTS, state_features
from bfm_core.robot import RobotSpec
from bfm_core.rollout import FALLEN_TILT
from bfm_training.export.rollouts import BundledPolicy, Encode, follow_latents, mean_velocities
from bfm_training.mirror import STATE_FEATURES, VELOCITY, VELOCITY_FEATURES
from bfm_training.motion_lib.gaits import hops, strides
from bfm_training.motion_lib.variety import plain_gaits, random_hops
from bfm_training.sim.tables import as_tensor

_WATCHED_STEPS, _KEPT_STATES = range(10, 226, 6), 16
_BLEND_STEPS = 25
_OVERSHOOT = 0.05  # m below where the pelvis settles
_ALIKE = np.array([0.1, 0.1, 0.35])  # m/s and rad/s between a run and its mirror image
_GAIT_SHARE, _HOP_SHARE = 0.68, 0.03

# What rewards tend to ask for, each with the difference that matters.
_TRAITS = np.zeros(FEATURES.size)
_TRAITS[VELOCITY_FEATURES] = 1 / 0.12, 1 / 0.12, 1 / 0.8
_TRAITS[FEATURES["height"]] = 1 / 0.06
_TRAITS[WRIST_HEIGHTS] = 1 / 0.25
_TRAITS[FEATURES["foot_contact"]] = 1.0
_TRAITS[FEATURES["torso_gravity"]] = 1 / 0.2
_TRAITS[SOLE_HEIGHTS] = 1 / 0.06
_TRAITS[FEATURES["joint_angles"]] = robot.per_joint(0.0, hip_pitch=1 / 0.4, shoulder_roll=1 / 0.8)


def spread_out(traits: Array, count: int) -> Array:
    """Indices of up to `count` rows, each as far as can be from those before it."""
    chosen, distance = [], np.full(len(traits), np.inf)
    for _ in range(min(count, len(traits))):
        chosen.append(int(distance.argmax()))
        distance = np.minimum(distance, np.linalg.norm(traits - traits[chosen[-1]], axis=1))
    return np.array(chosen)


def _varied_latents(
    encode: Encode, poses: Array, runs: int, rng: np.random.Generator
) -> tuple[Array, Array]:
    """Of gaits and poses that cover the traits: latents, their mirrors, and mean features."""
    walking = strides(plain_gaits(round(_GAIT_SHARE * runs), rng))
    hopping = hops(*random_hops(int(_HOP_SHARE * runs) + 1, rng))
    qpos, qvel = map(np.concatenate, zip(walking, hopping, strict=True))
    gaits = np.array([state_features(*stride) for stride in zip(qpos, qvel, strict=True)])
    poses = poses[spread_out(poses * _TRAITS, runs - len(gaits))]
    stretches = [*gaits, *poses[:, None]]
    latents = [[encode(side).mean(axis=0) for side in (s, STATE_FEATURES(s))] for s in stretches]
    return np.array(latents), np.concatenate([gaits.mean(1), poses])


def collect_bank(
    actor: BundledPolicy,
    encode: Encode,
    robot_spec: RobotSpec,
    poses: Array,
    runs: int,
    rng: np.random.Generator,
    is_symmetric: bool = True,
) -> dict[str, Array]:
    """Settled states from runs of one steady latent: of gaits, and of `poses`, as features.

    The first pose is the stand. Each run also stands for its mirror image, so a policy that is
    not symmetric is run on that too, and a run is kept only if both move alike.
    """
    latents, wanted = _varied_latents(encode, poses, runs, rng)
    stand, seed = encode(poses[:1])[0], int(rng.integers(2**31))

    def settle(latents: Array, wanted: Array) -> tuple[Array, Array, Array]:
        blends = as_tensor(np.linspace(stand, latents, _BLEND_STEPS, axis=1), "cpu")
        qpos, qvel = follow_latents(actor, robot_spec, blends, _WATCHED_STEPS, seed)
        return qpos[:, -_KEPT_STATES:], qvel[:, -_KEPT_STATES:], _is_sound(qpos, wanted)

    qpos, qvel, kept = settle(latents[:, 0], wanted)
    if not is_symmetric:
        *other, also_kept = settle(latents[:, 1], STATE_FEATURES(wanted))
        own, mirrored = mean_velocities(qpos, qvel), VELOCITY(mean_velocities(*other))
        kept &= also_kept & (np.abs(own - mirrored) < _ALIKE + 0.2 * np.abs(own)).all(axis=1)
    qpos[..., :2] = 0.0
    return {
        "qpos": qpos[kept].reshape(-1, qpos.shape[-1]).astype(np.float16),
        "qvel": qvel[kept].reshape(-1, qvel.shape[-1]).astype(np.float16),
        "run": np.repeat(np.arange(kept.sum()), _KEPT_STATES),
        "prompts": latents[kept].astype(np.float16),
    }


def _is_sound(watched: Array, wanted: Array) -> Array:
    """A reward must not throw the robot down.

    So runs that end lying are left out, even if that was asked for, and so are poses that it
    drops into and has to catch.
    """
    lowest, qpos = watched[..., 2].min(axis=1), watched[:, -_KEPT_STATES:]
    tipped = rotations.gravity(qpos[..., 3:7]) - wanted[:, None, FEATURES["gravity"]]
    sunk = qpos[..., 2] - wanted[:, FEATURES["height"]]
    kept = ((np.linalg.norm(tipped, axis=-1) < 0.7) & (np.abs(sunk) < 0.2)).all(axis=1)
    kept &= lowest > np.minimum(qpos[..., 2].mean(axis=1) - _OVERSHOOT, 0.45)
    return kept & (rotations.tilt(qpos[..., 3:7]) < FALLEN_TILT).all(axis=1)
