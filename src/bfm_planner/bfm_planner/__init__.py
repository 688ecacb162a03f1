"""Turns sentences into plans, and carries them out."""
