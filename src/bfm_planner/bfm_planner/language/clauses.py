"""Splits a sentence into clauses, giving every word a role or refusing the sentence."""

import difflib
import re
from dataclasses import dataclass, field
from typing import Any

from bfm_core.errors import InputError
from bfm_planner.language import numbers
from bfm_planner.language.numbers import word_at
from bfm_planner.language.vocabulary import BEFORE_AMOUNT, NEGATIONS, PHRASES, UNITS

MAX_LENGTH = 2000  # characters
ABILITIES = 'I can walk, turn and wait, as in "walk forward 2 m, turn left, then wait 3 seconds"'

_WORD = re.compile(rf"\d+,\d{{3,}}|{numbers.DIGITS}|[a-z]+(?:'[a-z]+)?|\S", re.ASCII)
_SPELLINGS = str.maketrans({"\u2019": "'", "º": "°", "½": " 1/2", "¼": " 1/4", "¾": " 3/4"})
_LONGEST_PHRASE = max(map(len, PHRASES))
_KNOWN = {word for phrase in (*PHRASES, *UNITS) for word in phrase}
_KNOWN |= {*numbers.NUMBER_WORDS, *numbers.ARTICLES, *BEFORE_AMOUNT, "of", "more"}

Roles = list[tuple[str, Any]]


@dataclass
class Clause:
    """`joiner` holds the words between it and the clause before."""

    joiner: list[str]
    words: list[str] = field(default_factory=list)
    roles: dict[str, Any] = field(default_factory=dict)

    def refusal(self, reason: str) -> InputError:
        return InputError(f'"{" ".join(self.words)}": {reason}')


def read_clauses(text: str) -> list[Clause]:
    words = _split(text)
    clauses = [Clause([])]
    position = 0
    while position < len(words):
        roles, end = _read_phrase(words, position)
        clause = clauses[-1]
        if words[position] == "first" and len(clauses) > 1:
            raise InputError('"first" comes late: give the steps in the order to take them')
        if roles == [("break", True)]:
            if clause.roles:
                clauses.append(Clause([]))
            clauses[-1].joiner += words[position:end]
        elif roles:
            clause.words += words[position:end]
            _fill(clause, roles)
        position = end
    if not clauses[-1].roles and set(clauses[-1].joiner) - set(",;.!?"):
        raise InputError(f'the sentence breaks off after "{" ".join(clauses[-1].joiner)}"')
    return [clause for clause in clauses if clause.roles]


def _fill(clause: Clause, roles: Roles) -> None:
    for role, value in roles:
        if role in clause.roles:
            raise clause.refusal(f'it has more than one {role}; put "then" between two steps')
        clause.roles[role] = value


def _split(text: str) -> list[str]:
    if len(text) > MAX_LENGTH:
        raise InputError(f"the sentence has {len(text)} characters; the limit is {MAX_LENGTH}")
    text = " ; ".join(text.lower().translate(_SPELLINGS).splitlines())
    text = re.sub(r"(?<=[a-z0-9])-(?=[a-z])", " ", " ".join(text.split()))
    text = re.sub(r"(?<=[a-z.])\.(?=\d)", ". ", text)  # a full stop, not a decimal point
    words = _WORD.findall(text)
    for word in words:
        if word in NEGATIONS:
            raise InputError(f'I do not act on a negation ("{word}"): say only what to do')
    for word in words:
        if word not in _KNOWN and not re.fullmatch(numbers.DIGITS, word, re.ASCII):
            near = difflib.get_close_matches(word, sorted(_KNOWN), n=1, cutoff=0.82)
            hint = f' (did you mean "{near[0]}"?)' if near else ""
            raise InputError(f"I do not know the word {word!r}{hint}. {ABILITIES}")
    return words


def _lookup(table: dict, words: list[str], start: int) -> tuple[Any, int] | None:
    """The meaning of the longest phrase of the table that begins at `start`, and its end."""
    for end in range(min(start + _LONGEST_PHRASE, len(words)), start, -1):
        if (phrase := tuple(words[start:end])) in table:
            return table[phrase], end
    return None


def _read_phrase(words: list[str], start: int) -> tuple[Roles, int]:
    readings = [_lookup(PHRASES, words, start), _read_amount(words, start)]
    if not any(readings):
        rest = " ".join(words[start : start + 4])
        raise InputError(f'I do not understand the sentence from "{rest}" on. {ABILITIES}')
    return max(filter(None, readings), key=lambda reading: reading[1])


def _read_amount(words: list[str], start: int) -> tuple[Roles, int] | None:
    """Such as "for about two metres", "a metre and a half", "1 minute 30 seconds" or "90"."""
    while word_at(words, start) in BEFORE_AMOUNT:
        start += 1
    is_one = word_at(words, start) in numbers.ARTICLES
    number = numbers.read_number(words, start) or numbers.read_number(words, start + is_one)
    value, end = number or (1.0, start + 1)
    found = _lookup(UNITS, words, end + (word_at(words, end) == "more"))
    if not found or not (number or is_one):
        return ([("number", value)], end) if number else None
    unit, end = found
    with_fraction, after = numbers.add_fraction(words, end, value)
    if not _lookup(UNITS, words, after):  # or else the fraction begins a new amount
        value, end = with_fraction, after
    smaller, end = _read_smaller_amount(words, end, unit)
    return [(unit.dimension, value * unit.size + smaller)], end


def _read_smaller_amount(words: list[str], start: int, larger: Any) -> tuple[float, int]:
    """The "30 seconds" after "1 minute". After a length, "and" would begin another walk."""
    position = start + (larger.dimension == "time" and word_at(words, start) == "and")
    number = numbers.read_number(words, position)
    if number and (found := _lookup(UNITS, words, number[1])):
        unit, end = found
        if unit.dimension == larger.dimension and number[0] * unit.size < larger.size > unit.size:
            return number[0] * unit.size, end
    return 0.0, start
