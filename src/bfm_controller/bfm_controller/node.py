"""The controller: a lifecycle node that answers each RobotState with joint targets."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from geometry_msgs.msg import Twist
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import Trigger

from bfm_controller.director import Director
from bfm_controller.prompt_goals import PromptGoals
from bfm_controller.streams import Stream
from bfm_controller.worker import Encoder
from bfm_core import Model, rotations
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_interfaces.action import Prompt
from bfm_interfaces.msg import JointCommand, RobotState, SafetyStatus
from bfm_ros import qos
from bfm_ros.goals import Goal, serve_goals
from bfm_ros.messages import planar_velocity
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node

SUCCESS = TransitionCallbackReturn.SUCCESS


@dataclass(frozen=True)
class Settings:
    model: str = setting("", "Folder of the model bundle; empty for the shipped one")
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")


class Loaded:
    """All that exists only once the node is configured."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self.policy = model.policy()
        self.director = Director(model)
        self.encoder = Encoder(model)
        self.goals = PromptGoals(self.director, self.encoder)
        self.kp, self.kd = model.kp.astype(np.float32), model.kd.astype(np.float32)

    def stop(self, reason: str) -> None:
        self.goals.end_all(Prompt.Result.STOPPED, reason)
        self.director.stop()

    def step(self, state: RobotState) -> JointCommand:
        if state.mode_machine not in self.model.mode_machines:
            raise InputError(
                f"the robot's mode_machine is {state.mode_machine}, "
                f"and the model was made for {self.model.mode_machines}"
            )
        if state.control != RobotState.COMMANDED:
            self.policy.reset()  # its history must not hold targets that no motor followed
        z = self.director.step(state.time)
        targets = self.policy.step(state.quat, state.gyro, state.q, state.dq, z)
        return JointCommand(time=state.time, q=targets.astype(np.float32), kp=self.kp, kd=self.kd)


class Controller(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("controller")
        self._settings = read_settings(self, Settings)
        self._loaded: Loaded | None = None
        self._active: Loaded | None = None
        self._state = RobotState()
        self._safety = SafetyStatus(reason="no word from the safety monitor")
        self._commands = self.create_publisher(JointCommand, "command", qos.RELIABLE)
        self.create_subscription(RobotState, "robot_state", self._on_state, qos.NEWEST)
        self.create_subscription(SafetyStatus, "safety_status", self._on_safety, qos.LATCHED)
        self.create_subscription(Twist, "cmd_vel", self._on_cmd_vel, qos.ANY_NEWEST)
        self.create_subscription(Twist, "steering", self._on_steering, qos.ANY_NEWEST)
        self.create_subscription(Float32MultiArray, "latent", self._on_latent, qos.ANY_NEWEST)
        self.create_service(Trigger, "stop", self._on_stop)
        serve_goals(self, Prompt, "prompt", self._on_goal)
        if self._settings.autostart:
            self._load()  # here a bad bundle ends the process; a transition would swallow it
            self.trigger_configure()
            self.trigger_activate()

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._load()
        except InputError as error:
            self.get_logger().error(str(error))
            return TransitionCallbackReturn.FAILURE
        return SUCCESS

    def on_activate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._active = self._loaded
        return SUCCESS

    def on_deactivate(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._stop("the controller was deactivated")
        self._active = None
        return SUCCESS

    def on_cleanup(self, _: LifecycleState) -> TransitionCallbackReturn:
        self._unload()
        return SUCCESS

    def on_shutdown(self, state: LifecycleState) -> TransitionCallbackReturn:
        self.on_deactivate(state)
        return self.on_cleanup(state)

    def destroy_node(self) -> None:
        self._unload()
        super().destroy_node()

    def _load(self) -> None:
        self._loaded = self._loaded or Loaded(Model.load(self._settings.model or None))

    def _unload(self) -> None:
        if self._loaded:
            self._loaded.encoder.close()
            self._loaded = None

    def _on_state(self, state: RobotState) -> None:
        self._state = state
        if not self._active:
            return
        if state.control == RobotState.TIMED_OUT:
            self._active.stop("the motors are damped: the bridge timed out")
        try:
            self._commands.publish(self._active.step(state))
        except InputError as error:  # with no commands, the monitor stops the robot
            self.get_logger().error(f"no command: {error}", throttle_duration_sec=5.0)
        self._active.goals.update(state.time, float(rotations.tilt(state.quat)))

    def _on_safety(self, status: SafetyStatus) -> None:
        self._safety = status
        if status.state == SafetyStatus.STOPPED:
            self._stop(f"the motors are damped: {status.reason}")

    def _on_stop(self, _: Trigger.Request, __: Trigger.Response) -> Trigger.Response:
        self._stop("stopped")
        return Trigger.Response(success=True, message="stopped whatever was running")

    def _stop(self, reason: str) -> None:
        if self._active:
            self._active.stop(reason)

    def _on_goal(self, goal: Goal) -> None:
        if not self._active:
            goal.finish(Prompt.Result.NOT_READY, "the controller is not active")
        elif self._safety.state != SafetyStatus.ARMED:
            remedy = "reset" if self._safety.state == SafetyStatus.STOPPED else "arm"
            message = f"the robot is not armed ({self._safety.reason}): run `bfm {remedy}`"
            goal.finish(Prompt.Result.NOT_READY, message)
        else:
            self._active.goals.add(goal)

    def _on_cmd_vel(self, twist: Twist) -> None:
        if self._active:
            self._put(self._active.director.cmd_vel, _checked_velocity, planar_velocity(twist))

    def _on_steering(self, twist: Twist) -> None:
        if self._active:
            self._put(self._active.director.steering, _checked_velocity, planar_velocity(twist))

    def _on_latent(self, message: Float32MultiArray) -> None:
        if self._active:
            self._put(self._active.director.latent, self._active.model.check_latent, message.data)

    def _put(self, stream: Stream, check: Callable[[tuple], Array], values: tuple) -> None:
        try:
            stream.put(self._state.time, check(values))
        except InputError as error:
            self.get_logger().warning(f"ignored a message: {error}", throttle_duration_sec=1.0)


def _checked_velocity(velocity: tuple) -> Array:
    return finite_array(velocity, (3,), "the velocity")


def main() -> int:
    return run_node(Controller)
