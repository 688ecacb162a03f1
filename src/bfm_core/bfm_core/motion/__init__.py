"""Motions of the G1. The readers, retargeting and repair are in `bfm_motion`."""

from bfm_core.motion.motion import Motion

__all__ = ["Motion"]
