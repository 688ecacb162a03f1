"""Reads a clause as a turn on the spot."""

import math

from bfm_planner.language.amounts import ANY_MOVE, SENSES, TIMES, read_seconds
from bfm_planner.language.clauses import Clause
from bfm_planner.language.context import Context, tidy
from bfm_planner.plan import TURN_SPEED, Step, Turn

ANGLE, LITTLE_ANGLE = 90.0, 20.0  # degrees meant when none is given, and by "a little"
TURN_SPEEDS = {"slow": 25.0, "fast": 90.0}  # degrees/s


def read_turn(clause: Clause, context: Context) -> list[Step]:
    roles = {"angle", "little", "around", "in place", "face", "spin", "turnish", "rate", "clock"}
    roles |= {"with"} if clause.has("rate") else set()
    clause.allow("a turn", ANY_MOVE | TIMES | roles | {"shape", "negative", "first heading"})
    if clause.get("shape", "circle") not in ("circle", "semicircle"):
        raise clause.refusal("a turn is made on the spot; a shape is walked")
    degrees, times = _angle(clause)
    sense, degrees = _sense(clause, context, degrees)
    speed, seconds = clause.get("rate", TURN_SPEEDS.get(clause.get("pace"))), read_seconds(clause)
    if seconds is not None and (degrees is None or not clause.has("angle", "number", "within")):
        if clause.has("within"):
            raise clause.refusal('give an angle, or say how long with "for"')
        speed = speed or TURN_SPEEDS["fast"] if clause.has("spin") else speed or TURN_SPEED
        degrees = speed * seconds
    elif seconds is not None:
        if clause.has("rate") or not seconds or degrees is None:
            raise clause.refusal("give two of angle, speed and time")
        speed = degrees / seconds
    if degrees is None and sense is None:
        raise clause.refusal("say whether to turn left or right")
    degrees = ANGLE if degrees is None else degrees
    if sense is None and degrees % 180:
        context.note(f'"{clause}" names no side, so it turns left')
    return [Turn(tidy((sense or 1) * degrees), speed and tidy(speed))] * times


def _angle(clause: Clause) -> tuple[float | None, int]:
    """Degrees, if the clause gives or implies them, and how many such turns it asks for."""
    numbers, angles = clause.every("number"), clause.every("angle")
    is_plural = clause.words & {"turns", "spins", "circles", "twirls", "pirouettes", "uturns"}
    counts = [numbers.pop(0)] if numbers and (is_plural or numbers[0] < 1) else []
    if len(angles) + len(numbers) > 1 and set(angles + numbers) != {360}:
        raise clause.refusal("it gives two angles")
    if numbers and numbers[0] < 10:
        raise clause.refusal("the number needs a unit, such as degrees")
    degrees = next(iter(angles + numbers), None)
    if degrees is None:
        is_whole = clause.get("shape") == "circle" or (counts and not clause.has("way", "around"))
        if clause.has("little") or (clause.get("size") == "small" and not clause.has("spin")):
            degrees = 360.0 if clause.has("spin") and not clause.has("way") else LITTLE_ANGLE
        elif is_whole or (clause.has("spin") and not clause.has("other", "face")):
            degrees = 360.0
        elif clause.has("around") and clause.get("count", 1) > 1:
            degrees = 360.0  # "turn around twice"
        elif clause.has("around", "shape"):
            degrees = 180.0
    count = counts[0] if counts else 1.0
    if clause.get("count", 1) % 1 and degrees in (None, 360):  # "turn one and a half times"
        return 360 * clause.get("count"), 1
    if count == int(min(count, 64)) > 0:
        return degrees, int(count)
    return count * (degrees or (360.0 if count < 1 else ANGLE)), 1


def _sense(
    clause: Clause, context: Context, degrees: float | None
) -> tuple[int | None, float | None]:
    """1 for left, -1 for right or None; and the degrees, which the direction may settle."""
    ways, last = set(clause.every("way")), context.last(Turn)
    is_back = bool(ways & {"back", "backward"})
    senses = {SENSES.get(way) for way in ways - {"back", "backward"}}
    if clause.has("clock") and not ways and degrees is None:
        senses, degrees = _signed(math.remainder(-30 * clause.get("clock"), 360))
    elif clause.has("first heading") or (ways == {"forward"} and clause.has("face", "again")):
        if not (start := context.start()) or not start[2] or degrees is not None:
            raise clause.refusal(
                "I know the first heading only over the turns of the same sentence"
            )
        senses, degrees = _signed(start[2])
    elif clause.has("negative") and not ways:
        senses = {-1}
    elif clause.has("negative", "clock") or None in senses or len(senses) > 1:
        raise clause.refusal("a turn goes one way: left, right, clockwise or anticlockwise")
    elif last and (clause.has("again", "more", "other") or (is_back and not clause.has("face"))):
        earlier, size = _signed(-last.degrees if is_back or clause.has("other") else last.degrees)
        senses = senses or earlier
        degrees = size if degrees is None else degrees
    elif degrees is None and (is_back or clause.has("other")):
        degrees = 180.0
    return next(iter(senses), None), degrees


def _signed(degrees: float) -> tuple[set[int | None], float]:
    return {-1 if degrees < 0 else 1}, abs(degrees)
