"""Where the robot may stand to act on what has been measured. Places are in `odom`, in m."""

import math
from itertools import product

import numpy as np

from bfm_core.arrays import Array
from bfm_core.interaction import actions
from bfm_core.interaction.solid import Solid
from bfm_core.rotations import rotate_xy
from bfm_planner.navigation.approach import Stance

BESIDE = 0.3  # m between a box that is put or pushed next to a thing, and that
_DRIFT = 0.2  # m by which a thing may be off the place where it was noted
_LEAST_BACKREST = 6  # points above a seat
_WIDE_SEAT, _FOR_THE_HANDS, _ROOMY, _HIDDEN = 1.0, 0.13, 0.22, 0.13  # m
_MOST_ASKEW = math.radians(35)  # between a box and the edge of its table


def sides(solid: Solid) -> list[Solid]:
    """The same box, with its x pointing in from each side in turn."""
    return [solid.facing(solid.yaw + quarter * math.pi / 2) for quarter in range(4)]


def for_seat(seat: Solid, above: Array) -> list[Stance]:
    """At a side that is not much the shorter, and opposite its backrest if it has one."""
    options = [side for side in sides(seat) if side.size[1] > 0.6 * side.size[0]]
    above = above[above[:, 2] > seat.top + 0.12]
    if len(above) >= _LEAST_BACKREST:
        options = [max(options, key=lambda side: side.local(above)[:, 0].mean() / side.size[0])]
    stances = []
    for side in options:
        # The middle of a sofa lies between two cushions.
        for aside in (-0.22, 0.22) if side.size[1] > _WIDE_SEAT else (0.0,):
            facing = Stance.before(side, actions.seat_gap(seat), aside=aside * side.size[1])
            stances.append(Stance(facing.pose + np.array([0, 0, math.pi]), (seat,), backward=True))
    return stances


def for_box(box: Solid, table: Solid | None) -> list[Stance]:
    if not table:
        return [Stance.before(side, actions.BOX_GAP) for side in sides(box)]
    stances = []
    for side in sides(box):
        outside = Stance.before(side, 2.0).pose
        margin = 2.0 - table.seen_from(outside).distance_along(0.0)  # from its face to the edge
        margin = margin if margin > 0 else 0.0
        askew = abs(table.facing(side.yaw).yaw - side.yaw)
        gap = min(actions.TABLE_GAP, actions.FARTHEST_BOX - 0.05 - margin - side.size[0] / 2)
        if gap > actions.TABLE_GAP - 0.04 and askew < _MOST_ASKEW:
            stances.append(Stance.before(side, gap + margin, box, table))
    return stances or vantages(box, 0.4)


def vantages(solid: Solid, gap: float = 0.2) -> list[Stance]:
    """At each side, to look again from."""
    return [Stance.before(side, gap)._replace(objects=()) for side in sides(solid)]


def for_table(table: Solid, above: Array, load: Array, heading: float) -> list[Stance]:
    """At the side that the robot faces, by the free place that is nearest to the middle.

    A roomy place comes first: the box lands a little off, and a thing's flat parts are not seen.
    """
    side = table.facing(heading)
    room = max((side.size[1] - load[1]) / 2 - 0.04, 0.0)
    asides = sorted(np.linspace(-room, room, 21), key=abs)
    for margin, aside in product((_ROOMY, _FOR_THE_HANDS), asides):
        stance = Stance.before(side, actions.TABLE_GAP, table, aside=aside)
        if not on_table(stance.pose, table, load).covers(above, margin).any():
            return [stance]
    return []


def completed(table: Solid, mapped: Array) -> Solid:
    """Out to the map's points (N, 2) of it, on each side where the load has hidden much."""
    if not len(mapped):
        return table
    ends = np.array([[-0.5], [0.5]]) * table.size[:2]
    farthest = np.quantile(table.local(mapped), (0.02, 0.98), axis=0)
    low, high = np.where((farthest - ends) * [[-1], [1]] > _HIDDEN, farthest, ends)
    centre = table.centre + rotate_xy(np.r_[(low + high) / 2, 0], table.yaw)
    return Solid(centre, np.r_[high - low, table.size[2]], table.yaw)


def on_table(pose: Array, table: Solid, load: Array) -> Solid:
    """Where a load is put from that pose."""
    edge = min(table.seen_from(pose).distance_along(0.0), 1.0)
    return ahead(pose, edge + actions.TABLE_MARGIN, load, table.top)


def ahead(pose: Array, gap: float, size: Array, bottom: float = 0.0) -> Solid:
    return Solid(np.array([gap + size[0] / 2, 0, bottom + size[2] / 2]), size).placed(pose)


def for_floor(place: Array, load: Array, pose: Array) -> Stance:
    """From which a load is put on that place, straight on from the robot's pose."""
    x, y = place[:2] - pose[:2]
    solid = Solid(np.r_[place[:2], load[2] / 2], load, math.atan2(y, x))
    return Stance.before(solid, actions.BOX_GAP)._replace(objects=())


def beside(mark: Solid, mapped: Array, place: Array, load: Array) -> Array:
    """The place, moved along its line from the mark to be BESIDE the map's points (N, 2) of it."""
    x, y = place[:2] - mark.centre[:2]
    lane = mark._replace(yaw=math.atan2(y, x))
    along, aside = lane.local(mapped[mark.covers(mapped, _DRIFT)]).T
    if not (is_ahead := (np.abs(aside) < load[1] / 2 + _DRIFT) & (along > -_DRIFT)).any():
        return place
    away = along[is_ahead].max() + BESIDE + load[0] / 2
    return mark.centre[:2] + rotate_xy(np.array([away, 0.0]), lane.yaw)


def for_kick(ball: Solid, heading: float) -> list[Stance]:
    aimed, offsets = ball._replace(yaw=heading), (actions.BALL_ASIDE, -actions.BALL_ASIDE)
    places = (
        ball.centre[:2] - rotate_xy(np.array([actions.BALL_GAP, y]), heading) for y in offsets
    )
    return [Stance(np.r_[place, heading], (aimed,)) for place in places]
