"""Reads a clause as a walk: in a line, back to the start, or round a shape."""

import math
from dataclasses import replace

from bfm_planner.language.amounts import ANY_MOVE, SENSES, TIMES, read_seconds
from bfm_planner.language.clauses import AMOUNTS, EMPTY, Clause
from bfm_planner.language.context import Context, tidy
from bfm_planner.limits import FASTEST_WITH_SKILL, fastest_walk
from bfm_planner.plan import WALK_SPEED, Arc, GoToPlace, Step, Turn, Walk

DISTANCE, LITTLE_DISTANCE = 1.0, 0.3  # m meant when none is given, and by "a little"
STEP_LENGTHS = {None: 0.4, "small": 0.2, "big": 0.6}  # m
SHAPE_SIZES = {None: 1.0, "small": 0.5, "big": 2.0}  # m of a side or a radius
WALK_SPEEDS = {"slow": 0.3, "fast": 1.0, "jog": 1.2, "run": 1.5}  # m/s

_HEADINGS = {"forward": (1, 0), "backward": (-1, 0), "left": (0, 1), "right": (0, -1)}
_HEADINGS["back"] = _HEADINGS["backward"]
# These go forward when no direction is given.
_PLAIN_VERBS = {"walk", "walking", "stroll", "step", "run", "running", "jog", "sprint", "proceed"}


def read_walk(clause: Clause, context: Context) -> list[Step]:
    if clause.has("shape"):
        return _shape(clause)
    if not clause.has("shuttle"):
        return [_walk(_with_unit(clause, context), context)]
    way = {"way": clause.get("shuttle")}
    tokens = [replace(t, roles=way) if "shuttle" in t.roles else t for t in clause.tokens]
    if clause.has(*TIMES):
        raise clause.refusal("say how far and how many times")
    out = _walk(replace(clause, tokens=tokens), context)
    if not isinstance(out, Walk):
        raise clause.refusal("give either a direction, or the start")
    return [out, replace(out, forward=tidy(-out.forward), left=tidy(-out.left))]


def _with_unit(clause: Clause, context: Context) -> Clause:
    """Gives a bare number its unit: "two big steps", or "three steps left and two right"."""
    role, size = "", 1.0
    is_one_step = clause.has("stepwise") and clause.has("size", "pace", "helper")
    if clause.words & {"steps", "sidesteps", "paces", "strides"} or is_one_step:
        role = "steps"
    elif isinstance(context.latest, Walk) and clause.has("way", "more"):
        role, size = next(iter(context.before.every("unit")), ("", 1.0))
    if role not in ("steps", "length") or not clause.has("number") or clause.has("length", "steps"):
        return clause
    roles = {role: clause.get("number") * size}
    tokens = [replace(t, roles=_renumbered(t.roles, roles)) for t in clause.tokens]
    return replace(clause, tokens=tokens)


def _renumbered(roles: dict, amount: dict) -> dict:
    rest = {role: value for role, value in roles.items() if role != "number"}
    return rest | amount if "number" in roles else roles


def _walk(clause: Clause, context: Context) -> Walk | GoToPlace:
    roles = {"come", "length", "steps", "little", "straight", "sideways", "diagonal", "home"}
    roles |= {"with"} if clause.has("speed", "steps") else set()
    roles |= {"upward"} if clause.has("steps", "little") else set()  # "up 2 m" may mean the air
    roles |= {"stepwise", "short", "needs way", "gait", "speed"}
    clause.allow("a walk", (ANY_MOVE | TIMES | roles) - {"number"})
    is_plain = clause.words & _PLAIN_VERBS or clause.has("more", "again", "speed")
    if not (is_plain or clause.has("way", "straight", "sideways", "length", "steps", "home")):
        raise clause.refusal("say which way to go, or how far")
    goes_back = clause.every("way") == ["back"] and not clause.has("stepwise", *AMOUNTS)
    if clause.has("home") and not clause.has(*AMOUNTS):
        return _walk_home(clause, context)
    has_walked = any(isinstance(step, Walk) for step in context.steps)
    if goes_back and has_walked and not context.before.has("stepwise"):
        return _walk_home(clause, context)
    forward, left = _heading(clause, context)
    speed = _speed(clause, fastest_walk(forward, left))
    distance, seconds = _distance(clause, context), read_seconds(clause)
    if distance is None and seconds is not None and not clause.has("within"):
        speed = speed or min(WALK_SPEED, fastest_walk(forward, left))
        distance = speed * seconds
    elif seconds is not None:
        if distance is None or clause.has("speed") or not seconds:
            raise clause.refusal("give two of distance, speed and time")
        speed = tidy(distance / seconds)
    distance = DISTANCE if distance is None else distance
    return Walk(_times(forward, distance), _times(left, distance), speed)


def _times(share: float, distance: float) -> float:
    return tidy(share * distance) if share else 0.0


def _walk_home(clause: Clause, context: Context) -> Walk | GoToPlace:
    start = context.start()
    if start and context.steps and not any(start[:2]):
        raise clause.refusal("the steps before this one end where they began")
    if set(clause.every("way")) - {"back", "backward"}:
        raise clause.refusal("give either a direction, or the start")
    if not (start and context.steps):
        return GoToPlace()
    context.note(f'"{clause}" returns to where the plan began')
    return Walk(start[0], start[1], _speed(clause, fastest_walk(*start[:2])))


