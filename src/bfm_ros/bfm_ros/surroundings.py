"""Perception's topics, and its reports and maps as standard messages that RViz can show."""

import array
import copy

import numpy as np
from geometry_msgs.msg import PoseStamped
from nav_msgs.msg import OccupancyGrid, Path
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker, MarkerArray

from bfm_core.elevation import ElevationMap
from bfm_core.surroundings import DetectedObject, DetectionReport, OccupancyMap
from bfm_ros.messages import from_stamp, read_vector, set_vector, to_stamp

REQUEST_TOPIC, OBJECTS_TOPIC, STATUS_TOPIC = "look_for", "objects", "objects/status"
MAP_TOPICS = MAP_TOPIC, HEIGHTS_TOPIC, ELEVATION_TOPIC = (
    "obstacles",
    "obstacles/heights",
    "elevation",
)
GROUND_TOPIC = "odom/ground"
FOUND, SEEN, LABELS = "found", "seen", "labels"  # the markers' namespaces
_LABEL_HEIGHT = 0.08  # m
_ELEVATION_STEP, _NO_GROUND = 0.01, -128  # m for each unit of a cell


def objects_message(report: DetectionReport) -> MarkerArray:
    """The first marker clears the old ones, and carries the image's time and the name asked for."""
    header = Header(stamp=to_stamp(report.time), frame_id="odom")
    markers = [Marker(header=header, action=Marker.DELETEALL, text=report.name)]
    for space, things, red in ((FOUND, report.things, 0.0), (SEEN, report.others, 0.8)):
        for thing in things:
            box = Marker(header=header, ns=space, id=thing.id, type=Marker.CUBE, text=thing.name)
            box.color = ColorRGBA(r=red, g=0.8, b=red, a=thing.confidence)
            set_vector(box.pose.position, thing.centre)
            set_vector(box.scale, thing.size)
            label = copy.deepcopy(box)
            label.ns, label.type, label.scale.z = LABELS, Marker.TEXT_VIEW_FACING, _LABEL_HEIGHT
            label.pose.position.z += box.scale.z / 2 + _LABEL_HEIGHT
            markers += [box, label]
    return MarkerArray(markers=markers)


def read_report(message: MarkerArray) -> DetectionReport | None:
    if not message.markers:
        return None
    first = message.markers[0]
    found, seen = ([_thing(box) for box in message.markers if box.ns == ns] for ns in (FOUND, SEEN))
    return DetectionReport(from_stamp(first.header.stamp), first.text, found, seen)


def _thing(box: Marker) -> DetectedObject:
    centre, size = read_vector(box.pose.position), read_vector(box.scale)
    return DetectedObject(box.id, box.text, centre, size, box.color.a)


def map_message(mapped: OccupancyMap | ElevationMap) -> OccupancyGrid:
    """An elevation is in cm above the origin, which is at the height of the middle cell."""
    grid = OccupancyGrid(header=Header(stamp=to_stamp(mapped.time), frame_id="odom"))
    origin = grid.info.origin.position
    if isinstance(mapped, ElevationMap):
        origin.z = float(mapped.filled[tuple(size // 2 for size in mapped.heights.shape)])
        steps = np.rint((mapped.heights - origin.z) / _ELEVATION_STEP)
        cells = np.where(np.abs(steps) < -_NO_GROUND, steps, _NO_GROUND).astype(np.int8)
    else:
        cells = mapped.cells
    grid.info.resolution = mapped.resolution
    grid.info.height, grid.info.width = cells.shape
    origin.x, origin.y = mapped.corner.tolist()
    grid.data = array.array("b", cells.tobytes())
    return grid


def read_map(grid: OccupancyGrid) -> OccupancyMap | None:
    """None if it is empty, or its size and data disagree."""
    info = grid.info
    if not (info.height * info.width == len(grid.data) > 0 and info.resolution > 0):
        return None
    cells = np.frombuffer(grid.data, np.int8).reshape(info.height, info.width)
    corner = read_vector(info.origin.position)[:2]
    return OccupancyMap(from_stamp(grid.header.stamp), corner, info.resolution, cells)


def read_elevation(grid: OccupancyGrid) -> ElevationMap | None:
    if not ((read := read_map(grid)) and np.isfinite(read_vector(grid.info.origin.position)).all()):
        return None
    heights = np.float32(grid.info.origin.position.z) + np.float32(_ELEVATION_STEP) * read.cells
    heights[read.cells == _NO_GROUND] = np.nan
    return ElevationMap(read.time, read.corner, read.resolution, heights)


def path_message(time: float, places: list[list[float]]) -> Path:
    header = Header(stamp=to_stamp(time), frame_id="odom")
    poses = [PoseStamped(header=header) for _ in places]
    for stamped, (x, y) in zip(poses, places, strict=True):
        stamped.pose.position.x, stamped.pose.position.y = x, y
    return Path(header=header, poses=poses)
