"""Descriptions become labels, and clips get the labels that describe them."""

import json

import numpy as np
import pytest

from bfm_core import InputError, Motion, robot
from bfm_core.generative.text import Vocabulary
from bfm_training.dataset.clips import Clip
from bfm_training.generative.captions import captions
from bfm_training.generative.vocabulary import VOCABULARY


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("", set()),
        ("Improvise!", set()),
        ("A person is DANCING energetically.", {"dance", "fast"}),
        ("walks backwards, slowly", {"walk", "backward", "slow"}),
        ("hopping on the spot", {"jump", "in place"}),
        ("do some jumping jacks", {"exercise"}),
        ("throw punches", {"martial arts", "punch"}),
        ("jog in a circle to the left", {"run", "turn", "left"}),
    ],
)
def test_a_description_names_its_labels(text, labels):
    stored = Vocabulary.from_json(json.loads(json.dumps(VOCABULARY.to_json())))
    assert set(np.array(stored.labels)[stored.encode(text) == 1]) == labels


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("swim", "does not know 'swim'.*dance"),
        ("walk on your hands", "does not know 'on'"),
        ("don\u2019t run", "cannot say"),
        ("dance without jumping", "cannot say 'without'"),
        ("walk forward and back", "both forward and backward"),
        ("???", "does not know"),
        ("dance " * 40, "200 characters"),
        (None, "must be text"),
    ],
)
def test_what_is_not_understood_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        VOCABULARY.encode(text)


def test_a_model_refuses_labels_that_it_was_not_trained_on():
    walker = VOCABULARY.only(["walk"])
    assert walker.encode("stroll").shape == (len(VOCABULARY),)
    with pytest.raises(InputError, match=r"It knows: walk$"):
        walker.encode("dance")


def test_captions_measure_the_manner_and_mirror_with_the_clip():
    qpos = np.tile(robot.stand_qpos(), (200, 1))
    qpos[:, 1] = 0.4 * np.arange(200) / 50
    for motion, side in ((Motion(qpos, 50), "left"), (Motion(qpos, 50).mirrored(), "right")):
        labels = captions(Clip("a", "walk", motion))[100]
        assert np.array_equal(labels, VOCABULARY.encode(f"walk slowly sideways to the {side}"))
