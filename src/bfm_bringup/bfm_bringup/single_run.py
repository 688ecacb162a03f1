"""One run from start to finish: the stack, the task and the results."""

import math
import time
from pathlib import Path

from bfm_bringup import results
from bfm_bringup.client import START_TIME, Client
from bfm_bringup.network import private_network
from bfm_bringup.nodes import StackOptions
from bfm_bringup.supervisor import RECORDER, Stack
from bfm_bringup.tasks import Task
from bfm_core.errors import BfmError
from bfm_core.robot import CONTROL_RATE
from bfm_interfaces.msg import GroundTruth
from bfm_ros import qos
from bfm_ros.processes import StopSignals

FINAL_STAND = 1.0  # s; a robot that topples just after its task has not done it
TRUTH = "sim/truth"


def run_once(task: Task, options: StackOptions, folder: Path, video: bool) -> None:
    """Writes the results however the run ends, then raises if it did not succeed."""
    signals = StopSignals()
    truth = results.TruthLog()
    failure: BaseException | None = None
    try:
        _perform(task, options, folder, truth, signals)
        if truth.fell and task.upright:
            raise BfmError("the robot fell")
    except (BfmError, KeyboardInterrupt) as error:
        failure = error
    message = "done" if failure is None else str(failure) or "interrupted"
    summary = {"ok": failure is None, "message": message, "seed": options.seed, **truth.summary()}
    results.write_summary(folder, summary)
    if truth.poses:
        print("ended at x {x:.2f} m, y {y:.2f} m,".format(**summary), end=" ")
        print(f"heading {math.degrees(summary['yaw']):.0f} degrees", flush=True)
    try:
        if video and truth.poses and not signals.received:
            results.write_video(folder, truth.poses, signals.check)
    finally:
        print(f"results in {folder}")
    if failure:
        raise failure


def _perform(
    task: Task, options: StackOptions, folder: Path, truth: results.TruthLog, signals: StopSignals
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
        client.node.create_subscription(GroundTruth, TRUTH, truth.add, qos.EVERY)
        if not client.wait(lambda: truth.poses and _is_recording(client), START_TIME):
            raise BfmError(f"the recorder did not start: see {folder / results.LOG}")
        print(f"the robot stands ready after {time.monotonic() - started:.1f} s", flush=True)
        task.perform(client, on_start=truth.begin)
        last = len(truth.poses) + FINAL_STAND * CONTROL_RATE
        client.wait(lambda: len(truth.poses) >= last, START_TIME)


def _is_recording(client: Client) -> bool:
    """The truth is the last topic that the recorder subscribes to."""
    readers = client.node.get_subscriptions_info_by_topic(TRUTH)
    return any(reader.node_name == RECORDER for reader in readers)
