"""Cuts tokens into clauses, and puts those in the order in which they are to be done."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from bfm_core.errors import InputError
from bfm_planner.language.courtesy import SMALL_TALK
from bfm_planner.language.patterns import word_set
from bfm_planner.language.tokens import Token

AMOUNTS = {"length", "steps", "angle", "number", "time", "little", "while", "clock"}
EMPTY = {"article", "glue", "to", "helper", "unit", "first", "together"}  # never change a step
DETAILS = AMOUNTS | {"way", "pace", "speed", "rate", "count", "in place", "straight", "around"}
# They cannot change a step that has its direction, as in "step off to the left, away from me".
_IDLE_BESIDE_A_DIRECTION = word_set(
    "you you're are is be off out current present new general same way just get "
    "there again completely fully far enough position spot place motion movement manner fashion "
    "going as"
)
_POSTURE_LEADS = ("in", "hands", "arms")
_LONGEST = 14  # tokens of a clause that runs into the next with no mark between


class Refusal(InputError):
    """A clause was not understood."""


class PlainRefusal(Refusal):
    """Its kind was clear, so its reason is better than a list of unknown words."""


@dataclass
class Clause:
    """`joiners` stand between it and the clause before; `link` is after, before or while."""

    tokens: list[Token] = field(default_factory=list)
    joiners: set[str] = field(default_factory=set)
    link: str = ""
    partner: "Clause | None" = None  # what is done at the same time

    def __str__(self) -> str:
        return " ".join(word for token in self.tokens for word in token.words)

    @property
    def roles(self) -> set[str]:
        return {role for token in self.tokens for role in token.roles}

    @property
    def words(self) -> set[str]:
        return {word for token in self.tokens for word in token.words}

    def every(self, role: str) -> list[Any]:
        return [token.roles[role] for token in self.tokens if role in token.roles]

    def get(self, role: str, default: Any = None) -> Any:
        """The role's one value."""
        values = self.every(role)
        if len(set(values) if isinstance(next(iter(values), 0.0), str | bool) else values) > 1:
            raise self.refusal(f'it has more than one {role}; put "then" between two steps')
        return values[0] if values else default

    def has(self, *roles: str) -> bool:
        return not self.roles.isdisjoint(roles)

    def allow(self, what: str, roles: Iterable[str]) -> None:
        """Refuses the clause if any of its words has no use in `what`."""
        allowed = {*EMPTY, *roles}
        for token in self.tokens:
            if "number" in token.roles.keys() - allowed:
                raise self.refusal("the number needs a unit, such as metres, degrees or seconds")
            is_idle = self.has("way", "around") and set(token.words) <= _IDLE_BESIDE_A_DIRECTION
            if token.roles.keys() - allowed and not is_idle:
                raise self.refusal(f'I do not understand "{" ".join(token.words)}" in {what}')

    def refusal(self, reason: str, is_plain: bool = False) -> Refusal:
        return (PlainRefusal if is_plain else Refusal)(f'"{self}": {reason}')


def cut(tokens: list[Token]) -> list[Clause]:
    """At every mark and linking word."""
    clauses = [Clause()]
    for token in tokens:
        joiner, link = token.roles.get("joiner"), token.roles.get("link")
        if (joiner or link) and clauses[-1].roles - {"first", "together"}:
            clauses.append(Clause())
        if joiner:
            clauses[-1].joiners.add(joiner)
        elif link:
            clauses[-1].link = link
        else:
            if clauses[-1].link == "after" and clauses[-1].roles == {"time", "unit"}:
                clauses.append(Clause(joiners={","}))  # "after 3 seconds turn left"
            clauses[-1].tokens.append(token)
    last = clauses[-1]
    if last.roles - {"first", "together"}:
        return clauses
    if last.link in ("before", "while") or (last.joiners == {"and"} and len(clauses) > 1):
        raise InputError("the sentence breaks off: say what comes next")
    if len(clauses) > 1:
        clauses[-2].tokens += last.tokens
    return clauses[:-1]


def without_small_talk(clauses: list[Clause]) -> list[Clause]:
    """A greeting on its own is kept, and is answered with a wave."""
    kept: list[Clause] = []
    joiners: set[str] = set()
    for clause in clauses:
        joiners |= clause.joiners
        if clause.link or not (str(clause) in SMALL_TALK or clause.roles == {"glue"}):
            kept.append(replace(clause, joiners=joiners))
            joiners = set()
    return kept or clauses


