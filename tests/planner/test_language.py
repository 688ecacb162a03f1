import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bfm_core.errors import InputError
from bfm_planner.language import parse
from bfm_planner.language.vocabulary import PHRASES, UNITS
from bfm_planner.plan import Turn, Wait, Walk, as_json


def ahead(metres):
    return Walk(metres, 0)


UNDERSTOOD = {
    "walk forward two metres, turn left, then walk back one metre": [ahead(2), Turn(90), ahead(-1)],
    "Walk 2m.": [ahead(2)],
    "go 1.5 meters straight ahead": [ahead(1.5)],
    "walk 1,5 m forwards": [ahead(1.5)],
    "walk .5 m": [ahead(0.5)],
    "walk 1 1/2 m": [ahead(1.5)],
    "walk 1½ m": [ahead(1.5)],
    "please move backwards by fifty centimetres": [ahead(-0.5)],
    "could you walk forward for about a metre and a half?": [ahead(1.5)],
    "walk one and a half meters": [ahead(1.5)],
    "walk two point two five metres": [ahead(2.25)],
    "walk 1 m 20 cm": [ahead(1.2)],
    "back up half a metre": [ahead(-0.5)],
    "walk three quarters of a metre": [ahead(0.75)],
    "walk a couple of metres": [ahead(2)],
    "walk forward 10 feet": [ahead(3.048)],
    "walk forward": [ahead(1)],
    "move forward a bit": [ahead(0.3)],
    "take three steps back": [ahead(-1.2)],
    "take a step forward": [ahead(0.4)],
    "take a step and a half forward": [ahead(0.6)],
    "step to the left": [Walk(0, 0.4)],
    "step 30 cm to your right": [Walk(0, -0.3)],
    "sidestep right one metre": [Walk(0, -1)],
    "walk sideways 1 m to the left": [Walk(0, 1)],
    "walk 2 m forward and 1 m left": [ahead(2), Walk(0, 1)],
    "walk 2 m and half a metre left": [ahead(2), Walk(0, 0.5)],
    "go ahead and turn left": [Turn(90)],
    "go ahead 2 m": [ahead(2)],
    "walk 1 m, then another metre forward": [ahead(1), ahead(1)],
    "walk 2 m, then continue for 1 m": [ahead(2), ahead(1)],
    "turn left, then turn left again": [Turn(90), Turn(90)],
    "Hey robot, can you turn in a full circle for me?": [Turn(360)],
    "turn right": [Turn(-90)],
    "TURN LEFT 45°": [Turn(45)],
    "turn forty-five degrees to the right": [Turn(-45)],
    "rotate clockwise by a hundred and twenty degrees": [Turn(-120)],
    "rotate 30 deg counter-clockwise": [Turn(30)],
    "turn left 90": [Turn(90)],
    "turn around": [Turn(180)],
    "turn around to the right": [Turn(-180)],
    "turn 180 degrees": [Turn(180)],
    "do a 180": [Turn(180)],
    "make a U-turn": [Turn(180)],
    "make a left turn": [Turn(90)],
    "take a right": [Turn(-90)],
    "make a 45-degree turn to the left": [Turn(45)],
    "make a 90 degree right turn": [Turn(-90)],
    "make a quarter turn to the right": [Turn(-90)],
    "turn half a turn": [Turn(180)],
    "do a full turn": [Turn(360)],
    "spin around": [Turn(360)],
    "turn slightly left": [Turn(20)],
    "turn left then right": [Turn(90), Turn(-90)],
    "turn left twice": [Turn(90), Turn(90)],
    "face right": [Turn(-90)],
    "wait 3 seconds": [Wait(3)],
    "wait a second": [Wait(1)],
    "pause for half a second": [Wait(0.5)],
    "stand still for 1 minute and 30 seconds": [Wait(90)],
    "wait for half a minute": [Wait(30)],
    "stop for 2s": [Wait(2)],
    "stop": [Wait(0)],
    "walk 1 m and stop": [ahead(1)],
    "First turn left.\r\nAfter that, wait 1 s; finally walk 1 m!": [Turn(90), Wait(1), ahead(1)],
    "walk 2 m and then turn right and wait two seconds, please": [ahead(2), Turn(-90), Wait(2)],
}

