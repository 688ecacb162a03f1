"""Walk up and down stairs, with a height scan: `bfm train refine --task stairs`."""

from dataclasses import replace

from bfm_core.world import World, staircase
from bfm_training import mirror
from bfm_training.env.inputs import HEIGHT_SCAN
from bfm_training.env.task import ObservationTerm, RewardTerm, TermCfg
from bfm_training.mdp import events, observations, rewards
from bfm_training.mdp.prompts import WalkCommand
from bfm_training.tasks.prompts import PROMPTS

_RISES = (0.04, 0.07, 0.10, 0.14, 0.18)  # m; each has a staircase, side by side
_APART = 3.0  # m
_LANES = [_APART * lane for lane in range(len(_RISES))]
# The reference walks on a level floor, so its legs and feet say little here.
_KEPT = ("upper_body", "posture", "steadiness", "mean_velocity", "mean_yaw_rate", "contact")

STAIRS = replace(
    PROMPTS,
    name="stairs",
    world=World(
        terrain=tuple(
            step
            for rise, y in zip(_RISES, _LANES, strict=True)
            for step in staircase(rise, start=(1.0, y))
        ),
        spawns=tuple((x, y, 0.0) for y in _LANES for x in (0.0, 0.3, 2.4)),  # a third on top
    ),
    command=TermCfg(WalkCommand, shares=(0, 0.95, 0.05, 0), episode_steps=350),
    observations=PROMPTS.observations
    | {
        "policy": PROMPTS.observations["policy"]
        | {"height_scan": ObservationTerm(observations.mapped_scan, *HEIGHT_SCAN)},
        "critic": PROMPTS.observations["critic"]
        | {"height_scan": ObservationTerm(observations.height_scan, mirror.SCAN)},
    },
    rewards={name: PROMPTS.rewards[name] for name in (*_KEPT, "action_rate", "torque", "slip")}
    | {"trunk_contact": RewardTerm(rewards.trunk_contact, -0.5)},
    resets=PROMPTS.resets | {"spawn": TermCfg(events.move_to_spawn, scatter=0.15, askew=0.3)},
    events={"push": TermCfg(events.push, interval=400, speed=(0.0, 0.5))},
)
