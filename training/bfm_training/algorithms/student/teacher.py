"""The teacher's labels, made better than the teacher's own behaviour by six corrections."""

from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from bfm_core import robot, simulation
from bfm_core.model.contract import ActorMemory
from bfm_core.model.features import FEATURES, SOLE_HEIGHTS
from bfm_core.robot.mass import MASSES
from bfm_training import mirror
from bfm_training.algorithms.student.balance.one_leg import on_one_leg
from bfm_training.algorithms.student.balance.support import LEVEL, Support
from bfm_training.algorithms.student.balance.two_legs import on_two_legs
from bfm_training.baselines import Teacher
from bfm_training.env.env_ids import EnvIds
from bfm_training.env.robots import limit_targets
from bfm_training.env.state import State
from bfm_training.env.vec_env import VecEnv
from bfm_training.motion_lib.library import RAISED_FOOT, TRACKING_HORIZON, MotionLibrary, PromptKind
from bfm_training.motion_lib.prompts import STAND
from bfm_training.networks.graphs import OnnxMlp
from bfm_training.networks.tracker import load_tracker
from bfm_training.sim import quaternions
from bfm_training.sim.tables import Table, as_tensor

# The wbc tracker's view of a reference is some of its features: the torso's, then the angles.
_CUE = Table(
    np.r_[FEATURES["torso_height"].start : FEATURES["torso_gravity"].stop, FEATURES["joint_angles"]]
)
_CUE_ANGLES, _CUE_VELOCITY = slice(10, 39), Table(np.eye(39)[[1, 2, 6]])
_BUT_ARMS = Table(np.arange(39) < 10 + robot.ARMS.start)
_INPUTS = mirror.Mirror.join(mirror.TEACHER_CUE, mirror.SENSOR_FRAME)
# In gaits and poses the teacher is shown its reference pushed past the robot's error by these
# gains. It oscillates at about twice their size, and in hard motions they make it fall.
_ANGLE_GAIN = Table(robot.per_joint(0.4, hip=0.25, knee=0.25, ankle=0.25))
_VELOCITY_GAIN = 1.3
_LOAD_LEAN, _MASSES = 1.6, Table(MASSES)  # rad for each m that a load moves the centre of mass
_SPEED_LEAN = 0.08  # rad for each m/s that a gait is too slow
# It barely leaves the floor, so its legs are straightened by this for each m/s of a jump's rise.
_PUSH_OFF = Table(robot.per_joint(0.0, hip_pitch=0.4, knee=-1.0, ankle_pitch=0.4))  # rad
_CAPTURED_PUSH = 0.4  # of that, in a motion; with much more, jumps fall
_MOST_RISE, _TAKE_OFF = 1.0, 7  # m/s; and frames by which the push comes before the flight


class WbcTracker:
    """`baselines.Teacher` on a device, averaged with its mirror image.

    If it `takes_turns`, every other robot asks the mirror image alone. That is as good on average,
    at half the cost, for labels that are only learned from.
    """

    def __init__(self, path: Path, device: torch.device, takes_turns: bool = False) -> None:
        self._takes_turns = takes_turns
        actor = Teacher(path).actor
        upright = simulation.Sensors(np.eye(4)[0], np.zeros(3), *np.zeros((2, robot.NUM_JOINTS)))
        (at_zero,) = actor.observe(upright, np.zeros(39), ActorMemory())[0].values()
        at_zero[42:45] = 0.0  # gravity; what is left is what its contract takes off the angles
        self._net, self._offset = OnnxMlp(path, device), as_tensor(at_zero, device)
        self._scale = as_tensor(actor.contract.action_scale, device)
        self._clip = actor.contract.action_clip
        self._mirrors = [
            (as_tensor(each.source, device), as_tensor(each.sign, device))
            for each in (_INPUTS, mirror.JOINTS)
        ]

    def __call__(self, frame: Tensor, cue: Tensor) -> Tensor:
        """Targets for a FRAME, and the reference as it views it."""
        (source, sign), (joint_source, joint_sign) = self._mirrors
        inputs, joints = torch.cat([cue, frame], dim=1), slice(-robot.NUM_JOINTS, None)
        if self._takes_turns:
            inputs[::2] = inputs[::2, source] * sign
        else:
            inputs = torch.cat([inputs, inputs[:, source] * sign])
        angles = inputs[:, _CUE_ANGLES]
        inputs[:, joints] = ((inputs[:, joints] - angles) / self._scale).clamp(
            -self._clip, self._clip
        )
        actions = self._net(inputs + self._offset).clamp(-self._clip, self._clip)
        targets = angles + self._scale * actions
        if self._takes_turns:
            targets[::2] = targets[::2, joint_source] * joint_sign
            return targets
        direct, opposite = targets.chunk(2)
        return (direct + opposite[:, joint_source] * joint_sign) / 2


