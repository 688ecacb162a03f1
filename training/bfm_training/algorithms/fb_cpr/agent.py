"""The FB-CPR update. It knows nothing of robots, so it can be checked where the answer is known."""

import copy
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from bfm_training.algorithms.fb_cpr import losses
from bfm_training.algorithms.fb_cpr.behaviour import FbModel
from bfm_training.algorithms.fb_cpr.networks import Discriminator, project, values
from bfm_training.algorithms.fb_cpr.settings import FbSizes, Learning
from bfm_training.env.saving import Saveable
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.soap import Soap

_MEMBERS = 2  # of F and of each critic
_PENALTY_MEMORY = 0.99


@dataclass(frozen=True)
class Transitions:
    observation: Tensor
    features: Tensor
    z: Tensor  # that the robot was following
    action: Tensor
    penalty: Tensor  # (N,): the auxiliary reward, at most 0
    next_observation: Tensor
    next_features: Tensor
    absorbed: Tensor  # (N,): the next state ends in a fall, and is taken to last for ever


class _RunningStd(nn.Module):
    """Divides by a running standard deviation, without centring."""

    def __init__(self) -> None:
        super().__init__()
        self.sums = nn.Buffer(torch.zeros(3))  # fading, of the powers 0, 1 and 2

    def forward(self, rewards: Tensor, dist: DistributedContext) -> Tensor:
        powers = torch.stack([torch.ones_like(rewards), rewards, rewards**2]).mean(dim=1)
        self.sums.lerp_(dist.mean(powers), 1 - _PENALTY_MEMORY)
        _, mean, square = self.sums / self.sums[0]
        return rewards / (square - mean**2).clamp(min=1e-8).sqrt()


class AgentNetworks(nn.Module):
    """All that the agent has learned. The processes of a run hold identical copies."""

    def __init__(self, behaviour: FbModel, sizes: FbSizes) -> None:
        super().__init__()
        spaces, sizes = behaviour.spaces, replace(sizes, latent=behaviour.latent_size)
        self.behaviour, inputs = behaviour, (spaces.state, spaces.action)
        self.forward_map = values(*inputs, sizes.latent, _MEMBERS, sizes.width, sizes)
        # The style critic's members, then the auxiliary critic's: they share no weights.
        self.critics = values(*inputs, 1, 2 * _MEMBERS, sizes.critic_width, sizes)
        self.discriminator = Discriminator(spaces.described, sizes)
        self.target_forward = _frozen(self.forward_map)
        self.target_backward = _frozen(behaviour.backward)
        self.target_critics = _frozen(self.critics)
        self.penalty_spread = _RunningStd()

    def parameter_count(self) -> int:
        """Of those that are trained."""
        return sum(weight.numel() for weight in self.parameters() if weight.requires_grad)


def _frozen(network: nn.Module) -> nn.Module:
    return copy.deepcopy(network).requires_grad_(False)


def _pessimistic(critics: Tensor) -> Tensor:
    """The lowest estimate of the style value and of the auxiliary value, (2, N)."""
    return critics.view(2, _MEMBERS, -1).amin(dim=1)


