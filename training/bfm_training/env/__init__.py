"""Simulated robots for training, in batched torch, in either simulator."""
