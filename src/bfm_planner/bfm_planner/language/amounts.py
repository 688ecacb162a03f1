"""What walks, turns and waits have in common."""

from bfm_planner.language.clauses import Clause

PAUSE = 2.0  # s meant by "a moment", and by a wait with no time
SENSES = {"left": 1, "anticlockwise": 1, "right": -1, "clockwise": -1}
ANY_MOVE = {"verb", "go", "count", "again", "more", "pace", "way", "size", "number", "other"}
TIMES = {"time", "while", "within"}


def read_seconds(clause: Clause) -> float | None:
    if len(clause.roles & TIMES) > 1:
        raise clause.refusal("it gives two times")
    return clause.get("time", clause.get("within", PAUSE if clause.has("while") else None))
