"""A maze whose successor measure is known exactly, and an FB-CPR agent that learns it blind.

Each step goes along x or y with equal chance. On that axis the action, from -1 to 1, sets the
chance of going up rather than down, so every policy's transition matrix can be written down.
"""

from dataclasses import replace

import torch

from bfm_training.algorithms.fb_cpr.agent import Agent, Transitions
from bfm_training.algorithms.fb_cpr.behaviour import FbModel, Spaces
from bfm_training.algorithms.fb_cpr.networks import project
from bfm_training.algorithms.fb_cpr.settings import FbSizes, Learning
from bfm_training.runner.distributed import DistributedContext

PLAN = [
    ".#.",
    "...",
    "#.#",
]
CELLS = [(x, y) for y, row in enumerate(PLAN) for x, mark in enumerate(row) if mark == "."]
STATES, DISCOUNT = len(CELLS), 0.8
ONE_HOT = torch.eye(STATES)
NEIGHBOURS = torch.tensor(  # left, up, right, down; a wall leaves the walker where it is
    [
        [
            CELLS.index(cell if cell in CELLS else (x, y))
            for cell in ((x - 1, y), (x, y - 1), (x + 1, y), (x, y + 1))
        ]
        for x, y in CELLS
    ]
)
SIZES = FbSizes(
    latent=STATES,
    trunk="plain",
    width=64,
    critic_width=8,
    layers=2,
    backward_width=16,
    discriminator_width=8,
    discriminator_layers=2,
)
LEARNING = Learning(
    batch=1024,
    window=1,
    discount=DISCOUNT,
    forward_lr=5e-3,
    backward_lr=3e-4,
    actor_lr=3e-3,
    critic_lr=2e-3,
    discriminator_lr=2e-3,
    fb_polyak=0.2,
    critic_polyak=0.1,
    action_gain=2.0,
    motion_share=0.0,
    relabel_share=1.0,
    recent_latents=256,
    style=0.0,
    auxiliary=0.0,
    anchor=0.01,
)


def moves(actions):
    """The chance of each next cell, (S, S), when each cell takes its own action (S, 2)."""
    chances = torch.cat([1 - actions, 1 + actions], dim=1) / 4
    return torch.zeros(STATES, STATES).scatter_add(1, NEIGHBOURS, chances)


def successor_measure(first_actions, policy):
    """Discounted visits to each cell from the next step on, (S, S)."""
    return moves(first_actions) @ torch.linalg.inv(ONE_HOT - DISCOUNT * moves(policy))


def mean_return(policy, reward):
    return (successor_measure(policy, policy) @ reward).mean()


def best_return(reward):
    """By value iteration: on each axis the best action heads for the better neighbour."""
    value = torch.zeros(STATES)
    for _ in range(100):
        ahead = (reward + DISCOUNT * value)[NEIGHBOURS]
        value = torch.maximum(ahead[:, :2], ahead[:, 2:]).mean(dim=1)
    return value.mean()


def random_transitions(count, penalties, pits):
    """Walls reflect, so random actions from uniform cells lead to uniform cells."""
    cells, actions = torch.randint(STATES, (count,)), 2 * torch.rand(count, 2) - 1
    ways = torch.multinomial(torch.cat([1 - actions, 1 + actions], dim=1), 1)[:, 0]
    later = NEIGHBOURS[cells, ways]
    now, then, z = ONE_HOT[cells], ONE_HOT[later], project(torch.randn(count, STATES))
    absorbed = torch.isin(later, torch.tensor(pits, dtype=later.dtype))
    return Transitions(now, now, z, actions, penalties[later], then, then, absorbed)


def trained_agent(updates, seed=0, penalties=None, shown=range(STATES), pits=(), **changes):
    """`shown` are the cells that its motions stay in, and to enter `pits` is a fall.

    The rates fall, and the actor stops first.
    """
    torch.manual_seed(seed)
    penalties = torch.zeros(STATES) if penalties is None else penalties
    learning, shown = replace(LEARNING, **changes), torch.tensor(shown)
    behaviour = FbModel.untrained(Spaces(STATES, STATES, STATES, 2, remembered=range(0)), SIZES)
    agent = Agent(behaviour, SIZES, learning, DistributedContext())
    for update in range(updates):
        agent.pace = min(1.0, 2 * (1 - update / updates))
        cells = shown[torch.randint(len(shown), (learning.batch, 1))].expand(-1, 2)
        agent.update(
            random_transitions(learning.batch, penalties, pits),
            ONE_HOT[cells],
            steer=agent.pace > 0.5,
        )
    return agent


@torch.no_grad()
def prompt(agent, reward):
    """The latent of a reward, and the actions (S, 2) that the actor takes under it."""
    z = project(reward @ agent.behaviour.encode(ONE_HOT)).expand(STATES, -1)
    return z, agent.behaviour.act(ONE_HOT, z)


@torch.no_grad()
def measure_error(agent, reward):
    """Of F B^T rho against the true measure of the agent's policy, relative to its size."""
    z, policy = prompt(agent, reward)
    first_actions = 2 * torch.rand(STATES, 2) - 1
    state = agent.behaviour.state(ONE_HOT, ONE_HOT)
    forward = agent.networks.forward_map(state, z, LEARNING.action_gain * first_actions).mean(dim=0)
    learned = forward @ agent.behaviour.encode(ONE_HOT).T / STATES
    exact = successor_measure(first_actions, policy)
    return float((learned - exact).norm() / exact.norm())


def optimality(agent, reward):
    """1 for the best policy, and 0 for walking at random."""
    blind = mean_return(torch.zeros(STATES, 2), reward)
    return float(
        (mean_return(prompt(agent, reward)[1], reward) - blind) / (best_return(reward) - blind)
    )
