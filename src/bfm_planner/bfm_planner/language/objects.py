"""Reads a clause that names a thing: find it, go to it, face it, point at it or reach for it."""

from collections.abc import Callable

from bfm_planner.language.clauses import Clause
from bfm_planner.language.context import Context
from bfm_planner.language.nouns import COLOURS, OBJECT_NOUNS, PLACES, RELATING_WORDS
from bfm_planner.language.tokens import Token
from bfm_planner.plan import Face, Find, GoTo, ObjectStep, PointAt, ReachFor

_LONGEST_NAME = 4  # words
_LEADING = {"verb", "go", "come", "to", "glue", "helper", "straight", "face", "turnish", "around"}
_TRAILING = {"glue", "pace", "again", "first", "in place"}


def read_object_step(
    clause: Clause, context: Context, is_skill_name: Callable[[Token], bool]
) -> ObjectStep | None:
    """None if the clause is not of this kind."""
    tokens = [token for token in clause.tokens if not token.roles.keys() <= {"pace", "first"}]
    if tokens and tokens[0].words[-1] == "where" and tokens[-1].words == ("is",):
        tokens.pop()
    if [token.words for token in tokens[:2]] == [("reach",), ("out",)]:
        del tokens[1]
    at = next((i for i, token in enumerate(tokens) if not _leads(token)), len(tokens))
    lead, name = Clause(tokens[:at]), tokens[at:]
    is_there = [token.words for token in name] == [("there",)] or Clause(name).roles == {"yonder"}
    kind = _kind(lead, context, is_there) if lead.tokens else _kind_before(clause, context)
    if not kind or not name:
        return None
    if is_there or (len(name) == 1 and "pronoun" in name[0].roles):
        if not (earlier := context.last(ObjectStep)):
            raise clause.refusal("name the thing that is meant")
        return kind(earlier.object, earlier.relation)
    if "thing" in name[0].roles and Clause(name[1:]).roles <= _TRAILING:
        return kind(*name[0].roles["thing"])
    text = _name(clause, name, is_skill_name)
    if text and clause.has("pace", "gait"):
        context.note("the robot chooses its own speed on the way to a thing")
    return kind(text) if text else None


def split_at_object(
    clause: Clause, context: Context, is_skill_name: Callable[[Token], bool]
) -> tuple[Clause, Face] | None:
    """The action and the thing to face, of "wave at the red ball" or "wave at it"."""
    for at, token in enumerate(clause.tokens):
        action, name = Clause(clause.tokens[:at]), Clause(clause.tokens[at + 1 :])
        if token.words not in (("at",), ("to",)):
            continue
        if str(name) == "it" and (earlier := context.last(ObjectStep)):
            return action, Face(earlier.object, earlier.relation)
        if name.roles == {"thing"}:
            return action, Face(*name.get("thing"))
        if _is_plainly_an_object(name) and (text := _name(clause, name.tokens, is_skill_name)):
            return action, Face(text)
    return None


def _is_plainly_an_object(name: Clause) -> bool:
    return str(name).startswith("the ") and bool(name.words & (OBJECT_NOUNS | COLOURS))


def _kind_before(clause: Clause, context: Context) -> type[ObjectStep] | None:
    """As in "go to the ball, then the blue box"."""
    goes_on = clause.joiners & {"and", "then"} and not clause.link and _is_plainly_an_object(clause)
    return type(context.latest) if goes_on and isinstance(context.latest, ObjectStep) else None


def _leads(token: Token) -> bool:
    is_back = token.roles.get("way") == "back" or token.words == ("return",)
    is_back |= "verb" in token.roles and bool(token.roles.keys() & {"home", "upward"})
    return is_back or token.roles.keys() <= _LEADING | {"gait", "needs way", "stepwise", "short"}


def _kind(lead: Clause, context: Context, is_there: bool) -> type[ObjectStep] | None:
    verbs = set(lead.every("verb"))
    is_aimed = lead.has("to") or "at" in lead.words
    if lead.tokens and lead.tokens[-1].words == ("stand", "by"):
        return GoTo
    if lead.tokens and lead.tokens[0].words == ("reach",) and (is_aimed or "for" in lead.words):
        return ReachFor if verbs == {"approach"} else None
    if "find" in verbs:
        return Find if verbs == {"find"} and not is_aimed else None
    if "point" in verbs:
        is_aimed = is_aimed or lead.words == {"point"} or "where" in lead.words
        return PointAt if verbs == {"point"} and is_aimed else None
    if lead.has("face") or (is_aimed and (verbs == {"turn"} or "look" in lead.words)):
        return Face if verbs <= {"turn"} else None
    if lead.has("around", "turnish") or not verbs <= {"walk", "approach"}:
        return None
    if verbs or lead.has("go", "come"):
        return GoTo if lead.has("to") or "approach" in verbs or is_there else None
    return GoTo if lead.has("to") and isinstance(context.latest, GoTo) else None


def _name(clause: Clause, tokens: list[Token], is_skill_name: Callable[[Token], bool]) -> str:
    """Such as "red ball"; empty if the words are not a thing's name."""
    has_article = bool(tokens[0].roles.keys() & {"article", "pronoun"})
    tokens = tokens[has_article:]
    while tokens and (tokens[-1].roles.keys() <= _TRAILING or "yonder" in tokens[-1].roles):
        tokens = tokens[:-1]
    words = [word for token in tokens for word in token.words]
    words = [word for word in words if word not in ("nearest", "closest")]
    if not words or not (has_article or words[-1] in OBJECT_NOUNS or words[0] in COLOURS):
        return ""
    if not any("word" in token.roles or token.words[0] in OBJECT_NOUNS for token in tokens):
        return ""
    if words[-1] in PLACES and not OBJECT_NOUNS.intersection(words):
        raise clause.refusal(
            f'I know no place called "{" ".join(words)}". Take me there, and say '
            f'"remember this place as the {" ".join(words)}"',
            is_plain=True,
        )
    for token in tokens:
        is_plain = token.roles.keys() <= {"word", "size"} and not is_skill_name(token)
        is_plain |= token.names_an_object
        is_plain = is_plain and token.words[0].isalpha() and not token.words[0].endswith("ly")
        is_placed = token.words[0] in RELATING_WORDS or (
            token is tokens[-1] and words[-1] in PLACES
        )
        if is_placed or not (is_plain or token.words[-1] in OBJECT_NOUNS):
            reason = 'name the thing by kind, colour and one relation: "the red ball by the sofa"'
            raise clause.refusal(reason, is_plain=bool(OBJECT_NOUNS.intersection(words)))
    if len(words) > _LONGEST_NAME or words[-1] in COLOURS - {"orange"}:
        raise clause.refusal(f"name the thing's kind, in at most {_LONGEST_NAME} words")
    return " ".join(words)
