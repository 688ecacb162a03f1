"""A stand-in for Unitree's SDK: Cyclone DDS, its own types and CRC, and none of our code."""

import struct
from dataclasses import dataclass

from cyclonedds.core import Policy, Qos
from cyclonedds.domain import Domain, DomainParticipant
from cyclonedds.idl import IdlStruct
from cyclonedds.idl.annotations import final
from cyclonedds.idl.types import array, float32, int16, int32, int64, sequence, uint8, uint32
from cyclonedds.pub import DataWriter
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic

LOOPBACK_ONLY = """<CycloneDDS><Domain id="any">
  <General>
    <Interfaces><NetworkInterface name="lo"/></Interfaces><AllowMulticast>false</AllowMulticast>
  </General>
  <Discovery>
    <ParticipantIndex>auto</ParticipantIndex><MaxAutoParticipantIndex>30</MaxAutoParticipantIndex>
    <Peers><Peer address="127.0.0.1"/></Peers>
  </Discovery>
</Domain></CycloneDDS>"""


@dataclass
@final
class MotorCmd(IdlStruct, typename="unitree_hg.msg.dds_.MotorCmd_"):
    mode: uint8
    q: float32
    dq: float32
    tau: float32
    kp: float32
    kd: float32
    reserve: uint32


@dataclass
@final
class LowCmd(IdlStruct, typename="unitree_hg.msg.dds_.LowCmd_"):
    mode_pr: uint8
    mode_machine: uint8
    motor_cmd: array[MotorCmd, 35]
    reserve: array[uint32, 4]
    crc: uint32

    def checksum(self):
        packed = struct.pack("<2B2x", self.mode_pr, self.mode_machine)
        for m in self.motor_cmd:
            packed += struct.pack("<B3x5fI", m.mode, m.q, m.dq, m.tau, m.kp, m.kd, m.reserve)
        return bitwise_crc(packed + struct.pack("<4I", *self.reserve))


@dataclass
@final
class IMUState(IdlStruct, typename="unitree_hg.msg.dds_.IMUState_"):
    quaternion: array[float32, 4]
    gyroscope: array[float32, 3]
    accelerometer: array[float32, 3]
    rpy: array[float32, 3]
    temperature: int16


@dataclass
@final
class MotorState(IdlStruct, typename="unitree_hg.msg.dds_.MotorState_"):
    mode: uint8
    q: float32
    dq: float32
    ddq: float32
    tau_est: float32
    temperature: array[int16, 2]
    vol: float32
    sensor: array[uint32, 2]
    motorstate: uint32
    reserve: array[uint32, 4]


@dataclass
@final
class LowState(IdlStruct, typename="unitree_hg.msg.dds_.LowState_"):
    version: array[uint32, 2]
    mode_pr: uint8
    mode_machine: uint8
    tick: uint32
    imu_state: IMUState
    motor_state: array[MotorState, 35]
    wireless_remote: array[uint8, 40]
    reserve: array[uint32, 4]
    crc: uint32

    def checksum(self):
        imu = self.imu_state
        floats = (*imu.quaternion, *imu.gyroscope, *imu.accelerometer, *imu.rpy)
        packed = struct.pack("<2I2B2xI", *self.version, self.mode_pr, self.mode_machine, self.tick)
        packed += struct.pack("<13fh2x", *floats, imu.temperature)
        for m in self.motor_state:
            packed += struct.pack("<B3x4f2h", m.mode, m.q, m.dq, m.ddq, m.tau_est, *m.temperature)
            packed += struct.pack("<f7I", m.vol, *m.sensor, m.motorstate, *m.reserve)
        return bitwise_crc(packed + bytes(self.wireless_remote) + struct.pack("<4I", *self.reserve))


@dataclass
@final
class Request(IdlStruct, typename="unitree_api.msg.dds_.Request_"):
    """With its header flattened, which is the same on the wire."""

    id: int64
    api_id: int64
    lease: int64
    priority: int32
    noreply: bool
    parameter: str
    binary: sequence[uint8]


def bitwise_crc(packed):
    crc = 0xFFFFFFFF
    for (word,) in struct.iter_unpack("<I", packed):
        for bit in range(31, -1, -1):
            feedback = (crc >> 31) ^ (word >> bit & 1)
            crc = (crc << 1 & 0xFFFFFFFF) ^ (0x04C11DB7 * feedback)
    return crc


class Peer:
    QOS = Qos(Policy.Reliability.Reliable(10**9), Policy.History.KeepLast(100))

    def __init__(self, domain):
        self._domain = Domain(domain, LOOPBACK_ONLY)
        self._participant = DomainParticipant(domain)

    def reader(self, topic, kind):
        return DataReader(self._participant, Topic(self._participant, topic, kind), self.QOS)

    def writer(self, topic, kind):
        return DataWriter(self._participant, Topic(self._participant, topic, kind), self.QOS)
