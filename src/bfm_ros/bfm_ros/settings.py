"""Declares a node's parameters from a dataclass, so each has one name, default and description."""

import difflib
from dataclasses import field, fields
from typing import TYPE_CHECKING, Any, TypeVar

from bfm_core.errors import InputError

if TYPE_CHECKING:
    from rclpy.node import Node

Settings = TypeVar("Settings")


def setting(default: Any, description: str) -> Any:
    """A dataclass field that becomes a read-only parameter. Numbers may not be negative."""
    return field(default=default, metadata={"description": description})


def read_settings(node: "Node", kind: type[Settings]) -> Settings:
    """Declare the fields of the dataclass `kind` on the node, and return their values."""
    # Imported here, so that a node's logic can declare its settings with no ROS installed.
    from rcl_interfaces.msg import ParameterDescriptor
    from rclpy.exceptions import InvalidParameterTypeException

    values = {}
    for entry in fields(kind):  # type: ignore[arg-type]
        descriptor = ParameterDescriptor(description=entry.metadata["description"], read_only=True)
        try:
            value = node.declare_parameter(entry.name, entry.default, descriptor).value
        except InvalidParameterTypeException as error:
            raise InputError(f"{node.get_name()}: {error}") from None
        if isinstance(value, int | float) and not 0 <= value < float("inf"):
            raise InputError(f"{node.get_name()}: {entry.name} must be zero or more, not {value}")
        values[entry.name] = value
    return kind(**values)


def refuse_misspellings(node: "Node") -> None:
    """ROS ignores a parameter that is given but not declared. Some are meant for other nodes."""
    declared = list(node.get_parameters_by_prefix(""))
    for name in node._parameter_overrides.keys() - declared:
        if close := difflib.get_close_matches(name, declared, 1, 0.85):
            raise InputError(
                f"{node.get_name()} has no parameter {name!r}. Did you mean {close[0]!r}?"
            )
