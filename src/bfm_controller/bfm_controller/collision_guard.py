"""Keeps whatever moves the robot off what it has seen, and stops it at what it has not. No ROS."""

import math

import numpy as np

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_controller.obstacles import Hit, Obstacles, described
from bfm_controller.progress import ProgressChecker
from bfm_controller.prompt_mux import PromptMux
from bfm_core import Model, rotations
from bfm_core.arrays import Array
from bfm_core.robot import CONTROL_RATE
from bfm_core.robot.kinematics import HANDS, forward_kinematics
from bfm_core.surroundings import OccupancyMap
from bfm_ros.control_path import PERIOD, Control, State, tilt_of
from bfm_ros.odometry import OdometryMonitor, Pose

BRAKING, REACTION_TIME = 1.2, 0.5  # m/s^2 and s that a stop is taken to need
COASTING_TIME = 0.4  # s by which the robot lags a change of velocity
CREEP = 0.08  # m/s; slower, it does not walk
SMOOTHING = 0.4  # s over which the velocity that a latent asks for is averaged
STILL_SPEED = 0.15  # m/s of that, below which a prompt stays where it is
HORIZON = 1.8  # s of a preview that must be clear
HELD_TIME = 1.0  # s for which a walk may be held back, and may yet turn away, before it fails
TURNING = 0.3  # rad/s
OLDEST_MAP, LOST_MAP = 1.0, 5.0  # s after which the robot waits for a new one, and gives that up
_EVERY = 5  # control steps between two looks at the limbs
_UPRIGHT_TILT = 0.8  # rad


