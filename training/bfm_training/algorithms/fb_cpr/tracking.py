"""Measures zero-shot tracking: for the learning curve, and to re-weight the motions."""

from dataclasses import dataclass, replace

import numpy as np
import torch
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist
from torch import Tensor

from bfm_core import rotations
from bfm_core.arrays import Array
from bfm_training.algorithms.fb_cpr.behaviour import Behaviour
from bfm_training.algorithms.fb_cpr.motions import Motions
from bfm_training.algorithms.fb_cpr.wiring import Wiring
from bfm_training.env.randomisation import NOMINAL
from bfm_training.env.robots import Robots
from bfm_training.env.state import lifted

_GROUP = 24  # pieces of about one length, which are simulated together
_CONDITIONS = replace(NOMINAL, bodies=4)
_LOST_HEIGHT, _LOST_TILT = 0.25, 0.9  # m of the pelvis; between the two unit vectors of gravity


@dataclass(frozen=True)
class Score:
    error: float  # the mean over time of the length of the 29 joint errors, rad
    distance: float  # the same under the best reordering of the frames: earth mover's
    upright: float  # the share of the piece before the robot fell

    @classmethod
    def of(cls, qpos: Array, reference: Array) -> "Score":
        costs = cdist(qpos[:, 7:], reference[:, 7:])
        tipped = rotations.gravity(qpos[:, 3:7]) - rotations.gravity(reference[:, 3:7])
        lost = np.linalg.norm(tipped, axis=1) > _LOST_TILT
        lost |= np.abs(qpos[:, 2] - reference[:, 2]) > _LOST_HEIGHT
        return cls(
            float(costs.diagonal().mean()),
            float(costs[linear_sum_assignment(costs)].mean()),
            float(np.mean(lost.cumsum() == 0)),
        )


class Tracking:
    """Each piece is followed from its first frame, to its end even after a fall.

    It runs in MuJoCo, whatever the training does, and always with the same bodies and noise.
    """

    def __init__(self, behaviour: Behaviour, wiring: type[Wiring], window: int) -> None:
        self._behaviour, self._wiring, self._window = behaviour, wiring, window

    def scores(self, motions: Motions, pieces: Tensor, most_steps: int) -> list[Score]:
        steps = (motions.lengths[pieces] - 1).clamp(1, most_steps)
        scores = {}
        for group in steps.argsort(stable=True).split(_GROUP) if len(pieces) else ():
            starts = motions.starts[pieces[group]]
            ahead = torch.arange(int(steps[group].max()) + 1, device=starts.device)
            frames = torch.minimum(starts[:, None] + ahead, motions.last[starts, None])
            reached = self._follow(motions, frames[:, :-1]).numpy()
            wanted = motions.qpos[frames[:, 1:]].cpu().numpy()
            for row, index in enumerate(group.tolist()):
                length = int(steps[index])
                scores[index] = Score.of(reached[row, :length], wanted[row, :length])
        return [scores[index] for index in range(len(pieces))]

    @torch.no_grad()
    def _follow(self, motions: Motions, frames: Tensor) -> Tensor:
        """The poses (N, T, 36) that robots reach when they are prompted with frames (N, T)."""
        behaviour, first = self._behaviour, frames[:, 0]
        robots = Robots(len(frames), randomisation=_CONDITIONS)
        robots.reset(
            robots.all_env_ids, lifted(motions.qpos[first].cpu()), motions.qvel[first].cpu()
        )
        wiring, poses = self._wiring(robots), []
        for now in frames.T:
            observation = wiring.observe().to(frames.device)
            z = behaviour.encode_windows(motions.coming(now, self._window))
            action, cadence = behaviour.act(observation, z), behaviour.cadence(observation, z)
            wiring.step(action.cpu(), cadence.cpu())
            poses.append(robots.state.qpos)
        robots.close()
        return torch.stack(poses, dim=1)
