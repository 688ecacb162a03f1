"""One plan in one scene, with the logic of the nodes wired together in this process.

The planner and perception get noisy sensors and the camera's images, and never the truth.
"""

import math
from collections.abc import Callable

import numpy as np

from bfm_bridge.protocol import LOW_CMD, LOW_STATE, position_command
from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_controller.prompt_mux import PromptMux
from bfm_core import Model, robot, rotations
from bfm_core.arrays import Array
from bfm_core.errors import BfmError
from bfm_core.generative import Situation
from bfm_core.robot.limiter import limit_targets
from bfm_core.simulation import REALISTIC
from bfm_core.surroundings import CAMERA_MOUNT, OPTICAL_TURN
from bfm_perception.detector import Detector
from bfm_perception.leg_odometry import LegOdometry
from bfm_perception.links import link_poses
from bfm_perception.perceiver import Perceiver
from bfm_perception.settings import Settings
from bfm_perception.views import LIMB_LINKS, View, limb_axes
from bfm_planner.execution import Execution
from bfm_planner.navigation.postures import Postures
from bfm_planner.navigation.world_model import WorldModel
from bfm_planner.plan import Step
from bfm_planner.skills.step_prompt import StepPrompt
from bfm_sim.camera import INTRINSICS, Camera
from bfm_sim.g1 import TIMESTEP, SimulatedG1
from bfm_sim.scene import Scene

MODE_MACHINE = 5
PERIOD = 1 / robot.CONTROL_RATE
STEPS_PER_IMAGE = 10
MAP_DELAY, LOOK_DELAY = 0.1, 0.7  # s that perception is taken to need


class Outing:
    """`path` holds the true position of each control step."""

    def __init__(self, model: Model, detector: Detector, scene: Scene, seed: int) -> None:
        self.g1 = SimulatedG1(seed, REALISTIC.noise, REALISTIC.delay, scene=scene)
        self.g1.release()
        self.odometry, self.path, self.fell = LegOdometry(), list[Array](), False
        self.looks = 0
        self._model, self._policy, self._mux = model, model.policy(), PromptMux(model)
        self._z = model.stand
        self._camera = Camera(scene, seed=seed)
        self._perceiver = Perceiver(lambda: detector, Settings().glance_period)
        self._asked: list[str] = []
        self.world = WorldModel(self._asked.append, patience=math.inf)
        self._on_the_way: list[tuple[float, str, object]] = []  # when, to which part of the sight
        self._name, self._busy_until = "", 0.0

    @property
    def time(self) -> float:
        return PERIOD * len(self.path)

    def carry_out(self, steps: list[Step], each_step: Callable[[], object] = lambda: None) -> str:
        """Returns why the plan failed, or nothing."""
        execution = Execution(steps, None, (self.world, Postures(self._model)))
        prompt, odometry = None, self.odometry
        while not execution.done:
            if execution.prompt is not prompt:
                self._play(prompt := execution.prompt)
            self._step()
            each_step()
            try:
                played = self._mux.elapsed
                velocity = execution.update(self.time, odometry.position, odometry.quat, played)
            except BfmError as error:
                return str(error)
            self._mux.steering.put(self.time, velocity)
        return ""

    def close(self) -> None:
        self._camera.close()

    def _play(self, prompt: StepPrompt) -> None:
        latents = self._model.stand[None] if prompt.latents is None else prompt.latents
        latents = latents - self._model.stand if prompt.steered else latents
        self._mux.end()
        trajectory = LatentTrajectory(latents, 0.0, prompt.blend_in, steered=prompt.steered)
        if prompt.hand is not None:
            reach = Request("partial", targets=(("right_hand", tuple(prompt.hand), 0.0),))
            trajectory = encode(self._model, reach)
        self._mux.play(trajectory)

    def _step(self) -> None:
        g1, model = self.g1, self._model
        state = LOW_STATE.decode(g1.lowstate() or b"")
        imu, motors = state["imu_state"], state["motor_state"][: robot.NUM_JOINTS]
        quat, gyro, q, dq = imu["quaternion"], imu["gyroscope"], motors["q"], motors["dq"]
        self.odometry.update(self.time, quat, gyro, imu["accelerometer"], q, motors["tau_est"])
        if len(self.path) % STEPS_PER_IMAGE == 0:
            self._see(q)
        for entry in [each for each in self._on_the_way if each[0] <= self.time]:
            self._on_the_way.remove(entry)
            setattr(self.world, *entry[1:])
        self._z = self._mux.step(self.time, Situation(quat, gyro, q, dq, self._z))
        targets = self._policy.step(quat, gyro, q, dq, self._z)
        targets = limit_targets(targets, q, dq, model.kp, model.kd)
        g1.command(LOW_CMD.encode(position_command(MODE_MACHINE, targets, model.kp, model.kd)))
        self.path.append(g1.qpos[:3].copy())
        for _ in range(round(PERIOD / TIMESTEP)):
            g1.step()
        self.fell |= g1.fallen

    def _see(self, q: Array) -> None:
        image, depth = self._camera.capture(self.g1.data.qpos)
        qpos = np.concatenate([self.odometry.position, self.odometry.quat, q])
        poses = link_poses(qpos, (CAMERA_MOUNT, *LIMB_LINKS))
        position, quat = poses[CAMERA_MOUNT]
        optical = position, rotations.multiply(quat, OPTICAL_TURN)
        view = View(self.time, depth * np.float32(0.001), INTRINSICS, optical, limb_axes(poses))
        perceiver = self._perceiver
        self._on_the_way.append((self.time + MAP_DELAY, "occupancy", perceiver.observe(view)))
        if self.time >= self._busy_until and (self._asked or perceiver.wants_glance()):
            self._name = self._asked.pop(0) if self._asked else self._name
            self._busy_until, self.looks = self.time + LOOK_DELAY, self.looks + 1
            report = perceiver.remember(
                view, perceiver.examine(view, image, self._name), self._name
            )
            self._on_the_way.append((self._busy_until, "report", report))
