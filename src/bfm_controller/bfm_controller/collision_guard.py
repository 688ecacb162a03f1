"""Keeps whatever moves the robot off what it has seen, and stops it at what it has not. No ROS."""

import math
from dataclasses import replace

import numpy as np

from bfm_controller.ground import (
    CLIMBING_SPEED,
    HIGHEST_RISE,
    ON_UNEVEN_GROUND,
    UNEVEN,
    WalkableGround,
)
from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_controller.obstacles import FRONT, Hit, Obstacles, described
from bfm_controller.progress import Bump, ProgressChecker
from bfm_controller.prompt_mux import PromptMux
from bfm_core import Model, rotations
from bfm_core.arrays import Array
from bfm_core.elevation import HEIGHT_SCAN, ElevationMap
from bfm_core.interaction.cue import Contact
from bfm_core.interaction.engagement import FREE
from bfm_core.interaction.solid import Solid
from bfm_core.motion.posture import moved_to
from bfm_core.robot import CONTROL_RATE
from bfm_core.robot.kinematics import HANDS, forward_kinematics
from bfm_core.rotations import rotate_xy
from bfm_core.surroundings import OccupancyMap
from bfm_ros.control_path import PERIOD, Control, ControlState, tilt_of
from bfm_ros.odometry import OdometryMonitor, Pose

BRAKING, REACTION_TIME = 1.2, 0.5  # m/s^2 and s that a stop is taken to need
COASTING_TIME = 0.4  # s by which the robot lags a change of velocity
CREEP = 0.08  # m/s; slower, it does not walk
CAREFUL, TOO_FAST = 0.7, 0.2  # m/s beside something tall, and more that ends what cannot be slowed
SMOOTHING = 0.4  # s over which the velocity that a latent asks for is averaged
STILL_SPEED = 0.15  # m/s of that, below which a prompt stays where it is
HORIZON = 1.8  # s of a preview that must be clear
HELD_TIME = 1.0  # s for which a walk may be held back, and may yet turn away, before it fails
TURNING, TURNING_TRAVEL = 0.3, 0.32  # rad/s; and m/s, below which a turn is on the spot
APPROACHING = np.array([0.35, 0.3, 1.0])  # m/s and rad/s, toward what it may touch
AROUND_TOUCHABLE = 0.17  # m in which the map's cells are taken to be of that thing
OLDEST_MAP, LOST_MAP = 1.0, 5.0  # s after which the robot waits for a new one, and gives that up
BLIND_TRAVEL = 0.8  # m that a prompt which cannot pause may go meanwhile
FORWARD = 0.75  # the cosine of the angle from its heading at which it can still take a step
PAUSE, AWAY = 0.5, 0.5  # s without a command, or m from the place, after which it may try again
_MOST_POSES = 100  # of a preview, that there is time for between two control steps
_EVERY = 5  # control steps between two looks at the limbs
_UPRIGHT_TILT = 0.8  # rad
_UNSEEN = "the robot makes no progress, so something is in its way"
_TOUCHED = np.full(3, 0.4)  # m around a limb's target, in which contact is asked for
_LEVEL = np.zeros(1)
_FINGERS = np.array([[0.1, 0.0, 0.0]] * 2)  # m from each wrist