class Agent(Saveable):
    """`origin` is the behaviour that the anchor holds it to; without one, the default pose."""

    saved = ("networks", "optimisers", "recent_latents")

    def __init__(
        self,
        behaviour: FbModel,
        sizes: FbSizes,
        learning: Learning,
        dist: DistributedContext,
        origin: FbModel | None = None,
    ) -> None:
        self.behaviour, self._learning, self._dist = behaviour, learning, dist
        self.window = learning.window
        self.networks = networks = AgentNetworks(behaviour, sizes).to(dist.device)
        self._origin = origin.requires_grad_(False).to(dist.device) if origin else None
        self._bf16 = learning.precision == "bfloat16"
        lrs = {
            "discriminator": (networks.discriminator, learning.discriminator_lr),
            "forward": (networks.forward_map, learning.forward_lr),
            "backward": (behaviour.backward, learning.backward_lr),
            "critics": (networks.critics, learning.critic_lr),
            "actor": (behaviour.actor, learning.actor_lr),
        }
        self.pace = 1.0  # a factor on every rate
        self._lrs = {name: lr for name, (_, lr) in lrs.items()}
        self.optimisers = {
            name: Soap(network.parameters(), 0.0)
            if learning.optimiser == "soap" and name in ("forward", "critics", "actor")
            else torch.optim.Adam(network.parameters(), fused=True)
            for name, (network, _) in lrs.items()
        }
        shape = (learning.recent_latents, behaviour.latent_size)
        self.recent_latents = project(torch.randn(shape, device=dist.device))

    @torch.no_grad()
    def explore(self, observation: Tensor, z: Tensor) -> Tensor:
        action = self.behaviour.act(observation, z)
        return (action + self._learning.action_noise * torch.randn_like(action)).clamp(-1, 1)

    def update(self, batch: Transitions, windows: Tensor, steer: bool = True) -> dict[str, Tensor]:
        """One step of every network. Returns figures, which stay on the device.

        `windows` are the features (N / window, window + 1, F) of stretches of the motions.
        Without `steer` the actor is left as it is.
        """
        behaviour = self.behaviour
        self._track_scales(batch)
        with torch.no_grad(), self._precision():
            state = behaviour.state(batch.observation, batch.features)
            next_state = behaviour.state(batch.next_observation, batch.next_features)
            scaled = behaviour.describe(batch.features)
            motion_z = behaviour.encode_windows(windows[:, 1:])
            motion_z = motion_z.repeat_interleave(self.window, dim=0)
            motions = behaviour.describe(windows[:, :-1].flatten(0, 1))
            z = self._relabel(batch, motion_z)
            next_action = self._jitter(behaviour.act(batch.next_observation, z))
            before = (state, z, self._learning.action_gain * batch.action)
            after = (next_state, z, self._learning.action_gain * next_action)

        replayed = torch.cat([scaled, batch.z], dim=1)
        mismatched = torch.cat([motions, motion_z.roll(self.window, dims=0)], dim=1)
        count = round(self._learning.mismatched_share * len(z))
        negatives = torch.cat([mismatched[:count], replayed[count:]])
        figures = self._update_discriminator(torch.cat([motions, motion_z], dim=1), negatives)
        figures |= self._update_fb(before, after, batch)
        figures |= self._update_critics(before, after, batch)
        if steer:
            figures |= self._update_actor(batch, state, z)
        self._move_targets()
        return {name: value.detach() for name, value in figures.items()}

    def _precision(self) -> torch.autocast:
        return self._dist.autocast(self._bf16)

    def _track_scales(self, batch: Transitions) -> None:
        for scale, parts in (
            (self.behaviour.observation_scale, (batch.observation, batch.next_observation)),
            (self.behaviour.feature_scale, (batch.features, batch.next_features)),
        ):
            for part in parts:
                scale.track(*self._dist.mean(torch.stack([part.mean(0), part.square().mean(0)])))

    def _relabel(self, batch: Transitions, motion_z: Tensor) -> Tensor:
        """The latents to learn under. Fresh ones are also kept for the robots."""
        learning, count, device = self._learning, len(batch.z), batch.z.device
        goals = self.behaviour.encode(batch.next_features)[torch.randperm(count, device=device)]
        motions = motion_z[torch.randperm(count, device=device)]
        source, relabelled = torch.rand(2, count, 1, device=device)
        fresh = project(torch.randn_like(goals))
        fresh = torch.where(source < learning.goal_share + learning.motion_share, motions, fresh)
        fresh = torch.where(source < learning.goal_share, goals, fresh)
        self.recent_latents = torch.cat([fresh, self.recent_latents])[: learning.recent_latents]
        return torch.where(relabelled < learning.relabel_share, fresh, batch.z)

    def _jitter(self, action: Tensor) -> Tensor:
        """With clipped noise. The gradient passes straight through the bounds."""
        std, limit = self._learning.action_noise, self._learning.action_noise_clip
        noisy = action + (std * torch.randn_like(action)).clamp(-limit, limit)
        return noisy + (noisy.clamp(-1, 1) - noisy).detach()

    def _update_discriminator(self, motions: Tensor, replayed: Tensor) -> dict[str, Tensor]:
        judge = self.networks.discriminator
        with self._precision():
            loss = losses.discrimination_loss(*judge(torch.cat([motions, replayed])).chunk(2))
            slope = losses.gradient_penalty(judge, motions, replayed)
        self._step(loss + self._learning.gradient_penalty * slope, "discriminator")
        return {"loss/discriminator": loss, "loss/gradient_penalty": slope}

    def _update_fb(
        self, before: tuple[Tensor, ...], after: tuple[Tensor, ...], batch: Transitions
    ) -> dict[str, Tensor]:
        networks, learning = self.networks, self._learning
        with self._precision():
            reached = self.behaviour.backward_input(batch.next_features)
            forward, next_forward = networks.forward_map(*before), networks.target_forward(*after)
            backward = self.behaviour.backward(reached)
            next_backward = networks.target_backward(reached)
        loss = losses.successor_loss(
            forward,
            backward,
            next_forward * ~batch.absorbed[:, None],
            next_backward,
            learning.discount,
        )
        skew = losses.orthonormality_loss(backward)
        self._step(loss + learning.orthonormality * skew, "forward", "backward")
        return {"loss/successor": loss, "loss/orthonormality": skew}

    def _update_critics(
        self, before: tuple[Tensor, ...], after: tuple[Tensor, ...], batch: Transitions
    ) -> dict[str, Tensor]:
        networks, learning, penalty = self.networks, self._learning, batch.penalty
        with self._precision():
            with torch.no_grad():
                pairs = torch.cat([self.behaviour.describe(batch.next_features), before[1]], dim=1)
                style = networks.discriminator(pairs).clamp(
                    -Discriminator.LIMIT, Discriminator.LIMIT
                )
                rewards = torch.stack([style, networks.penalty_spread(penalty, self._dist)])
                later = _pessimistic(networks.target_critics(*after))
                fallen = torch.stack([style, torch.full_like(style, -learning.fall)])
                later = torch.where(batch.absorbed, fallen / (1 - learning.discount), later)
            estimates = networks.critics(*before).view(2, _MEMBERS, -1)
        errors = estimates - (rewards + self._learning.discount * later)[:, None]
        loss = 0.5 * errors.square().mean(dim=2).sum(dim=1)
        self._step(loss.sum(), "critics")
        return {
            "loss/style_critic": loss[0],
            "loss/auxiliary_critic": loss[1],
            "reward/style": style.mean(),
            "reward/auxiliary": penalty.mean(),
        }

    def _update_actor(self, batch: Transitions, state: Tensor, z: Tensor) -> dict[str, Tensor]:
        networks, learning, observation = self.networks, self._learning, batch.observation
        with self._precision():
            action = self.behaviour.act(observation, z)
            inputs = (state, z, learning.action_gain * self._jitter(action))
            forward = networks.forward_map(*inputs)
            style, auxiliary = _pessimistic(networks.critics(*inputs))
            origin = self._origin.act(observation, z) if self._origin else 0.0
            later = self.behaviour.act(batch.next_observation, z) if learning.smoothness else action
        value = (forward * self.behaviour.task(z).detach()).sum(dim=-1).amin(dim=0)
        drift, change = ((action - other).square().sum(dim=1) for other in (origin, later))
        manners = learning.style * style + learning.auxiliary * auxiliary
        manners = manners - learning.anchor * drift - learning.smoothness * change
        self._step(-(value + value.abs().mean().detach() * manners).mean(), "actor")
        return {
            "value/task": value.mean(),
            "value/style": style.mean(),
            "value/auxiliary": auxiliary.mean(),
        }

    def _step(self, loss: Tensor, *names: str) -> None:
        optimisers = [self.optimisers[name] for name in names]
        weights = [weight for each in optimisers for weight in each.param_groups[0]["params"]]
        loss.backward(inputs=weights)
        self._dist.average_gradients(weights)
        for name, optimiser in zip(names, optimisers, strict=True):
            optimiser.param_groups[0]["lr"] = self.pace * self._lrs[name]
            if isinstance(optimiser, Soap):
                optimiser.descend()
            else:
                optimiser.step()
            optimiser.zero_grad()

    @torch.no_grad()
    def _move_targets(self) -> None:
        networks, learning = self.networks, self._learning
        for target, network, share in (
            (networks.target_forward, networks.forward_map, learning.fb_polyak),
            (networks.target_backward, self.behaviour.backward, learning.fb_polyak),
            (networks.target_critics, networks.critics, learning.critic_polyak),
        ):
            torch._foreach_lerp_(list(target.parameters()), list(network.parameters()), share)
