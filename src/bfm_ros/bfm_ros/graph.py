"""Who else is on a topic."""

from rclpy.node import Node

OWN_WRITERS = ("bridge", "safety")  # the monitor writes only damping, and only if the bridge dies


def other_publishers(node: Node, topic: str) -> list[str]:
    """The ROS nodes that have a publisher on the topic, apart from this stack's own.

    The robot's own programs, like any on Unitree's SDK, are not ROS nodes. They may keep an unused
    publisher, so they are known only by what they send.
    """
    found = node.get_publishers_info_by_topic(node.resolve_topic_name(topic))
    ours = {(node.get_namespace(), name) for name in OWN_WRITERS}
    return sorted(
        {
            each.node_name
            for each in found
            if (each.node_namespace, each.node_name) not in ours
            and each.node_name not in ("_NODE_NAME_UNKNOWN_", "_CREATED_BY_BARE_DDS_APP_")
        }
    )
