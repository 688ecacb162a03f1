"""Models that emit latents as they go, closed on the robot's state."""
