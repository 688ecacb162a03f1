"""The whole stack on the simulated G1."""

from launch import LaunchDescription

from bfm_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("sim")
