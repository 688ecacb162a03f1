"""Self-corrections: one replaces what it corrects, and what only might be one is refused.

Read as a further step, the "2 m" of "walk 5 m, sorry, 2 m" would send the robot 7 m.
"""

import math
from dataclasses import dataclass, field, replace
from itertools import pairwise

from bfm_core.errors import InputError
from bfm_planner.language.amounts import SENSES
from bfm_planner.language.clauses import AMOUNTS, DETAILS, EMPTY, Clause, Refusal
from bfm_planner.language.context import Context
from bfm_planner.language.courtesy import CORRECTIONS, SMALL_TALK
from bfm_planner.language.patterns import phrase_set, word_set
from bfm_planner.language.tokens import Token
from bfm_planner.plan import Perform, Step, Turn, Walk

_HESITATIONS = phrase_set(
    "um|uh|er|hmm|oh|well|but|just|only|simply|basically|maybe|how about [you]|what about"
)
_HEDGES = word_set("maybe perhaps think why")  # as in "why don't you"
_INTERJECTIONS = phrase_set(
    "wait|hold on|hang on|[wait|hold on|hang on] (a|one) (sec|second|minute|moment)|do nothing"
)
_PLAIN_STOPS = word_set("stop halt freeze come brake")  # any other stop is an outcry
# Any other joining word says as well that a further step follows.
_ADDITIONS = phrase_set("now|also|too|as well|this time|again|more|another")
_OPENERS = phrase_set("(start|begin) [off|out] (by|with)|to (start|begin) [with]|for starters")
_CLOSERS = phrase_set("at the end|to finish|finally|lastly|last|afterward|afterwards")
_LIMBS = word_set("arm hand leg foot knee one")
_MODIFIERS = DETAILS | {"other", "size", "sideways", "diagonal", "negative", "simile"}
_REPLACEABLE = AMOUNTS | {"way", "pace", "speed", "rate", "count"}
_ADVICE = 'Say only what to do, with a verb for each step and "then" between two'


@dataclass
class _Run:
    """Tokens with a role, and the `gap` of marks, joining words and filler before them."""

    gap: list[Token] = field(default_factory=list)
    tokens: list[Token] = field(default_factory=list)

    @property
    def said(self) -> set[str]:
        return {str(token) for token in self.gap}

    @property
    def marks(self) -> list[Token]:
        """Punctuation and joining words."""
        return [token for token in self.gap if token.roles]

    @property
    def has_conjunction(self) -> bool:
        return any(token.words[0].isalpha() and str(token) != "but" for token in self.marks)

    @property
    def is_sequenced(self) -> bool:
        adds = (self.said | {str(token) for token in self.tokens}) & _ADDITIONS
        return (
            self.has_conjunction
            or bool(adds)
            or Clause(self.tokens).has("first", "together", "more")
        )


def corrected(spoken: list[Token]) -> tuple[list[Token], list[str]]:
    """The tokens less the filler and with the corrections made, and a note for each of those."""
    kept: list[Token] = []
    notes: list[str] = []
    before = Clause()  # since the last mark or joining word
    runs = _runs(spoken)
    _check_order(runs)
    for run, following in pairwise([*runs, _Run()]):
        clause = Clause(run.tokens)
        if run.said & CORRECTIONS and run is not runs[0]:
            start, was = len(kept) - len(before.tokens), str(before)
            before = _amended(before, run, following)
            kept[start:] = before.tokens
            notes.append(f'"{was}" is corrected to "{before}"')
            continue
        if run.said & CORRECTIONS and run.tokens and _is_fragment(clause):
            raise clause.refusal("it corrects an earlier sentence: say the whole step again")
        if run is not runs[0] and not run.is_sequenced and _may_correct(before, run, following):
            raise _unclear(before, clause)
        if run.marks:
            _check_dash(before, run)
            before = Clause()
        _check_right_now(Clause(before.tokens + run.tokens), following)
        before.tokens += run.tokens
        is_next = run.marks and str(run.gap[-1]) == "now"
        kept += run.marks + [Token(("now",), {"joiner": "then"})] * bool(is_next) + run.tokens
    return kept, notes


