"""One run from start to finish: the stack, the task and the results."""

import math
import time
from pathlib import Path

import numpy as np
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from bfm_bringup.client import START_TIME, Client
from bfm_bringup.network import private_network
from bfm_bringup.nodes import StackOptions
from bfm_bringup.supervisor import RECORDER, Stack
from bfm_bringup.vision import prepare_vision, wake_perception
from bfm_cli import results
from bfm_cli.tasks import Task
from bfm_cli.truth import TruthLog
from bfm_core.errors import BfmError
from bfm_core.robot import CONTROL_RATE
from bfm_interfaces.msg import GroundTruth, JointCommand
from bfm_ros import qos
from bfm_ros.control_path import COMMAND
from bfm_ros.processes import StopSignals
from bfm_sim.scene import Scene

FINAL_STAND = 1.0  # s; a robot that topples just after its task has not done it
TRUTH = "sim/truth"


def run_once(task: Task, options: StackOptions, folder: Path, video: bool) -> None:
    """Writes the results however the run ends, then raises if it did not succeed."""
    truth, scene = TruthLog(), Scene(options.scene, options.seed)
    failure: BaseException | None = None
    try:
        try:
            if task.seeks:  # or the simulator would run on, and be recorded, all through a download
                prepare_vision()
        finally:
            signals = StopSignals()  # until now, Ctrl-C cuts a download short
        _perform(task, options, folder, truth, signals)
        if truth.fell and task.upright:
            raise BfmError("the robot fell")
    except (BfmError, KeyboardInterrupt) as error:
        failure = error
    message = "done" if failure is None else str(failure) or "interrupted"
    summary = truth.summary(scene)
    outcome = {"ok": failure is None, "message": message, "seed": options.seed}
    results.write_summary(folder, outcome | summary)
    if truth.poses:
        print("ended at x {x:.2f} m, y {y:.2f} m,".format(**summary), end=" ")
        print(f"heading {math.degrees(summary['yaw']):.0f} degrees", flush=True)
    if truth.touched:
        print(f"the robot touched: {', '.join(truth.touched)}", flush=True)
    try:
        if video and truth.frames and not signals.received:
            results.write_video(folder, scene, truth.frames, signals.check)
    finally:
        print(f"results in {folder}")
    if failure:
        raise failure


def _perform(
    task: Task, options: StackOptions, folder: Path, truth: TruthLog, signals: StopSignals
) -> None:
    def check() -> None:
        signals.check()
        stack.check()

    started = time.monotonic()
    network = private_network()
    print(f"starting the stack on ROS domain {network.domain}", flush=True)
    with (
        network.claim,
        Stack(options, network.variables, folder / results.LOG) as stack,
        Client(network.variables, check) as client,
    ):
        client.wait_until_standing()
        client.action(task.action, task.name)
        if task.seeks:
            wake_perception(client)
        _follow(client, truth, may_lie_down=not task.upright)
        if not client.wait(lambda: truth.poses and _is_recording(client), START_TIME):
            raise BfmError(f"the recorder did not start: see {folder / results.LOG}")
        print(f"the robot stands ready after {time.monotonic() - started:.1f} s", flush=True)
        task.perform(client, on_start=truth.begin)
        last = len(truth.poses) + FINAL_STAND * CONTROL_RATE
        client.wait(lambda: len(truth.poses) >= last, START_TIME)


def _follow(client: Client, truth: TruthLog, may_lie_down: bool) -> None:
    def on_command(message: bytes) -> None:
        if COMMAND.decode(message).floor_work:
            truth.asked_for_the_floor()

    subscribe = client.node.create_subscription
    subscribe(GroundTruth, TRUTH, truth.add, qos.EVERY)
    subscribe(
        JointState, "sim/qpos", lambda m: truth.frames.append(np.array(m.position)), qos.EVERY
    )
    subscribe(String, "sim/touched", lambda m: truth.touched.append(m.data), qos.HISTORY)
    if may_lie_down:
        subscribe(JointCommand, "command", on_command, qos.ANY_EVERY, raw=True)


def _is_recording(client: Client) -> bool:
    """The truth is the last topic that the recorder subscribes to."""
    readers = client.node.get_subscriptions_info_by_topic(TRUTH)
    return any(reader.node_name == RECORDER for reader in readers)
