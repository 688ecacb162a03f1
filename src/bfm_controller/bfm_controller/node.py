"""The controller: a lifecycle node that answers each RobotState with joint targets."""

import time
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from geometry_msgs.msg import PoseStamped, Twist, TwistStamped
from rclpy.lifecycle import LifecycleNode, LifecycleState, TransitionCallbackReturn
from rclpy.publisher import Publisher
from rclpy.subscription import Subscription
from std_msgs.msg import Float32MultiArray
from std_srvs.srv import Trigger

from bfm_controller.cache_warmup import CacheWarmup
from bfm_controller.control import ControlLoop
from bfm_controller.poses import Locator, read_target
from bfm_controller.prompt_goals import PromptGoals
from bfm_controller.tracing import Tracer
from bfm_controller.worker import Encoder
from bfm_core import Model
from bfm_core.arrays import Array, finite_array
from bfm_core.errors import InputError
from bfm_core.generative.inpainting.contract import PART as INPAINTING
from bfm_core.generative.inpainting.inpainter import network_of
from bfm_core.generative.inpainting.targeting import LIVE_BODIES
from bfm_core.generative.parts import has_part
from bfm_core.generative.tokens.layout import PART as TOKENS
from bfm_core.generative.tokens.task import preload
from bfm_interfaces.action import Prompt
from bfm_interfaces.msg import ControllerTrace, JointCommand, RobotState, SafetyStatus
from bfm_ros import qos
from bfm_ros.control_path import COMMAND, CONTROLLER_PRIORITY, STATE, Control, State, tilt_of
from bfm_ros.goals import Goal, serve_goals
from bfm_ros.log import Log
from bfm_ros.mailbox import Mailbox, served_subscriptions
from bfm_ros.messages import planar_velocity
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node

SUCCESS = TransitionCallbackReturn.SUCCESS
# Each topic's type, and the prompt mux's stream that it feeds.
STREAMS = {
    "cmd_vel": (Twist, "cmd_vel"),
    "cmd_vel_stamped": (TwistStamped, "cmd_vel"),
    "teleop": (Twist, "teleop"),
    "steering": (Twist, "steering"),
    "latent": (Float32MultiArray, "latent"),
    **{f"{body}_target": (PoseStamped, body) for body in LIVE_BODIES},
}
FALLS = ("fall", "getting_up")  # the monitor's names for them
NONSENSE_LENGTH = 2.0  # times the model's bound; shortened, such a latent would still be noise
BY_HAND = "teleoperation took over"
NO_LATENTS = "a real robot takes raw latents or tokens only in a stack started with --allow-latents"


@dataclass(frozen=True)
class Settings:
    model: str = setting("", "Folder of the model bundle; empty for the shipped one")
    autostart: bool = setting(True, "Configure and activate without a lifecycle manager")
    allow_latents: bool = setting(False, "Take the latent topic, and raw latents or tokens")


class Loaded(ControlLoop):
    """All that exists only once the node is configured."""

    def __init__(self, node: LifecycleNode, model: Model, traces: Publisher) -> None:
        super().__init__(model)
        if has_part(model, INPAINTING):
            network_of(model)  # now, and not between two control steps
        if has_part(model, TOKENS):
            preload(model)
        self.cache_warmup = CacheWarmup(node, self.policy.warm_up)
        self.tracer = Tracer(traces, self)
        self.encoder = Encoder(model)
        self.goals = PromptGoals(self.mux, self.encoder)

    def stop(self, reason: str, error_code: int = Prompt.Result.STOPPED) -> None:
        self.goals.end_all(error_code, reason)
        self.mux.stop()


