"""`bfm up --robot unitree-mujoco`, with a peer that speaks as that simulator does."""

import time
from contextlib import contextmanager

import cyclone_peer
import pytest
from test_commands import home, started  # noqa: F401
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.protocol import LOW_CMD, LOW_STATE, position_command
from bfm_bringup import network
from bfm_bringup.client import START_TIME, connect
from bfm_ros import qos

ALL_BUT_THE_ADAPTER = "controller,bridge,safety,odometry,perception,planner,teleop,viewer"


@contextmanager
def adapted(monkeypatch, temperature):
    """Yields `up`, a function that exchanges messages, and what each side has received."""
    theirs = network.private_network()
    monkeypatch.setenv("ROS_DOMAIN_ID", str(theirs.domain))
    peer = cyclone_peer.Peer(theirs.domain)
    writer = peer.writer("rt/lowstate", cyclone_peer.LowState)
    reader = peer.reader("rt/lowcmd", cyclone_peer.LowCmd)
    imu = cyclone_peer.IMUState([1, 0, 0, 0], [0] * 3, [0] * 3, [0] * 3, 0)
    motor = cyclone_peer.MotorState(0, 0.25, 0, 0, 0, [temperature] * 2, 0, [0] * 2, 0, [0] * 4)
    state = cyclone_peer.LowState([0] * 2, 0, 0, 0, imu, [motor] * 35, [0] * 40, [0] * 4, 0)
    states, commands = [], []
    arguments = ("up", "--robot", "unitree-mujoco", "--without", ALL_BUT_THE_ADAPTER)
    with theirs.claim, started(*arguments, until="looking for") as up, connect() as client:
        client.node.create_subscription(LowState, "lowstate", states.append, qos.EVERY, raw=True)
        publisher = client.node.create_publisher(LowCmd, "lowcmd", qos.RELIABLE)

        def exchange_until(condition):
            def exchange():
                publisher.publish(LOW_CMD.encode(position_command(5, 0.5, 20.0, 0.5)))
                writer.write(state)
                commands.extend(each for each in reader.take(100) if hasattr(each, "crc"))
                time.sleep(0.005)  # its period
                return condition()

            assert client.wait(exchange, START_TIME)

        yield up, exchange_until, states, commands


def test_states_come_sealed_and_commands_go_back(monkeypatch):
    with adapted(monkeypatch, temperature=0) as (_, exchange_until, states, commands):
        exchange_until(lambda: states and commands)
    state = LOW_STATE.decode(states[-1])
    assert (state["mode_machine"], state["motor_state"]["q"][0]) == (5, 0.25)
    assert (commands[-1].motor_cmd[0].q, commands[-1].motor_cmd[0].kp) == (0.5, 20.0)


def test_a_sender_with_real_motors_gets_nothing(monkeypatch, capfd):
    with adapted(monkeypatch, temperature=30) as (up, exchange_until, states, commands):
        exchange_until(lambda: up.poll() is not None)
    assert (up.returncode, states, commands) == (1, [], [])
    assert "not unitree_mujoco's" in capfd.readouterr().err


@pytest.mark.parametrize("chosen", ["", "0"])
def test_it_stays_on_the_loopback_and_off_a_robots_domain(monkeypatch, chosen):
    monkeypatch.setenv("ROS_DOMAIN_ID", chosen)
    monkeypatch.delenv("RMW_IMPLEMENTATION", raising=False)
    reach = network.unitree_mujoco_network()
    with reach.claim, open(reach.variables["FASTRTPS_DEFAULT_PROFILES_FILE"]) as profile:
        assert "<interfaceWhiteList><address>127.0.0.1</address></" in profile.read()
    assert reach.unitree_domain == 1
    assert reach.domain in network.USUAL_DOMAINS
