"""Motions of the G1: reading, checking, repairing, retargeting and writing them."""

from bfm_core.motion.motion import Motion

__all__ = ["Motion"]
