"""Other people's G1 policies, run on many robots at once: the teacher and the baselines."""

from pathlib import Path

import numpy as np
import onnx
import onnxruntime

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.robot.kinematics import TORSO, body_velocity, forward_kinematics
from bfm_core.simulation import Sensors


class BatchedGraph:
    """An ONNX graph with one input and one output, freed of its fixed batch size."""

    def __init__(self, path: Path, input_size: int) -> None:
        try:
            graph = onnx.load(path)
        except Exception as error:  # protobuf's errors share no base with OSError
            raise InputError(f"cannot read the policy {path}: {error}") from error
        inputs = graph.graph.input
        if len(inputs) != 1 or inputs[0].type.tensor_type.shape.dim[-1].dim_value != input_size:
            raise InputError(f"{path} is another policy: expected one input of {input_size} values")
        for port in (*inputs, *graph.graph.output):
            port.type.tensor_type.shape.dim[0].dim_param = "batch"
        del graph.graph.value_info[:]
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(graph.SerializeToString(), options)
        self._input = inputs[0].name

    def __call__(self, *parts: Array) -> Array:
        """Runs on the parts (..., width) joined side by side."""
        joined = np.concatenate(parts, axis=-1, dtype=np.float32)
        output = self._session.run(None, {self._input: joined.reshape(-1, joined.shape[-1])})[0]
        return output.reshape(*joined.shape[:-1], -1)


def _pose(leg: list[float], left_arm: list[float]) -> Array:
    right_arm = np.array(left_arm) * [1, -1, -1, 1, -1, 1, -1]
    return np.concatenate([leg, leg, np.zeros(3), left_arm, right_arm])


class Teacher:
    """The wbc tracker, which follows a reference frame by frame. It uses our default gains."""

    FILE_NAME = "wbc_tracker.onnx"
    HOME = _pose([-0.1, 0, 0, 0.3, -0.2, 0], [0.35, 0.18, 0, 0.87, 0, 0, 0])
    ACTION_SCALE = robot.per_joint(
        0.559625,
        hip=0.518303,
        hip_roll=0.330480,
        knee=0.330480,
        waist_yaw=0.518303,
        wrist_pitch=0.128141,
        wrist_yaw=0.128141,
    )

    def __init__(self, path: Path) -> None:
        self._graph = BatchedGraph(path, 132)

    @staticmethod
    def reference(qpos: Array, qvel: Array) -> Array:
        """Its view (..., 39) of reference states: the torso's motion, then the joint angles."""
        poses = forward_kinematics(qpos)
        torso = poses.rotations[..., TORSO, :, :]
        linear, angular = body_velocity(poses, qvel, TORSO)
        parts = [
            poses.positions[..., TORSO, 2:],
            np.einsum("...ij,...i->...j", torso, linear),
            np.einsum("...ij,...i->...j", torso, angular),
            -torso[..., 2, :],
            qpos[..., 7:],
        ]
        return np.concatenate(parts, axis=-1)

    def step(self, reference: Array, sensors: Sensors, action: Array) -> tuple[Array, Array]:
        """Joint targets, and the action to pass to the next step (zeros at the first)."""
        gravity = rotations.gravity(sensors.quat)
        output = self._graph(
            reference, sensors.gyro, gravity, sensors.q - self.HOME, sensors.dq, action
        )
        action = np.clip(output, -10, 10)
        return reference[..., 10:] + self.ACTION_SCALE * action, action

    def action_for(self, reference: Array, targets: Array) -> Array:
        """The action that would have given `targets`, for when another policy is driving."""
        return np.clip((targets - reference[..., 10:]) / self.ACTION_SCALE, -10, 10)


class Holosoma:
    """The Holosoma velocity policy, with a one-second gait. It uses our default gains."""

    FILE_NAME = "holosoma_velocity.onnx"
    HOME = _pose([-0.312, 0, 0, 0.669, -0.363, 0], [0.2, 0.2, 0, 0.6, 0, 0, 0])

    def __init__(self, path: Path) -> None:
        self._graph = BatchedGraph(path, 100)

    def step(
        self, command: Array, steps_taken: int, sensors: Sensors, action: Array
    ) -> tuple[Array, Array]:
        """Joint targets for commands (..., 3) of vx, vy and yaw rate, and the next action."""
        phases = 2 * np.pi * (steps_taken + 1) / robot.CONTROL_RATE + np.array([0, np.pi])
        standing = (np.abs(command) < 0.01).all(axis=-1, keepdims=True)
        phases = np.where(standing, np.pi, phases)
        action = self._graph(
            action,
            0.25 * sensors.gyro,
            command[..., [2, 0, 1]],
            np.cos(phases),
            sensors.q - self.HOME,
            0.05 * sensors.dq,
            rotations.gravity(sensors.quat),
            np.sin(phases),
        )
        return self.HOME + 0.25 * action, action


class Twist2:
    """The TWIST2 tracker, which has its own gains and remembers ten frames."""

    FILE_NAME = "twist2_tracker.onnx"
    HOME = _pose([-0.2, 0, 0, 0.4, -0.2, 0], [0, 0.4, 0, 1.2, 0, 0, 0])
    KP = robot.per_joint(40, hip=100, knee=150, waist=150, wrist=20)
    KD = robot.per_joint(5, hip=2, knee=4, ankle=2, waist=4, wrist=1)
    _SPEED_SCALE = robot.per_joint(0.05, ankle=0)
    _HISTORY = 10

    def __init__(self, path: Path) -> None:
        self._graph = BatchedGraph(path, 1432)

    @staticmethod
    def reference(qpos: Array, qvel: Array) -> Array:
        """Its view (..., 35) of reference states: the pelvis's motion, then the joint angles."""
        parts = [
            rotations.rotate_inverse(qpos[..., 3:7], qvel[..., :3])[..., :2],
            qpos[..., 2:3],
            rotations.to_rpy(qpos[..., 3:7])[..., :2],
            qvel[..., 5:6],
            qpos[..., 7:],
        ]
        return np.concatenate(parts, axis=-1)

    def step(
        self, reference: Array, sensors: Sensors, memory: tuple[Array, Array] | None
    ) -> tuple[Array, tuple[Array, Array]]:
        """Joint targets, and the memory to pass to the next step (None at the first)."""
        action = np.zeros_like(sensors.q) if memory is None else memory[0]
        parts = [
            reference,
            0.25 * sensors.gyro,
            rotations.to_rpy(sensors.quat)[..., :2],
            sensors.q - self.HOME,
            self._SPEED_SCALE * sensors.dq,
            action,
        ]
        frame = np.concatenate(parts, axis=-1)
        past = np.tile(frame, self._HISTORY) if memory is None else memory[1]
        action = self._graph(frame, past, reference)
        past = np.concatenate([past[..., frame.shape[-1] :], frame], axis=-1)
        return self.HOME + 0.5 * np.clip(action, -10, 10), (action, past)
