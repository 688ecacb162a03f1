"""Inverse kinematics for all the frames of a clip at once."""
