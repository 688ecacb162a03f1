"""The message definitions that bags are written and read with."""

from functools import cache

from ament_index_python.packages import get_package_share_path
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

OWN_PACKAGES = ("bfm_interfaces", "unitree_hg")  # those that rosbags has no definitions of


@cache
def message_types() -> Typestore:
    types = get_typestore(Stores.ROS2_JAZZY)
    definitions: dict = {}
    for package in OWN_PACKAGES:
        for file in (get_package_share_path(package) / "msg").glob("*.msg"):
            definitions |= get_types_from_msg(file.read_text(), f"{package}/msg/{file.stem}")
    types.register(definitions)
    return types
