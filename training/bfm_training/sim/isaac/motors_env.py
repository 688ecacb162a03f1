"""The G1 in a world, with no task: motor targets go in, and qpos and qvel come out."""

import io
import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from warnings import catch_warnings, simplefilter

import mujoco
import numpy as np
import torch
from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, AssetBaseCfg, RigidObjectCfg
from isaaclab.envs import DirectRLEnv, DirectRLEnvCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.sim import SimulationCfg, UsdFileCfg
from isaaclab.utils import configclass
from isaaclab_newton.physics import MJWarpSolverCfg, NewtonCfg
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot import G1, RobotSpec
from bfm_core.robot.kinematics import BODY_NAMES
from bfm_core.simulation import SUBSTEPS, TIMESTEP
from bfm_core.world import FLAT, World
from bfm_training.sim import quaternions
from bfm_training.sim.isaac import assets
from bfm_training.sim.isaac.bodies import adopt_bodies
from bfm_training.sim.isaac.simulator import IsaacLabSimulator
from bfm_training.sim.shapes import shaped_spec
from bfm_training.sim.tables import as_tensor


def _by_joint(values: Array) -> dict[str, float]:
    return dict(zip(robot.JOINT_NAMES, values.tolist(), strict=True))


@configclass
class G1SceneCfg(InteractiveSceneCfg):
    """An empty `usd_path` stands for the file that the environment writes when it starts."""

    floor = AssetBaseCfg(prim_path="/World/floor", spawn=UsdFileCfg(usd_path=""))
    robot = ArticulationCfg(
        prim_path="{ENV_REGEX_NS}/Robot",
        spawn=UsdFileCfg(usd_path=""),
        init_state=ArticulationCfg.InitialStateCfg(
            pos=tuple(robot.stand_qpos()[:3].tolist()), joint_pos=_by_joint(robot.STAND_POSE)
        ),
        joint_ordering=list(robot.JOINT_NAMES),
        body_ordering=list(BODY_NAMES),
        actuators={
            "motors": ImplicitActuatorCfg(
                joint_names_expr=[".*"],
                stiffness=_by_joint(robot.KP),
                damping=_by_joint(robot.KD),
            )
        },
    )


@configclass
class G1MotorsEnvCfg(DirectRLEnvCfg):
    decimation = SUBSTEPS
    episode_length_s = 3600.0  # not enforced: episodes belong to a task
    action_space = SUBSTEPS * robot.NUM_JOINTS
    observation_space = robot.QPOS_SIZE + robot.QVEL_SIZE
    state_space = 0
    scene = G1SceneCfg(num_envs=4096, env_spacing=0.0)  # robots never meet, and share the terrain
    sim = SimulationCfg(
        dt=TIMESTEP,
        render_interval=SUBSTEPS,
        use_newton_actuators=False,  # they would hold one target for all of a step's 5 ms parts
        save_logs_to_file=False,
        physics=NewtonCfg(
            solver_cfg=MJWarpSolverCfg(
                integrator="implicitfast", iterations=10, ls_iterations=20, njmax=256, nconmax=64
            )
        ),
    )


