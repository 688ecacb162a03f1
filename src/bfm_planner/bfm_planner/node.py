"""The planner's node: takes sentences, and steers the controller through their plans."""

import time
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rclpy.node import Node
from sensor_msgs.msg import Image, JointState
from std_srvs.srv import Trigger

from bfm_core.background import in_background
from bfm_core.errors import BfmError, InputError
from bfm_interfaces.action import Instruct, Prompt
from bfm_planner.execution import Execution
from bfm_planner.language.stops import is_stop
from bfm_planner.navigation.link import WorldModelLink
from bfm_planner.plan import ObjectStep
from bfm_planner.planning import SentencePlanner
from bfm_planner.prompt_client import PromptClient
from bfm_planner.senses import Senses
from bfm_planner.settings import Settings
from bfm_planner.skills.step_prompt import StepPrompt
from bfm_ros import qos
from bfm_ros.goals import Goal, serve_goals
from bfm_ros.images import COLOUR_TOPIC
from bfm_ros.messages import from_stamp, read_quaternion, read_vector
from bfm_ros.settings import read_settings
from bfm_ros.spin import run_node

if TYPE_CHECKING:
    from bfm_planner.backends.groot import PolicyRun

Result = Instruct.Result
QUICK_THOUGHT = 0.5  # s after which planning holds the controller, so that a stop reaches it


@dataclass
class Thought:
    """A sentence that a thread is planning. The running plan goes on until this one is sound."""

    goal: Goal
    outcome: "Future[Execution | PolicyRun]"
    began: float = field(default_factory=time.monotonic)

    def is_slow(self) -> bool:
        return time.monotonic() - self.began > QUICK_THOUGHT


@dataclass
class Job:
    goal: Goal
    execution: "Execution | PolicyRun"


