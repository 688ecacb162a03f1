"""Names the category of a motion. It learns from the source clips, and never sees a token."""

import numpy as np
import torch
from scipy.ndimage import gaussian_filter1d
from torch import nn

from bfm_core import Motion, robot
from bfm_core.arrays import Array
from bfm_core.model.features import state_features
from bfm_core.rollout import steps_in
from bfm_training.dataset.clips import Clip

_WINDOW, _HOP = steps_in(2), steps_in(0.3)
_SMOOTHING = 2.0  # steps; a robot's joints ring where a recording's do not
_WIDTH, _UPDATES, _BATCH = 128, 1500, 256


class Classifier:
    """An MLP on each 2 s: the mean and the std of the state features. Categories weigh alike."""

    def __init__(self, clips: list[Clip], seed: int = 0) -> None:
        self.categories = sorted({clip.category for clip in clips})
        parts = [_summaries(clip.motion.qpos) for clip in clips]
        numbers = [self.categories.index(clip.category) for clip in clips]
        labels = torch.tensor(np.repeat(numbers, [len(part) for part in parts]))
        summaries = torch.tensor(np.concatenate(parts))
        self._mean, self._std = summaries.mean(dim=0), summaries.std(dim=0) + 1e-2
        inputs, weights = (summaries - self._mean) / self._std, 1 / labels.bincount()[labels]
        with torch.random.fork_rng(devices=[]), torch.enable_grad():
            torch.manual_seed(seed)
            self._net = nn.Sequential(
                *(nn.Linear(inputs.shape[1], _WIDTH), nn.SiLU(), nn.Dropout(0.2)),
                nn.Linear(_WIDTH, len(self.categories)),
            )
            optimiser = torch.optim.AdamW(self._net.parameters(), 2e-3, weight_decay=0.05)
            for rows in torch.multinomial(weights, _UPDATES * _BATCH, True).split(_BATCH):
                noisy = inputs[rows] + 0.4 * torch.randn_like(inputs[rows])
                optimiser.zero_grad()
                nn.functional.cross_entropy(self._net(noisy), labels[rows]).backward()
                optimiser.step()
        self._net.eval().requires_grad_(False)

    def __call__(self, qpos: Array) -> str:
        """The category with the highest mean probability over poses at the control rate."""
        inputs = (torch.tensor(_summaries(qpos)) - self._mean) / self._std
        return self.categories[int(self._net(inputs).softmax(dim=1).mean(dim=0).argmax())]


def _summaries(qpos: Array) -> Array:
    motion = Motion(qpos, robot.CONTROL_RATE)
    features = gaussian_filter1d(state_features(motion.qpos, motion.qvel), _SMOOTHING, axis=0)
    length = min(_WINDOW, len(features))
    windows = np.lib.stride_tricks.sliding_window_view(features, length, axis=0)[::_HOP]
    return np.hstack([windows.mean(axis=-1), np.sqrt(windows.std(axis=-1))])
