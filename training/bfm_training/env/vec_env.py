"""The one vectorised environment. Every algorithm steps it, each with a task of its own."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from bfm_core import InputError
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.history import History
from bfm_training.env.robots import Robots
from bfm_training.env.saving import Saveable
from bfm_training.env.state import State, lifted
from bfm_training.env.task import HISTORY_FADING, TaskCfg, TermCfg
from bfm_training.sim.tables import as_tensor


class Step(NamedTuple):
    """What a step did to each robot, before any was reset."""

    reward: Tensor
    terminated: Tensor
    truncated: Tensor  # the episode or its command changed for a reason that it cannot foresee
    terms: Tensor  # (N, rewards), weighted: they sum to the reward
    errors: Tensor  # (N, rewards): what their functions gave
    extras: dict[str, Tensor]


class CommandTerm(Saveable):
    """What the robots are asked to do, and where they start. This one only has them stand."""

    KINDS = 1
    saved: tuple[str, ...] = ("steps_left",)

    def __init__(self, env: "VecEnv") -> None:
        self.env, self.rng = env, env.rng
        self.steps_left = torch.zeros_like(env.episode_length)  # of each episode

    @property
    def kind(self) -> Tensor:
        """(N,): which of a reward's weights holds, from 0 up to KINDS."""
        return torch.zeros_like(self.steps_left)

    @property
    def push_scale(self) -> Tensor:
        """(N,): a factor on each robot's pushes."""
        return torch.ones(self.env.count, device=self.env.device)

    def reset(self, ids: EnvIds) -> tuple[Tensor, Tensor]:
        """Draws new commands. Returns the qpos and qvel to start in, as if on a flat floor.

        Those of the objects may follow the robot's.
        """
        initial = self.env.robots.initial
        return ids.take(initial.qpos), ids.take(initial.qvel)

    def stagger(self) -> None:
        """Called when all have been reset at once, to keep their episodes from ending together."""

    def advance(self) -> None:
        """Called after the physics, and before the rewards."""
        self.steps_left = self.steps_left - 1

    def resample(self, terminated: Tensor, truncated: Tensor) -> tuple[Tensor, Tensor]:
        """May change commands within episodes. Returns who is reset, and who is truncated."""
        return terminated | truncated, truncated


