"""What the robot can do with an object, within which limits, and the keyframes for it.

Objects are in the stance frame. The limits lie just outside what the policy was trained on.
With a `clip`, the keyframes keep to the manner in which that does the same.
"""

import math
from typing import NamedTuple

import numpy as np

from bfm_core import Motion, robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.interaction import keyframes
from bfm_core.interaction.cue import CUE, Contact
from bfm_core.interaction.demonstrations import lifting_manner, sitting_manner
from bfm_core.interaction.keyframes import Keyframes, Objects
from bfm_core.interaction.solid import Solid

BOX_SIZES, SEAT_HEIGHTS, TABLE_HEIGHTS = (0.16, 0.44), (0.21, 0.5), (0.27, 0.79)  # m
BALL_SIZES, TOUCHED_HEIGHTS, LEAST_PUSHED = (0.15, 0.32), (0.15, 1.15), 0.2  # m
HEAVIEST = 4.0  # kg
ON_THE_FLOOR = 0.06  # m, of an object's bottom
# The m from the ankles that it is best to stand at, and by how much that may be missed.
BOX_GAP, TABLE_GAP, SEAT_GAP, BALL_GAP, TOUCH_GAP, PUSH_GAP = 0.27, 0.23, 0.13, 0.375, 0.3, 0.36
SLACK, ASKEW = 0.075, 0.26  # m and rad
FARTHEST_BOX, BALL_ASIDE, TABLE_MARGIN = 0.59, 0.115, 0.07  # m
_FAR_SEAT = 0.16  # m
_TOUCHING, _TOPPLING = 0.08, 0.33  # m that a hand is aimed past a thing's face


class Action(NamedTuple):
    """Go along `keyframes`, or `back` along them. `down` are those that put a load on the floor."""

    keyframes: Keyframes
    back: bool = False
    down: Keyframes | None = None
    needs_load: bool = False


def sit(seat: Solid, clip: Motion | None = None) -> Action:
    """The robot stands with its back to the seat, whose top is the surface to sit on."""
    check_seat(seat)
    gap = seat.distance_along(math.pi)
    _near("the seat's edge must be", gap, seat_gap(seat), "behind the ankles")
    gap -= float(np.clip(gap - _FAR_SEAT, 0.0, 0.04))  # nearer its edge, or it could not get up
    hips = np.array([-gap - keyframes.SITTING_DEPTH, 0.0])
    turned = seat.facing(0.0)
    room = max(turned.size[1] / 2 - 0.17, 0.0)
    aside = float(np.clip(0.0, *(-turned.local(hips)[1] + room * np.array([-1, 1]))))
    _near("the seat must be", aside, 0.0, "to the left")
    block = keyframes.seats_behind(*(np.array([each]) for each in (gap, aside, seat.top)))
    manners = sitting_manner(clip)[None] if clip else None
    return Action(keyframes.sitting(block, manners).row(0))


def pick_up(box: Solid, table: Solid | None = None, clip: Motion | None = None) -> Action:
    """With no `table`, what a raised box stands on is taken to end at the box's face."""
    box = box.facing(0.0)
    check_box(box)
    face, edge = box.centre[0] - box.size[0] / 2, 0.0
    _near("the box must be", box.centre[1], 0.0, "to the left")
    _square("the box", box.yaw)
    if box.bottom < ON_THE_FLOOR:
        _near("the box's face must be", face, BOX_GAP, "ahead")
        box = box._replace(centre=np.r_[box.centre[:2], box.size[2] / 2])
    else:
        check_table(box.bottom)
        edge = min(table.distance_along(0.0), face) if table else face
        _near("the table's edge must be", edge, TABLE_GAP, "ahead")
        if box.centre[0] > FARTHEST_BOX:
            raise InputError(f"the box is out of reach: {box.centre[0]:.2f} m ahead")
    manners = lifting_manner(clip)[None] if clip else None
    return Action(_lifting(box, edge, manners), down=put_down(box.size).keyframes)


def put_down(size: Array, table: Solid | None = None) -> Action:
    """For a load of this size."""
    if table is None:
        return _above(size, 0.0, BOX_GAP, 0.0)._replace(back=True)
    check_table(table.top)
    edge = table.distance_along(0.0)
    _near("the table's edge must be", edge, TABLE_GAP, "ahead")
    if not table.covers(np.array([edge + TABLE_MARGIN + size[0] / 2, 0.0]), -0.05):
        raise InputError("the box would not stand on that: it is too small, or off to the side")
    return _above(size, table.top, edge + TABLE_MARGIN, edge)._replace(back=True)


def carry(size: Array, height: float = 0.0) -> Action:
    """Holds a load clear of a table so many m high, or with 0 low enough to see over it."""
    if height:
        check_table(height)
    return _above(size, height, TABLE_GAP + TABLE_MARGIN, TABLE_GAP * bool(height))


