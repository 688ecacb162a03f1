"""The G1 and its world in Isaac Lab."""
