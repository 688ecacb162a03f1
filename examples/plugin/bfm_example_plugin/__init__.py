"""Adds a kind of prompt, a planner backend and a training task to bfm."""
