"""The bank of the policy's own simulated states, over which reward prompts are computed."""

import numpy as np

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_training.export.rollouts import hold_latents
from bfm_training.networks.actor import Actor
from bfm_training.networks.encoder import Encoder
from bfm_training.references.library import Kind, Library

_RECORDED_STEPS = range(90, 170, 5)
_GAIT_SHARE = 0.72


def collect_bank(
    actor: Actor, encoder: Encoder, library: Library, runs: int, rng: np.random.Generator
) -> dict[str, Array]:
    """16 settled states from each run of one steady latent; runs that fell are left out."""
    clips = np.unique(library.first)
    gaits, poses = (clips[library.kind[clips] == kind] for kind in (Kind.GAIT, Kind.POSE))
    walking = round(_GAIT_SHARE * runs)
    frames = np.concatenate(
        [rng.permutation(gaits)[:walking], rng.permutation(poses)[: runs - walking]]
    )
    latents = library.latents(encoder.encode)
    qpos, qvel = hold_latents(actor, latents[Library.STAND], latents[frames], _RECORDED_STEPS, rng)

    wanted = library.qpos[frames, None]
    tipped = rotations.gravity(qpos[..., 3:7]) - rotations.gravity(wanted[..., 3:7])
    held = (np.linalg.norm(tipped, axis=-1) < 0.7) & (np.abs(qpos - wanted)[..., 2] < 0.2)
    kept = held.all(axis=1)
    qpos[..., :2] = 0.0
    return {
        "qpos": qpos[kept].reshape(-1, qpos.shape[-1]).astype(np.float16),
        "qvel": qvel[kept].reshape(-1, qvel.shape[-1]).astype(np.float16),
        "run": np.repeat(np.arange(kept.sum()), len(_RECORDED_STEPS)),
    }
