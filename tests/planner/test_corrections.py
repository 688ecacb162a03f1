"""A correction replaces what it corrects, or the sentence is refused."""

import sys
import unicodedata

import pytest
from sentence_sets import outcome, steps_of

from bfm_planner.language.courtesy import SMALL_TALK
from bfm_planner.language.vocabulary import PHRASES

READ = {
    "walk forward 5 m, sorry, 2 m": "walk 2 0",
    "walk forward 5 m actually 2 m": "walk 2 0",
    "turn left. sorry, right": "turn -90",
    "turn left, *right": "turn -90",
    "turn left, sorry, right, oops, left": "turn 90",
    "turn left 90 degrees, I mean 45 degrees to the right": "turn -45",
    "back up 2 m, make that 1 m": "walk -1 0",
    "wave, then walk 5 m, sorry, 2 m, then bow": "wave; walk 2 0; bow",
    "do 5 squats, sorry, 3": "squat *3",
    "wave with your left hand, sorry, right hand": "wave:right",
    "turn left, but only 45 degrees": "turn 45",
    "sorry, stop": "stop",
    # These correct nothing.
    "Excuse me, could you wave?": "wave",
    "Hi there, just wave": "wave",
    "walk forward, um, 2 m": "walk 2 0",
    "turn left - 45 degrees": "turn 45",
    "turn left\u2014then wave": "turn 90; wave",
    "forward 2 m, left 1 m, back 2 m": "walk 2 0; walk 0 1; walk -2 0",
    "Walk 2 m. Good. Now walk 1 m.": "walk 2 0; walk 1 0",
    "walk 2 m, wait, then, um, turn left": "walk 2 0; wait 2; turn 90",
    "face 45 degrees to the right": "turn -45",
    "turn left right now": "turn 90",
}
REFUSED = """
    walk back 3 m, sorry, walk 1 m | walk 5 m and wave, sorry, 2 m | wave, actually bow
    turn left, turn right actually | walk 5 m, actually stop | sorry, 2 m | walk 5 m, try 2 m
    walk 2 m (6 ft) | walk forward. 2 m | turn left: 90 degrees | walk back 1 m, then 2 m
    walk 2 m, 2 m forward | turn left, right | turn around, 90 degrees left | spin, half a turn
    raise your left arm, right arm | raise your left arm, the other one | jump twice, three times
    wave, um, bow | sit down, perhaps you could crouch | walk forward uh left 2 m
    go to the red uh blue ball | walk 5 m, wait, turn left | walk 5 m, emergency stop
    dance for 10 s, dance for 5 s | walk 2 m, then walk 5 m in total | at the end bow, walk 2 m
    bow, but start by walking 2 m | bow later | walk 2 m too fast | turn 90 degrees right now
    turn 90 degrees right there | turn to my left | move 2 m away from me | turn to 0 degrees
    turn left, then turn back to 0 | face 90 degrees | change your heading to 45 degrees
    turn left and walk forward 2 m, sorry, right | stand on one leg, sorry, two
    turn left, start again, walk 2 m | turn left, one sec, walk 2 m | turn left the other way
    walk 2 m, then walk to 3 m | turn 45 \u2013 90 degrees left | turn forty\u2013five degrees left
"""
IDLE = [" ".join(words) for words, roles in PHRASES.items() if roles.keys() <= {"glue"}]
DASHES = [chr(code) for code in range(sys.maxunicode) if unicodedata.category(chr(code)) == "Pd"]


def test_a_correction_is_made_and_told(grammar):
    assert {text: outcome(grammar, text) for text in READ} == {
        text: steps_of(plan) for text, plan in READ.items()
    }
    assert grammar.plan("walk 5 m, sorry, 2 m").notes == ['"walk 5 m" is corrected to "walk 2 m"']


def test_what_may_be_a_correction_or_needs_a_frame_is_refused(grammar):
    texts = REFUSED.strip().replace("\n", "|").split("|")
    assert not {text: steps for text in texts if (steps := outcome(grammar, text))}


@pytest.mark.parametrize(
    ("text", "meant"),
    [
        ("walk forward 5 m, {}, 2 m", "walk 2 0"),
        ("walk forward 5 m {} 2 m", "walk 2 0"),
        ("walk forward 5 m, {} walk forward 2 m", "walk 2 0"),
        ("turn left. {}, right", "turn -90"),
    ],
)
def test_no_filler_makes_a_correction_a_further_step(grammar, text, meant):
    fillers = {*IDLE, *(SMALL_TALK if "{}," in text else ())} - {
        "now",
        "and you",
    }  # these join steps
    read = {filler: outcome(grammar, text.format(filler)) for filler in fillers}
    assert not {filler for filler, steps in read.items() if steps not in (None, steps_of(meant))}


def test_no_dash_or_minus_is_dropped_from_a_number(grammar):
    for dash in (*DASHES, *"\u2212\u207b\u2796\u02d7"):
        assert outcome(grammar, f"turn {dash}90 degrees") == steps_of("turn -90"), ascii(dash)
        for text in ("{}2 m", "walk {}2 m", "walk forward {}2 m", "walk {} 2 m", "walk {}two m"):
            assert outcome(grammar, text.format(dash)) is None, ascii(text.format(dash))


def test_half_left_is_half_a_right_angle(grammar):
    assert [step.degrees for step in grammar.plan("turn half left").steps] == [45]
