"""Reads numbers written in digits or words. Each reader returns a value and the next position."""

import math
import re

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
SMALL = {word: value for value, word in enumerate(_SMALL_WORDS.split())}
TENS = {word: 10 * value for value, word in enumerate(_TENS_WORDS.split(), 2)}
PARTS = {"half": 2, "third": 3, "thirds": 3, "quarter": 4, "quarters": 4}
PARTS |= {"fourth": 4, "fourths": 4, "eighth": 8, "tenth": 10, "tenths": 10}
VAGUE = {"single": 1, "couple": 2, "pair": 2, "few": 3, "several": 3, "dozen": 12}
ARTICLES = ("a", "an", "another")
NUMBER_WORDS = {*SMALL, *TENS, *PARTS, *VAGUE, "hundred", "thousand", "million", "point"}
LARGE = {"dozen": 12, "thousand": 1e3, "million": 1e6}

# "1,5" has a decimal comma. "1,500" could have one or not, so it is left unread.
DIGITS = r"[0-9]+/[1-9][0-9]*|[0-9]*\.[0-9]+|[0-9]+,[0-9][0-9]?(?![0-9])|[0-9]+"

Found = tuple[float, int] | None


def word_at(words: list[str], position: int) -> str:
    return words[position] if position < len(words) else ""


def read_number(words: list[str], start: int) -> Found:
    """Such as "2.5", "forty five", "a couple of", "three quarters of a", "one and a half"."""
    found = _small_number(words, start)
    if not found and word_at(words, start) in ARTICLES and word_at(words, start + 1) in LARGE:
        found = 1.0, start + 1
    if found and word_at(words, found[1]) in LARGE:
        return found[0] * LARGE[words[found[1]]], found[1] + 1
    return found


def _small_number(words: list[str], start: int) -> Found:
    if found := _fraction(words, start) or _vague(words, start):
        return found
    if not (found := _decimal(words, start)):
        return None
    value, end = found
    if "/" in word_at(words, end) and (part := _fraction(words, end)):
        return value + part[0], part[1]
    return add_fraction(words, end, value)


def add_fraction(words: list[str], position: int, value: float) -> tuple[float, int]:
    """Add the "and a half" that may stand at `position`."""
    if word_at(words, position) == "and" and (part := _fraction(words, position + 1)):
        return value + part[0], part[1]
    return value, position


def _skip(words: list[str], position: int, *optional: tuple[str, ...]) -> int:
    for choices in optional:
        position += word_at(words, position) in choices
    return position


def _vague(words: list[str], start: int) -> Found:
    position = _skip(words, start, ARTICLES)
    if word_at(words, position) in VAGUE:
        return VAGUE[words[position]], _skip(words, position + 1, ("of",))
    return None


def _fraction(words: list[str], start: int) -> Found:
    first = word_at(words, start)
    if re.fullmatch(r"[0-9]+/[1-9][0-9]*", first):
        above, below = first.split("/")
        value, end = float(above) / float(below), start + 1
    else:
        count = 1 if first in ARTICLES else SMALL.get(first)
        position = start + (count is not None)
        if word_at(words, position) not in PARTS or words[start : position + 1] == ["third"]:
            return None
        value, end = (1 if count is None else count) / PARTS[words[position]], position + 1
    return value, _skip(words, end, ("of",), ARTICLES)


def _decimal(words: list[str], start: int) -> Found:
    first = word_at(words, start)
    if first in ("pi", "π"):
        is_part = word_at(words, start + 1) == "/" and word_at(words, start + 2) in (
            "2",
            "3",
            "4",
            "6",
        )
        return (math.pi / int(words[start + 2]), start + 3) if is_part else (math.pi, start + 1)
    if re.fullmatch(DIGITS, first):
        return float(first.replace(",", ".")), start + 1
    if not (found := (0, start) if first == "point" else _whole(words, start)):
        return None
    value, end = found
    if word_at(words, end) != "point":
        return found
    digits = ""
    while SMALL.get(word := word_at(words, end + 1 + len(digits)), 10) < 10:
        digits += str(SMALL[word])
    return (value + float(f"0.{digits}"), end + 1 + len(digits)) if digits else None


def _whole(words: list[str], start: int) -> Found:
    first, second = word_at(words, start), word_at(words, start + 1)
    hundreds = 1 if first in ARTICLES else SMALL.get(first, 0)
    if first == "hundred" or (hundreds and second == "hundred"):
        end = start + (1 if first == "hundred" else 2)
        rest, end = _below_hundred(words, _skip(words, end, ("and",))) or (0, end)
        return 100 * max(hundreds, 1) + rest, end
    if (first, second) in (("one", "eighty"), ("two", "seventy"), ("three", "sixty")):
        return 100 * SMALL[first] + TENS[second], start + 2
    return _below_hundred(words, start)


def _below_hundred(words: list[str], start: int) -> Found:
    first = word_at(words, start)
    if first in TENS:
        ones = SMALL.get(word_at(words, start + 1), 0)
        return (TENS[first] + ones, start + 2) if 0 < ones < 10 else (TENS[first], start + 1)
    return (SMALL[first], start + 1) if first in SMALL else None
