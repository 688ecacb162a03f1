import math

import maze
import pytest
import torch
from maze import ONE_HOT, STATES

from bfm_training.algorithms.fb_cpr import losses
from bfm_training.algorithms.fb_cpr.agent import AgentNetworks
from bfm_training.algorithms.fb_cpr.behaviour import FbModel, Spaces
from bfm_training.algorithms.fb_cpr.config import FbConfig
from bfm_training.algorithms.fb_cpr.interfaces import BFM_ZERO
from bfm_training.algorithms.fb_cpr.networks import project
from bfm_training.algorithms.fb_cpr.replay import TransitionBuffer
from bfm_training.runner.settings import with_preset


def test_it_recovers_the_successor_measure_and_near_optimal_policies():
    agent = maze.trained_agent(updates=700)
    rewards = [*ONE_HOT, *torch.randn(40, STATES)]  # it has been told of none of them
    errors = torch.tensor([maze.measure_error(agent, reward) for reward in rewards])
    optimality = torch.tensor([maze.optimality(agent, reward) for reward in rewards])
    assert errors[:STATES].mean() < 0.15
    assert errors.mean() < 0.25
    assert optimality.mean() > 0.93
    backward = agent.behaviour.encode(ONE_HOT)
    assert (backward.T @ backward / STATES - ONE_HOT).abs().max() < 0.05


def visits(agent, cells):
    """Their mean discounted share of the time, under random latents."""
    policies = [maze.prompt(agent, reward)[1] for reward in torch.randn(20, STATES)]
    returns = [maze.mean_return(policy, ONE_HOT[cells].sum(dim=0)) for policy in policies]
    return float(torch.stack(returns).mean()) * (1 - maze.DISCOUNT)


def test_style_draws_the_policies_to_the_motions():
    agent = maze.trained_agent(
        updates=150, batch=128, shown=[0, 1], style=1.0, gradient_penalty=0.1
    )
    assert visits(agent, [0, 1]) > 0.5  # a third, without it


def test_penalties_keep_the_policies_away():
    avoided = [0, 1]
    agent = maze.trained_agent(
        updates=150, batch=128, penalties=-ONE_HOT[avoided].sum(dim=0), auxiliary=1.0
    )
    assert visits(agent, avoided) < 0.6 * len(avoided) / STATES


@pytest.mark.parametrize("optimiser", ["adam", "soap"])
def test_the_policies_keep_away_from_falls(optimiser):
    pits, settings = [0, 1], {"fall": 3.0, "auxiliary": 1.0, "optimiser": optimiser}
    agent = maze.trained_agent(updates=150, batch=128, pits=pits, **settings)
    assert visits(agent, pits) < 0.6 * len(pits) / STATES


def test_the_losses_are_the_sums_that_define_them():
    torch.manual_seed(0)
    (forward, later), (backward, target) = torch.randn(2, 2, 5, 3), torch.randn(2, 5, 3)
    expected = 0.0
    for member in forward:
        for i in range(5):
            for j in range(5):
                residual = (
                    member[i] @ backward[j] - 0.9 * (later[0, i] + later[1, i]) @ target[j] / 2
                )
                expected += -residual / 5 if i == j else residual**2 / 2 / 20
    torch.testing.assert_close(
        losses.successor_loss(forward, backward, later, target, 0.9), expected
    )

    slope = torch.tensor([3.0, 0.0, 4.0])
    assert losses.gradient_penalty(lambda x: x @ slope, backward, target) == pytest.approx(16)
    assert losses.discrimination_loss(*torch.zeros(2, 4)) == pytest.approx(2 * math.log(2))
    torch.testing.assert_close(project(backward).norm(dim=1), torch.full((5,), math.sqrt(3)))


def test_the_paper_preset_has_the_papers_parameters():
    sizes = with_preset(FbConfig(), "paper").sizes
    with torch.device("meta"):
        networks = AgentNetworks(FbModel.untrained(BFM_ZERO.spaces, sizes), sizes)
    expected = {
        networks.behaviour.actor: 31_906_145,
        networks.behaviour.backward: 201_472,
        networks.forward_map: 135_865_204,
        networks.critics: 2 * 134_820_214,
        networks.discriminator: 2_905_089,
    }
    for network, count in expected.items():
        assert sum(weight.numel() for weight in network.parameters()) == count
    assert networks.parameter_count() == 440_518_338


@pytest.mark.parametrize("steps", [4, 10, 27])
def test_replay_never_pairs_states_across_a_reset_or_the_ring(steps):
    torch.manual_seed(0)
    replay = TransitionBuffer(30, 3, Spaces(1, 1, 1, 1, range(0)), 1, torch.device("cpu"))
    robots = torch.arange(3.0)[:, None]
    for step in range(steps):
        now = torch.full((3, 1), float(step))
        ended, falls = (step + 1) % (robots[:, 0] + 2) == 0, robots[:, 0] == 0
        replay.add(now, robots, now, now, now[:, 0], ended & falls, ended & ~falls)
    restored = TransitionBuffer(30, 3, Spaces(1, 1, 1, 1, range(0)), 1, torch.device("cpu"))
    restored.load_state_dict(replay.state_dict())

    batch = restored.sample(500)
    assert torch.equal(batch.next_observation, batch.observation + 1)
    assert torch.equal(batch.next_features, batch.features)
    assert ((batch.observation + 1) % (batch.features + 2) != 0).all()
    assert torch.equal(batch.absorbed, batch.features[:, 0] == 0)  # its episodes last two steps
    assert batch.observation.min() >= steps - 10
    assert batch.observation.max() == steps - 2