class G1MotorsEnv(DirectRLEnv):
    """An action is the 29 targets, in radians, for each 5 ms of the step. There is no limiter."""

    def __init__(
        self,
        cfg: G1MotorsEnvCfg,
        render_mode: str | None = None,
        world: World = FLAT,
        robot_spec: RobotSpec = G1,
        **kwargs: Any,
    ) -> None:
        self._files = TemporaryDirectory(prefix="bfm-usd-")
        cfg, folder = cfg.copy(), Path(self._files.name)
        floor, g1 = cfg.scene.floor.spawn, cfg.scene.robot.spawn
        floor.usd_path = floor.usd_path or str(assets.write_ground(folder, world))
        g1.usd_path = g1.usd_path or str(assets.write_robot(folder, robot_spec))
        motors = cfg.scene.robot.actuators["motors"]
        motors.armature = _by_joint(robot_spec.armature)
        motors.joint_effort_limit = _by_joint(robot_spec.torque_limit.clip(min=1e-9))
        cfg.scene.robot.init_state.joint_pos = _by_joint(robot.STAND_POSE * robot_spec.active)
        names = [f"object_{index}" for index in range(len(world.objects))]
        for name, shape in zip(names, world.objects, strict=True):
            spawn = UsdFileCfg(usd_path=str(assets.write_object(folder, shape)))
            start = RigidObjectCfg.InitialStateCfg(pos=shape.position)
            path = f"{{ENV_REGEX_NS}}/{name}"
            setattr(cfg.scene, name, RigidObjectCfg(prim_path=path, spawn=spawn, init_state=start))
        super().__init__(cfg, render_mode, **kwargs)
        # The solver's iterations are capped on purpose, and it would say so at every step.
        self.sim.physics_manager._solver.mjw_model.opt.warn_overflow = False
        self._g1, self._objects = self.scene["robot"], [self.scene[name] for name in names]
        self._start = as_tensor(np.r_[robot.stand_qpos(), world.object_qpos.ravel()], self.device)
        adopt_bodies(self, [shaped_spec(robot_spec).compile()] * self.num_envs)

    @classmethod
    def start(
        cls,
        bodies: Sequence[mujoco.MjModel],
        world: World,
        robot_spec: RobotSpec,
        device: torch.device,
    ) -> IsaacLabSimulator:
        cfg = G1MotorsEnvCfg()
        cfg.scene.num_envs, cfg.sim.device = len(bodies), str(device)
        # It warns that it has no seed, but with one it would reseed torch for everyone.
        logging.getLogger("isaaclab.envs.direct_rl_env").setLevel(logging.ERROR)
        print("Starting Isaac Lab, which compiles for minutes the first time...", file=sys.stderr)
        # Neither its page of timings nor its notices to its own developers help our users.
        with redirect_stdout(io.StringIO()), catch_warnings():
            simplefilter("ignore", FutureWarning)
            env = cls(cfg, None, world, robot_spec)
        with ExitStack() as on_failure:
            on_failure.callback(env.close)
            simulator = env.simulator(bodies)
            # The first step records a CUDA graph, which must happen before other threads work.
            env.reset()
            env.simulate(env.read()[0][:, None, 7 : robot.QPOS_SIZE].expand(-1, SUBSTEPS, -1))
            on_failure.pop_all()
        return simulator

    def simulator(self, bodies: Sequence[mujoco.MjModel]) -> IsaacLabSimulator:
        return IsaacLabSimulator(self, bodies)

    def simulate(self, targets: Tensor, forces: Tensor | None = None) -> None:
        """The physics of `step`, without its books, which would make a GPU wait."""
        self._pre_physics_step(targets)
        for _ in range(SUBSTEPS):
            self._apply_action()
            if forces is not None:
                wrenches = self._g1.instantaneous_wrench_composer
                wrenches.set_forces_and_torques_index(forces.contiguous(), is_global=True)
            self.scene.write_data_to_sim()
            self.sim.step(render=False)
            self.scene.update(dt=self.physics_dt)

    def read(self) -> tuple[Tensor, Tensor]:
        """qpos and qvel, with each robot's place measured from its own origin."""
        qpos, qvel = [], []
        for asset in (self._g1, *self._objects):
            pose, velocity = asset.data.root_link_pose_w.torch, asset.data.root_link_vel_w.torch
            quat = pose[:, 3:].roll(1, dims=1)  # from xyzw
            qpos += [pose[:, :3] - self.scene.env_origins, quat]
            qvel += [velocity[:, :3], (velocity[:, None, 3:] @ quaternions.to_matrix(quat))[:, 0]]
        qpos.insert(2, self._g1.data.joint_pos.torch)
        qvel.insert(2, self._g1.data.joint_vel.torch)
        return torch.cat(qpos, dim=1), torch.cat(qvel, dim=1)

    def write(self, qpos: Tensor, qvel: Tensor) -> None:
        count = len(self._objects)
        root, q, *poses = qpos.split([7, robot.NUM_JOINTS, *[7] * count], dim=1)
        motion, dq, *velocities = qvel.split([6, robot.NUM_JOINTS, *[6] * count], dim=1)
        roots = zip([self._g1, *self._objects], [root, *poses], [motion, *velocities], strict=True)
        for asset, pose, velocity in roots:
            place, quat = pose[:, :3] + self.scene.env_origins, pose[:, 3:]
            spin = (quaternions.to_matrix(quat) @ velocity[:, 3:, None])[..., 0]
            asset.write_root_link_pose_to_sim_index(
                root_pose=torch.cat([place, quat.roll(-1, dims=1)], dim=1)
            )
            asset.write_root_link_velocity_to_sim_index(
                root_velocity=torch.cat([velocity[:, :3], spin], dim=1)
            )
        self._g1.write_joint_state_to_sim_index(position=q.contiguous(), velocity=dq.contiguous())

    def close(self) -> None:
        super().close()
        self._files.cleanup()

    def _pre_physics_step(self, actions: Tensor) -> None:
        self._targets = iter(actions.reshape(self.num_envs, SUBSTEPS, -1).unbind(dim=1))

    def _apply_action(self) -> None:
        self._g1.actuators.target_command.set_position_index(value=next(self._targets).contiguous())

    def _get_observations(self) -> dict[str, Tensor]:
        return {"policy": torch.cat(self.read(), dim=1)}

    def _get_rewards(self) -> Tensor:
        return torch.zeros(self.num_envs, device=self.device)

    def _get_dones(self) -> tuple[Tensor, Tensor]:
        never = torch.zeros(self.num_envs, dtype=torch.bool, device=self.device)
        return never, never

    def _reset_idx(self, env_ids: Tensor) -> None:
        super()._reset_idx(env_ids)
        qpos, qvel = self.read()
        qpos[env_ids.long()], qvel[env_ids.long()] = self._start, 0.0
        self.write(qpos, qvel)
