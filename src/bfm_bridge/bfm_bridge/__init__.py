"""Unitree's low-level protocol, and the node that speaks it to the robot."""
