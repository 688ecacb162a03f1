"""Lets a simulator wait for inputs that a busy machine has held up. `wall` is a steady clock."""

from bfm_controller.collision_guard import OLDEST_MAP
from bfm_controller.controller import Controller
from bfm_controller.prompt_goals import LEASE_TIME
from bfm_ros.odometry import MAX_AGE

STEERING_LAG = 0.15  # s; a planner that is further behind would overshoot its targets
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
    if guard and guard.is_moving and guard.map_age > OLDEST_MAP / 2:
        # A starved camera gets several chances, before its map counts as lost.
        overdue[f"map {guard.map_age // OLDEST_MAP if lockstep else 0}"] = patience
    if controller.mux.trajectory and controller.mux.steering.age(odometry.clock.now) > STEERING_LAG:
        overdue["steering"] = brief
    if controller.goals.unrenewed_for(odometry.clock.now) > LEASE_TIME - 0.2:
        overdue["lease"] = brief
    return overdue