def check_fragments(clauses: list[Clause]) -> None:
    """Refuses details that would become a step of their own, as in "walk 5 m (2 m)"."""
    for before, clause in pairwise(clauses):
        if clause.words & {"total", "altogether"} and not clause.has("repeat", "pronoun"):
            raise clause.refusal("give each step its own amount, not a total")
        if clause.link or before.link or not _is_fragment(clause):
            continue
        is_joined = bool(clause.joiners & {"then", "and"})
        is_alike = bool(_action(clause) & _action(before))
        if clause.has("way", "other", "around"):  # "two steps forward, one step back"
            is_whole = clause.has(*AMOUNTS) and not clause.words & _LIMBS - {"one"}
            is_whole &= not clause.has("other") and (before.has(*AMOUNTS) or not is_alike)
            is_step = is_joined or is_whole
        elif clause.has(*AMOUNTS):
            is_step = is_joined and not is_alike
        else:
            is_step = not before.has(*clause.roles - EMPTY)  # "step left and clap, three times"
        if not is_step:
            raise _unclear(before, clause)


def check_restated(clause: Clause, step: Step, context: Context) -> None:
    """Refuses the same step with another amount, as in "walk 5 m, try 2 m"."""
    latest = context.latest
    is_repeat = step == latest and not _is_fragment(clause)
    if is_repeat or clause.joiners & {"then", "and"} or clause.has("more", "again"):
        return
    match latest, step:
        case Walk(forward, left), Walk():
            is_alike = math.atan2(left, forward) == math.atan2(step.left, step.forward)
        case Turn(degrees), Turn():
            is_alike = degrees * step.degrees > 0 and not clause.has("spin", "around")
        case Perform(skill, side), Perform():
            is_alike = (skill, side) == (step.skill, step.side)
        case _:
            is_alike = False
    if is_alike and not (clause.link or context.before.link or clause.partner):
        raise _unclear(context.before, clause)


def _unclear(before: Clause, clause: Clause) -> Refusal:
    return clause.refusal(f'it may correct "{before}" or follow it. {_ADVICE}')


def _runs(spoken: list[Token]) -> list[_Run]:
    runs = [_Run()]
    for token in spoken:
        is_gap = token.roles.keys() <= {"joiner", "link"}
        if is_gap and runs[-1].tokens:
            runs.append(_Run())
        (runs[-1].gap if is_gap else runs[-1].tokens).append(token)
    merged = runs[:1]
    for run in runs[1:]:  # small talk is filler too
        last = merged[-1]
        is_talk = str(Clause(last.tokens)) in SMALL_TALK or Clause(last.tokens).roles == {"glue"}
        opens = len(merged) == 1 or Clause(last.gap).has("joiner")
        if is_talk and opens and not Clause(last.gap).has("link") and run.marks and run.tokens:
            talk = Token(tuple(str(Clause(last.tokens)).split()), {})
            merged[-1] = _Run([*last.gap, talk, *run.gap], run.tokens)
        else:
            merged.append(run)
    return merged


def _meant(tokens: list[Token]) -> list[Token]:
    return [token for token in tokens if token.roles.keys() - EMPTY - {"with"}]


def _is_fragment(clause: Clause) -> bool:
    """Whether it has details only, and no action."""
    meant = Clause([token for token in _meant(clause.tokens) if str(token) not in _LIMBS])
    return bool(meant.tokens) and meant.roles - EMPTY <= _MODIFIERS and not clause.has("helper")


