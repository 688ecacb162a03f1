"""Turns a reward of your own into a prompt, tries it in simulation, and saves it. Needs no ROS.

./bfm exec python examples/reward.py sneak.json
"""

import sys

import numpy as np

from bfm_core import Model
from bfm_core.prompts import save_prompt
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_core.simulation import REALISTIC, SimulatedRobot


def sneak(qpos, qvel):
    """Pays for walking low. Each state faces along x; the result has one number for each."""
    speed, sideways, turn, height = qvel[:, 0], qvel[:, 1], qvel[:, 5], qpos[:, 2]
    misses = [(speed - 0.5) / 0.3, sideways / 0.3, turn / 1.0, (height - 0.65) / 0.06]
    return np.exp(-np.square(misses).sum(axis=0))


model = Model.load()
z = model.reward(sneak)

trace = roll_out(SimulatedRobot(REALISTIC), prompted(model, z), steps_in(6.0))
if trace.fell:
    sys.exit("the robot fell")
steady = slice(steps_in(2.0), None)
speed = np.linalg.norm(trace.qvel[steady, :2].mean(axis=0))
print(f"walked at {speed:.2f} m/s, with the pelvis at {trace.qpos[steady, 2].mean():.2f} m")

if len(sys.argv) > 1:  # a running stack plays the file as a prompt of the kind `saved`
    save_prompt(sys.argv[1], model, z, description="walks low")