class VecEnv(Saveable):
    """`assets`, such as a motion library, go to the task's command.

    `policy` turns observations and latents into targets and a cadence, for a task whose actions
    are latents. `options` are those of `Robots`. A step neither loops over the robots nor waits
    for a GPU.
    """

    saved = ("robots", "history", "command", "episode_length", "tolerances", "memory", "_observed")

    def __init__(
        self,
        task: TaskCfg,
        count: int,
        assets: dict[str, Any] | None = None,
        policy: Callable[[Tensor, Tensor], tuple[Tensor, Tensor]] | None = None,
        auto_reset: bool = True,
        **options: Any,
    ) -> None:
        self.task, self.policy, self._auto_reset = task, policy, auto_reset
        weights = [_weights(task, name) for name in task.rewards]
        options |= {"randomisation": task.randomisation, "robot_spec": task.robot}
        self.robots = robots = Robots(count, world=task.world, **options)
        self.count, self.rng = count, robots.rng
        self.device = device = robots.device
        self.history = History(count, task.history_lags, HISTORY_FADING, device)
        self.episode_length = torch.zeros_like(robots.all_env_ids)
        self.memory: dict[str, Tensor] = {}  # of the terms: a row for each robot, zeroed at a reset
        self.weights = as_tensor(np.reshape(weights, (-1, _kinds(task))).T, device)
        tolerances = [term.settings.get("tolerance", 0.0) for term in task.rewards.values()]
        self.base_tolerances = as_tensor(np.array(tolerances, float), device)
        self.tolerances = torch.ones_like(
            self.base_tolerances
        )  # factors, which a learner may lower
        self._observed: dict[str, Tensor] = {}
        self.command: Any = task.command(self, **(assets or {}))
        self.reset()

    @property
    def state(self) -> State:
        return self.robots.state

    @property
    def proprio(self) -> Tensor:
        """The history of the noisy sensors, and the clock, as the runtime gives them."""
        if "history" not in self._observed:
            self._observed["history"] = self.history.observe(*self.robots.sense())
        return self._observed["history"]

    def observe(self, group: str) -> Tensor:
        """One group's terms, side by side. It is worked out once a step, if it is asked for."""
        if group not in self._observed:
            terms = self.task.observations[group].values()
            self._observed[group] = torch.cat([term(self).flatten(1) for term in terms], dim=1)
        return self._observed[group]

    def actuate(self, targets: Tensor, cadence: Tensor | float = 0.0) -> None:
        """One control step, for action terms: targets in rad, and the clock's strides a second.

        Events may leave `forces` and `overrides` in memory, as `Robots.step` takes them.
        """
        self.robots.step(targets, self.memory.get("forces"), self.memory.get("overrides"))
        self.history.advance(self.robots.targets, cadence)
        self._observed = {}

    @torch.no_grad()
    def step(self, *action: Tensor) -> Step:
        task, command = self.task, self.command
        task.action(self, *action)
        self.episode_length = self.episode_length + 1
        command.advance()

        values = [term(self) for term in task.rewards.values()]
        errors = torch.stack(values, dim=1) if values else self.state.q[:, :0]
        tolerances = self.base_tolerances * self.tolerances
        earned = torch.where(tolerances > 0, (-errors / tolerances).clamp(-30, 0).exp(), errors)
        terms = earned * self.weights[command.kind]
        terminated = self._any(task.terminations)
        truncated = self._any(task.truncations) & ~terminated
        extras = {name: term(self) for name, term in task.extras.items()}

        if self._auto_reset:
            ended, truncated = command.resample(terminated, truncated)
            self._reset(EnvIds(ended))
        for event in task.events.values():
            event(self)
        return Step(terms.sum(dim=1), terminated, truncated, terms, errors, extras)

    @torch.no_grad()
    def reset(self) -> None:
        """New episodes for all."""
        self._reset(EnvIds(self.episode_length >= 0))
        self.command.stagger()

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.memory, self._observed = {}, {}
        super().load_state_dict(state)
        for tensors in (self.memory, self._observed):
            tensors |= {name: each.to(self.device, copy=True) for name, each in tensors.items()}

    def close(self) -> None:
        self.robots.close()

    def _reset(self, ids: EnvIds) -> None:
        if not ids:
            return
        ids.assign(self.history, fresh=True, phase=0.0)
        ids.assign(self, episode_length=0)
        self.memory = {name: ids.put(rows, 0) for name, rows in self.memory.items()}
        (qpos, qvel), initial = self.command.reset(ids), self.robots.initial
        qpos = torch.cat([qpos, ids.take(initial.all_qpos)[:, qpos.shape[1] :]], dim=1)
        qvel = torch.cat([qvel, ids.take(initial.all_qvel)[:, qvel.shape[1] :]], dim=1)
        for term in self.task.resets.values():
            term(self, qpos, qvel)
        self.robots.reset(ids, lifted(qpos, self.robots.ground), qvel)
        self._observed = {}

    def _any(self, terms: dict[str, TermCfg]) -> Tensor:
        return torch.stack([self.episode_length < 0, *(t(self) for t in terms.values())]).any(dim=0)


def _kinds(task: TaskCfg) -> int:
    return task.command.func.KINDS  # type: ignore[attr-defined]


def _weights(task: TaskCfg, name: str) -> np.ndarray:
    weights = np.array(task.rewards[name].settings["weight"], float)
    if weights.size not in (1, _kinds(task)):
        raise InputError(f"task.rewards.{name}.weight must be one number, or {_kinds(task)}")
    return np.broadcast_to(weights, _kinds(task))
