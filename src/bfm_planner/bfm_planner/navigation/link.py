"""Joins a WorldModel to perception's topics."""

from diagnostic_msgs.msg import DiagnosticStatus
from nav_msgs.msg import OccupancyGrid, Path
from rclpy.node import Node
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from bfm_core.arrays import Array
from bfm_planner.navigation.world_model import WorldModel
from bfm_ros import qos, surroundings


class WorldModelLink:
    def __init__(self, node: Node, patience: float) -> None:
        self._node, self._is_open = node, False
        requests = node.create_publisher(String, surroundings.REQUEST_TOPIC, qos.RELIABLE)
        self._path = node.create_publisher(Path, "path", qos.LATCHED)
        self._shown: Array | None = None
        self.world = WorldModel(lambda name: requests.publish(String(data=name)), patience)
        node.create_subscription(
            DiagnosticStatus, surroundings.STATUS_TOPIC, self._on_status, qos.RELIABLE
        )
        node.create_subscription(
            MarkerArray, surroundings.OBJECTS_TOPIC, self._on_objects, qos.RELIABLE
        )

    def open(self) -> None:
        """Reading the map wakes perception and the camera, so it waits for a plan that needs it."""
        if not self._is_open:
            self._is_open = True
            self._node.create_subscription(
                OccupancyGrid, surroundings.MAP_TOPIC, self._on_map, qos.NEWEST
            )

    def show_route(self, is_walking: bool = True) -> None:
        """Publishes the route if it has changed."""
        if not is_walking:
            self.world.route = None
        route, occupancy = self.world.route, self.world.occupancy
        if route is not self._shown:
            self._shown = route
            time = occupancy.time if occupancy else 0.0
            self._path.publish(
                surroundings.path_message(time, [] if route is None else route.tolist())
            )

    def _on_map(self, grid: OccupancyGrid) -> None:
        self.world.occupancy = surroundings.read_map(grid)

    def _on_objects(self, markers: MarkerArray) -> None:
        self.world.report = surroundings.read_report(markers)

    def _on_status(self, status: DiagnosticStatus) -> None:
        self.world.is_loading = status.level == DiagnosticStatus.WARN
        self.world.trouble = status.message if status.level == DiagnosticStatus.STALE else ""
        if status.level == DiagnosticStatus.ERROR:
            self.world.failure = status.message
