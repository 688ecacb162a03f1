"""The physics engines, behind one interface."""

SIMULATORS = ("mujoco", "isaaclab")
