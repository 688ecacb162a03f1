"""The stack beside a real G1. It reads the robot's state, and refuses to take over."""

from launch import LaunchDescription

from bfm_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("g1")
