"""A MuJoCo G1 behind Unitree's own topics."""