def _amended(before: Clause, run: _Run, following: _Run) -> Clause:
    """Each new detail takes the place of the one of its kind. Other words may be said again."""
    fix, tokens = _meant(run.tokens), list(before.tokens)
    is_clear = bool(fix) and not run.has_conjunction
    is_clear &= not following.tokens or bool(following.marks)
    if not _is_fragment(Clause(fix)):  # "walk back 5 m, sorry, walk 2 m" may drop the direction
        is_clear &= len(fix) == len(_meant(tokens))
    changed = set()
    for new in fix:
        places = [at for at, old in enumerate(before.tokens) if _is_alike(old, new)]
        if len(places) == 1:
            changed.add(places[0])
            tokens[places[0]] = replace(new, after_filler=tokens[places[0]].after_filler)
        elif new.roles.keys() == {"pace"} and not places:
            changed.add(len(tokens))
            tokens.append(new)  # "make it quick"
    if not is_clear or len(changed) < len(fix):
        said = next(str(token) for token in run.gap if str(token) in CORRECTIONS)
        raise InputError(f'it is unclear what "{said}" corrects. {_ADVICE}')
    return Clause(tokens)


def _is_alike(old: Token, new: Token) -> bool:
    is_detail = old.roles.keys() == new.roles.keys() and new.roles.keys() <= _REPLACEABLE | {"unit"}
    # In "turn left and walk forward, sorry, right", it is not "forward" that is meant.
    is_detail &= (old.roles.get("way") in SENSES) == (new.roles.get("way") in SENSES)
    return (is_detail and str(old) not in _LIMBS) or old.words == new.words


def _may_correct(before: Clause, run: _Run, following: _Run) -> bool:
    clause, meant = Clause(run.tokens), _meant(run.tokens)
    cries_stop = any(
        t.roles.get("verb") == "stop" and t.words[0] not in _PLAIN_STOPS for t in meant
    )
    if str(clause) in _INTERJECTIONS or cries_stop:
        return not following.is_sequenced
    if not meant or not _meant(before.tokens[-1:]) or Clause(run.gap).has("link"):
        return False
    detail = meant[0].roles.keys() - EMPTY
    begins_a_move = "way" in detail and run.marks
    if detail <= _MODIFIERS and not (before.has(*detail) or begins_a_move):
        return False  # "walk forward, um, 2 m"
    filler = [token for token in run.gap if not token.roles]
    if (run.said | {str(run.tokens[0])}) & _HESITATIONS or Clause(filler).words & _HEDGES:
        return True
    is_same = _is_fragment(clause) or bool(_action(clause) & _action(before))
    return is_same and any(str(token) != "please" for token in filler)


def _action(clause: Clause) -> set[str]:
    moves = ["walk"] * clause.has("go", "come", "length", "steps") + ["turn"] * clause.has("angle")
    moves += clause.every("verb")
    return set(moves or [str(token) for token in clause.tokens if "word" in token.roles][:1])


def _check_order(runs: list[_Run]) -> None:
    """Filler must not hide that the steps are said out of order, as in "at the end bow, walk"."""
    steps = [run for run in runs if run.tokens]
    if len(steps) < 2 or any(Clause(run.tokens).has("first") for run in steps):
        return
    ends_the_first = {str(token) for token in steps[1].gap[:1] if len(steps[1].gap) > 1}
    late = [run for run in steps[1:] if run.marks]
    misplaced = (steps[0].said | ends_the_first) & _CLOSERS if late else set()
    misplaced |= {said for run in late for said in run.said & _OPENERS}
    if misplaced:
        raise InputError(f'"{min(misplaced)}": give the steps in the order in which to take them')


def _check_dash(before: Clause, run: _Run) -> None:
    clause = Clause(run.tokens)
    is_signed = Clause(run.tokens[:1]).has("length", "steps", "angle", "number")
    has_way = clause.has("way", "word") or before.has("way", "around")
    if "\u2013" in run.said and is_signed and not has_way:
        raise clause.refusal("the dash before it may be a minus: say which way to go")


def _check_right_now(clause: Clause, following: _Run) -> None:
    """As in "turn 90 degrees right now"."""
    idle = [token for token in clause.tokens if "in place" in token.roles] + following.gap[:1]
    said = next((token for token in idle if token.words[0] == "right"), None)
    has_way = clause.has("way", "around", "spin", "other", "shape", "home", "straight", "word")
    if said and _action(clause) & {"walk", "turn"} and not has_way:
        raise clause.refusal(f'"{said}" may mean "to the right": say which way to go')
