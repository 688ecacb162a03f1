"""Lets a simulator wait for inputs that a busy machine has held up. `wall` is a steady clock."""

from bfm_controller.collision_guard import OLDEST_MAP
from bfm_controller.controller import Controller
from bfm_controller.prompt_goals import LEASE_TIME
from bfm_ros.odometry import MAX_AGE
from bfm_ros.scans import HOLD_TIME

STEERING_LAG = 0.15  # s; a planner that is further behind would overshoot its targets
SCAN_LAG = 0.05  # s; the policy was trained on no older one
IMAGE_PERIOD, LAST_CHANCE = 0.2, 1.5  # s between two waits for a map, and its age at the last
LEASE_PATIENCE = 0.1  # s in real time, where a lease must lapse within a second of the wall's clock


class Patience:
    """An input that stays overdue is not waited for again until it has been on time."""

    def __init__(self) -> None:
        self._overdue_since: dict[str, float] = {}

    def waits(self, overdue: dict[str, float], wall: float) -> bool:
        """`overdue` holds the seconds for which each may be waited for."""
        since = self._overdue_since
        self._overdue_since = since = {name: since.get(name, wall) for name in overdue}
        return any(wall - since[name] < limit for name, limit in overdue.items())


def overdue_inputs(controller: Controller, patience: float, lockstep: bool) -> dict[str, float]:
    """Those that are nearly too late, with the seconds to wait for each."""
    odometry, guard, overdue = controller.odometry, controller.guard, {}
    brief = patience if lockstep else LEASE_PATIENCE
    if odometry.has_come and odometry.age > MAX_AGE / 2:
        overdue["odometry"] = patience
    if odometry.has_come and SCAN_LAG < controller.scans.age(odometry.clock.now) < HOLD_TIME:
        overdue["scan"] = patience
    trajectory = controller.mux.trajectory
    cannot_pause = controller.goals.is_encoding or (trajectory and not trajectory.steered)
    if (
        guard
        and (guard.is_moving or (lockstep and cannot_pause))
        and guard.map_age > OLDEST_MAP / 2
    ):
        # An image may have been lost, and the next is taken only if the simulator goes on a little.
        chance = min(guard.map_age, LAST_CHANCE) // IMAGE_PERIOD if lockstep else 0
        overdue[f"map {chance}"] = patience
    if trajectory and controller.mux.steering.age(odometry.clock.now) > STEERING_LAG:
        overdue["steering"] = brief
    if controller.goals.unrenewed_for(odometry.clock.now) > LEASE_TIME - 0.2:
        overdue["lease"] = brief
    return overdue
