"""Which BVH joint plays which part of the body."""

import re
from pathlib import Path

import yaml

from bfm_core.errors import InputError
from bfm_motion.retarget.bvh import Bvh

SIDES = ("left", "right")
_PARTS = ("hip", "knee", "ankle", "toe", "shoulder", "elbow", "wrist")
ROLES = tuple(f"{side}_{part}" for side in SIDES for part in _PARTS)
MAPPING_VERSION = 1
_MAX_MAPPING_BYTES = 2**14

# The four known families name their limbs alike, and differ in the toe and the spine.
_LIMB_NAMES = {
    "hip": "upleg",
    "knee": "leg",
    "ankle": "foot",
    "shoulder": "arm",
    "elbow": "forearm",
    "wrist": "hand",
}
_FAMILY_MARKS = {"CMU": "lhipjoint", "ACCAD": "tospine", "LAFAN1": "lefttoe", "Mixamo": "spine2"}
# CMU puts the shoulders behind the hips, so that its walkers seem to lean back by this much (rad).
TRUNK_LEAN = {"CMU": 0.12}


def find_roles(bvh: Bvh, mapping_file: Path | None = None) -> tuple[str, dict[str, int]]:
    """The skeleton's family, and the joint index of every role."""
    indices: dict[str, int] = {}
    for index, joint in enumerate(bvh.joints):
        indices.setdefault(_plain(joint.name), index)
    if mapping_file is None:
        marked = (family for family, mark in _FAMILY_MARKS.items() if mark in indices)
        family, names = next(marked, "MotionBuilder-style"), _usual_names(indices)
    else:
        family, names = "mapped", _read_mapping(mapping_file)
    missing = [role for role in ROLES if _plain(names[role]) not in indices]
    if missing:
        known = ", ".join(joint.name[:40] for joint in bvh.joints[:80] if joint.channels)
        raise InputError(
            f"the skeleton has no joint known as {', '.join(missing)}. Pass --skeleton FILE, "
            f"with one line such as 'left_hip: NAME' for each of {', '.join(ROLES)}. "
            f"Its joints are: {known}."
        )
    return family, {role: indices[_plain(names[role])] for role in ROLES}


def _plain(name: str) -> str:
    """`mixamorig:LeftArm` and `LeftArm #18` both become `leftarm`."""
    name = re.sub(r"#\d+", "", name.lower()).rpartition(":")[2]
    return re.sub(r"^mixamorig\d*|[\s_]", "", name)


def _usual_names(present: dict[str, int]) -> dict[str, str]:
    names = {f"{side}_{part}": side + name for side in SIDES for part, name in _LIMB_NAMES.items()}
    for side in SIDES:
        toes = [side + toe for toe in ("toebase", "toe", "footend") if side + toe in present]
        names[f"{side}_toe"] = toes[0] if toes else side + "toebase"
    return names


def _read_mapping(path: Path) -> dict[str, str]:
    try:
        if path.stat().st_size > _MAX_MAPPING_BYTES:
            raise InputError(f"the mapping {path} is over the limit of {_MAX_MAPPING_BYTES} bytes.")
        # BaseLoader keeps every value as text, so a joint may be called `on` or `1`.
        mapping = yaml.load(path.read_bytes(), Loader=yaml.BaseLoader)
    except (OSError, yaml.YAMLError, RecursionError) as error:
        raise InputError(f"the mapping {path} cannot be read: {error}") from None
    if not isinstance(mapping, dict) or not all(isinstance(v, str) for v in mapping.values()):
        raise InputError(f"the mapping {path} must hold lines such as 'left_hip: NAME'.")
    if mapping.pop("version", str(MAPPING_VERSION)) != str(MAPPING_VERSION):
        raise InputError(f"the mapping {path} is not of version {MAPPING_VERSION}. Upgrade bfm.")
    if wrong := sorted(set(mapping) ^ set(ROLES)):
        raise InputError(
            f"the mapping {path} lacks or misspells {', '.join(wrong)}. "
            f"It needs exactly: {', '.join(ROLES)}."
        )
    return mapping