class CollisionGuard:
    """Call `check` in each control step, and let the mux pass its velocities through `limit`.

    `status` says why the robot is being held back, if it is. `highest_step` is in m. Keep
    `has_scan` up to date: without one the policy cannot climb, whatever the map shows.
    Keep `engagement` up to date too: a load is in front of the robot, and never goes on steps.
    """

    def __init__(self, model: Model, odometry: OdometryMonitor) -> None:
        self.status, self.highest_step = "", HIGHEST_RISE
        self.is_moving = self.has_scan = False
        self._odometry, self._read_velocity = odometry, model.velocity_reader()
        self._obstacles: Obstacles | None = None
        self._climbs = HEIGHT_SCAN in model.manifest.inputs
        self._elevation: ElevationMap | None = None
        self._walkable: WalkableGround | None = None
        self._takes_steps = self._is_climbing = False
        self._map_time: float | None = None  # while there is a camera
        self._was_blinded = False  # during the prompts that are running
        self._epoch = self._steps = 0
        self._pose: Pose | None = None
        self._heading, self._hands = 0.0, np.zeros((0, 3))
        self._progress = ProgressChecker()
        self._wanted = np.zeros(2)
        self._bump: Bump | None = None
        self._is_barred = False  # the way that it bumped
        self._held, self._held_for, self._last_asked = "", 0.0, -math.inf
        self._slowed = ""
        self.engagement = FREE
        self._touchable: tuple[Solid, ...] = ()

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
            self._walkable = None

    def on_elevation(self, elevation: ElevationMap) -> None:
        """Likewise. Without it, or a model that takes a scan, all uneven ground is in the way."""
        moment = self._odometry.clock.find(elevation.time)
        if self._climbs and moment and moment.time > self._odometry.since:
            self._elevation = None if elevation.is_level else replace(elevation, time=moment.time)
            self._walkable = None

    def has_seen_floor(self, trajectory: LatentTrajectory, stated: float) -> bool:
        """Whether the map shows free floor wherever a preview goes beyond `stated` m from here."""
        poses, pose = trajectory.poses, self._pose
        if poses is None or pose is None or self._obstacles is None:
            return False
        some = poses[:: max(_EVERY, len(poses) // _MOST_POSES)]
        placed = moved_to(some, pose.position, self._heading)
        return self._obstacles.is_free_beyond(placed, stated, trajectory.floor)

    def limit(self, velocity: Array) -> Array:
        """Slowed so that the robot can stop short. It may always turn, and move away."""
        if self._touchable and not self.engagement.holds(Contact.SHINS):
            velocity = velocity.clip(-APPROACHING, APPROACHING)
        if self._is_climbing:
            velocity = velocity.clip(-ON_UNEVEN_GROUND, ON_UNEVEN_GROUND)
        if (speed := math.hypot(*velocity[:2])) < CREEP / 2:
            return velocity
        self._last_asked, self.is_moving = self._odometry.clock.now, True
        direction = self._to_odom(velocity[:2] / speed)
        allowed, reason = min(self._allowed_speed(direction), self._careful_speed(direction))
        self._slowed = reason if allowed < min(speed, CAREFUL) else ""
        if allowed >= speed:
            return velocity
        if allowed < (3 * CREEP if self._held_for else CREEP):  # so that its sway does not free it
            allowed, self._held = 0.0, reason
            if not self.awaits_map:
                self._held_for += PERIOD / (
                    4 if abs(velocity[2]) > TURNING or self._is_climbing else 1
                )
        return velocity * (allowed / speed, allowed / speed, 1.0)

    def check(self, state: ControlState, pose: Pose | None, mux: PromptMux, z: Array) -> str:
        """Why the prompt or the stream of latents must end, if it must."""
        held, self._held = self._held, ""
        self._held_for *= bool(held)
        self._sense(state, pose)
        trajectory, poses = mux.trajectory, _coming_poses(mux)
        self._touchable = trajectory.touchable if trajectory else ()
        if mux.behaviour and (point := mux.behaviour.touched) is not None:
            self._touchable = (Solid(point, _TOUCHED),)
        is_limited = trajectory.steered if trajectory else not mux.following_latents
        is_held = trajectory is not None and len(trajectory.latents) == 1 and poses is None
        # With a posture over its walk, such as raised arms, a stumble can end in a fall.
        self._takes_steps = (is_limited or is_held) and not (
            mux.is_closed_loop or _is_overlaid(mux)
        )
        is_previewed = poses is not None and not (is_limited or mux.is_closed_loop)
        wanted = self._wanted_velocity(mux, z, poses if is_previewed else None, is_limited)
        self._wanted += PERIOD / SMOOTHING * (wanted - self._wanted)
        reason = (
            self._lost_map(mux)
            or self._stalled(state, mux, wanted, is_limited)
            or self._in_way_of_limbs(poses)
            or ("" if is_limited else self._in_way_of_travel(wanted, is_previewed))
            or (held if trajectory and self._held_for > HELD_TIME else "")
        )
        self.is_moving = not is_limited and math.hypot(*self._wanted) > STILL_SPEED
        self.status = f"blocked: {reason or held}" if reason or held else ""
        return self.status if reason else ""

    def _sense(self, state: ControlState, pose: Pose | None) -> None:
        self._pose, self._steps = pose, self._steps + 1
        if self._epoch != self._odometry.epoch:
            self._epoch, self._obstacles, self._bump = self._odometry.epoch, None, None
            self._elevation = None
            self._progress.reset()
        if not pose:  # it is not the camera's fault that no map comes
            self._map_time = None if self._map_time is None else state.time
            return
        self._heading = float(rotations.twist(pose.quat))
        if self._steps % _EVERY == 0:
            scan = self._elevation.scan(pose.position, self._heading) if self._elevation else _LEVEL
            self._is_climbing = bool(np.ptp(scan) > UNEVEN)
        is_asked = state.time - self._last_asked < PAUSE
        if self._bump and math.dist(self._bump.place, pose.position[:2]) > AWAY:
            self._bump = None
        self._is_barred &= is_asked and bool(self._bump)
        if self._obstacles and is_asked and self._steps % _EVERY == 0:
            qpos = np.concatenate([pose.position * (0, 0, 1), pose.quat, state.q])
            self._hands = forward_kinematics(qpos).points(np.array(HANDS), _FINGERS)

    def _wanted_velocity(
        self, mux: PromptMux, z: Array, poses: Array | None, is_limited: bool
    ) -> Array:
        """Forward and left, in m/s."""
        if poses is not None:
            step = (poses[1, :2] - poses[0, :2]) * CONTROL_RATE / _EVERY
            previewed = rotate_xy(step, -float(rotations.twist(poses[0, 3:7])))
            # The preview may stumble where the robot does not, and may lag behind the latents.
            asked = self._read_velocity(z) if self._read_velocity else _as_in_clip(previewed, mux)
            if mux.correction is not None:  # a robot that is catching its balance cannot heed it
                asked = asked - mux.correction[:2]
            return min(previewed, asked, key=lambda velocity: math.hypot(*velocity))
        if is_limited and not mux.is_closed_loop:
            return mux.velocity[:2]
        if self._read_velocity:
            return self._read_velocity(z)
        return rotate_xy(self._pose.velocity[:2], -self._heading) if self._pose else np.zeros(2)

    def _lost_map(self, mux: PromptMux) -> str:
        """What began with a camera does not go on without: that is for someone to decide."""
        if self.map_age > LOST_MAP:
            self._map_time, self._was_blinded = None, True
        is_blinded = self._was_blinded and self._map_time is None
        self._was_blinded = is_blinded and not self.is_moving and mux.trajectory is not None
        if not (is_blinded and self.is_moving):
            return ""
        if not mux.trajectory:
            mux.stop()
        return "the camera's map has stopped"

    def _stalled(self, state: ControlState, mux: PromptMux, wanted: Array, is_limited: bool) -> str:
        pose = self._pose
        is_up = state.control == Control.COMMANDED and tilt_of(state.quat) <= _UPRIGHT_TILT
        # A robot that turns on the spot hardly heeds a small velocity on top of that.
        is_turning = abs(mux.velocity[2]) > TURNING and math.hypot(*wanted) < TURNING_TRAVEL
        if not pose or not is_up or is_turning or (mux.behaviour and mux.behaviour.keeps_its_spot):
            self._progress.reset()
            return ""
        travel = self._to_odom(wanted)
        is_leaving = bool(self._bump and not self._bump.lies_along(travel))  # it may lean on it
        is_hampered = _is_overlaid(mux) or self.engagement.holds(Contact.HANDS)
        sets_off = not (is_hampered or mux.is_closed_loop or is_leaving)
        is_plain = is_limited and sets_off
        self._progress.wanders = mux.is_closed_loop and not is_limited
        labours = self._is_climbing or bool(self._touchable)
        direction = self._progress.stalled(pose.position, travel, is_plain, sets_off, labours)
        if not direction:
            return ""
        self._bump, self._is_barred = Bump(direction, pose.position[:2]), True
        self._last_asked = state.time
        self._progress.reset()
        return (self._slowed if is_limited else "") or _UNSEEN  # it may not walk that slowly

    def _in_way_of_limbs(self, poses: Array | None) -> str:
        if poses is None or not (self._pose and self._obstacles) or self._steps % _EVERY:
            return ""
        seen = (
            self._untouchable(self._obstacles, self._pose) if self._touchable else self._obstacles
        )
        hit = seen.swept_by(moved_to(poses, self._pose.position, self._heading))
        return self._described(hit) if hit else ""

    def _in_way_of_travel(self, wanted: Array, is_previewed: bool) -> str:
        """For what cannot be slowed. It goes a little way by the last map if a new one is late."""
        speed = math.hypot(*self._wanted)
        if min(speed, float(self._wanted @ wanted) / (speed or 1)) < STILL_SPEED:
            return ""
        self._last_asked = self._odometry.clock.now
        if self.awaits_map and speed * self.map_age > BLIND_TRAVEL:
            return "the camera's map is late"
        direction = self._to_odom(self._wanted / speed)
        allowed, reason = self._careful_speed(direction)
        if speed > allowed + TOO_FAST:
            return f"it is too fast to pass {reason}"
        if self._pose and self._obstacles is not None and is_previewed:
            return ""
        allowed, reason = self._allowed_speed(direction, pauses=False)
        return reason if allowed < speed else ""

    def _allowed_speed(self, direction: Array, pauses: bool = True) -> tuple[float, str]:
        pose = self._pose
        if not pose:
            return (0.0, self._odometry.cause) if self._odometry.has_come else (math.inf, "")
        if self._is_barred and self._bump and self._bump.lies_along(direction):
            return 0.0, _UNSEEN
        if self._obstacles is None and self.awaits_map:
            return 0.0, self._odometry.cause
        if self.awaits_map and pauses:
            return 0.0, "the camera's map is late"
        hands = np.vstack([self._hands + pose.position * (1, 1, 0), self._load_edge(pose)])
        if self._obstacles and self._touchable:
            hit = self._untouchable(self._obstacles, pose).along(direction, pose.position, hands)
        elif ground := self._ground:
            facing = self._to_odom(np.array([1.0, 0.0]))
            climbs = self._takes_steps and direction @ facing > FORWARD
            hit = ground.along(direction, pose.position, hands, facing if climbs else None)
        else:
            hit = (
                self._obstacles.along(direction, pose.position, hands) if self._obstacles else None
            )
        if not hit:
            return math.inf, ""
        return self._stopping_speed(hit.distance, direction), self._described(hit)

    def _untouchable(self, obstacles: Obstacles, pose: Pose) -> Obstacles:
        solids = list(self._touchable)
        if self.engagement.holds(Contact.SHINS):  # the box goes along, and the map lags
            size = self.engagement.solid(pose.time).size + np.array([FRONT, 0, 0])
            ahead = Solid(np.array([size[0] / 2, 0, 0]), size)
            solids.append(ahead.placed(np.r_[pose.position[:2], self._heading]))
        covered = [each.covers(obstacles.places, AROUND_TOUCHABLE) for each in solids]
        return obstacles.without(np.any(covered, axis=0))

    def _load_edge(self, pose: Pose) -> Array:
        """Points (K, 3) along the lower front edge of the box that the robot carries."""
        if not self.engagement.holds(Contact.HANDS):
            return np.zeros((0, 3))
        load = self.engagement.solid(pose.time)
        edge = load.centre + load.size * [(0.4, side, -0.5) for side in (-0.4, 0, 0.4)]
        return np.array([self._to_odom(each) for each in edge]) + pose.position * (1, 1, 0)

    def _careful_speed(self, direction: Array) -> tuple[float, str]:
        """The camera looks down, so it sees a table's top only a metre away, too late for a run."""
        pose, ground, limits = self._pose, self._ground, [(math.inf, "")]
        if pose and (seen := ground or self._obstacles):
            if hit := seen.beside(direction, pose.position):
                speed = self._stopping_speed(hit.distance - FRONT, direction)
                limits.append((max(speed, CAREFUL), self._described(hit)))
            if ground and (hit := ground.uneven(direction, pose.position)):
                speed = self._stopping_speed(hit.distance, direction)
                limits.append((max(speed, CLIMBING_SPEED), self._described(hit)))
        return min(limits)

    @property
    def _ground(self) -> WalkableGround | None:
        """Made only for a robot that travels."""
        elevation, obstacles = self._elevation, self._obstacles
        if not (elevation and obstacles and elevation.time > (self._map_time or 0) - OLDEST_MAP):
            return None
        if (self._is_climbing and not self.has_scan) or self.engagement.holds(Contact.HANDS):
            return None
        self._walkable = self._walkable or WalkableGround(elevation, obstacles, self.highest_step)
        return self._walkable

    def _stopping_speed(self, distance: float, direction: Array) -> float:
        room = distance - COASTING_TIME * max(float(self._to_odom(self._wanted) @ direction), 0)
        lag = BRAKING * REACTION_TIME
        return math.sqrt(lag**2 + 2 * BRAKING * max(room, 0)) - lag

    def _described(self, hit: Hit) -> str:
        assert self._pose
        return described(hit, self._pose.position, self._heading)

    def _to_odom(self, vector: Array) -> Array:
        return rotate_xy(vector, self._heading)


def _is_overlaid(mux: PromptMux) -> bool:
    trajectory = mux.trajectory
    return bool(trajectory and trajectory.steered and trajectory.latents[-1].any())


def _as_in_clip(velocity: Array, mux: PromptMux) -> Array:
    """No faster than a motion's own route goes now."""
    if not mux.trajectory or (route := mux.trajectory.route) is None:
        return velocity
    places = route[round(mux.elapsed * CONTROL_RATE) :][:2, :2]
    speed = math.dist(*places) * CONTROL_RATE if len(places) == 2 else 0.0
    return velocity * min(speed / (math.hypot(*velocity) + 1e-9), 1.0)


def _coming_poses(mux: PromptMux) -> Array | None:
    """A behaviour's or the preview's, for as far ahead as must be clear."""
    trajectory = mux.trajectory
    if mux.behaviour:
        planned = mux.behaviour.coming_poses
        return None if planned is None else planned[: round(HORIZON * CONTROL_RATE) : _EVERY]
    if not trajectory or trajectory.poses is None or (trajectory.steered and mux.velocity.any()):
        return None
    first = round(mux.played * CONTROL_RATE)
    poses = trajectory.poses[first : first + round(HORIZON * CONTROL_RATE) : _EVERY]
    return poses if len(poses) > 1 else None
