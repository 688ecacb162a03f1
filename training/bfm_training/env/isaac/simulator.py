"""Isaac Lab as a simulator."""

import io
import logging
import sys
from collections.abc import Sequence
from contextlib import redirect_stdout

import gymnasium
import mujoco
import torch
from torch import Tensor

from bfm_training.env.isaac import MOTORS_ID
from bfm_training.env.isaac.bodies import adopt_bodies
from bfm_training.env.isaac.motors_env import G1MotorsEnv, G1MotorsEnvCfg


class IsaacLabSimulator:
    """A process can have one at a time."""

    def __init__(self, env: G1MotorsEnv, bodies: Sequence[mujoco.MjModel]) -> None:
        self.env = env
        adopt_bodies(env, bodies)

    @classmethod
    def start(cls, bodies: Sequence[mujoco.MjModel], device: torch.device) -> "IsaacLabSimulator":
        cfg = G1MotorsEnvCfg()
        cfg.scene.num_envs, cfg.sim.device = len(bodies), str(device)
        # It warns that it has no seed, but with one it would reseed torch for everyone.
        logging.getLogger("isaaclab.envs.direct_rl_env").setLevel(logging.ERROR)
        print("Starting Isaac Lab, which compiles for minutes the first time...", file=sys.stderr)
        with redirect_stdout(io.StringIO()):  # a page of timings
            env = gymnasium.make(MOTORS_ID, cfg=cfg).unwrapped
        return cls(env, bodies)

    def read(self) -> tuple[Tensor, Tensor]:
        return self.env.read()

    def write(self, which: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        self.env.write(which, qpos, qvel)

    def step(self, targets: Tensor) -> None:
        self.env.step(targets.flatten(1))

    def close(self) -> None:
        self.env.close()