class CorrectedTeacher:
    """Corrects the wbc tracker for joint and speed errors, for loads, and in jumps.

    A `track` bundle is taken as it is. For poses the balance controllers are asked too.
    """

    def __init__(self, path: Path, device: torch.device, takes_turns: bool = False) -> None:
        self._teacher = (
            load_tracker(path).to(device)
            if path.is_dir()
            else WbcTracker(path, device, takes_turns)
        )

    def labels(self, env: VecEnv, untaught: Tensor) -> Tensor:
        """The joint targets that each robot should be given now, or else its row of `untaught`."""
        robots, command, (quat, gyro, q, dq) = env.robots, env.command, env.robots.sense_exactly()
        down, (one_leg, two_legs) = quaternions.gravity(quat), _poses_by_feet(env)
        if isinstance(self._teacher, WbcTracker):
            cue, down = _corrected_cue(env, q, one_leg), down + _lean(env)
        else:
            cue = torch.cat([command.features(steps) for steps in self._teacher.ahead], dim=1)
        frame = torch.cat([gyro, down, q, dq, robots.targets], dim=1)
        taught = EnvIds(command.on_level_ground)
        targets = taught.put(untaught, self._teacher(taught.take(frame), taught.take(cue)))
        if isinstance(self._teacher, WbcTracker):
            rise = _jumping_speeds(command.library)[command.frames] * command.share
            targets = targets + rise[:, None] * _PUSH_OFF.on(env.device)
        if ids := EnvIds((one_leg | two_legs) & taught.mask):
            state = State(ids.take(env.state.qpos), ids.take(env.state.qvel), robots.ground)
            single, poses = ids.take(one_leg), command.library.qpos[ids.take(command.frames)]
            support = Support(state, ids.take(robots.masses), ids.take(robots.centres), single)
            wanted = zip(on_one_leg(support, poses), on_two_legs(support, poses), strict=True)
            posture, points, loads, trust = (
                torch.where(single.view(-1, *[1] * (first.dim() - 1)), first, second)
                for first, second in wanted
            )
            balancing = posture + support.offsets(points, loads) + ids.take(robots.offsets)
            targets = ids.put(targets, ids.take(targets).lerp(balancing, trust[:, None]))
        return limit_targets(targets, q, dq).where(taught.mask[:, None], untaught)


def _corrected_cue(env: VecEnv, q: Tensor, one_leg: Tensor) -> Tensor:
    """Averaged as the latents are, so that the teacher knows no more than its student."""
    command, columns = env.command, _CUE.on(env.device)
    cue, kind = command.features(window=TRACKING_HORIZON)[:, columns], command.kind[:, None]
    # Once a balance on one leg is lost, the teacher should stand and not hop.
    standing = command.library.features[STAND][columns]
    cue = torch.where(one_leg[:, None] & _BUT_ARMS.on(env.device), standing, cue)
    walking, holding = kind == PromptKind.GAIT, kind == PromptKind.POSE
    angle_error = (cue[:, _CUE_ANGLES] - q).clamp(-0.4, 0.4)
    cue[:, _CUE_ANGLES] += _ANGLE_GAIN.on(env.device) * (walking | holding) * angle_error
    drift = _VELOCITY_GAIN * walking * command.drift.clamp(-0.25, 0.25)
    return cue - drift @ _CUE_VELOCITY.on(env.device)


def _lean(env: VecEnv) -> Tensor:
    """(N, 3), to add to gravity in the pelvis's frame, to lean against a load, and into a gait."""
    positions, masses = env.state.positions, env.robots.masses
    extra = (masses - _MASSES.on(env.device)) / masses.sum(dim=1, keepdim=True)
    shift = (extra[..., None] * (positions - positions[:, :1])).sum(dim=1) * LEVEL.on(env.device)
    lean = _LOAD_LEAN * (shift[:, None] @ env.state.rotations[:, 0])[:, 0]
    walking = env.command.kind == PromptKind.GAIT
    lean[:, 0] += _SPEED_LEAN * walking * env.command.drift[:, 0].clamp(-0.8, 0.8)
    return lean


@lru_cache(maxsize=1)
def _jumping_speeds(library: MotionLibrary) -> Tensor:
    """For each frame, the upward speed in m/s to push for, if both feet are about to take off."""
    features, frames = library.features, library.frames
    soles, rise = features[:, SOLE_HEIGHTS], features[:, FEATURES["linear_velocity"].stop - 1]
    jumps = soles.amin(dim=1)[library.later(frames, _TAKE_OFF)] > 0.02
    jumps &= ((soles[:, 0] - soles[:, 1]).abs() < 0.03) & (soles.amin(dim=1) < 0.06)
    share = torch.where(library.kind == PromptKind.GAIT, 1.0, _CAPTURED_PUSH)
    jumps &= features[:, 0] > 0.55
    return rise[library.later(frames, 1)].clamp(0, _MOST_RISE) * share * jumps


def _poses_by_feet(env: VecEnv) -> tuple[Tensor, Tensor]:
    """Which robots are to hold a pose on one leg, and which on two."""
    features, blended = env.command.library.features[env.command.frames], env.command.share
    (left, right), height = features[:, SOLE_HEIGHTS].T, features[:, 0]
    on_right_foot = (env.command.kind == PromptKind.POSE) & (right < 0.02)
    return (
        on_right_foot & (left > RAISED_FOOT) & (height > 0.6) & (blended > 0.15),
        on_right_foot & (left < 0.02) & (height > 0.25) & (blended > 0.95),
    )
