"""The terms that tasks are made of. Each takes the environment, and works on all robots at once."""
