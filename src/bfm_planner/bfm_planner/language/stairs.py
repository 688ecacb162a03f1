"""Reads a clause that asks for a flight of stairs, up or down."""

import re

from bfm_planner.language.clauses import Clause
from bfm_planner.language.context import Context
from bfm_planner.plan import Climb, Step

_GOING = r"(?:(?:go|walk|run|head|come|move|get|step|climb|take|make your way)(?:ing)? )*"
_ONWARD = r"(?:(?:back|on|right|straight|all the way) )*"
_NOUNS = "stairs|staircase|stairway|steps?|[ck][eu]rb"
_STAIRS = rf"(?:the|these|those|this|that|a) (?:flight of )?(?:{_NOUNS})"
_AGAIN = r"(?: again)?"
_NAMED = re.compile(
    rf"{_GOING}{_ONWARD}(?:(up|down)(?:stairs| stairs| {_STAIRS})|to the (top|bottom) of {_STAIRS}"
    rf"|(?:take|use) {_STAIRS} {_ONWARD}(up|down)(?:stairs)?"
    rf"|(climb|ascend|descend)(?:ing)? (?:{_STAIRS}|stairs)){_AGAIN}"
)
_IMPLIED = re.compile(rf"{_GOING}{_ONWARD}(up|down)(?: them| it| the other side)?{_AGAIN}")
_BOTH_WAYS = re.compile(rf"{_GOING}up and down {_STAIRS}")
_DOWNWARD = ("down", "bottom", "descend")


def read_climbs(clause: Clause, context: Context) -> list[Step]:
    """Nothing if the clause is not of this kind. After one flight, "come back down" is another."""
    text = str(Clause([t for t in clause.tokens if not t.roles.keys() <= {"pace", "first"}]))
    if _BOTH_WAYS.fullmatch(text):
        return [Climb("up"), Climb("down")]
    earlier, implied = context.last(Climb), _IMPLIED.fullmatch(text)
    is_return = earlier and implied and implied[1] != earlier.way and text != "get up"
    if not (match := implied if is_return else _NAMED.fullmatch(text)):
        if _NAMED.match(text) and clause.words & {"stairs", "staircase", "upstairs", "downstairs"}:
            reason = 'I take a whole flight, facing forward: say "go up the stairs", or down'
            raise clause.refusal(reason, is_plain=True)
        return []
    if clause.has("pace", "gait"):
        context.note("the robot chooses its own speed on stairs")
    return [Climb("down" if any(word in _DOWNWARD for word in match.groups()) else "up")]
