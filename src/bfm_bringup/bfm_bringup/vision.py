"""Gets the camera and the detector ready before a task begins."""

from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from bfm_bringup.client import Client
from bfm_perception.settings import Settings
from bfm_ros import qos, surroundings

WAKING_TIME = 45.0  # s, on a very busy machine


def prepare_vision() -> None:
    """Raises BfmError, with the cause, if the simulated robot could not see.

    It is for before the stack starts, so that the user sees the progress of a download.
    """
    from bfm_core.rendering import graphics_backend
    from bfm_perception.detector import prepare

    graphics_backend()
    prepare(Settings().with_variables().detector_model)


def wake_perception(client: Client) -> None:
    """Has it take a first look. If none comes, the plan will say why."""
    requests = client.node.create_publisher(String, surroundings.REQUEST_TOPIC, qos.RELIABLE)
    reports = client.follow(MarkerArray, surroundings.OBJECTS_TOPIC, qos.LATCHED)
    client.wait(requests.get_subscription_count, WAKING_TIME)
    requests.publish(String())
    client.wait(lambda: reports, WAKING_TIME)
