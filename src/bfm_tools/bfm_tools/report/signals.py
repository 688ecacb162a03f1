"""The curves of a report, gathered in little memory while a bag streams past."""

import math
from array import array
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import numpy as np

from bfm_core import robot, rotations
from bfm_core.arrays import Array
from bfm_ros.control_path import STATE
from bfm_ros.messages import read_quaternion
from bfm_tools.bags.reader import Record

BATCH = 5000  # states that are worked on at once
THINNING = 5  # of the traces and the odometry, one in so many is read


class Signals:
    """`curves` holds times and values in turn. The other arrays have one entry for each joint."""

    TOPICS = ("robot_state", "controller_trace", "odom")

    def __init__(self, on_floor_work: Callable[[], None], plays_motion: Callable[[], bool]) -> None:
        self._on_floor_work, self._plays_motion = on_floor_work, plays_motion
        self._routes: dict[str, array] = defaultdict(lambda: array("d"))
        self.curves: dict[str, array] = defaultdict(lambda: array("d"))
        self.states = 0
        self.peak_torque, self.peak_heat = np.zeros((2, robot.NUM_JOINTS))
        self._torque_squares = np.zeros(robot.NUM_JOINTS)
        self._batch: list[Record] = []
        self._newest: Record | None = None
        self._seen: dict[str, int] = defaultdict(int)
        self._state_made = math.nan

    @property
    def rms_torque(self) -> Array:
        return np.sqrt(self._torque_squares / self.states)

    def curve(self, name: str) -> Array:
        """Rows of a time and a value."""
        return np.array(self.curves[name]).reshape(-1, 2)

    def route(self, name: str) -> Array:
        """Of "odom" or "sim/truth": rows of time, x, y and heading, in s, m and rad."""
        rows = np.array(self._routes[name]).reshape(-1, 7)
        rows = rows[(np.abs(rows) < 1e6).all(axis=1)]
        return np.column_stack([rows[:, :3], rotations.twist(rows[:, 3:])])

    def sim_truth(self, time: float, truth: Any) -> None:
        self._routes["sim/truth"].extend((time, *truth.qpos[:2], *truth.qpos[3:7]))

    def take(self, record: Record) -> None:
        if record.topic == "robot_state":
            self._newest = record
            self._batch.append(record)
            if len(self._batch) == BATCH:
                self.finish()
            return
        self._seen[record.topic] += 1
        if self._seen[record.topic] % THINNING == 1:
            read = self._read_odometry if record.topic == "odom" else self._read_trace
            read(record.time, record.decoded())

    def monitor_trace(self, time: float, trace: Any) -> None:
        for kind, wall, age in zip(trace.kinds, trace.walls, trace.values, strict=True):
            if kind == "state":
                self._state_made = wall - age
            elif kind == "command":
                when = time - (trace.walls[-1] - wall)  # a trace is sent after its last input
                self.curves["latency"].extend((when, 1000 * (wall - self._state_made)))

    def finish(self) -> None:
        """Works in the states that are still waiting."""
        batch, self._batch = self._batch, []
        if not batch:
            return
        bodies = b"".join(STATE.body(record.data) for record in batch)
        if len(bodies) != len(batch) * STATE.dtype.itemsize:
            raise min(batch, key=lambda record: len(record.data)).misfit()
        states, times = np.frombuffer(bodies, STATE.dtype), [record.time for record in batch]
        torque = np.abs(np.nan_to_num(states["tau"].astype(float), posinf=0, neginf=0))
        self.states += len(batch)
        self._torque_squares += (torque**2).sum(axis=0)
        self.peak_torque = np.maximum(self.peak_torque, torque.max(axis=0))
        self.peak_heat = np.maximum(self.peak_heat, states["winding_temperature"].max(axis=0))
        shares = 100 * torque / robot.TORQUE_LIMIT
        for name, values in {
            "legs": shares[:, robot.LEGS].max(axis=1),
            "waist and arms": shares[:, robot.LEGS.stop :].max(axis=1),
            "winding": states["winding_temperature"].max(axis=1),
            "casing": states["casing_temperature"].max(axis=1),
            "tilt": np.degrees(rotations.tilt(states["quat"].astype(float))),
            "battery": states["battery"],
        }.items():
            self.curves[name].frombytes(np.column_stack([times, values]).tobytes())

    def _read_odometry(self, time: float, odometry: Any) -> None:
        twist, pose = odometry.twist.twist, odometry.pose.pose
        position, quat = pose.position, read_quaternion(pose.orientation)
        self._routes["odom"].extend((time, position.x, position.y, *quat))
        self._add(time, forward=twist.linear.x, left=twist.linear.y, turn=twist.angular.z)

    def _read_trace(self, time: float, trace: Any) -> None:
        if trace.floor_work:
            self._on_floor_work()
        # In a motion it is only the correction that keeps the robot on its route.
        forward, left, turn = [math.nan] * 3 if self._plays_motion() else trace.velocity
        self._add(time, asked_forward=forward, asked_left=left, asked_turn=turn)
        if len(trace.target_pose) == robot.NUM_JOINTS and self._newest:
            squares = (trace.target_pose - self._newest.decoded().q) ** 2
            legs, upper = np.split(squares, [robot.LEGS.stop])
            self._add(time, leg_error=legs.mean() ** 0.5, upper_error=upper.mean() ** 0.5)

    def _add(self, time: float, **values: float) -> None:
        for name, value in values.items():
            self.curves[name].extend((time, value))