class Controller(LifecycleNode):
    def __init__(self) -> None:
        super().__init__("controller")
        self._settings = read_settings(self, Settings)
        self._log = Log(self)
        self._loaded: Loaded | None = None
        self._active: Loaded | None = None
        self._safety = SafetyStatus(reason="no word from the safety monitor", next_step="start it")
        self._commands = self.create_publisher(JointCommand, "command", qos.RELIABLE)
        self._traces = self.create_publisher(ControllerTrace, "controller_trace", qos.RELIABLE)
        self.create_subscription(
            RobotState, "robot_state", self._on_state, qos.ANY_NEWEST, raw=True
        )
        self.create_subscription(SafetyStatus, "safety_status", self._on_safety, qos.LATCHED)
        self._mailboxes = {
            topic: Mailbox(self, kind, topic) for topic, (kind, _) in STREAMS.items()
        }
        self._locator = Locator(self)
        self.create_service(Trigger, "stop", self._on_stop)
        serve_goals(self, Prompt, "prompt", self._on_goal)
        if self._settings.autostart:
            self._load()  # here a bad bundle ends the process; a transition would swallow it
            self.trigger_configure()
            self.trigger_activate()

    @property
    def subscriptions(self) -> Iterator[Subscription]:
        return served_subscriptions(super().subscriptions)

    @property
    def model(self) -> Model | None:
        return self._loaded.model if self._loaded else None

    def on_configure(self, _: LifecycleState) -> TransitionCallbackReturn:
        try:
            self._load()
        except InputError as error:
            self._log.error(str(error))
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
        if not self._loaded:
            self._loaded = Loaded(self, Model.load(self._settings.model or None), self._traces)

    def _unload(self) -> None:
        if self._loaded:
            self._loaded.encoder.close()
            self._loaded.cache_warmup.close()
            self._loaded = None

    def _on_state(self, message: bytes) -> None:
        came, state, active = time.monotonic(), STATE.decode(message), self._active
        if not state.is_finite:
            return
        if not active:
            self._read_streams(state.time)
            return
        z, command = active.z, COMMAND.encode(active.answer(state))
        self._commands.publish(command)
        self._read_streams(state.time)
        if state.control == Control.TIMED_OUT:
            active.stop("the motors are damped: the bridge timed out")
        active.goals.update(state.time, tilt_of(state.quat))
        self._look_ahead(active, state)
        active.tracer.note(message, z, command, active.goals.begun)
        active.cache_warmup.plan(came)

    def _look_ahead(self, active: Loaded, state: State) -> None:
        mux = active.mux
        if not (mux.is_closed_loop or mux.targets.are_coming(state.time)):
            active.look_ahead(state)
            return
        active.look_ahead(state, self._locator.place(state.time))
        if trouble := mux.failure or mux.note:
            self._log.warning(trouble, subject="behaviour")

    def _read_streams(self, now: float) -> None:
        for topic, mailbox in self._mailboxes.items():
            try:
                message = mailbox.take()
                if message is not None and self._active:
                    stream = self._active.mux.stream(STREAMS[topic][1])
                    stream.put(now, value := self._checked(self._active.model, message))
                    if stream.muted:
                        raise InputError("it was already running at a stop: pause it, or send zero")
                    if topic == "teleop" and value.any():
                        self._active.goals.end_all(Prompt.Result.PREEMPTED, BY_HAND)
            except InputError as error:
                self._log.warning(f"ignored {topic}: {error}", subject=topic)
        # A joystick that is held through a fault or the ramp must not move the robot after it.
        if self._active and self._safety.state not in (SafetyStatus.ARMED, SafetyStatus.DISARMED):
            self._active.mux.stop()

    def _checked(self, model: Model, message: Any) -> Array:
        if isinstance(message, PoseStamped):
            network_of(model)  # refuses a bundle that lacks it
            return read_target(message)
        message = message.twist if isinstance(message, TwistStamped) else message
        if isinstance(message, Twist):
            velocity = finite_array(planar_velocity(message), (3,), "the velocity")
            if velocity.any():
                model.require("velocity")
            return velocity
        if not self._settings.allow_latents:
            raise InputError(NO_LATENTS)
        z = finite_array(message.data, (model.latent_size,), "the latent")
        if np.linalg.norm(z) > NONSENSE_LENGTH * model.latent_max_norm:
            raise InputError("it is far longer than any latent of this model")
        return model.check_latent(z)

    def _on_safety(self, status: SafetyStatus) -> None:
        was_armed, self._safety = self._safety.state == SafetyStatus.ARMED, status
        if was_armed and status.state != SafetyStatus.ARMED and self._active:
            code = Prompt.Result.FAILED if status.fault in FALLS else Prompt.Result.STOPPED
            self._active.stop(f"{status.reason}. Next: {status.next_step}", code)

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
            message = f"the robot takes no prompts: {self._safety.reason}"
            goal.finish(Prompt.Result.NOT_READY, f"{message}. Next: {self._safety.next_step}")
        elif _is_raw(goal.request) and not self._settings.allow_latents:
            goal.finish(Prompt.Result.INVALID, NO_LATENTS)
        else:
            self._active.goals.add(goal)


def _is_raw(prompt: Prompt.Goal) -> bool:
    """Tokens count too: they can spell any latent, and nothing says whose they are."""
    return prompt.kind == Prompt.Goal.LATENTS or len(prompt.tokens) > 0


def main() -> int:
    return run_node(Controller, priority=CONTROLLER_PRIORITY)
