"""Episodes of a task for all the robots at once: demonstrated, or tried through the adapter."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from bfm_core import BfmError, Model, Motion, robot
from bfm_core.generative.behaviour import Situation
from bfm_core.generative.tokens import Task
from bfm_core.generative.tokens.layout import DECODED_FRAMES, FRAME_RATE, FRAME_STEPS, RECENT_FRAMES
from bfm_training.algorithms.tokens.frozen_policy_env import FrozenPolicyEnv
from bfm_training.algorithms.tokens.tokeniser import Tokeniser, recent
from bfm_training.generative.tokens.lessons import Lesson
from bfm_training.sim.tables import as_array, as_tensor

_PUSH_SECONDS, _PUSH_SPEED = 10.0, 0.5  # m/s
_SLIP_SECONDS, _SLIP = 2.5, np.array([0.2, 0.2, 0.0])  # m, at most


class Episodes(NamedTuple):
    """Each is (N, T, ...). `reward`, `failed` and `done` come after the frame's `codes`."""

    recent: Tensor
    senses: Tensor
    condition: Tensor
    codes: Tensor
    features: Tensor  # the true state's
    live: Tensor  # the episode has not ended
    reward: Tensor
    failed: Tensor
    done: Tensor


# The next codes, from `recent`, `senses`, `condition` and the frame's number.
Sampler = Callable[[Tensor, Tensor, Tensor, int], Tensor]


class Practice:
    """Every episode begins anew, so nothing of a task need go into a checkpoint."""

    def __init__(
        self,
        lesson: Lesson,
        env: FrozenPolicyEnv,
        model: Model,
        tokeniser: Tokeniser,
        rng: np.random.Generator,
    ) -> None:
        self._lesson, self._troupe, self._model = lesson, env, model
        self._tokeniser, self._rng, self._device = tokeniser, rng, env.robots.device
        stand = as_tensor(model.stand, self._device).expand(env.robots.count, FRAME_STEPS, -1)
        self._standing = tokeniser.encoder(stand)[:, None].expand(-1, DECODED_FRAMES, -1)

    @torch.no_grad()
    def demonstrated(self, frames: int) -> Episodes:
        """The codes are those of the motion that the demonstration made."""
        poses: list[Tensor] = []

        def act(tasks: list[Task], *_: object) -> Tensor:
            wanted = np.array([self._lesson.demonstrate(task, self._model) for task in tasks])
            latents = as_tensor(wanted, self._device)[:, None].expand(-1, FRAME_STEPS, -1)
            poses.append(self._troupe.perform(latents))
            return latents

        episodes = self._run(frames, act, slipping=True)
        motions = (Motion(qpos, robot.CONTROL_RATE) for qpos in as_array(torch.cat(poses, dim=1)))
        latents = as_tensor(np.array(list(map(self._model.track, motions))), self._device)
        return self._with_codes(
            episodes, self._tokeniser.encoder(latents.unflatten(1, (frames, -1)))
        )

    @torch.no_grad()
    def tried(self, frames: int, sample: Sampler) -> Episodes:
        played = list(self._standing.unbind(1))

        def act(_: list[Task], condition: Tensor, frame: int) -> Tensor:
            last = torch.stack(played[-RECENT_FRAMES:], dim=1)
            played.append(sample(last, self._troupe.senses, condition, frame))
            latents = self._tokeniser.decoder(torch.stack(played[-DECODED_FRAMES:], dim=1))
            self._troupe.perform(latents)
            return latents

        episodes = self._run(frames, act, slipping=False)
        return self._with_codes(episodes, torch.stack(played[DECODED_FRAMES:], dim=1))

    def _with_codes(self, columns: dict[str, Tensor], codes: Tensor) -> Episodes:
        earlier = torch.cat([self._standing[:, :RECENT_FRAMES], codes[:, :-1]], dim=1)
        return Episodes(recent=recent(earlier, RECENT_FRAMES), codes=codes, **columns)

    def _run(
        self, frames: int, act: Callable[[list[Task], Tensor, int], Tensor], slipping: bool
    ) -> dict[str, Tensor]:
        """Slips of the odometry are surprises. Without any, the past foretells a demonstration so
        well that the condition would go unheeded."""
        env, rng, count = self._troupe, self._rng, self._troupe.robots.count
        env.stand_up(env.robots.all_env_ids)
        tasks = [self._lesson.draw(rng) for _ in range(count)]
        z, slips = np.tile(self._model.stand, (count, 1)), np.zeros((count, 3))
        live = torch.ones(count, dtype=torch.bool, device=self._device)
        condition, _ = self._conditions(tasks, z, slips)
        rows = []
        for frame in range(frames):
            features = env.robots.state.features
            row = {"senses": env.senses, "condition": condition, "features": features}
            env.jostle(_PUSH_SECONDS, _PUSH_SPEED)
            z = as_array(act(tasks, condition, frame)[:, -1])
            if slipping:
                slipped = rng.random((count, 1)) < 1 / (_SLIP_SECONDS * FRAME_RATE)
                slips += slipped * _SLIP * rng.uniform(-1, 1, slips.shape)
            condition, failed = self._conditions(tasks, z, slips)
            rewards = map(self._lesson.reward, tasks, as_array(env.robots.state.features))
            row |= {
                "live": live,
                "reward": as_tensor(list(rewards), self._device),
                "failed": failed | env.fallen,
                "done": as_tensor([task.done for task in tasks], self._device),
            }
            live = live & ~row["failed"] & ~row["done"]
            rows.append(row)
        return {name: torch.stack([row[name] for row in rows], dim=1) for name in rows[0]}

    def _conditions(
        self, tasks: list[Task], z: np.ndarray, slips: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """And which tasks have failed."""
        conditions = np.zeros((len(tasks), self._lesson.TASK.SIZE))
        failed = np.zeros(len(tasks), bool)
        readings = zip(*self._troupe.robots.sense().on_host(), strict=True)
        places = as_array(self._troupe.places) + slips
        for index, (quat, gyro, q, dq) in enumerate(readings):
            try:
                situation = Situation(quat, gyro, q, dq, z[index], places[index])
                conditions[index] = tasks[index].condition(situation)
            except BfmError:
                failed[index] = True
        return as_tensor(conditions, self._device), as_tensor(failed, self._device)
