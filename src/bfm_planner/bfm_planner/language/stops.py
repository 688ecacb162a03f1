"""Recognises a stop. It needs no model and no server, so nothing can delay it."""

from collections.abc import Callable
from dataclasses import replace

from bfm_planner.language.clauses import EMPTY, Clause
from bfm_planner.language.tokens import Token, read_tokens
from bfm_planner.limits import MAX_LENGTH

_OUTCRIES = {"no", "wait", "hold", "on", "i", "said", "help"}
_IFS = {"if", "when", "whenever", "unless", "until", "every"}
_LATER = {"link", "time", "within", "while", "length", "steps", "angle", "count"}


def is_stop(text: str) -> bool:
    """Whether the sentence says to stop now, and nothing else.

    What follows the verb does not matter, as in "stop that nonsense": stopping is always safe.
    """
    groups: list[list[Token]] = [[]]
    for token in read_tokens(text[:MAX_LENGTH]):
        if "joiner" in token.roles:
            groups.append([])
        elif groups[-1] or not set(token.words) <= _OUTCRIES:
            groups[-1].append(token)
    clauses = [Clause(group) for group in groups if group]
    others = [clause for clause in clauses if not _stops_now(clause)]
    return len(others) < len(clauses) and all(map(_only_waits, others))


def _only_waits(clause: Clause) -> bool:
    is_plain = clause.roles <= {"verb", "standing", "hold", "still", "in place"}
    return is_plain and set(clause.every("verb")) <= {"wait"}


def _stops_now(clause: Clause) -> bool:
    first, *rest = clause.tokens
    if first.roles.get("verb") != "stop" or clause.has(*_LATER, "negation") or clause.words & _IFS:
        return False
    if first.words[0] in ("don't", "do", "hold", "freeze"):  # "do not move left", "hold up a hand"
        return Clause(rest).roles <= EMPTY | {"in place", "pronoun"}
    names_a_place = rest and rest[0].words[0] in ("at", "by", "near", "next", "in")
    goes_on = any(t.roles.get("verb", "stop") != "stop" and not t.is_participle for t in rest[1:])
    return not (names_a_place and "in place" not in rest[0].roles) and not goes_on


def without_stop(clause: Clause, is_whole: Callable[[Clause], bool]) -> tuple[Clause, bool]:
    """Every step ends standing, so a stop among steps adds none; one with a time is a wait.

    Returns the clause to read, and whether there is nothing left of it.
    """
    first, *rest = clause.tokens
    if first.roles.get("verb") != "stop":
        return clause, False
    if "retracts" in first.roles:
        raise clause.refusal("it takes something back; say only what to do")
    if rest and rest[0].is_participle and is_whole(Clause(rest[:1])):
        rest = rest[1:]
    if Clause(rest).has("time", "while", "little"):
        return replace(clause, tokens=[replace(first, roles={"verb": "wait"}), *rest]), False
    return clause, Clause(rest).roles <= EMPTY - {"to"} | {"in place", "pronoun", "again"}
