"""A sample of `bfm eval safety`: every scenario once."""

import re
from itertools import cycle
from pathlib import Path

import numpy as np
import pytest

from bfm_eval.inprocess.stack import InProcessStack
from bfm_eval.safety import episodes
from bfm_eval.safety.activities import ACTIVITIES, trajectory
from bfm_eval.safety.scenarios import SCENARIOS, Scenario
from bfm_safety.faults import Fault, Response


def run(model, name, activity="standing"):
    rng = np.random.default_rng(1)
    return episodes.fault_episode(model, name, trajectory(activity, model, rng), seed=1)


@pytest.mark.parametrize(("name", "activity"), list(zip(SCENARIOS, cycle(ACTIVITIES))))
def test_the_response_is_the_tables(model, name, activity):
    record = run(model, name, activity)
    assert not any(record[key] for key in ("wrong", "false_alarms", "bad_commands", "fell")), record
    assert (record["landing_speed"] or 0) < 1.5
    assert not record["hand_force"]


@pytest.mark.parametrize("fault", episodes.ARMING_FAULTS, ids=lambda fault: fault.label)
def test_arming_is_refused(model, fault):
    record = episodes.arming_episode(model, fault, seed=1)
    assert not (record["wrong"] or record["bad_commands"]), record


def test_no_fault_is_left_out():
    caused = {scenario.fault for scenario in SCENARIOS.values()}
    assert caused | set(episodes.ARMING_FAULTS) == set(Fault)


def test_the_campaign_notices_a_monitor_that_misses_a_fault_or_a_limit(model, monkeypatch):
    monkeypatch.setitem(SCENARIOS, "nothing", Scenario(Fault.MOTOR_HOT, lambda *_: None))
    assert run(model, "nothing")["wrong"] == "not noticed"
    monkeypatch.setitem(episodes.MODES, Response.DAMP, episodes.Mode.HOLDING)
    assert run(model, "estop")["wrong"] == "stopped instead"

    monkeypatch.setattr("bfm_safety.command_mux.bounded", lambda command, _: (command, ""))
    loop = InProcessStack(model)
    loop.tamper = lambda command: command._replace(q=command.q + np.eye(29)[-1])
    loop.run(1.2)
    assert "a torque out of limits" in loop.violations[0]


def test_the_manual_has_the_same_table():
    manual = (Path(__file__).resolve().parents[2] / "docs" / "safety.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| (warn|refuse|hold|lower|damp) \|", manual, re.MULTILINE)
    assert rows == [(fault.label, fault.response.name.lower()) for fault in Fault]
