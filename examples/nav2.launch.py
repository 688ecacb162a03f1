"""Nav2 in charge of the simulated robot: it reads `odom` and `obstacles`, and writes `cmd_vel`.

bfm's collision guard stays on. If you add Nav2's, set the controller's `collision_guard` to false.
It needs a native ROS 2 Jazzy with Nav2, and has not been run with Nav2 itself.

export ROS_DOMAIN_ID=42 ROS_AUTOMATIC_DISCOVERY_RANGE=LOCALHOST
ros2 launch examples/nav2.launch.py
ros2 topic pub --once goal_pose geometry_msgs/PoseStamped \\
    "{header: {frame_id: odom}, pose: {position: {x: 2.0, y: 1.0}}}"
"""

from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_ros.actions import Node

SERVERS = {
    "controller_server": "nav2_controller",
    "planner_server": "nav2_planner",
    "behavior_server": "nav2_behaviors",
    "bt_navigator": "nav2_bt_navigator",
}


def generate_launch_description():
    robot = IncludeLaunchDescription(
        str(get_package_share_path("bfm_bringup") / "launch" / "sim.launch.py"),
        launch_arguments={"without": "planner"}.items(),
    )
    parameters = [str(Path(__file__).with_name("nav2.yaml"))]
    servers = [
        Node(package=package, executable=name, parameters=parameters, output="screen")
        for name, package in SERVERS.items()
    ]
    manager = Node(
        package="nav2_lifecycle_manager",
        executable="lifecycle_manager",
        parameters=[{"autostart": True, "node_names": list(SERVERS)}],
    )
    return LaunchDescription([robot, *servers, manager])
