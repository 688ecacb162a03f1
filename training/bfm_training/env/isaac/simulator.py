"""Isaac Lab as a simulator."""

import io
import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from warnings import catch_warnings

import gymnasium
import mujoco
import torch
from torch import Tensor

from bfm_core.simulation import SUBSTEPS
from bfm_training.env.isaac import MOTORS_ID
from bfm_training.env.isaac.bodies import adopt_bodies
from bfm_training.env.isaac.motors_env import G1MotorsEnv, G1MotorsEnvCfg

_ABSURD = 1e10  # NaN is not below it either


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
        # Neither its page of timings nor its notices to its own developers help our users.
        no_notices = catch_warnings(action="ignore", category=FutureWarning)
        with redirect_stdout(io.StringIO()), no_notices:
            env = gymnasium.make(MOTORS_ID, cfg=cfg).unwrapped
        with ExitStack() as on_failure:
            on_failure.callback(env.close)
            simulator = cls(env, bodies)
            # The first step records a CUDA graph, which must happen before other threads work.
            env.reset()
            simulator.step(env.read()[0][:, None, 7:].expand(-1, SUBSTEPS, -1))
            on_failure.pop_all()
        return simulator

    def read(self) -> tuple[Tensor, Tensor]:
        qpos, qvel = self.env.read()
        # As in MuJoCo, a robot whose physics blows up stands afresh, and spoils no batch.
        (broken,) = torch.where(~torch.cat([qpos, qvel], dim=1).abs().amax(dim=1).lt(_ABSURD))
        if not len(broken):
            return qpos, qvel
        self.env.stand(broken)
        return self.env.read()

    def write(self, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        self.env.write(env_ids, qpos, qvel)

    def step(self, targets: Tensor) -> None:
        self.env.step(targets.flatten(1))

    def close(self) -> None:
        self.env.close()
