"""The G1 on a floor, with no task: motor targets go in, and qpos and qvel come out."""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import torch
from isaaclab.actuators import ImplicitActuatorCfg
from isaaclab.assets import ArticulationCfg, AssetBaseCfg
from isaaclab.envs import DirectRLEnv, DirectRLEnvCfg
from isaaclab.scene import InteractiveSceneCfg
from isaaclab.sim import SimulationCfg, UsdFileCfg
from isaaclab.utils import configclass
from isaaclab_newton.physics import MJWarpSolverCfg, NewtonCfg
from torch import Tensor

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.robot.kinematics import BODY_NAMES
from bfm_core.simulation import SUBSTEPS, TIMESTEP
from bfm_training.env.isaac import assets
from bfm_training.env.isaac.bodies import adopt_bodies
from bfm_training.env.randomisation import EXACT, random_bodies
from bfm_training.sim import quaternions
from bfm_training.sim.tables import STAND_QPOS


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
                armature=_by_joint(robot.ARMATURE),
                joint_effort_limit=_by_joint(robot.TORQUE_LIMIT),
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
    scene = G1SceneCfg(num_envs=4096, env_spacing=2.5)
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

    def __init__(self, cfg: G1MotorsEnvCfg, render_mode: str | None = None, **kwargs: Any) -> None:
        self._files = TemporaryDirectory(prefix="bfm-usd-")
        cfg, folder = cfg.copy(), Path(self._files.name)
        floor, g1 = cfg.scene.floor.spawn, cfg.scene.robot.spawn
        floor.usd_path = floor.usd_path or str(assets.write_floor(folder))
        g1.usd_path = g1.usd_path or str(assets.write_robot(folder))
        super().__init__(cfg, render_mode, **kwargs)
        # The solver's iterations are capped on purpose, and it would say so at every step.
        self.sim.physics_manager._solver.mjw_model.opt.warn_overflow = False
        self._g1 = self.scene["robot"]
        adopt_bodies(self, random_bodies(EXACT, self.num_envs, seed=0))

    def read(self) -> tuple[Tensor, Tensor]:
        """qpos and qvel, with each robot's place measured from its own origin."""
        data = self._g1.data
        pose, velocity = data.root_link_pose_w.torch, data.root_link_vel_w.torch
        quat = pose[:, 3:].roll(1, dims=1)  # from xyzw
        spin = (velocity[:, None, 3:] @ quaternions.to_matrix(quat))[:, 0]
        return (
            torch.cat([pose[:, :3] - self.scene.env_origins, quat, data.joint_pos.torch], dim=1),
            torch.cat([velocity[:, :3], spin, data.joint_vel.torch], dim=1),
        )

    def write(self, env_ids: Tensor, qpos: Tensor, qvel: Tensor) -> None:
        place, quat, ids = (
            qpos[:, :3] + self.scene.env_origins[env_ids],
            qpos[:, 3:7],
            env_ids.int(),
        )
        spin = (quaternions.to_matrix(quat) @ qvel[:, 3:6, None])[..., 0]
        self._g1.write_root_link_pose_to_sim_index(
            root_pose=torch.cat([place, quat.roll(-1, dims=1)], dim=1), env_ids=ids
        )
        self._g1.write_root_link_velocity_to_sim_index(
            root_velocity=torch.cat([qvel[:, :3], spin], dim=1), env_ids=ids
        )
        self._g1.write_joint_state_to_sim_index(
            position=qpos[:, 7:].contiguous(), velocity=qvel[:, 6:].contiguous(), env_ids=ids
        )

    def stand(self, env_ids: Tensor) -> None:
        standing = STAND_QPOS.on(env_ids.device).expand(len(env_ids), -1)
        self.write(env_ids, standing, standing.new_zeros(len(env_ids), robot.QVEL_SIZE))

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
        self.stand(env_ids)