def join_details(clauses: list[Clause]) -> list[Clause]:
    """Gives a loose detail to its clause, as in "turn left, 45 degrees, slowly"."""
    joined = clauses[:1]
    for clause in clauses[1:]:
        before = joined[-1]
        opens = len(joined) == 1 or before.joiners & {"then", "."}
        if _completes(before, clause) or (opens and _introduces(before, clause)):
            before.tokens += clause.tokens
        else:
            joined.append(clause)
    return joined


def _completes(before: Clause, clause: Clause) -> bool:
    roles = clause.roles - EMPTY - {"with"} - ({"pronoun"} if clause.has("pace") else set())
    if clause.link or not roles <= DETAILS or clause.joiners - {",", "and"}:
        return False
    if before.has("diagonal") and len(before.every("way")) == 1:
        return True
    if roles <= {"pace", "speed", "rate"}:
        return bool(roles)
    repeats_a_role = before.has(*roles) or (before.has(*AMOUNTS) and roles & AMOUNTS - {"time"})
    is_a_step = "way" in roles and (roles & AMOUNTS or not before.has("verb"))
    is_bare_way = roles == {"way"} and not clause.has("to") and "turn" not in before.every("verb")
    return not (
        repeats_a_role or is_a_step or is_bare_way or "count" in roles or "and" in clause.joiners
    )


def _introduces(before: Clause, clause: Clause) -> bool:
    roles = before.roles - EMPTY
    if roles == {"verb"} and before.get("verb") != "wait" and len(before.tokens) == 1:
        # "turn and face the other way", "get moving, two metres forward"
        is_same = clause.every("verb") == ["turn"] == before.every("verb") and clause.has("face")
        is_rest = before.get("verb") == "walk" and clause.roles - EMPTY <= DETAILS
        return (is_same or is_rest) and clause.joiners <= {",", "and"} and not before.link
    if "verb" in roles and roles <= {"verb", "standing", "hold", "in place", "still"}:
        verbs = {*before.every("verb"), *clause.every("verb")}
        return verbs == {"wait"} and clause.has("verb") and clause.joiners == {"and"}
    is_detail = roles <= {"pace", "speed"} or (roles == {"time"} and "for" in before.words)
    return is_detail and not (before.link or clause.link) and clause.joiners <= {",", "and"}


def split_run_ons(
    clause: Clause, is_whole: Callable[[Clause], bool], is_skill_name: Callable[[Token], bool]
) -> list[Clause]:
    """Cuts "turn left walk two metres", and "walk forward with your hands up"."""
    parts = []
    is_duck_walk = str(clause).startswith(("crouch walk", "duck walk"))
    upright = [token for token in clause.tokens[is_duck_walk:] if token.words != ("crouched",)]
    walk = replace(clause, tokens=upright)
    if len(upright) < len(clause.tokens) and "walk" in clause.every("verb") and is_whole(walk):
        return [walk, Clause([Token(("crouch",), {"word": True})], link="while")]
    while not (len(clause.tokens) <= 2 * _LONGEST and is_whole(clause)):
        for at in range(min(len(clause.tokens) - 1, _LONGEST), 0, -1):
            head = replace(clause, tokens=clause.tokens[:at])
            tail = _tail(head, clause.tokens[at:], is_skill_name)
            if tail and len(head.every("verb")) < 3 and is_whole(head):
                parts.append(head)
                clause = tail
                break
        else:
            break
    return [*parts, clause]


