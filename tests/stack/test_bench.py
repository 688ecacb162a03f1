"""`bfm bench` judges speed, which no test may; these only see that its instruments are true."""

import math

import pytest
from stack_rig import bare_simulator
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.protocol import LOW_CMD, LOW_STATE
from bfm_bringup.client import START_TIME, Client
from bfm_bringup.nodes import NodeSpec, StackOptions
from bfm_bringup.supervisor import Stack
from bfm_cli.cli import main
from bfm_core import Model
from bfm_eval.realtime.figures import Figure
from bfm_eval.realtime.latency import is_policys, period_starts
from bfm_eval.realtime.rig import Tap


def test_the_baseline_sends_sound_commands_after_their_states():
    plain = NodeSpec("bfm_eval", "plain", "bfm_eval.realtime.plain_node")
    with (
        bare_simulator() as network,
        Stack(StackOptions(), network.variables, nodes=[plain]),
        Client(network.variables) as client,
        client.quiet_node() as quiet,
    ):
        taps = Tap(quiet, LowState, "lowstate"), Tap(quiet, LowCmd, "lowcmd")
        states, commands = [], []

        def enough():
            states.extend(taps[0].take())
            commands.extend(each for each in taps[1].take() if is_policys(each[0]))
            return min(len(states), len(commands)) > 20

        assert client.wait(enough, START_TIME)
    message, sent, came = commands[-1]
    assert LOW_CMD.decode(message)["motor_cmd"]["kp"][:29] == pytest.approx(Model.load().kp)
    assert LOW_STATE.decode(states[0][0])["mode_machine"] == 5
    assert states[0][1] < sent <= came < sent + START_TIME


def test_a_period_starts_once_though_its_tick_comes_twice():
    assert period_starts([(19, 0.0), (20, 0.1), (20, 0.2), (21, 0.3), (41, 0.4)]) == [0.1, 0.4]


def test_a_figure_is_judged_against_its_target():
    verdicts = [Figure("delay", value, "<=", 100).met for value in (100, 101, math.inf, math.nan)]
    assert verdicts == [True, False, False, False]
    assert "MISSED" in str(Figure("delay", 101, "<=", 100))
    assert Figure("rate", 3).met is None


def test_an_unknown_part_is_refused(capsys):
    assert main(["bench", "speed"]) == 2
    assert "the parts are latency" in capsys.readouterr().err
