"""Runs wherever `launch` is installed and the workspace is built and sourced."""

import os
import signal
import subprocess
import sys

import pytest

from bfm_bringup.client import Client
from bfm_bringup.network import private_network
from bfm_bringup.nodes import config_folder
from bfm_interfaces.action import Instruct

pytest.importorskip("launch_ros", reason="needs a ROS 2 install with launch_ros")

LAUNCH = """
import sys
from launch import LaunchDescription, LaunchService
from launch.actions import IncludeLaunchDescription
arguments = [argument.split(":=") for argument in sys.argv[2:]]
service = LaunchService(noninteractive=True)
include = IncludeLaunchDescription(sys.argv[1], launch_arguments=arguments)
service.include_launch_description(LaunchDescription([include]))
sys.exit(service.run())
"""


@pytest.mark.parametrize("moment", ["viewer is at", " ARMED"])
def test_ctrl_c_prints_no_traceback(moment):
    network, file = private_network(), config_folder().parent / "launch" / "sim.launch.py"
    command = [sys.executable, "-u", "-c", LAUNCH, str(file)]
    command += ["namespace:=one", "lockstep:=true", "without:=perception"]
    with (
        network.claim,
        subprocess.Popen(
            command,
            env=os.environ | network.variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        ) as launch,
    ):
        assert any(moment in line for line in launch.stdout)
        os.killpg(launch.pid, signal.SIGINT)  # as a terminal does
        assert "Traceback" not in launch.stdout.read()


def test_the_launch_file_starts_a_namespaced_stack_that_records(tmp_path):
    network = private_network()
    file = config_folder().parent / "launch" / "sim.launch.py"
    command = [sys.executable, "-c", LAUNCH, str(file)]
    command += ["namespace:=one", "lockstep:=true", f"record:={tmp_path / 'bag'}"]
    with network.claim, subprocess.Popen(command, env=os.environ | network.variables) as launch:
        try:
            with Client(network.variables, namespace="one") as client:
                client.wait_until_standing()
                goal = Instruct.Goal(text="turn left")
                client.perform(Instruct, "instruct", goal, lambda _: None)
        finally:
            launch.send_signal(signal.SIGINT)
    assert launch.returncode == 0
    assert "/one/lowstate" in (tmp_path / "bag" / "metadata.yaml").read_text()
