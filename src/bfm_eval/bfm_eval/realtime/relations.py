"""Going to one of two things of a kind, which a relation picks, in random rooms."""

import math
import sys
from collections.abc import Iterator
from contextlib import closing
from typing import TYPE_CHECKING

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_eval.inprocess.autonomy import AutonomousStack
from bfm_eval.realtime.figures import Figure
from bfm_eval.realtime.rooms import FARTHEST, LONGEST_TRIP
from bfm_perception.detector import Detector
from bfm_perception.settings import Settings
from bfm_sim.scene import RANDOM, Scene

if TYPE_CHECKING:
    from bfm_eval.realtime.rig import BenchOptions

FIRST_ROOM = 7000
_CLEARLY = 0.7  # m by which one thing must fit a relation better than the other
_LANDMARKS = ("table", "sofa", "plant", "lamp")


def relations(plan: "BenchOptions") -> Iterator[Figure]:
    model = Model.load(plan.options.model or None)
    detector = Detector(Settings().with_variables().detector_model)
    right = wrong = accidents = 0
    for seed in FIRST_ROOM + plan.options.seed + np.arange(plan.rooms):
        scene = Scene(RANDOM, int(seed))
        centres = scene.centres()
        wordings = descriptions(centres)
        words = sorted(wordings)[np.random.default_rng(seed).integers(len(wordings))]
        stack = AutonomousStack(model, int(seed), scene, load_detector=lambda: detector)
        with closing(stack):
            stack.each_period = plan.check
            result = stack.finish(stack.say(f"go to the {words}"), LONGEST_TRIP)
        away = math.dist(stack.g1.qpos[:2], centres[wordings[words]][:2])
        right += not result.error_code and away <= FARTHEST
        wrong += not result.error_code and away > FARTHEST
        accidents += stack.fell or bool(stack.g1.touched)
        print(f"    {scene.source}, {words}: {result.message}, {away:.2f} m", file=sys.stderr)
    yield Figure(f"went to the right one, of {plan.rooms} (%)", 100 * right / plan.rooms, ">=", 90)
    yield Figure("ended as done somewhere else", wrong)
    yield Figure("runs with a fall or a collision", accidents, "<=", 0)


def descriptions(centres: dict[str, Array]) -> dict[str, str]:
    """Words that clearly fit one of the room's twins, seen from the origin, and that one's name."""
    kinds = [name.split()[-1] for name in centres]
    kind = max(("ball", "box", "chair"), key=kinds.count)
    twins = [name for name in centres if name.endswith(kind)]
    places = np.array([centres[name][:2] for name in twins])
    away, left = np.hypot(*places.T), places[:, 1]
    costs = {f"nearest {kind}": away, f"farthest {kind}": -away}
    costs |= {f"{kind} on the left": -left, f"{kind} on the right": left}
    for name, centre in centres.items():
        if (mark := name.split()[-1]) in _LANDMARKS:
            costs[f"{kind} closest to the {mark}"] = np.hypot(*(places - centre[:2]).T)
    wordings = {w: twins[cost.argmin()] for w, cost in costs.items() if np.ptp(cost) > _CLEARLY}
    return wordings | {f"{kind}, not the {twins[0].split()[0]} one": twins[-1]}
