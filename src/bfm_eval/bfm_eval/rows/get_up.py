"""Getting up from the floor under the standing prompt alone."""

import numpy as np

from bfm_core import robot, rotations
from bfm_core.robot.colliders import grounded
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_core.simulation import SimulatedRobot
from bfm_eval.bench import Bench
from bfm_eval.results import Check, Record, Result, grouped, mean

# The pelvis's roll and pitch.
LYING = {
    "back": (0.0, -np.pi / 2),
    "front": (0.0, np.pi / 2),
    "left side": (-np.pi / 2, 0.0),
    "right side": (np.pi / 2, 0.0),
}
_CURLED = robot.per_joint(0, hip_pitch=-1.0, knee=1.0, shoulder_pitch=-1.0)
_ROLLED_OVER = 0.7  # rad
_LIMIT, _STAY = 8.0, 2.0  # s to be up by, and to stay up for after that
_STANDING_HEIGHT, _STANDING_TILT = 0.65, 0.35  # m and rad of the pelvis


def get_up(bench: Bench) -> Result:
    episodes = bench.run(_rise, list(enumerate(list(LYING) * bench.size(15, 1))))
    summary = [
        {
            "lying_on": side,
            "trials": len(group),
            "stood": sum(episode["stood"] for episode in group),
            "seconds": mean(episode["seconds"] for episode in group),
        }
        for side, group in grouped(episodes, "lying_on").items()
    ]
    stood = mean(episode["stood"] for episode in episodes)
    return Result([Check("share that stand within 8 s", stood, ">=", 0.9)], summary, episodes)


def lay_down(body: SimulatedRobot, side: str, rng: np.random.Generator) -> None:
    """Starts the robot on the floor with its limbs at random, and lets it settle for a second.

    It is laid down anew if it rolls over.
    """
    while True:
        joints = robot.STAND_POSE + rng.uniform(-0.3, 0.3, robot.NUM_JOINTS)
        if "side" in side:
            joints += rng.random() * _CURLED
        joints = np.clip(joints, robot.LOWER, robot.UPPER)
        quat = rotations.from_rpy(np.array([*LYING[side], rng.uniform(-np.pi, np.pi)]))
        body.reset(grounded(np.concatenate([np.zeros(3), quat, joints])))
        for _ in range(steps_in(1)):
            body.step(joints)
        if rotations.gravity(body.qpos[3:7]) @ rotations.gravity(quat) > np.cos(_ROLLED_OVER):
            return


def _rise(bench: Bench, episode: int, side: str) -> Record:
    driver = prompted(bench.model, bench.model.stand)
    body = bench.body(driver, episode)
    lay_down(body, side, bench.rng(episode, 1))
    qpos = roll_out(body, driver, steps_in(_LIMIT + _STAY), until_fall=False).qpos
    down = (qpos[:, 2] < _STANDING_HEIGHT) | (rotations.tilt(qpos[:, 3:7]) > _STANDING_TILT)
    seconds = float(np.flatnonzero(down).max(initial=0) + 1) / robot.CONTROL_RATE
    stood = seconds <= _LIMIT
    return {"lying_on": side, "stood": stood, "seconds": seconds if stood else None}