def kick(ball: Solid) -> Action:
    """Along its `yaw`, with the foot on its side."""
    check_ball(ball)
    side = math.copysign(1.0, ball.centre[1])
    _near("the ball must be", ball.centre[0], BALL_GAP, "ahead")
    _near("the ball must be", side * ball.centre[1], BALL_ASIDE, "to one side")
    _square("the kick", ball.yaw)
    left = Solid(np.r_[ball.centre[:2] * (1, side), ball.size[2] / 2], ball.size, side * ball.yaw)
    made = keyframes.kicking(_batch(left)).row(0)
    return Action(made if side > 0 else _mirrored(made))


def push(box: Solid) -> Action:
    box = box.facing(0.0)
    check_pushed(box)
    if box.distance_along(0.0) > 2 * PUSH_GAP:
        raise InputError(f"the box must be ahead, and within {2 * PUSH_GAP:g} m")
    return Action(keyframes.pushing(_batch(box)).row(0))


def touch(thing: Solid, topples: bool = False) -> Action:
    """With the right hand, near its top. To knock it over, the hand goes on."""
    height = touched_height(thing)
    face = thing.distance_along(0.0)
    _near("the thing's face must be", face, TOUCH_GAP + SLACK, "ahead", 2 * SLACK)
    depth = _TOPPLING if topples else _TOUCHING
    return Action(keyframes.reaching(_batch(thing), face, height, depth).row(0))


def seat_gap(seat: Solid) -> float:
    """More for a high seat, whose edge would catch the thighs."""
    return SEAT_GAP + float(np.clip(seat.top - 0.42, 0.0, 0.05))


def touched_height(thing: Solid) -> float:
    height = min(max(thing.top - 0.08, thing.centre[2]), max(0.95, thing.bottom + 0.05))
    _within("where it would touch the thing is", height, TOUCHED_HEIGHTS, "m high")
    return height


def check_seat(seat: Solid) -> None:
    _within("the seat is", seat.top, SEAT_HEIGHTS, "m high")


def check_box(box: Solid) -> None:
    for edge in (box.size.max(), box.size.min()):
        verdict = "big" if edge > BOX_SIZES[1] else "small"
        _within(f"the box is too {verdict} to lift: a side is", edge, BOX_SIZES, "m")


def check_table(height: float) -> None:
    _within("the table is", height, TABLE_HEIGHTS, "m high")


def check_ball(ball: Solid) -> None:
    _within("the ball is", ball.size[2], BALL_SIZES, "m across")
    if ball.bottom > ON_THE_FLOOR:
        raise InputError("the ball is not on the floor")


def check_pushed(box: Solid) -> None:
    if box.bottom > ON_THE_FLOOR or box.top < LEAST_PUSHED:
        raise InputError(
            f"it pushes only what stands on the floor, {LEAST_PUSHED:g} m high or more"
        )


def _above(size: Array, support: float, face: float, edge: float) -> Action:
    return Action(
        _lifting(Solid(np.array([face + size[0] / 2, 0, support + size[2] / 2]), size), edge),
        needs_load=True,
    )


def _lifting(box: Solid, edge: float, manners: Array | None = None) -> Keyframes:
    return keyframes.lifting(_batch(box, edge), manners=manners).row(0)


def _batch(solid: Solid, edge: float = 0.0) -> Objects:
    return Objects(solid.centre[None], np.array([solid.yaw]), solid.size[None], np.array([edge]))


def _mirrored(kicking: Keyframes) -> Keyframes:
    cues = kicking.cues.copy()
    cues[:, CUE["part"]] = np.eye(len(Contact))[Contact.RIGHT_FOOT]
    cues[:, [CUE["position"].start + 1, CUE["yaw"].start]] *= -1
    return Keyframes(kicking.times, robot.mirror_qpos(kicking.poses), cues)


def _near(what: str, value: float, best: float, where: str, slack: float = SLACK) -> None:
    if not abs(value - best) <= slack:
        found = f"{value:.2f}" if math.isfinite(value) else "elsewhere"
        raise InputError(f"{what} {best - slack:.2f} to {best + slack:.2f} m {where}, not {found}")


def _square(what: str, yaw: float) -> None:
    if abs(yaw) > ASKEW:
        raise InputError(f"{what} is {abs(yaw):.2f} rad askew; the limit is {ASKEW:g} rad")


def _within(what: str, value: float, limits: tuple[float, float], unit: str) -> None:
    if not limits[0] <= value <= limits[1]:
        raise InputError(
            f"{what} {value:.2f} {unit}; the limits are {limits[0]:g} to {limits[1]:g} m"
        )
