"""Says how a node was started, so that every bag holds its parameters and its model's hash."""

import json

from rclpy.node import Node

from bfm_interfaces.msg import NodeInfo
from bfm_ros import qos


def announce(node: Node) -> None:
    """A node that holds a model has it as `model`."""
    values = {name: each.value for name, each in node.get_parameters_by_prefix("").items()}
    info = NodeInfo(node=node.get_name(), parameters=json.dumps(values, default=list))
    if model := getattr(node, "model", None):
        info.model_name, info.model_hash = model.name, model.hash
    node.create_publisher(NodeInfo, "node_info", qos.LATCHED).publish(info)