REFUSED = {
    "": "nothing",
    "please": "nothing",
    "don't walk forward": "negation",
    "walk forward but do not turn": "negation",
    "never turn left": "negation",
    "walk forward and juggle": "'juggle'",
    "walk forwrad": 'did you mean "forward"',
    "walk forward and back 2 m": "amount",
    "turn left 45 degrees, then right": "amount",
    "back up 1 m, then walk another metre": "earlier step",
    "turn left 45 degrees, then turn left again": "earlier step",
    "walk in a circle": "'angle'",
    "walk to the door": "'door'",
    "walk forward slowly": "'slowly'",
    "turn left before you walk": "'before'",
    "turn left after you walk 1 m": "after you walk",
    "walk 1 m or turn left": "'or'",
    "walk forward 🙂": "do not know",
    "walk ٢ m": "do not know",
    "walk -2 m": "'-'",
    "walk 2-3 m": "'-'",
    "walk 1e3 m": "'e'",
    "walk 1,500 m": "'1,500'",
    "walk 1.2.3 m": "unit",
    "walk forward 2": "unit",
    "walk forward for 3 seconds": "'time'",
    "walk 90 degrees": "'angle'",
    "walk forward, two metres": "what to do",
    "turn left, 45 degrees": "what to do",
    "walk forward left": "more than one direction",
    "walk 2 m turn left": "more than one verb",
    "turn left, again": "what to do",
    "turn left, and walk 1 m first": "order",
    "walk 1 m and": "breaks off",
    "walk around": "'around'",
    "walk sideways": "left or right",
    "walk 2 m, turn around and walk back": "return",
    "walk 1 m and turn left four times": "repeated",
    "turn": "left or right",
    "turn 90 degrees": "left or right",
    "turn forward": "a turn goes",
    "turn left 2 m": "'length'",
    "wait 5": "unit",
    "left": "what to do",
    "walk 2 km": "limit is 100 m",
    "walk " + "9" * 400 + " m": "limit is 100 m",
    "turn left 5000 degrees": "limit",
    "wait an hour": "limit",
    "turn left, " * 65: "limit is 64 steps",
    "walk " * 1000: "limit is 2000",
}


@pytest.mark.parametrize("text", UNDERSTOOD)
def test_understood(text):
    assert parse(text) == UNDERSTOOD[text]


@pytest.mark.parametrize("text", REFUSED, ids=lambda text: text[:40])
def test_refused(text):
    with pytest.raises(InputError) as refusal:
        parse(text)
    assert REFUSED[text] in str(refusal.value)


def test_json():
    assert as_json(parse("walk back 1 m, turn right, wait 2 s")) == {
        "steps": [
            {"do": "walk", "forward": -1.0, "left": 0.0},
            {"do": "turn", "degrees": -90.0},
            {"do": "wait", "seconds": 2.0},
        ]
    }


CLAUSES = ["walk back 1 m", "turn right", "wait 2 s", "take two steps left", "spin"]


@given(st.lists(st.sampled_from(CLAUSES), min_size=1), st.sampled_from([", ", " then ", " and "]))
def test_no_clause_is_dropped_or_reordered(clauses, joiner):
    assert parse(joiner.join(clauses[:20])) == [parse(clause)[0] for clause in clauses[:20]]


@given(st.sampled_from(list(UNDERSTOOD)), st.sampled_from(["not", "sing"]), st.integers(0, 20))
def test_one_foreign_word_anywhere_refuses_the_sentence(text, word, position):
    words = text.split()
    words.insert(position, word)
    with pytest.raises(InputError):
        parse(" ".join(words))


PIECES = [" ".join(phrase) for phrase in (*PHRASES, *UNITS)] + [
    "2",
    "1/3",
    "half",
    "a",
    "point",
] * 20


@given(st.text() | st.lists(st.sampled_from(PIECES), max_size=6).map(" ".join))
def test_any_text_gives_a_plan_or_a_refusal(text):
    with contextlib.suppress(InputError):
        assert parse(text)
