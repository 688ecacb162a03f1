"""Policy gradients through a learned model of the dynamics.

PPO learns one noisy number from a step, and must share it among 29 joints. Here the rewards are
differentiated instead, as in SuperTrack (Fussell et al., 2021), but along the steps that the
robots really took, as in SVG (Heess et al., 2015). So the model's errors never add up.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import torch
from torch import Tensor
from torch.nn.functional import huber_loss, pad

from bfm_core.model.features import FEATURES
from bfm_training.bounds import Amount, Count, Discount, Widths
from bfm_training.env.robots import limit_targets
from bfm_training.env.saving import Saveable
from bfm_training.env.task import HISTORY_FADING, TaskCfg, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.mdp.commands import DRIFT_STEPS
from bfm_training.mirror import VELOCITY_FEATURES
from bfm_training.networks.actor import ACTION_SCALE
from bfm_training.networks.dynamics import BODY, Dynamics, body_of
from bfm_training.runner.algorithm import Metrics, Rollout
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap
from bfm_training.sim.tables import Table

_ANGLES = FEATURES["joint_angles"]
_SCALES, _VELOCITY = Table(ACTION_SCALE), Table(VELOCITY_FEATURES)
_MOST = 3.0  # times the usual size of a step's gradient; those of a fall are huge
_SIGHTED = (4, 12)  # steps left in a rollout: its gradient counts not at all, and in full
_PULL_BACK = 0.1  # on targets that the limiter cuts, where nothing else has a slope
LEAST_STEPS = 8  # of a rollout

Learner = Literal["ppo", "model"]  # of the policy's gradient: sampled, or through a learned model


@dataclass(frozen=True)
class ModelConfig:
    discount: Discount = 0.985
    lr: Amount = 5e-4  # of the policy
    batch_size: Count = 2048
    widths: Widths = (384, 384)  # of the model
    model_lr: Amount = 2e-3
    warm_up_steps: Count = 200_000  # in which only the model learns; the rate rises over as many


class Nudged(NamedTuple):
    """The steps of a rollout, flattened, with the gradients of the actions that led to them."""

    body: Tensor  # after the step
    nudge: Tensor  # zero, with the body's gradients
    drift: Tensor  # likewise, for the low-passed velocity
    targets: Tensor
    target_change: Tensor


def recording(task: TaskCfg) -> TaskCfg:
    """With the extra that the model learns from."""
    return replace(task, extras=task.extras | {"next_body": TermCfg(_body)})


def noted(env: VecEnv) -> Rollout:
    """What must be recorded before each step, beside the `policy` observation and the `action`."""
    return {"body": _body(env), "held": env.robots.targets, "build": env.robots.privileged_obs}


def _body(env: VecEnv) -> Tensor:
    return body_of(env.state)


class ModelGradients(Saveable):
    saved = ("model", "optimiser")

    def __init__(
        self,
        config: ModelConfig,
        rewards: Callable[[Rollout, Nudged], Tensor],
        history_lags: tuple[int, ...],
        dist: DistributedContext,
    ) -> None:
        self._config, self._rewards, self._lags, self._dist = config, rewards, history_lags, dist
        self.model = Dynamics(config.widths).to(dist.device)
        self.optimiser = Soap(self.model.parameters(), config.model_lr, dist=dist)

    def update(
        self,
        rollout: Rollout,
        means: Callable[[Rollout], Tensor],
        optimiser: Soap,
        steps_done: int,
        pace: float,
    ) -> Metrics:
        """Fits the model, and then moves the policy's `means`, which are joint targets."""
        config, std = self._config, _SCALES.on(self._dist.device)
        metrics = self._fit(rollout)
        ready = min(steps_done / config.warm_up_steps - 1, 1.0)
        if ready <= 0:
            return metrics
        optimiser.lr = config.lr * pace * ready
        slopes = self._slopes(rollout, means, std)
        sighted = len(slopes) - _SIGHTED[0]
        batch = {k: v[:sighted].flatten(0, 1) for k, v in (rollout | {"slopes": slopes}).items()}
        for rows in self._batches(len(batch["slopes"]), config.batch_size):
            some = {name: values.index_select(0, rows) for name, values in batch.items()}
            optimiser.step(-(means(some) / std * some["slopes"]).sum(dim=1).mean())
        return metrics | {"lr": optimiser.lr}

    def _batches(self, count: int, size: int) -> tuple[Tensor, ...]:
        return torch.randperm(count, device=self._dist.device).tensor_split(-(-count // size))

    def _fit(self, rollout: Rollout) -> Metrics:
        model, names = self.model, ("body", "held", "action", "build", "next_body")
        body, held, action, build, after = (rollout[name].flatten(0, 1) for name in names)
        changes, inputs = after - body, (body, held, _limited(action, body), build)
        model.adapt_scales(self._dist.mean(changes.square().mean(dim=0)))
        for rows in self._batches(len(body), self._config.batch_size * 3 // 4):
            errors = (model(*(each[rows] for each in inputs)) - changes[rows]) / model.usual_change
            self.optimiser.step(huber_loss(errors, torch.zeros_like(errors), delta=0.5))
        return {"loss/dynamics": errors.square().mean().item()}

    def _slopes(self, rollout: Rollout, means: Callable[[Rollout], Tensor], std: Tensor) -> Tensor:
        """(T, N, 29): the slope of the rewards to come in each action, at about unit size.

        A nudge is zero in value, and only carries gradients.
        """
        actions, lags = rollout["action"], self._lags
        going = ~(rollout["terminated"] | rollout["truncated"])[..., None]
        probes = torch.zeros_like(actions, requires_grad=True)
        body, held = 0 * rollout["body"][0], 0 * rollout["held"][0]
        drift = body[:, _VELOCITY.on(std.device)]
        frames = [_frame(body, held)] * (max(lags) + 2)  # the last is the running mean
        nudges = []
        for t, probe in enumerate(probes):
            frame = _frame(body, held)
            frames = [frame, *frames[:-2], frames[-1].lerp(frame, HISTORY_FADING)]
            step = {name: steps[t] for name, steps in rollout.items()}
            seen = torch.cat([frames[lag] for lag in (*lags, -1)], dim=1)
            seen = step["policy"] + pad(seen, (0, step["policy"].shape[1] - seen.shape[1]))
            now, before = step["body"] + body, step["held"] + held
            targets = _limited(actions[t] + _nudge(means(step | {"policy": seen})) + probe, now)
            body = body + _nudge(self.model(now, before, targets, step["build"]))
            drift = drift.lerp(body[:, _VELOCITY.on(std.device)], 1 / DRIFT_STEPS)
            nudges.append((body, drift, targets, targets - before))
            carried = self._config.discount * going[t]
            body, drift, held = (carried * each for each in (body, drift, _nudge(targets)))
            frames = [carried * each for each in frames]

        nudge, *rest = map(torch.cat, zip(*nudges, strict=True))
        after = rollout["next_body"].flatten(0, 1) + nudge
        rewards = self._rewards(rollout, Nudged(after, nudge, *rest))
        (slopes,) = torch.autograd.grad(rewards.sum(), probes)
        left, (blind, sighted) = torch.arange(len(probes), 0, -1, device=std.device), _SIGHTED
        slopes *= std * ((left - blind) / (sighted - blind)).clamp(0, 1)[:, None, None]
        sizes = slopes.square().mean(dim=-1, keepdim=True).sqrt()
        cut = (actions - _limited(actions, rollout["body"])) / std
        usual = self._dist.mean(sizes.mean())
        return slopes / usual.maximum(sizes / _MOST) - _PULL_BACK * cut.clamp(-5, 5)


def _frame(body: Tensor, held: Tensor) -> Tensor:
    """The sensors' FRAME."""
    parts = BODY["gyro"], FEATURES["gravity"], _ANGLES, BODY["dq"]
    return torch.cat([*(body[:, part] for part in parts), held], dim=1)


def _nudge(values: Tensor) -> Tensor:
    return values - values.detach()


def _limited(targets: Tensor, body: Tensor) -> Tensor:
    return limit_targets(targets, body[..., _ANGLES], body[..., BODY["dq"]])
