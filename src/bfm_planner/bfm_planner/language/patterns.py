"""A notation for families of phrases: "(raise|lift) [both] arms", with | also at the top."""

import re

Phrase = tuple[str, ...]


def expand(pattern: str) -> list[Phrase]:
    """Every phrase of the pattern, as words."""
    pieces = re.findall(r"[()\[\]|]|[^\s()\[\]|]+", pattern)
    return [phrase for phrase in _choices(pieces[::-1]) if phrase]


def _choices(stack: list[str]) -> list[Phrase]:
    finished: list[Phrase] = []
    growing: list[Phrase] = [()]
    while stack and (piece := stack.pop()) not in ")]":
        if piece == "|":
            finished, growing = finished + growing, [()]
        else:
            endings: list[Phrase] = _choices(stack) if piece in "([" else [(piece,)]
            endings += [()] if piece == "[" else []
            growing = [start + ending for start in growing for ending in endings]
    return finished + growing


def phrase_set(pattern: str) -> frozenset[str]:
    return frozenset(" ".join(phrase) for phrase in expand(pattern))


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def table(meanings: dict) -> dict:
    """From {pattern: meaning} to {phrase: meaning}."""
    return {phrase: meaning for pattern, meaning in meanings.items() for phrase in expand(pattern)}
