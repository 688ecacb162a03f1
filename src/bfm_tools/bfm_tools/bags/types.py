"""The message definitions that bags are written and read with."""

from collections.abc import Callable
from functools import cache, lru_cache

from ament_index_python.packages import get_package_share_path
from rosbags.convert.converter import migrate_bytes
from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

OWN_PACKAGES = ("bfm_interfaces", "unitree_hg")  # those that rosbags has no definitions of
_MAX_DEFINITION = 2**16  # characters


@cache
def message_types() -> Typestore:
    types = get_typestore(Stores.ROS2_JAZZY)
    definitions: dict = {}
    for package in OWN_PACKAGES:
        for file in (get_package_share_path(package) / "msg").glob("*.msg"):
            definitions |= get_types_from_msg(file.read_text(), f"{package}/msg/{file.stem}")
    types.register(definitions)
    return types


@lru_cache(maxsize=64)
def migration(name: str, definition: str) -> Callable[[bytes], bytes]:
    """Turns messages of the definition that a bag carries into today's, field by field.

    A bag with no definition that can be read is taken to have today's.
    """
    today, carried = message_types(), get_typestore(Stores.EMPTY)
    if name not in today.types or not 0 < len(definition) <= _MAX_DEFINITION:
        return bytes
    if definition == today.generate_msgdef(name, ros_version=2)[0]:
        return bytes
    try:
        carried.register(get_types_from_msg(definition, name))
        if carried.hash_rihs01(name) == today.hash_rihs01(name):
            return bytes
    except (TypesysError, KeyError, RecursionError):
        return bytes
    plans: dict = {}

    def migrated(message: bytes) -> bytes:
        try:
            new = migrate_bytes(
                carried, today, name, name, plans, message, src_is2=True, dst_is2=True
            )
        except Exception:  # the deserialiser's errors share no narrower base
            return b""  # which its reader reports as damaged, with its time
        return bytes(new)

    return migrated
