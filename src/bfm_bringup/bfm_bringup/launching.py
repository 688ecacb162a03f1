"""The node list as a launch description. Imported only by the launch files."""

import os

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from bfm_bringup import network
from bfm_bringup.nodes import ONE_THREAD, REMAPPINGS, NodeSpec, StackOptions, stack_nodes

# Each argument's default (None if it must be given) and description.
COMMON_ARGUMENTS: dict[str, tuple[str | None, str]] = {
    "namespace": ("", "Namespace of every node and topic"),
    "model": ("", "Folder of the model bundle; empty for the shipped one"),
    "record": ("", "New folder to record a rosbag2 in; empty for no recording"),
    "params_file": ("", "ROS parameters to lay over the shipped ones"),
}
ROBOT_ARGUMENTS: dict[str, dict[str, tuple[str | None, str]]] = {
    "sim": {
        "seed": ("0", "Chooses the sensor noise, floor friction and IMU heading"),
        "lockstep": ("false", "Make the simulator wait for every command, and publish /clock"),
    },
    "g1": {"interface": (None, "Network interface that reaches the robot")},
}


def launch_description(robot: str) -> LaunchDescription:
    arguments = COMMON_ARGUMENTS | ROBOT_ARGUMENTS[robot]
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in arguments.items()
    ]
    return LaunchDescription([*declared, OpaqueFunction(function=_actions, args=[robot])])


def _actions(context: LaunchContext, robot: str) -> list:
    names = COMMON_ARGUMENTS | ROBOT_ARGUMENTS[robot]
    given = {name: context.launch_configurations[name] for name in names}
    namespace = given["namespace"]
    options = StackOptions(
        robot,
        model=os.path.expanduser(given["model"]),
        record=os.path.expanduser(given["record"]),
        seed=int(given.get("seed", 0)),
        lockstep=given.get("lockstep", "").lower() in ("true", "1"),
        params_file=given["params_file"],
    )
    if robot == "sim":
        reach = network.simulation_network(namespace)
    else:
        reach = network.robot_network(given["interface"], namespace)
    reach.claim.detach()  # held until launch exits
    exports = " ".join(f"{name}='{value}'" for name, value in reach.variables.items() if value)
    nodes = [_node(node, options, namespace, reach.variables) for node in stack_nodes(options)]
    return [LogInfo(msg=f"To reach the stack: export {exports}"), *nodes]


def _node(node: NodeSpec, options: StackOptions, namespace: str, variables: dict) -> Node:
    own = {name: ParameterValue(v, value_type=type(v)) for name, v in node.parameters.items()}
    return Node(
        package=node.package,
        executable=node.name,
        name=node.name,
        namespace=namespace or None,
        parameters=[*options.parameter_files, own],
        remappings=REMAPPINGS,
        additional_env=ONE_THREAD | variables,
        output="screen",
    )
