"""Every phrase that the grammar knows, and what it means."""

import math
from typing import NamedTuple

STEP_LENGTH = 0.4  # m


class Unit(NamedTuple):
    dimension: str  # length (m), angle (degrees), time (s) or count
    size: float


def _table(meanings: dict) -> dict:
    """From {"one phrase|another": meaning} to {("one", "phrase"): meaning, ...}."""
    return {
        tuple(phrase.split()): meaning
        for phrases, meaning in meanings.items()
        for phrase in phrases.split("|")
    }


def _toward(side: str) -> str:
    leads = ("to", "to the", "to your", "towards the", "toward the", "towards your", "toward your")
    phrases = [side, f"{side}ward", f"{side}wards", *(f"{lead} {side}" for lead in leads)]
    return "|".join([*phrases, *(f"{lead} {side} side" for lead in leads[1:])])


UNITS = _table(
    {
        "m|metre|metres|meter|meters": Unit("length", 1.0),
        "cm|centimetre|centimetres|centimeter|centimeters": Unit("length", 0.01),
        "mm|millimetre|millimetres|millimeter|millimeters": Unit("length", 0.001),
        "km|kilometre|kilometres|kilometer|kilometers": Unit("length", 1000.0),
        "ft|foot|feet": Unit("length", 0.3048),
        "inch|inches": Unit("length", 0.0254),
        "yd|yard|yards": Unit("length", 0.9144),
        "step|steps|pace|paces": Unit("length", STEP_LENGTH),
        "°|deg|degs|degree|degrees": Unit("angle", 1.0),
        "rad|radian|radians": Unit("angle", math.degrees(1)),
        "turn|turns|circle|circles|revolution|revolutions|rotation|rotations": Unit("angle", 360.0),
        "full turn|full turns|full circle|full circles|full rotation": Unit("angle", 360.0),
        "ms|millisecond|milliseconds": Unit("time", 0.001),
        "s|sec|secs|second|seconds": Unit("time", 1.0),
        "min|mins|minute|minutes": Unit("time", 60.0),
        "hour|hours": Unit("time", 3600.0),
        "time|times": Unit("count", 1.0),
    }
)

# Each phrase is a list of (role, value). A role may be filled once in a clause.
PHRASES = _table(
    {
        "walk|move|go|head|proceed|travel|stroll|continue": [("verb", "walk")],
        "step": [("verb", "step")],
        "sidestep|side step|strafe|shuffle": [("verb", "sidestep")],
        "advance|come forward|come forwards": [("verb", "advance")],
        "back up|back off|back away|retreat|reverse": [("verb", "walk"), ("direction", "backward")],
        "turn|rotate|pivot|swivel": [("verb", "turn")],
        "face": [("verb", "face")],
        "spin|twirl": [("verb", "spin")],
        "about face|about turn|u turn|a u turn": [("verb", "turn"), ("around", True)],
        "wait|pause|stand|stand still|stay|stay still|stay put|hold still|hold on|hang on|"
        "hold position|hold your position|keep still|remain still|rest|do nothing": [
            ("verb", "wait")
        ],
        "stop|halt|stop moving|stop walking|stop turning|come to a stop": [("verb", "stop")],
        "take|make|do": [("helper", True)],
        "forward|forwards|ahead|straight ahead|straight forward|straight on|onward|onwards": [
            ("direction", "forward")
        ],
        "to the front|forth": [("direction", "forward")],
        "straight|in a straight line": [("straight", True)],
        "backward|backwards|in reverse": [("direction", "backward")],
        "back": [("direction", "back")],
        _toward("left"): [("direction", "left")],
        _toward("right"): [("direction", "right")],
        "clockwise|cw": [("direction", "clockwise")],
        "counterclockwise|counter clockwise|anticlockwise|anti clockwise|ccw": [
            ("direction", "anticlockwise")
        ],
        "a left|a left turn": [("verb", "turn"), ("direction", "left")],
        "a right|a right turn": [("verb", "turn"), ("direction", "right")],
        "sideways": [("sideways", True)],
        "around|round|the other way|the opposite direction": [("around", True)],
        "all the way around|all the way round|full circle|in a circle|in a full circle": [
            ("angle", 360.0)
        ],
        "halfway around|half way around|halfway round|half way round": [("angle", 180.0)],
        "a bit|a little|a little bit|slightly": [("little", True)],
        "a moment|for a moment|for a bit|briefly": [("time", 2.0)],
        "in place|on the spot|there|here|where you are": [("in place", True)],
        "again": [("again", True)],
        "once": [("count", 1.0)],
        "twice": [("count", 2.0)],
        "thrice": [("count", 3.0)],
        "please|kindly|now|just|first|robot|hey|ok|okay|thanks|thank you|can you|could you|"
        "would you|will you|i want you to|i need you to|i'd like you to|i would like you to|"
        "go ahead and|for me|let's": [],
        ",|;|.|!|?|and|&|then|next|finally|lastly|afterwards|afterward|after that|after which|"
        "followed by": [("break", True)],
    }
)

# Words that may stand before an amount and add nothing to it.
BEFORE_AMOUNT = {"for", "by", "through", "about", "roughly", "approximately", "exactly"}

NEGATIONS = {"not", "no", "never", "don't", "dont", "without", "cannot", "can't", "avoid", "nor"}