class CollisionGuard:
    """Call `check` in each control step, and let the mux pass its velocities through `limit`.

    `status` says why the robot is being held back, if it is.
    """

    def __init__(self, model: Model, odometry: OdometryMonitor) -> None:
        self.status = ""
        self.is_moving = False
        self._odometry, self._read_velocity = odometry, model.velocity_reader()
        self._obstacles: Obstacles | None = None
        self._map_time: float | None = None  # while there is a camera
        self._epoch = self._steps = 0
        self._pose: Pose | None = None
        self._heading, self._hands = 0.0, np.zeros((0, 3))
        self._progress = ProgressChecker()
        self._wanted = np.zeros(2)
        self._barred: tuple[complex, Array] | None = None  # a direction, and where it was met
        self._held, self._held_for, self._last_asked = "", 0.0, -math.inf

    @property
    def map_age(self) -> float:
        """In s; 0 with no camera."""
        return 0.0 if self._map_time is None else self._odometry.clock.now - self._map_time

    @property
    def awaits_map(self) -> bool:
        return self._map_time is not None and (self._obstacles is None or self.map_age > OLDEST_MAP)

    def on_map(self, heights: OccupancyMap) -> None:
        """Its time is a stamp."""
        moment = self._odometry.clock.find(heights.time)
        if moment and moment.time > self._odometry.since:
            self._obstacles, self._map_time = Obstacles(heights), moment.time

    def limit(self, velocity: Array) -> Array:
        """Slowed so that the robot can stop short. It may always turn, and move away."""
        if (speed := math.hypot(*velocity[:2])) < CREEP / 2:
            return velocity
        self._last_asked, self.is_moving = self._odometry.clock.now, True
        allowed, reason = self._allowed_speed(self._to_odom(velocity[:2] / speed))
        if allowed >= speed:
            return velocity
        if allowed < CREEP:
            allowed, self._held = 0.0, reason
            is_patient = abs(velocity[2]) > TURNING or self.awaits_map
            self._held_for += PERIOD / (4 if is_patient else 1) * (not self.awaits_map)
        return velocity * (allowed / speed, allowed / speed, 1.0)

    def check(self, state: State, pose: Pose | None, mux: PromptMux, z: Array) -> str:
        """Why the prompt or the stream of latents must end, if it must."""
        held, self._held = self._held, ""
        self._held_for *= bool(held)
        was_moving, self.is_moving = self.is_moving, False
        self._sense(state, pose)
        reason = self._lost_map(was_moving, mux) or self._check_motion(state, mux, z)
        if self._held_for > HELD_TIME and mux.trajectory:
            reason = reason or held
        self.status = f"blocked: {reason or held}" if reason or held else ""
        return self.status if reason else ""

    def _sense(self, state: State, pose: Pose | None) -> None:
        self._pose, self._steps = pose, self._steps + 1
        if self._epoch != self._odometry.epoch:
            self._epoch, self._obstacles, self._barred = self._odometry.epoch, None, None
            self._progress.reset()
        if not pose:
            self._map_time = None if self._map_time is None else state.time
            return
        self._heading = float(rotations.twist(pose.quat))
        if self._barred:
            has_left = math.dist(self._barred[1], pose.position[:2]) > 0.5
            if has_left or state.time - self._last_asked > 0.5:  # it may try again
                self._barred = None
        if self._obstacles and self._steps % _EVERY == 0 and state.time - self._last_asked < 0.5:
            qpos = np.concatenate([pose.position * (0, 0, 1), pose.quat, state.q])
            self._hands = forward_kinematics(qpos).points(np.array(HANDS), _FINGERS)

    def _lost_map(self, was_moving: bool, mux: PromptMux) -> str:
        """The robot stops once, so that someone decides to go on without its camera."""
        if self.map_age <= LOST_MAP:
            return ""
        self._map_time = None
        if was_moving and not mux.trajectory:
            mux.stop()
        return "the camera's map has stopped" if was_moving else ""

    def _check_motion(self, state: State, mux: PromptMux, z: Array) -> str:
        pose, trajectory = self._pose, mux.trajectory
        poses = _coming_poses(trajectory, mux.played)
        is_limited = mux.asked is not None and not mux.is_closed_loop
        wanted = self._wanted_velocity(mux, z, poses, is_limited)
        self._wanted += PERIOD / SMOOTHING * (wanted - self._wanted)
        speed = math.hypot(*self._wanted)
        is_free_running = bool(trajectory or mux.following_latents) and not is_limited
        self.is_moving = is_free_running and (speed > STILL_SPEED or poses is not None)
        if pose and state.control == Control.COMMANDED and tilt_of(state.quat) < _UPRIGHT_TILT:
            is_overlaid = bool(trajectory and trajectory.steered and trajectory.latents[-1].any())
            sets_off = not (is_overlaid or mux.is_closed_loop)
            travel, is_plain = self._to_odom(wanted), is_limited and sets_off
            if direction := self._progress.stalled(pose.position, travel, is_plain, sets_off):
                self._barred, self._last_asked = (direction, pose.position[:2]), state.time
                self._progress.reset()
                return _UNSEEN
        else:
            self._progress.reset()
        if not is_free_running:
            return ""
        if poses is not None and pose and self._obstacles and self._steps % _EVERY == 0:
            hit = self._obstacles.swept_by(_placed(poses, pose.position, self._heading))
            if hit:
                return self._described(hit)
        if speed > STILL_SPEED and (poses is None or not pose or self._obstacles is None):
            self._last_asked = state.time
            allowed, reason = self._allowed_speed(self._to_odom(self._wanted / speed))
            if allowed < speed and not (self.awaits_map and self._obstacles is not None):
                return reason
        return ""

    def _wanted_velocity(
        self, mux: PromptMux, z: Array, poses: Array | None, is_limited: bool
    ) -> Array:
        """Forward and left, in m/s."""
        if poses is not None:
            step = (poses[1, :3] - poses[0, :3]) * CONTROL_RATE / _EVERY
            return _turned(step[:2], -float(rotations.twist(poses[0, 3:7])))
        if is_limited or not (mux.trajectory or mux.following_latents or mux.is_closed_loop):
            return mux.velocity[:2]
        if self._read_velocity:
            return self._read_velocity(z)
        return _turned(self._pose.velocity[:2], -self._heading) if self._pose else np.zeros(2)

    def _allowed_speed(self, direction: Array) -> tuple[float, str]:
        pose = self._pose
        if not pose:
            return (0.0, self._odometry.cause) if self._odometry.has_come else (math.inf, "")
        if self._barred and (complex(*direction) / self._barred[0]).real > 0.3:
            return 0.0, _UNSEEN
        if self._obstacles is None and self.awaits_map:
            return 0.0, self._odometry.cause
        if self.awaits_map:
            return 0.0, "the camera's map is late"
        hands = self._hands + pose.position * (1, 1, 0)
        if not (hit := self._obstacles and self._obstacles.along(direction, pose.position, hands)):
            return math.inf, ""
        room = hit.distance - COASTING_TIME * max(float(self._to_odom(self._wanted) @ direction), 0)
        lag = BRAKING * REACTION_TIME
        return math.sqrt(lag**2 + 2 * BRAKING * max(room, 0)) - lag, self._described(hit)

    def _described(self, hit: Hit) -> str:
        assert self._pose
        return described(hit, self._pose.position, self._heading)

    def _to_odom(self, vector: Array) -> Array:
        return _turned(vector, self._heading)


_UNSEEN = "the robot makes no progress, so something is in its way"
_FINGERS = np.array([[0.1, 0.0, 0.0]] * 2)  # m from each wrist


def _coming_poses(trajectory: LatentTrajectory | None, played: float) -> Array | None:
    """The preview's, for as far ahead as must be clear."""
    if not trajectory or trajectory.poses is None or trajectory.steered:
        return None
    first = round(played * CONTROL_RATE)
    poses = trajectory.poses[first : first + round(HORIZON * CONTROL_RATE) : _EVERY]
    return poses if len(poses) > 1 else None


def _placed(poses: Array, position: Array, heading: float) -> Array:
    """Moved over the floor, so that the first is where the robot is."""
    turn = rotations.from_yaw(heading - rotations.twist(poses[0, 3:7]))
    placed = poses.astype(float)
    placed[:, :3] = rotations.rotate(turn, poses[:, :3] - poses[0, :3] * (1, 1, 0))
    placed[:, :2] += position[:2]
    placed[:, 3:7] = rotations.multiply(turn, poses[:, 3:7])
    return placed


def _turned(vector: Array, angle: float) -> Array:
    turned = complex(*vector) * complex(math.cos(angle), math.sin(angle))
    return np.array([turned.real, turned.imag])