def _tail(head: Clause, rest: list[Token], is_skill_name: Callable[[Token], bool]) -> Clause | None:
    first = rest[0]
    if head.tokens[-1].roles.keys() <= EMPTY | {"go", "with"} and not head.has("together", "first"):
        return None
    is_posture = first.roles.keys() & {"with", "simile"} or " ".join(first.words) in _POSTURE_LEADS
    if (is_posture or first.is_participle) and not head.link:
        return Clause(rest, link="while")
    if "number" in head.tokens[-1].roles and "word" in first.roles and not head.has("verb"):
        return None  # "do 90 squats"
    if (
        "way" in head.tokens[-1].roles
        and head.tokens[-1].words[1:2] == ("a",)
        and "word" in first.roles
    ):
        return None  # "do a left hook"
    if "way" in head.tokens[-1].roles and first.words[0] in ("arm", "hand", "leg", "foot", "knee"):
        return None
    # A bare verb may be half of a name that we do not know, such as "spin kick".
    if not (head.link or head.has(*DETAILS)):
        return None
    is_closed = head.has(*AMOUNTS, "count") or not (
        head.has("helper", "spin") or head.link == "while"
    )
    begins_step = first.roles.keys() & {"verb", "go", "helper"} or (
        is_closed and is_skill_name(first)
    )
    start = Clause(rest[:3])
    is_terse_move = first.roles.keys() & (AMOUNTS | {"way"}) and start.has("way")
    if begins_step or (is_terse_move and start.has("length", "steps", "angle")):
        return Clause(rest, {"," if head.link else "then"})
    return None


def pair_up(clauses: list[Clause]) -> list[Clause]:
    """Makes each clause that is done during another its partner."""
    paired: list[Clause] = []
    waiting: Clause | None = None
    for index, clause in enumerate(clauses):
        follows = bool(paired) and clause.joiners <= {","}
        leads = index + 1 < len(clauses) and clauses[index + 1].joiners == {","}
        opens = clause.tokens[0]
        is_loose = not clause.link and (opens.is_participle or "with" in opens.roles)
        is_loose |= len(clauses) == 2 and follows and _is_posture_of(clauses[0], clause)
        is_loose &= clause.has("word", "verb") and not _names_only_a_side(clause)
        if waiting:
            clause.joiners, clause.partner, waiting = waiting.joiners, waiting, None
            paired.append(clause)
        elif clause.link == "while" or (is_loose and (follows or leads)):
            if follows and clause.joiners and leads:
                raise clause.refusal('it is unclear which step it goes with; use "then"')
            if follows or (paired and index + 1 == len(clauses)):
                _attach(paired[-1], clause)
            else:
                waiting = clause
        elif paired and _are_together(paired[-1], clause) and clause.joiners <= {"and", ","}:
            _attach(paired[-1], clause)
        else:
            paired.append(clause)
    if waiting:
        raise waiting.refusal("say what to do meanwhile")
    return paired


def _are_together(first: Clause, second: Clause) -> bool:
    leads = "together" in first.tokens[0].roles and not first.partner and first.joiners != {"and"}
    return leads or second.has("together")


def _is_posture_of(main: Clause, clause: Clause) -> bool:
    """As in "walk back, hands on your head"."""
    return "walk" in main.every("verb") and clause.tokens[0].words[0] in ("hands", "arms")


def _names_only_a_side(clause: Clause) -> bool:
    return clause.has("way", "other") and len(clause.every("word")) == 1 and not clause.has("verb")


def _attach(main: Clause, clause: Clause) -> None:
    if main.partner:
        raise clause.refusal("I can do two things at once, but not three")
    main.partner = clause


def in_order(clauses: list[Clause]) -> list[Clause]:
    """Obeys "after", "before" and "first"."""
    ordered: list[Clause] = []
    postponed: list[Clause] = []
    for index, clause in enumerate(clauses):
        following = clauses[index + 1] if index + 1 < len(clauses) else None
        trails = bool(ordered) and not (clause.joiners and following)
        if postponed and postponed[-1] is not clauses[index - 1] and clause.joiners != {"and"}:
            ordered, postponed = ordered + postponed, []
        runs_on = following and following.joiners == {"and"} and not following.link
        if runs_on and clause.link == ("after" if trails else "before"):
            raise clause.refusal("the order is unclear: give the steps one after another")
        if clause.link == "after" and trails and "stop" in ordered[-1].every("verb"):
            raise clause.refusal('say what to do until then, as in "walk 2 m"')
        if clause.has("first") and ordered:
            if len(ordered) > 1:
                raise clause.refusal('"first" comes late: give the steps in the order to take them')
            ordered.insert(0, clause)
        elif clause.link == "after" and trails and clause.joiners <= {",", "and"}:
            ordered.insert(-1, clause)
        elif clause.link == "before" and not trails:
            postponed.append(clause)
        else:
            ordered.append(clause)
    if clauses and clauses[0].link and len(clauses) == 1:
        raise clauses[0].refusal(f"say what to do {clauses[0].link} that")
    return ordered + postponed
