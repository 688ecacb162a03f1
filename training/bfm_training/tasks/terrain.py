"""All of `rough-prompts` on every G1, with loads, blows and faults, and walks over terrain."""

from dataclasses import replace

from bfm_training import mirror
from bfm_training.env.foot_scan import FootScan
from bfm_training.env.inputs import HEIGHT_SCAN
from bfm_training.env.randomisation import Randomisation
from bfm_training.env.task import ObservationTerm as Obs
from bfm_training.env.task import RewardTerm as Reward
from bfm_training.env.task import TermCfg
from bfm_training.mdp import actions, events, observations
from bfm_training.tasks import course, footwork
from bfm_training.tasks.prompts import ROUGH_PROMPTS
from bfm_training.tasks.walkers import TerrainCommand

_GROUPS, _REWARDS = ROUGH_PROMPTS.observations, ROUGH_PROMPTS.rewards
TERRAIN = replace(
    ROUGH_PROMPTS,
    name="terrain",
    world=course.COURSE,
    command=TermCfg(TerrainCommand),
    action=TermCfg(actions.shared_targets),
    randomisation=Randomisation(
        bodies=160,
        variant_share=0.35,
        soft_ground_share=0.1,
        hand_load=2.2,
        hand_load_share=0.3,
        imu_error=0.08,
        long_delay_share=0.2,
    ),
    events={
        "push": ROUGH_PROMPTS.events["push"].replace(interval=250),
        "blow": TermCfg(events.blow, interval=170, force=(100.0, 650.0)),
        "take_arms": TermCfg(events.take_arms, share=0.2),
    },
    observations=_GROUPS
    | {
        "policy": _GROUPS["policy"]
        | {"height_scan": Obs(observations.mapped_scan, *HEIGHT_SCAN, blind_share=0.3)},
        "critic": _GROUPS["critic"]
        | {
            "height_scan": Obs(observations.height_scan, mirror.SCAN),
            "is_walker": Obs(footwork.is_walker, mirror.SCALAR),
            "foot_scan": Obs(footwork.foot_scan, FootScan.mirror),
            "heading": Obs(footwork.heading, mirror.Mirror.signs(-1, -1)),
        },
    },
    rewards=_REWARDS
    | {
        "legs": Reward(footwork.leg_error, **_REWARDS["legs"].settings),
        "feet": Reward(footwork.feet_error, **_REWARDS["feet"].settings),
        "mean_velocity": Reward(footwork.mean_velocity_error, **_REWARDS["mean_velocity"].settings),
        "mean_yaw_rate": _REWARDS["mean_yaw_rate"].replace(weight=(0.06, 0.2, 0.1, 0)),
        "action_rate": _REWARDS["action_rate"].replace(weight=(-0.5, -1.0, -1.0, -0.5)),
        "progress": Reward(footwork.progress, 0.7),
        "haste": Reward(footwork.haste, -0.8),
        "swerve": Reward(footwork.swerve, -0.6),
        "fell": Reward(footwork.fell, -60.0),
        "stumble": Reward(footwork.stumble, -5.0),
        "clearance": Reward(footwork.clearance, 0.25),
        "overhang": Reward(footwork.overhang, -0.15),
    },
    terminations=ROUGH_PROMPTS.terminations
    | {"stalled": TermCfg(footwork.stalled), "swerved": TermCfg(footwork.swerved)},
    truncations=ROUGH_PROMPTS.truncations
    | {"crossed": TermCfg(footwork.crossed), "aside": TermCfg(footwork.left_the_lane)},
)
