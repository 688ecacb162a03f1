"""The report's head and steps, on short bags that are written message by message."""

import re
from contextlib import closing

import pytest
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import Twist
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from bfm_core import robot
from bfm_interfaces.msg import ControllerTrace, GoalEvent, GroundTruth, RobotState, SafetyStatus
from bfm_safety.machine import Mode
from bfm_tools.bags.reader import Bag
from bfm_tools.bags.writer import BagWriter
from bfm_tools.report.page import Report


def safety(mode, fault=""):
    return "safety_status", SafetyStatus(state=mode, fault=fault, faults=[fault], reason=fault)


def fault(name, state):
    summary = DiagnosticStatus(name="/safety", values=[KeyValue(key="state", value=state)])
    entry = DiagnosticStatus(name=f"/safety: {name}", level=DiagnosticStatus.ERROR)
    return "diagnostics", DiagnosticArray(status=[summary, entry])


def goal(text, outcome="", number=1, topic="goal_events"):
    return topic, GoalEvent(action="instruct", number=number, outcome=outcome, text=text)


def truth(time, x=0.0, fallen=False):
    qpos = [x, 0.0, 0.1 if fallen else 0.78, *robot.stand_qpos()[3:]]
    return "sim/truth", GroundTruth(time=float(time), qpos=qpos, fallen=fallen)


START = [
    ("robot_state", RobotState(quat=[1.0, 0.0, 0.0, 0.0])),
    safety(Mode.DISARMED, "stale_state"),
    fault("controller_silent", "disarmed"),
    safety(Mode.ARMED),
]
FLOOR_WORK = "controller_trace", ControllerTrace(floor_work=True)
DONE = [goal("text: wave", number=7), goal("done", "NONE", 7)]
FAILED = [goal("text: walk 2 m"), goal("blocked by a wall", "FAILED")]
FALL = [safety(Mode.HOLDING, "getting_up"), safety(Mode.ARMED)]
NOT_RECORDING = DiagnosticStatus(name="/recorder: not_recording", level=b"\2", message="no room")
STOPPED_RECORDER = "diagnostics", DiagnosticArray(status=[NOT_RECORDING])
REST = [safety(Mode.LOWERING, "rest"), fault("rest", "lowering"), safety(Mode.STOPPED, "rest")]


def report_of(folder, messages, period=1.0):
    with closing(BagWriter(folder / "bag")) as bag:
        topics = {}
        for index, (name, message) in enumerate(messages):
            kind = f"{type(message).__module__.split('.')[0]}/msg/{type(message).__name__}"
            if name not in topics:
                topics[name] = bag.add_topic(f"/{name}", kind, False)
            bag.write(topics[name], int(index * period * 1e9), serialize_message(message))
    return Report(Bag(folder))


@pytest.mark.parametrize(
    ("messages", "level", "headline"),
    [
        ([*FAILED, *FALL, *DONE], "error", "The robot fell at 0:06"),
        ([truth(0), truth(1, fallen=True), *DONE], "error", "The robot fell at 0:05"),
        ([*FAILED, safety(Mode.STOPPED, "estop")], "error", "Stopped at 0:06.00: estop"),
        ([safety(Mode.STOPPED, "disarm")], "error", "Stopped at 0:04.00: disarm"),
        ([*FAILED, *DONE], "error", '"walk 2 m", begun at 0:04.00: blocked by a wall'),
        ([*DONE, STOPPED_RECORDER], "error", "recording was cut short"),
        ([goal("too far", "FAILED")], "error", "failed: too far"),
        ([("guard_status", String(data="blocked by a step"))], "warn", "blocked by a step"),
        ([*DONE, goal("text: walk 2 m")], "warn", "no result"),
        ([goal("text: fly"), goal("I cannot", "INVALID")], "warn", "refused: I cannot"),
        ([safety(Mode.HOLDING, "target_jump"), safety(Mode.ARMED)], "warn", "target_jump"),
    ],
)
def test_the_headline_is_the_worst_that_happened(tmp_path, messages, level, headline):
    report = report_of(tmp_path, START + messages)
    assert headline in report.findings[0].text
    assert f'<div class="findings {level}">' in report.html()


@pytest.mark.parametrize(
    "messages",
    [
        DONE,
        [truth(0), FLOOR_WORK, truth(1, fallen=True), truth(2, fallen=True), truth(3)],
        [truth(0), *REST, truth(1, fallen=True)],
    ],
    ids=["a task", "lying down", "a rest"],
)
def test_an_orderly_run_shows_no_red_and_no_amber(tmp_path, messages):
    page = report_of(tmp_path, START + messages).html()
    assert not re.search(r'class="[^"]*(error|warn)', page)


def test_getting_up_after_a_reset_is_no_fall(tmp_path):
    assert not report_of(tmp_path, [*START, *REST, safety(Mode.ARMED), *FALL]).events.falls


def test_a_robot_that_was_never_armed_is_not_reported_as_well(tmp_path):
    assert (
        "never shows the robot armed: stale_state"
        in report_of(tmp_path, START[:3]).findings[0].text
    )


def test_each_step_and_each_drive_has_a_row_with_its_end(tmp_path):
    def walk(start):
        return [truth(start + step, x=start + step / 10) for step in range(1, 11)]

    messages = [*START, truth(0), goal("1/2 walk", topic="steps"), goal("text: walk twice")]
    messages += [*walk(0), goal("2/2 walk on", topic="steps"), *walk(1), goal("stuck", "FAILED")]
    messages += [("teleop", Twist())] * 3
    page = report_of(tmp_path, messages, period=0.1).html()
    rows = re.findall(r"<td>([^<]*)</td><td>([^<]*)</td><td>x (\S+) m", page)
    assert rows == [
        ("1/2 walk", "done", "1.00"),
        ("2/2 walk on", "failed: stuck", "2.00"),
        ("driven by teleop", "", "2.00"),
    ]
    assert "End pose, by the simulator</td><td>x 2.00 m, y 0.00 m" in page and "<svg" in page
