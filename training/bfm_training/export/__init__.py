"""Turns trained networks into a model bundle."""
