"""The stack for a real G1. Nothing moves until the operator arms it: see docs/first-run.md."""

from launch import LaunchDescription

from bfm_bringup.launching import launch_description


def generate_launch_description() -> LaunchDescription:
    return launch_description("g1")