class Planner(Node):
    def __init__(self) -> None:
        super().__init__("planner")
        self._settings = read_settings(self, Settings).with_variables()
        self._senses = Senses(self._settings.silence_timeout)
        self._seeing = WorldModelLink(self, self._settings.silence_timeout)
        self._planner = SentencePlanner(self._settings)
        self._thoughts: list[Thought] = []
        self._job: Job | None = None
        self._hold: PromptClient | None = None
        self._last_odometry: float | None = None
        self._serving = False
        self._controller = ActionClient(self, Prompt, "prompt")
        self._stop = self.create_client(Trigger, "stop")
        self._steering = self.create_publisher(Twist, "steering", qos.RELIABLE)
        self.create_subscription(Odometry, "odom", self._on_odometry, qos.ANY_NEWEST)
        if self._settings.groot_server or self._settings.sends_image:
            self.create_subscription(Image, COLOUR_TOPIC, self._senses.on_image, qos.ANY_NEWEST)
        if self._settings.groot_server:
            self.create_subscription(
                JointState, "joint_states", self._senses.on_joints, qos.ANY_NEWEST
            )
        self.create_timer(0.1, self._watch)

    def _watch(self) -> None:
        if self._last_odometry is None:
            return
        connected = self._controller.server_is_ready() and self._steering.get_subscription_count()
        if connected and self._stop.service_is_ready() and not self._serving:
            # Offered only now, so that a client that has found it can use it.
            serve_goals(self, Instruct, "instruct", self._on_goal)
            self._serving = True
        if self._job and self._job.goal.cancel_requested:
            self._finish(Result.CANCELLED, "cancelled")
        elif time.monotonic() - self._last_odometry > self._settings.silence_timeout:
            self._end_all(Result.NOT_READY, "the odometry has stopped")
        elif not connected:
            self._end_all(Result.NOT_READY, "the controller has gone")
        self._collect_thoughts()

    def _on_goal(self, goal: Goal) -> None:
        if is_stop(goal.request.text):
            self._end_all(Result.STOPPED, "stopped")
            stopped = self._stop.call_async(Trigger.Request())
            stopped.add_done_callback(lambda _: goal.finish(Result.NONE, "done", steps_done=1))
            return
        self._drop_thoughts(len(self._thoughts) - 3, Result.PREEMPTED, "a newer instruction came")
        text, world = goal.request.text, self._seeing.world
        outcome = in_background(lambda: self._planner.execution(text, self._senses, world))
        self._thoughts.append(Thought(goal, outcome))

    def _collect_thoughts(self) -> None:
        for thought in list(self._thoughts):
            if not (thought.goal.cancel_requested or thought.outcome.done()):
                continue
            position = self._thoughts.index(thought)
            del self._thoughts[position]
            if thought.goal.cancel_requested:
                thought.goal.finish(Result.CANCELLED, "cancelled")
            elif error := thought.outcome.exception():
                code = Result.INVALID if isinstance(error, InputError) else Result.FAILED
                thought.goal.finish(code, str(error))
            else:
                self._drop_thoughts(position, Result.PREEMPTED, "a newer instruction took over")
                self._start(Job(thought.goal, thought.outcome.result()))
        if any(map(Thought.is_slow, self._thoughts)) and not self._hold:
            self._play(StepPrompt())
        elif not (self._thoughts or self._job):
            self._release()

    def _drop_thoughts(self, count: int, error_code: int, message: str) -> None:
        for _ in range(count):
            self._thoughts.pop(0).goal.finish(error_code, message)

    def _start(self, job: Job) -> None:
        self._finish(Result.PREEMPTED, "a newer instruction took over", release=False)
        self._job = job
        if any(isinstance(step, ObjectStep) for step in job.execution.steps):
            self._seeing.open()
        self._play(job.execution.prompt)

    def _play(self, prompt: StepPrompt) -> None:
        if not self._hold:
            self._hold = PromptClient(
                self._controller, lambda: self._planner.library.model, self._on_lost
            )
        self._hold.play(prompt)

    def _on_lost(self, hold: PromptClient, error_code: int, message: str) -> None:
        if hold is self._hold:
            self._end_all(error_code, message)  # the two actions' codes are alike

    def _on_odometry(self, odometry: Odometry) -> None:
        self._last_odometry = time.monotonic()
        if self._thoughts:
            self._collect_thoughts()
        now, pose = from_stamp(odometry.header.stamp), odometry.pose.pose
        job, hold = self._job, self._hold
        if hold and hold.played is not None:
            for thought in filter(Thought.is_slow, self._thoughts):
                thought.goal.report(now, description="planning")
        if not (job and hold) or (hold.played is None and not job.execution.has_begun):
            return
        execution = job.execution
        step, number = execution.steps[execution.index], execution.index + 1
        job.goal.report(now, step=number, steps=len(execution.steps), description=str(step))
        position, quat = read_vector(pose.position), read_quaternion(pose.orientation)
        try:
            self._steer(*execution.update(now, position, quat, hold.played))
            hold.play(execution.prompt)
            self._seeing.show_route()
        except BfmError as error:
            self._finish(Result.FAILED, f"step {number} ({step}) failed: {error}")
        if execution.done:
            self._release(keep_playing=execution.prompt.on_floor)
            self._finish(Result.NONE, "done")

    def _steer(self, forward: float, left: float, yaw_rate: float) -> None:
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = map(float, (forward, left, yaw_rate))
        self._steering.publish(twist)

    def _end_all(self, error_code: int, message: str) -> None:
        self._drop_thoughts(len(self._thoughts), error_code, message)
        self._finish(error_code, message)

    def _finish(self, error_code: int, message: str, release: bool = True) -> None:
        job, self._job = self._job, None
        self._seeing.show_route(is_walking=False)
        if release:
            self._release()
        if job:
            job.goal.finish(error_code, message, steps_done=job.execution.index)

    def _release(self, keep_playing: bool = False) -> None:
        hold, self._hold = self._hold, None
        if hold:
            hold.release(keep_playing)


def main() -> int:
    return run_node(Planner)
