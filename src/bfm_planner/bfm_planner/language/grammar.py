"""Builds a step from each clause. A role that the step has no use for refuses the sentence."""

from itertools import pairwise

from bfm_core.errors import InputError
from bfm_planner.language.clauses import ABILITIES, Clause, read_clauses
from bfm_planner.language.vocabulary import STEP_LENGTH
from bfm_planner.plan import MAX_STEPS, Step, Turn, Wait, Walk, check_plan

# What is meant when no amount is given, and by "a little".
DISTANCE, LITTLE_DISTANCE = 1.0, 0.3  # m
ANGLE, LITTLE_ANGLE = 90.0, 20.0  # degrees
PAUSE = 2.0  # s

_WALKING_VERBS = ("walk", "step", "sidestep", "advance")
_TURNING_VERBS = ("turn", "face", "spin")
_AMOUNTS = {"length", "angle", "number", "time", "little"}
_CONTINUING_WORDS = {"again", "another", "more", "continue"}
_HEADINGS = {
    "forward": (1, 0),
    "back": (-1, 0),
    "backward": (-1, 0),
    "left": (0, 1),
    "right": (0, -1),
}
_SENSES = {"left": 1, "anticlockwise": 1, "right": -1, "clockwise": -1}


def parse(text: str) -> list[Step]:
    """The plan that a sentence asks for. Raises InputError unless every word is accounted for."""
    clauses = read_clauses(text)
    if not clauses:
        raise InputError(f"the sentence asks for nothing. {ABILITIES}")
    steps: list[Step] = []
    for before, clause in pairwise([Clause([]), *clauses]):
        new = _steps(clause, steps)
        _check_shared_amount(before, clause)
        for step in new:
            _check_continuation(clause, step, steps)
        steps += new * _repeats(clause)
    # Every step ends standing, so "stop" adds none; on its own it still replaces a running plan.
    return check_plan(steps or [Wait(0.0)])


def _steps(clause: Clause, earlier: list[Step]) -> list[Step]:
    verb = clause.roles.get("verb") or _implied_verb(clause, earlier)
    if verb in _WALKING_VERBS:
        return [_walk(clause, verb, earlier)]
    if verb in _TURNING_VERBS:
        return [_turn(clause, verb)]
    _allow(clause, "a wait", "time", "little", "in place")
    if verb == "stop" and not clause.roles.keys() & {"time", "little"}:
        return []
    return [Wait(_amount(clause, "time", PAUSE, PAUSE))]


def _implied_verb(clause: Clause, earlier: list[Step]) -> str:
    """As in "take two steps back", "... and 1 m left" or "turn left, then right"."""
    roles = clause.roles
    if "length" in roles and roles.keys() & {"direction", "helper"}:
        return "walk"
    if roles.keys() & {"angle", "number"} and roles.keys() & {"direction", "helper"}:
        return "turn"
    follows_turn = earlier and isinstance(earlier[-1], Turn) and clause.joiner != [","]
    if follows_turn and roles.keys() == {"direction"}:
        return "turn"
    raise clause.refusal(f"it does not say what to do. {ABILITIES}")


def _has_amount(clause: Clause) -> bool:
    return not _AMOUNTS.isdisjoint(clause.roles)


def _check_shared_amount(before: Clause, clause: Clause) -> None:
    """In "walk forward and back 2 m", one amount may be meant for both steps."""
    shares_verb = before.roles and not clause.roles.keys() & {"verb", "helper"}
    if shares_verb and _has_amount(before) != _has_amount(clause):
        raise clause.refusal("give both this step and the one before an amount, or a verb each")


def _check_continuation(clause: Clause, step: Step, earlier: list[Step]) -> None:
    """In "back up, then walk another metre", what is left out is not the usual default."""
    alike = [other for other in earlier if type(other) is type(step)]
    if not alike or _CONTINUING_WORDS.isdisjoint(clause.words) or step == alike[-1]:
        return
    last = alike[-1]
    has_direction = "direction" in clause.roles or (isinstance(last, Walk) and last.forward > 0)
    if not _has_amount(clause) or not (has_direction or isinstance(step, Wait)):
        raise clause.refusal("it leans on an earlier step; give its direction and amount")


def _repeats(clause: Clause) -> int:
    count = clause.roles.get("count", 1.0)
    if not (1 <= count <= MAX_STEPS and count == int(count)):
        raise clause.refusal(f"a step can be repeated from 1 to {MAX_STEPS} whole times")
    if count > 1 and clause.joiner[-1:] in (["and"], ["&"]):
        raise clause.refusal('it is unclear how much is repeated; put "then" before this step')
    return int(count)


def _allow(clause: Clause, what: str, *roles: str) -> None:
    extra = clause.roles.keys() - {"verb", "helper", "count", "again", *roles}
    if "number" in extra:
        raise clause.refusal("the number needs a unit, such as metres, degrees or seconds")
    if extra:
        raise clause.refusal(f"I cannot use the {min(extra)!r} part in {what}. {ABILITIES}")


def _amount(clause: Clause, role: str, default: float, little: float) -> float:
    if "little" in clause.roles and role in clause.roles:
        raise clause.refusal("it gives two amounts")
    return round(clause.roles.get(role, little if "little" in clause.roles else default), 6)


def _walk(clause: Clause, verb: str, earlier: list[Step]) -> Walk:
    _allow(clause, "a walk", "direction", "length", "little", "straight", "sideways")
    roles = clause.roles
    direction = roles.get("direction", "forward")
    if direction not in _HEADINGS or (verb == "advance" and direction != "forward"):
        raise clause.refusal("a walk goes forward, backward, left or right")
    forward, left = _HEADINGS[direction]
    if (verb == "sidestep" or "sideways" in roles) and not left:
        raise clause.refusal("say whether to go left or right")
    has_length = verb == "step" or _has_amount(clause)
    if direction == "back" and not has_length and any(isinstance(s, Walk) for s in earlier):
        raise clause.refusal('it may mean "return"; give a distance, forward or backward')
    default = STEP_LENGTH if verb in ("step", "sidestep") else DISTANCE
    distance = _amount(clause, "length", default, LITTLE_DISTANCE)
    return Walk(forward * distance + 0.0, left * distance + 0.0)


def _turn(clause: Clause, verb: str) -> Turn:
    _allow(clause, "a turn", "direction", "angle", "number", "little", "around", "in place")
    roles = clause.roles
    direction = roles.get("direction")
    around = "around" in roles
    if verb == "face" and direction in ("back", "backward"):
        direction, around = None, True
    if direction and direction not in _SENSES:
        raise clause.refusal("a turn goes left, right, clockwise or anticlockwise")
    if "number" in roles and ("angle" in roles or roles["number"] < 10):
        raise clause.refusal("the number needs a unit, such as degrees")
    default = 360.0 if verb == "spin" else 180.0 if around else ANGLE
    degrees = _amount(clause, "number" if "number" in roles else "angle", default, LITTLE_ANGLE)
    if not direction and degrees % 180:
        raise clause.refusal("say whether to turn left or right")
    return Turn(_SENSES.get(direction or "left", 1) * degrees + 0.0)
