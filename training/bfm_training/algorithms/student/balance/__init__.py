"""Labels for still poses, from controllers that know the true state.

The teacher sways under sensor noise and cannot stand on one leg. These steer the capture point
with the centre of pressure, and say how far they can be trusted: they never take a step.
"""
