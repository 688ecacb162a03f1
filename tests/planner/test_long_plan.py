"""A mixed plan, in the whole stack's logic."""

import numpy as np

from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_ros.lifecycle import Outcome


def test_skills_between_walks_do_not_move_the_plans_end(library):
    stack = AutonomousStack(library.model, camera=False)
    text = "run 3 m, squat, turn left while waving, punch, walk a small circle, walk 1 m"
    assert stack.finish(stack.say(text)).error_code == Outcome.NONE
    assert not stack.fell
    np.testing.assert_allclose(stack.g1.qpos[:2], [3, 1], atol=0.3)