def _heading(clause: Clause, context: Context) -> tuple[float, float]:
    """A unit vector, forward and left."""
    ways = clause.every("way") + ["back"] * clause.has("home")
    if not set(ways) <= _HEADINGS.keys():
        raise clause.refusal("a walk goes forward, backward, left or right")
    headings = {_HEADINGS[way] for way in ways}
    if "back" in ways and len(headings) == 2 and _undoes(context, headings - {_HEADINGS["back"]}):
        headings.remove(_HEADINGS["back"])  # "step left, then back to the right"
    last = context.last(Walk)
    if not ways and last and last.length and clause.has("more", "again", "other"):
        sign = -1 if clause.has("other") else 1
        if last is context.latest or clause.has("other", "again"):
            return sign * last.forward / last.length, sign * last.left / last.length
    if clause.has("other") and not ways:
        raise clause.refusal("say which way to go")
    if clause.has("diagonal") and headings <= {(0, 1), (0, -1)}:
        headings.add((1, 0))
    forward, left = map(sum, zip(*headings or {(1, 0)}, strict=True))
    if clause.has("sideways", "diagonal") and not left:
        raise clause.refusal("say whether to go left or right")
    if len(headings) > 1 and not (forward and left and len(headings) == 2 and _is_slanted(clause)):
        raise clause.refusal('it has more than one direction; put "then" between two steps')
    return forward / math.hypot(forward, left), left / math.hypot(forward, left)


def _undoes(context: Context, headings: set[tuple[int, int]]) -> bool:
    last, (forward, left) = context.last(Walk), next(iter(headings))
    return bool(last and last.forward * forward + last.left * left < 0)


def _is_slanted(clause: Clause) -> bool:
    """Whether the two directions stand side by side, as in "forward left"."""
    meant = [token for token in clause.tokens if token.roles.keys() - EMPTY]
    places = [index for index, token in enumerate(meant) if "way" in token.roles]
    return clause.has("diagonal") or places[-1] - places[0] == 1


def _distance(clause: Clause, context: Context) -> float | None:
    if clause.has("length") and clause.get("steps", 1) != 1:
        raise clause.refusal("it gives two distances")
    size = "small" if clause.has("little") else clause.get("size")
    if clause.has("length"):
        return clause.get("length")
    if clause.has("steps"):
        return clause.get("steps") * STEP_LENGTHS[size]
    if clause.has("little"):
        is_a_step = clause.has("stepwise") and clause.has("helper")
        return STEP_LENGTHS["small"] if is_a_step else LITTLE_DISTANCE
    if clause.has(*TIMES):
        return None
    last = context.last(Walk)
    if last and clause.has("again", "other"):
        return last.length
    inherits = not clause.has("verb", "go", "come") and context.before.has("stepwise", "short")
    if clause.has("stepwise", "short") or inherits:
        return STEP_LENGTHS[size] * (3 if "steps" in clause.words else 1)
    return SHAPE_SIZES[size] if size else None


def _speed(clause: Clause, fastest: float) -> float | None:
    """A figure is left for the plan check; a word asks for no more than the robot can do."""
    if clause.has("speed"):
        return tidy(clause.get("speed"))
    gait, pace = clause.get("gait"), clause.get("pace")
    if gait in ("jog", "run"):
        pace = {"slow": "fast", "fast": "run", None: gait}[pace]
    return min(WALK_SPEEDS[pace or gait], fastest) if pace or gait else None


def _shape(clause: Clause) -> list[Step]:
    roles = {"shape", "length", "measure", "with", "around", "gait", "speed", "needs way", "little"}
    clause.allow("a walk round a shape", ANY_MOVE - {"other"} | roles)
    shape, way = clause.get("shape"), clause.get("way", "left")
    if way not in SENSES:
        raise clause.refusal("a shape is walked to the left or to the right")
    if clause.has("around") and "the" in clause.words and not clause.has("way"):
        raise clause.refusal('I cannot walk round a thing; say "walk in a circle"')
    size = clause.get(
        "length", SHAPE_SIZES["small" if clause.has("little") else clause.get("size")]
    )
    laps = clause.get("number", 1.0) * SENSES[way]
    speed = _speed(clause, FASTEST_WITH_SKILL)
    if shape in ("square", "triangle"):
        if abs(laps) != 1 or clause.get("measure") == "radius":
            raise clause.refusal('give the length of a side, and repeat it with "twice"')
        sides = 4 if shape == "square" else 3
        return [Walk(tidy(size), 0.0, speed), Turn(laps * 360 / sides)] * sides
    if clause.has("length") and clause.get("measure") not in ("radius", "diameter"):
        raise clause.refusal("say whether that is the radius or the diameter")
    radius = tidy(size / 2 if clause.get("measure") == "diameter" else size)
    if shape == "eight":
        if abs(laps) != 1:
            raise clause.refusal('repeat it with "twice"')
        return [Arc(360 * laps, radius, speed), Arc(-360 * laps, radius, speed)]
    return [Arc(tidy(laps * (180 if shape == "semicircle" else 360)), radius, speed)]
