"""What the policy sees: recent frames of its own senses, their fading mean, and a clock."""

from collections.abc import Sequence

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.model.features import Layout

FRAME = Layout(
    {"gyro": 3, "gravity": 3, "joint_angles": 29, "joint_speeds": 29, "previous_targets": 29}
)
CLOCK_SIZE = 2  # sine and cosine of the phase, after the frames

# `rotations.gravity` as a quadratic form in the quaternion, which is quicker for one robot.
_GRAVITY = np.zeros((16, 3))
_GRAVITY[[2, 7], 0] = 2, -2  # wy, xz
_GRAVITY[[1, 11], 1] = -2, -2  # wx, yz
_GRAVITY[[0, 5, 10, 15], 2] = -1, 1, 1, -1  # ww, xx, yy, zz


class History:
    """The memory of a batch of policies. Training and deployment share it.

    `lags` are the ages, in control steps, of the frames in an observation. After them comes a
    running mean, of which each new frame makes up the share `fading`. The phase is in strides,
    from 0 to 1; it times the steps when a prompt does not, as with a velocity.
    """

    def __init__(self, count: int, lags: Sequence[int], fading: float) -> None:
        self._seen = np.array([*lags, -1])  # the mean is kept after the oldest frame
        self._fading = fading
        self._frames = np.zeros((count, max(lags) + 2, FRAME.size), np.float32)
        self._fresh = np.ones(count, bool)
        self.previous_targets = np.zeros((count, robot.NUM_JOINTS))
        self.phase = np.zeros(count)

    def reset(self, which: Array | slice = slice(None)) -> None:
        """Forgets the past: the next frame will stand for all earlier ones."""
        self._fresh[which] = True
        self.phase[which] = 0.0

    def arrays(self) -> dict[str, Array]:
        """All that changes, by name; writing into them changes this history."""
        return {
            "frames": self._frames,
            "fresh": self._fresh,
            "previous_targets": self.previous_targets,
            "phase": self.phase,
        }

    def observe(self, quat: Array, gyro: Array, q: Array, dq: Array) -> Array:
        """Takes in new readings, each (count, width), and returns the observations."""
        restarted = self._fresh.any()
        if restarted:
            self.previous_targets[self._fresh] = q[self._fresh]
        gravity = (quat[:, :, None] * quat[:, None]).reshape(-1, 16) @ _GRAVITY
        frames = self._frames
        frames[:, 1:-1] = frames[:, :-2]
        np.concatenate([gyro, gravity, q, dq, self.previous_targets], axis=1, out=frames[:, 0])
        mean = frames[:, -1]
        mean += self._fading * (frames[:, 0] - mean)
        if restarted:
            frames[self._fresh] = frames[self._fresh, :1]
            self._fresh[:] = False
        angle = 2 * np.pi * self.phase[:, None]
        past = frames.take(self._seen, axis=1).reshape(len(frames), -1)
        return np.concatenate([past, np.sin(angle), np.cos(angle)], axis=1, dtype=np.float32)

    def advance(self, targets: Array, cadence: Array) -> None:
        """Records what was commanded, and runs the clock at `cadence` strides a second."""
        self.previous_targets[:] = targets
        self.phase = (self.phase + cadence / robot.CONTROL_RATE) % 1.0
