"""The G1's joints, by the names that files give them."""

import re

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.errors import InputError
from bfm_core.motion.joint_orders import ORDERS

_MOTORS = {name.removesuffix("_joint"): motor for motor, name in enumerate(robot.JOINT_NAMES)}
_DECORATION = re.compile(r"^(?:(?:g1|robot|joint|dof|pos|q)_)+|(?:_(?:joint|dof|pos|position|q))+$")
_UNIT = re.compile(r"_(m|cm|mm|rad|deg|radians|degrees)$")


def words_of(name: str) -> str:
    """`Root translateX (cm)` becomes `root_translate_x`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200])
    return _UNIT.sub("", "_".join(re.findall(r"[a-z0-9]+", spaced.lower())))


def known_joint(name: str) -> bool:
    """Whether the name is one of the G1's joints, however it is decorated."""
    return _bare(name) in _MOTORS


def motors_named(names: list[str]) -> dict[int, int]:
    """The column of each named motor. Other joints, such as fingers, are left out."""
    columns: dict[int, int] = {}
    for column, name in enumerate(names):
        if known_joint(name) and columns.setdefault(_MOTORS[_bare(name)], column) != column:
            raise InputError(f"it names the joint {name} twice. Rename or remove one of them.")
    if not any(set(order) == set(columns) for order in ORDERS.values()):
        missing = [name for motor, name in enumerate(robot.JOINT_NAMES) if motor not in columns]
        raise InputError(
            f"it names {len(columns)} of the G1's joints, and lacks {', '.join(missing)}. "
            "Correct the names, or pass --joint-order to go by position."
        )
    return columns


def in_motor_order(angles: Array, motors: list[int]) -> Array:
    """Angles (T, 29) from one column for each of `motors`. Absent joints are zero."""
    ordered = np.zeros((len(angles), robot.NUM_JOINTS))
    ordered[:, motors] = angles
    return ordered


def _bare(name: str) -> str:
    return _DECORATION.sub("", words_of(name))
