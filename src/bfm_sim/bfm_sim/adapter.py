"""Makes a G1 of stock unitree_mujoco, so that no other node makes an allowance for it. No I/O."""

import math

import numpy as np

from bfm_bridge.protocol import LOW_CMD, LOW_STATE
from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError

# That simulator holds a torque for a 5 ms step or two, where a motor updates it all the time. More
# damping than this (N m s/rad) oscillates: it is a third of each joint's inertia over the step.
STABLE_KD = robot.per_joint(0.75, hip_pitch=4.0, hip_roll=6.0, hip_yaw=1.4, knee=3.0, waist=3.0)
MAX_KP, MAX_KD = 50 * STABLE_KD, 2.5 * STABLE_KD
SMOOTHING = 0.15  # each state's weight in the speed on which the rest of the damping acts
AT_REST = 0.05  # rad/s over all joints, below which their angles are too coarse to time
LONGEST_STEP = 0.01  # s
PACE_WEIGHT, SLOWEST_PACE = 0.005, 0.2
DITHER = 1e-5  # rad/s; a robot at rest there has no noise, which would pass for frozen sensors


class InferredClock:
    """The simulator's time, which it does not report, and which falls behind the wall's.

    It is how far the joints have moved, over their speed. While they rest, the last pace holds.
    """

    def __init__(self) -> None:
        self._time = self._wall = math.nan
        self._q = np.zeros(robot.NUM_JOINTS)
        self._simulated = self._waited = 0.1  # s, of late

    def update(self, q: Array, dq: Array, wall: float) -> float:
        waited, moved = wall - self._wall, q - self._q
        self._wall, self._q = wall, q.astype(float)
        if math.isnan(waited):
            self._time = wall
        elif dq @ dq > AT_REST**2 and math.isfinite(step := float(moved @ dq / (dq @ dq))):
            step = min(max(step, 0.0), waited + LONGEST_STEP)  # a reset moves them too
            self._simulated += step - PACE_WEIGHT * self._simulated
            self._waited += waited - PACE_WEIGHT * self._waited
            self._time += step
        else:
            self._time += waited * max(self._simulated / self._waited, SLOWEST_PACE)
        return self._time


class G1Adapter:
    """Each method returns a serialised message. One that is damaged raises ProtocolError."""

    def __init__(self) -> None:
        self._command: Array | None = None
        self._speed = np.zeros(robot.NUM_JOINTS)
        self._clock = InferredClock()
        self._rng = np.random.default_rng(0)

    def state(self, message: bytes, wall: float) -> bytes:
        """The simulator's LowState, with a tick, a machine type and a CRC."""
        state = LOW_STATE.decode_unchecked(message)
        motors = state["motor_state"][: robot.NUM_JOINTS]
        if motors["temperature"].any() or motors["vol"].any():
            raise InputError(
                "this lowstate has motor temperatures or voltages, so it is not unitree_mujoco's: "
                "use `bfm up --robot g1` for a robot"
            )
        self._speed += SMOOTHING * (np.nan_to_num(motors["dq"]) - self._speed)
        now = self._clock.update(motors["q"], motors["dq"], wall)
        motors["dq"] += self._rng.normal(0, DITHER, robot.NUM_JOINTS)
        state["imu_state"]["gyroscope"] += self._rng.normal(0, DITHER, 3)
        state["tick"] = round(1000 * now) % 2**32
        state["mode_machine"] = state["mode_machine"] or robot.G1.mode_machine
        return LOW_STATE.encode(state)

    def follow(self, message: bytes) -> None:
        """Take the stack's LowCmd."""
        self._command = LOW_CMD.decode(message)

    def command(self) -> bytes | None:
        """To send after every state: the simulator computes a torque only when a command comes."""
        if self._command is None:
            return None
        command = self._command.copy()
        motors = command["motor_cmd"][: robot.NUM_JOINTS]
        rest = np.clip(motors["kd"], STABLE_KD, MAX_KD) - STABLE_KD
        motors["tau"] += rest * (motors["dq"] - self._speed)
        motors["kp"] = np.minimum(motors["kp"], MAX_KP)
        motors["kd"] = np.minimum(motors["kd"], STABLE_KD)
        return LOW_CMD.encode(command)

    def last_command(self) -> bytes | None:
        """Zero torque, since the simulator holds the last one for ever."""
        return None if self._command is None else LOW_CMD.encode(LOW_CMD.blank())
