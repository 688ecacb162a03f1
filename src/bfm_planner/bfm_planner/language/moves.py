"""Reads a clause as a walk, a turn or a wait. A word that the step has no use for refuses it."""

from itertools import pairwise

from bfm_planner.language.amounts import PAUSE, SENSES
from bfm_planner.language.clauses import AMOUNTS, Clause
from bfm_planner.language.context import Context, tidy
from bfm_planner.language.turns import read_turn
from bfm_planner.language.walks import read_walk
from bfm_planner.plan import Step, Turn, Wait, Walk

_NAMED_TURNS = (45, 90, 180, 270, 360, 540, 720)  # "do a 180"


def kind_of_move(clause: Clause, context: Context) -> str | None:
    """Walk, turn or wait, whether the clause says so or implies it; else None."""
    verbs = set(clause.every("verb"))
    if (
        clause.link
        and not verbs
        and clause.has("length", "steps", "angle")
        and not clause.has("helper", "go")
    ):
        return None
    if clause.has("shape") and verbs <= {"walk"} and not clause.has("in place", "word"):
        return "walk"
    if verbs == {"walk", "turn"} and clause.has("face") and "move" in clause.words:
        return "turn"
    if verbs:
        return verbs.pop() if len(verbs) == 1 and verbs <= {"walk", "turn", "wait"} else None
    if clause.has("word"):
        return None
    if clause.has("turnish"):
        return "turn" if clause.has("angle", "other") or _swings_round(clause) else None
    if clause.has("length", "steps", "home") or (clause.has("come") and clause.has("way")):
        return "walk"
    if clause.has("angle", "clock", "shape") or clause.get("number") in _NAMED_TURNS:
        return "turn"
    if clause.has("time", "within", "still") and not clause.has("way", "go", "straight"):
        return "wait" if clause.link or clause.has("within", "helper", "still") else None
    if clause.has("shuttle"):
        return "walk" if clause.has("go") else None
    if not clause.has("way", "straight", "other"):
        return None
    follows_turn = isinstance(context.latest, Turn) and not clause.has("go")
    is_sense = set(clause.every("way")) <= SENSES.keys() and not clause.has("straight")
    if follows_turn and (is_sense or (clause.words <= {"back", "again"})):
        return "turn"
    is_clear = clause.has("go") or not is_sense or isinstance(context.latest, Walk)
    return "walk" if is_clear else None


def _swings_round(clause: Clause) -> bool:
    return clause.has("around") and not clause.words & {"look", "looking", "twist", "twisting"}


def read_move(kind: str, clause: Clause, context: Context) -> list[Step]:
    """The steps for one time through the clause, and for its own number of turns or laps."""
    last = clause.tokens[-1]
    is_dangling = "to" in last.roles or last.words[0] in ("in", "over", "through", "by", "at", "of")
    if is_dangling and len(last.words) == 1 and not clause.has("way"):
        raise clause.refusal("it does not say where")
    if _runs_on(clause):
        raise clause.refusal('it has more than one verb; put "then" between two steps')
    if kind == "wait":
        stays = clause.has("hold") and not clause.has("time", "while", "little", "number")
        wait = _wait(clause)
        return [] if stays and context.steps else [wait]
    _check_relative(clause)
    if clause.has("other") and set(clause.every("way")) - {"back"} and not context.steps:
        raise clause.refusal("it gives a direction and its opposite")
    if isinstance(context.latest, Turn if kind == "turn" else Walk):
        _check_shared_amount(clause, context.before)
    return read_turn(clause, context) if kind == "turn" else read_walk(clause, context)


def _check_relative(clause: Clause) -> None:
    """A plan has no frame for "turn to 0 degrees" or "walk to 3 m", and no speaker's place."""
    is_aimed = False
    for at, token in enumerate(clause.tokens):
        is_amount = token.roles.keys() & {"angle", "length", "number"}
        if is_aimed and is_amount and not Clause(clause.tokens[at:]).has("way", "around"):
            reason = 'I know no fixed headings or places: say how far, as in "turn left 90 degrees"'
            raise clause.refusal(reason, is_plain=True)
        if token.words[-2:] in (("from", "me"), ("from", "us")) and not clause.has("way", "around"):
            raise clause.refusal("I do not know where you are: say which way to go", is_plain=True)
        aims = token.roles.keys() & {"to", "face"} or "heading" in token.words[:1]
        is_aimed = bool(aims) or (is_aimed and token.roles.keys() <= {"article", "glue"})


def _runs_on(clause: Clause) -> bool:
    """Whether a second verb begins a new step, unlike that of "walk forward one big step"."""
    places = [index for index, token in enumerate(clause.tokens) if "verb" in token.roles]
    for first, second in pairwise(places):
        between, verb = Clause(clause.tokens[first + 1 : second]), clause.tokens[second]
        is_noun = between.has("article", "size", "number") or verb.words[0].endswith("s")
        adds = is_noun or len(verb.words) > 1 or "face" in verb.roles
        if verb.words == clause.tokens[first].words or (between.has("way", *AMOUNTS) and not adds):
            return True
    return len(places) > 1 and len(clause.every("way")) > 1


def _wait(clause: Clause) -> Wait:
    if clause.has("counting") and clause.has("number"):
        clause.allow(
            "a wait", {"verb", "counting", "number", "still", "standing", "hold", "in place"}
        )
        return Wait(clause.get("number"))
    roles = {"verb", "time", "while", "little", "in place", "still", "standing", "hold", "count"}
    clause.allow("a wait", roles | {"pronoun", "within", "more", "again", "size", "pace"})
    if clause.has("within") and clause.has("verb"):
        raise clause.refusal('say how long with "for"')
    return Wait(tidy(clause.get("time", clause.get("within", PAUSE))))


def _check_shared_amount(clause: Clause, before: Clause) -> None:
    """In "walk forward and back 2 m", one amount may be meant for both steps."""
    if clause.has("verb", "helper", "go", "come", "again", "other", "home"):
        return
    is_shared = clause.has(*AMOUNTS) and not before.has(*AMOUNTS) and clause.joiners == {"and"}
    is_missing = before.has(*AMOUNTS) and not clause.has(*AMOUNTS)
    if is_shared or (is_missing and clause.every("way") != ["back"]):
        raise clause.refusal("give both this step and the one before an amount, or a verb each")
