"""Declares a node's parameters from a dataclass, so each has one name, default and description."""

from dataclasses import field, fields
from typing import Any, TypeVar

from rcl_interfaces.msg import ParameterDescriptor
from rclpy.exceptions import InvalidParameterTypeException
from rclpy.node import Node

from bfm_core.errors import InputError

Settings = TypeVar("Settings")


def setting(default: Any, description: str) -> Any:
    """A dataclass field that becomes a read-only parameter. Numbers may not be negative."""
    return field(default=default, metadata={"description": description})


def read_settings(node: Node, kind: type[Settings]) -> Settings:
    """Declare the fields of the dataclass `kind` on the node, and return their values."""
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
