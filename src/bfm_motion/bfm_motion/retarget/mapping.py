"""The parts of the body that retargeting needs, and the file that names a joint for each."""

import re
from pathlib import Path

import yaml

from bfm_core.errors import InputError
from bfm_core.motion.files import read_text
from bfm_motion.readers.skeleton import SkeletonClip

SIDES = ("left", "right")
LEG, ARM = ("hip", "knee", "ankle"), ("shoulder", "elbow", "wrist")
ROLES = tuple(f"{side}_{part}" for side in SIDES for part in LEG + ARM)
_TOES = ("left_toe", "right_toe")
MAPPING_VERSION = 1
_MAX_MAPPING_BYTES = 2**14


def read_mapping(path: Path, clip: SkeletonClip) -> dict[str, int]:
    """The joint of every role that a mapping file names."""
    joints = list(enumerate(clip.joints))[::-1]
    indices = {_plain(joint.name): index for index, joint in joints}
    names = _read_names(path)
    if unknown := [name for name in names.values() if _plain(name) not in indices]:
        known = ", ".join(joint.name[:40] for joint in clip.joints[:120])
        raise InputError(f"the skeleton has no joint {', '.join(unknown)}. It has: {known}.")
    return {role: indices[_plain(name)] for role, name in names.items()}


def _plain(name: str) -> str:
    """`mixamorig:LeftArm` and `LeftArm #18` both become `leftarm`."""
    name = re.sub(r"#\d+", "", name.lower()).rpartition(":")[2]
    return re.sub(r"^mixamorig\d*|[\s_]", "", name)


def _read_names(path: Path) -> dict[str, str]:
    try:
        # BaseLoader keeps every value as text, so a joint may be called `on` or `1`.
        mapping = yaml.load(read_text(path, _MAX_MAPPING_BYTES), Loader=yaml.BaseLoader)
    except (InputError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"the mapping {path} cannot be read: {error}") from None
    if not isinstance(mapping, dict) or not all(isinstance(v, str) for v in mapping.values()):
        raise InputError(f"the mapping {path} must hold lines such as 'left_hip: NAME'.")
    if mapping.pop("version", str(MAPPING_VERSION)) != str(MAPPING_VERSION):
        raise InputError(f"the mapping {path} is not of version {MAPPING_VERSION}. Upgrade bfm.")
    wanted = {*ROLES, *(_TOES if mapping.keys() & set(_TOES) else ())}
    if wrong := sorted(mapping.keys() ^ wanted):
        raise InputError(
            f"the mapping {path} lacks or misspells {', '.join(wrong)}. "
            f"It needs {', '.join(ROLES)}, and may have {' and '.join(_TOES)}."
        )
    return mapping
