"""Unitree's topics, as a client on another DDS implementation sees them."""

import dataclasses
import time

import cyclone_peer
from cyclone_peer import Peer
from stack_rig import bare_simulator
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.protocol import LOW_CMD, LOW_STATE
from bfm_bringup.client import START_TIME

ELBOW = 18


def assert_same(sample, record):
    names = [field.name for field in dataclasses.fields(sample)]
    assert names == list(record.dtype.names)
    for name in names:
        theirs, ours = getattr(sample, name), record[name]
        if not ours.dtype.names:
            assert ours.tolist() == (list(theirs) if ours.shape else theirs)
        else:
            for pair in zip(theirs, ours, strict=True) if ours.shape else [(theirs, ours)]:
                assert_same(*pair)


def seen_by_both(stack, topic, reader, codec):
    """Ten messages or more. The writers keep only their newest, so either reader may miss some."""
    theirs, ours = {}, {}

    def has_enough():
        theirs.update({each.crc: each for each in reader.take(100) if hasattr(each, "crc")})
        ours.update({int(each["crc"]): each for each in map(codec.decode, stack.seen[topic])})
        stack.seen[topic].clear()
        return len(theirs.keys() & ours.keys()) >= 10

    stack.advance_until(has_enough, limit=600)
    return [(theirs[crc], ours[crc]) for crc in theirs.keys() & ours.keys()]


def test_an_independent_client_agrees_on_every_field_and_checksum(stack):
    peer = Peer(stack.network.domain)
    for topic, kind, codec in (("lowstate", LowState, LOW_STATE), ("lowcmd", LowCmd, LOW_CMD)):
        stack.listen(kind, topic, raw=True)
        reader = peer.reader(f"rt/{topic}", getattr(cyclone_peer, kind.__name__))
        for sample, record in seen_by_both(stack, topic, reader, codec):
            assert sample.crc == sample.checksum()
            assert sample.mode_machine == 5
            assert_same(sample, record)


def elbow_command(torque, mode_machine=5, crc_error=0):
    motors = [cyclone_peer.MotorCmd(0, 0, 0, 0, 0, 0, 0) for _ in range(35)]
    motors[ELBOW] = cyclone_peer.MotorCmd(1, 0, 0, torque, 0, 0, 0)
    command = cyclone_peer.LowCmd(0, mode_machine, motors, [0] * 4, 0)
    command.crc = command.checksum() ^ crc_error
    return command


def test_the_simulator_obeys_only_a_right_command_after_the_release():
    with bare_simulator() as network:
        peer = Peer(network.domain)
        states = peer.reader("rt/lowstate", cyclone_peer.LowState)
        commands = peer.writer("rt/lowcmd", cyclone_peer.LowCmd)
        requests = peer.writer("rt/api/motion_switcher/request", cyclone_peer.Request)

        def elbow_torques(writer, message, until):
            """Repeat the message until the torques seen meanwhile meet the condition."""
            torques, deadline = [], time.monotonic() + START_TIME
            while not until(torques):
                assert time.monotonic() < deadline
                writer.write(message)
                time.sleep(0.02)
                samples = [s for s in states.take(100) if isinstance(s, cyclone_peer.LowState)]
                torques += [sample.motor_state[ELBOW].tau_est for sample in samples]
            return torques

        def long_enough(torques):
            return commands.get_matched_subscriptions() and len(torques) > 40

        assert 5.0 not in elbow_torques(commands, elbow_command(5.0), long_enough)
        release = cyclone_peer.Request(1, 1003, 0, 0, False, "{}", [])
        elbow_torques(requests, release, until=lambda torques: {0.0, 5.0} & set(torques))
        elbow_torques(commands, elbow_command(6.0), until=lambda torques: 6.0 in torques)
        for wrong in (elbow_command(7.0, crc_error=1), elbow_command(7.0, mode_machine=11)):
            assert set(elbow_torques(commands, wrong, long_enough)) == {6.0}
