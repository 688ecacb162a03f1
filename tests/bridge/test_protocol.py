import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rclpy.serialization import deserialize_message, serialize_message
from unitree_hg.msg import LowCmd, LowState

from bfm_bridge.crc import unitree_crc
from bfm_bridge.protocol import (
    LOW_CMD,
    LOW_STATE,
    ProtocolError,
    damping_command,
    position_command,
)


def crc_of(codec, record):
    return int.from_bytes(codec.encode(record)[-4:], "little")


def test_known_checksums():
    moving = position_command(11, np.arange(29) / 8, 40.0, 2.0)
    moving["motor_cmd"]["dq"][:29], moving["motor_cmd"]["tau"][:29] = -0.5, 0.25
    assert crc_of(LOW_CMD, LOW_CMD.blank()) == 0xFE172F9F
    assert crc_of(LOW_CMD, damping_command(5)) == 0xE61896D2
    assert crc_of(LOW_CMD, moving) == 0xB55428DD
    assert crc_of(LOW_STATE, LOW_STATE.blank()) == 0xD64BB04A


@given(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=20))
def test_the_fast_checksum_equals_the_bitwise_one(words):
    crc = 0xFFFFFFFF
    for word in words:
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 ^ (0x04C11DB7 if crc >> 31 else 0)) & 0xFFFFFFFF
    assert unitree_crc(np.array(words, "<u4").tobytes()) == crc


def test_records_have_the_size_of_the_c_structs():
    assert (LOW_CMD.dtype.itemsize, LOW_STATE.dtype.itemsize) == (1004, 2092)


def randomise(record, rng):
    for name in record.dtype.names:
        if record[name].dtype.names:
            randomise(record[name], rng)
        else:
            record[name] = rng.uniform(1, 250, record[name].shape)


def assert_same(record, message):
    assert list(record.dtype.names) == list(message.get_fields_and_field_types())
    for name in record.dtype.names:
        ours, theirs = record[name], getattr(message, name)
        if not ours.dtype.names:
            np.testing.assert_array_equal(ours, theirs)
        elif ours.shape:
            for pair in zip(ours, theirs, strict=True):
                assert_same(*pair)
        else:
            assert_same(ours, theirs)


@pytest.mark.parametrize(("codec", "kind"), [(LOW_CMD, LowCmd), (LOW_STATE, LowState)])
def test_every_field_agrees_with_the_generated_message(codec, kind):
    record = codec.blank()
    randomise(record, np.random.default_rng(0))
    message = deserialize_message(codec.encode(record), kind)
    record["crc"] = message.crc
    assert_same(record, message)
    assert codec.decode(serialize_message(message)) == record


@pytest.mark.parametrize(
    "damage",
    [
        lambda good: good[:-1],
        lambda good: b"",
        lambda good: b"\0\0" + good[2:],
        lambda good: good[:20] + b"\1" + good[21:],
    ],
)
def test_a_damaged_message_is_refused(damage):
    with pytest.raises(ProtocolError):
        LOW_STATE.decode(damage(LOW_STATE.encode(LOW_STATE.blank())))
