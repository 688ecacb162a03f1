"""The planner's node: takes sentences, and steers the controller through their plans."""

import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.node import Node
from rclpy.task import Future

from bfm_core.errors import BfmError, InputError
from bfm_interfaces.action import Instruct, Prompt
from bfm_planner.execution import Execution
from bfm_planner.language import parse
from bfm_ros import qos
from bfm_ros.goals import Goal, serve_goals
from bfm_ros.messages import read_quaternion
from bfm_ros.settings import read_settings, setting
from bfm_ros.spin import run_node

Result = Instruct.Result


@dataclass(frozen=True)
class Settings:
    silence_timeout: float = setting(15.0, "Fail a plan after this many seconds without odometry")


@dataclass
class Job:
    """A plan, and the steered prompt through which it holds the controller."""

    goal: Goal
    execution: Execution
    prompt: ClientGoalHandle | None = None
    has_control: bool = False


class Planner(Node):
    def __init__(self) -> None:
        super().__init__("planner")
        self._settings = read_settings(self, Settings)
        self._job: Job | None = None
        self._last_odometry: float | None = None
        self._serving = False
        self._controller = ActionClient(self, Prompt, "prompt")
        self._steering = self.create_publisher(Twist, "steering", qos.RELIABLE)
        self.create_subscription(Odometry, "odom", self._on_odometry, qos.ANY_NEWEST)
        self.create_timer(0.1, self._watch)

    def _watch(self) -> None:
        if self._last_odometry is None:
            return
        connected = self._controller.server_is_ready() and self._steering.get_subscription_count()
        if connected and not self._serving:
            # Offered only now, so that a client that has found it can use it.
            serve_goals(self, Instruct, "instruct", self._on_goal)
            self._serving = True
        if self._job and self._job.goal.cancel_requested:
            self._finish(Result.CANCELLED, "cancelled")
        elif time.monotonic() - self._last_odometry > self._settings.silence_timeout:
            self._finish(Result.NOT_READY, "the odometry has stopped")
        elif not connected:
            self._finish(Result.NOT_READY, "the controller has gone")

    def _on_goal(self, goal: Goal) -> None:
        try:
            steps = parse(goal.request.text)
        except InputError as error:
            goal.finish(Result.INVALID, str(error))
            return
        self._finish(Result.PREEMPTED, "a newer instruction took over")
        self._job = job = Job(goal, Execution(steps))
        sent = self._controller.send_goal_async(
            Prompt.Goal(kind=Prompt.Goal.STEER), feedback_callback=partial(self._on_feedback, job)
        )
        sent.add_done_callback(partial(self._on_prompt_accepted, job))

    def _on_prompt_accepted(self, job: Job, sent: Future) -> None:
        job.prompt = prompt = sent.result()
        prompt.get_result_async().add_done_callback(partial(self._on_prompt_ended, job))
        if job is not self._job:
            prompt.cancel_goal_async()

    def _on_feedback(self, job: Job, _: Prompt.Impl.FeedbackMessage) -> None:
        job.has_control = True

    def _on_prompt_ended(self, job: Job, ended: Future) -> None:
        job.prompt = None
        if job is self._job:
            result = ended.result().result
            self._finish(result.error_code or Result.FAILED, result.message)  # the codes are alike

    def _on_odometry(self, odometry: Odometry) -> None:
        self._last_odometry = time.monotonic()
        job = self._job
        if not (job and job.has_control):
            return
        stamp, pose = odometry.header.stamp, odometry.pose.pose
        now = stamp.sec + stamp.nanosec / 1e9
        execution = job.execution
        step, number = execution.steps[execution.index], execution.index + 1
        job.goal.report(now, step=number, steps=len(execution.steps), description=str(step))
        position = np.array([pose.position.x, pose.position.y])
        try:
            self._steer(*execution.update(now, position, read_quaternion(pose.orientation)))
        except BfmError as error:
            self._finish(Result.FAILED, f"step {number} ({step}) failed: {error}")
        if execution.done:
            self._finish(Result.NONE, "done")

    def _steer(self, forward: float, left: float, yaw_rate: float) -> None:
        twist = Twist()
        twist.linear.x, twist.linear.y, twist.angular.z = map(float, (forward, left, yaw_rate))
        self._steering.publish(twist)

    def _finish(self, error_code: int, message: str) -> None:
        job, self._job = self._job, None
        if job:
            if job.prompt:
                job.prompt.cancel_goal_async()
            job.goal.finish(error_code, message, steps_done=job.execution.index)


def main() -> int:
    return run_node(Planner)
