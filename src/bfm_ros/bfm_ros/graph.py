"""Who else is on a topic."""

from rclpy.node import Node
from rclpy.topic_endpoint_info import TopicEndpointInfo

OWN_WRITERS = ("bridge", "safety")  # the monitor writes only damping, and only if the bridge dies
_BARE, _UNKNOWN = "_CREATED_BY_BARE_DDS_APP_", "_NODE_NAME_UNKNOWN_"


def _owner(endpoint: TopicEndpointInfo) -> tuple:
    """Its node, and its process: the first 12 bytes of its id."""
    return endpoint.node_namespace, endpoint.node_name, list(endpoint.endpoint_gid[:12])


def _is_robots(node: Node, endpoint: TopicEndpointInfo) -> bool:
    """A G1's programs are no ROS nodes. A simulator may be one: that which sends lowstate."""
    senders = node.get_publishers_info_by_topic(node.resolve_topic_name("lowstate"))
    return endpoint.node_name == _BARE or _owner(endpoint) in map(_owner, senders)


def robot_listens(node: Node, topic: str) -> bool:
    """Whether the robot subscribes to the topic. A recorder or another ROS node does not count."""
    found = node.get_subscriptions_info_by_topic(node.resolve_topic_name(topic))
    return any(_is_robots(node, each) for each in found)


def other_publishers(node: Node, topic: str, stack_runs: bool = True) -> list[str]:
    """The ROS nodes that have a publisher on the topic, apart from this stack's own.

    The robot's own programs, like any on Unitree's SDK, are not ROS nodes. They may keep an unused
    publisher, so they are known only by what they send. On a robot's network the nodes' names may
    be hidden: then ours can only be counted.
    """
    found = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    names = [(each.node_namespace, each.node_name) for each in found if not _is_robots(node, each)]
    ours = {(node.get_namespace(), name) for name in OWN_WRITERS}
    others = [name for space, name in names if (space, name) not in ours]
    nameless = others.count(_UNKNOWN) - stack_runs * len(ours - set(names))
    return sorted(set(others) - {_UNKNOWN}) + ["another ROS node"] * (nameless > 0)
