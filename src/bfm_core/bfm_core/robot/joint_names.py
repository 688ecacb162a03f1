"""Finds a joint by the name that a user gave it."""

from difflib import get_close_matches

from bfm_core.errors import InputError
from bfm_core.robot.joints import JOINT_NAMES

SHORT_NAMES = tuple(name.removesuffix("_joint") for name in JOINT_NAMES)


def joint_index(name: str) -> int:
    """Its place in motor order. The name's `_joint` ending is optional."""
    short = str(name).strip().lower().removesuffix("_joint")
    if short not in SHORT_NAMES:
        nearest = get_close_matches(short[:100], SHORT_NAMES) or SHORT_NAMES
        raise InputError(f"there is no joint {short[:100]!r}; choose from {', '.join(nearest)}")
    return SHORT_NAMES.index(short)
