"""Conversions between arrays and ROS messages. Our quaternions are wxyz; ROS's are xyzw."""

from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, Twist

from bfm_core.arrays import Array

BASE_FRAME = "base_link"  # REP 105's name for the URDF's root, the pelvis


def to_stamp(seconds: float) -> Time:
    whole, nanoseconds = divmod(round(seconds * 1e9), 10**9)
    return Time(sec=whole, nanosec=nanoseconds)


def from_stamp(stamp: Time) -> float:
    return stamp.sec + stamp.nanosec / 1e9


def read_vector(source: Any) -> Array:
    """Of a Vector3 or a Point."""
    return np.array([source.x, source.y, source.z])


def set_vector(target: Any, xyz: Array) -> None:
    """Fill a Vector3 or a Point."""
    target.x, target.y, target.z = xyz.tolist()


def set_quaternion(target: Quaternion, wxyz: Array) -> None:
    target.w, target.x, target.y, target.z = wxyz.tolist()


def read_quaternion(source: Quaternion) -> Array:
    return np.array([source.w, source.x, source.y, source.z])


def planar_velocity(twist: Twist) -> tuple[float, float, float]:
    """Forward and left (m/s), and yaw rate (rad/s)."""
    return twist.linear.x, twist.linear.y, twist.angular.z
