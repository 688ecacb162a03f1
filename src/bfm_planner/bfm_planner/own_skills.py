"""A user's own skills. Each keeps its source, so that it outlives a change of model."""

import shutil
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import yaml

from bfm_core import Motion, robot, rotations
from bfm_core.errors import BfmError, InputError
from bfm_core.robot.joint_names import joint_index
from bfm_core.writing import atomic_write, move_aside
from bfm_planner.language import Grammar
from bfm_planner.language.stops import is_stop
from bfm_planner.plan import Perform
from bfm_planner.skills.catalogue import (
    FORMAT_VERSION,
    MAX_TIME,
    NAME,
    Catalogue,
    Skill,
    read_skill,
    user_folder,
)
from bfm_planner.skills.library import Library

_LONGEST_NAME, _LONGEST_TEXT, _MOST_PHRASES = 40, 200, 20
_FLOOR_HEIGHT, _FLOOR_TILT = (
    0.36,
    0.9,
)  # m and rad of the pelvis, past which a motion is on the floor


def add_skill(
    library: Library,
    name: str,
    source: Motion | dict[str, Any],
    details: dict[str, Any],
    replace: bool = False,
) -> Skill:
    """`source` is a motion, {"pose": ...} or {"reward": ...}. Only a validated skill is kept."""
    name = _checked_name(name, replace)
    entry = {"format_version": FORMAT_VERSION, **_described(source), **details}
    texts = [entry.get("description", ""), *entry.get("say", ())]
    if len(texts) > _MOST_PHRASES + 1 or max(map(len, texts)) > _LONGEST_TEXT:
        raise InputError(
            f"give at most {_MOST_PHRASES} phrases, of {_LONGEST_TEXT} characters each"
        )
    text = yaml.safe_dump(entry, sort_keys=False, allow_unicode=True)
    with tempfile.TemporaryDirectory() as scratch:
        skill = read_skill(name, entry, Path(scratch))
        if not 0 < skill.seconds <= MAX_TIME:
            raise InputError(f"a skill may last {MAX_TIME:g} s: cut it with --start and --end")
        _check_wording(skill)
        if isinstance(source, Motion):
            source.save(Path(scratch, f"{name}.bfm"))
        for side in skill.sides or (None,):
            if failure := library.entry(skill, side).failure:
                raise BfmError(f"{name} was not added: in simulation, {failure}")
        Path(scratch, f"{name}.yaml").write_text(text, "utf-8")
        with ExitStack() as writes:  # both files are whole before either is moved, the YAML last
            for path in sorted(Path(scratch).iterdir(), reverse=True):
                draft = writes.enter_context(atomic_write(user_folder() / path.name, replace))
                shutil.copyfile(path, draft)
    return read_skill(name, entry, user_folder())


def remove_skill(name: str) -> Path:
    """Moves its files aside, and returns the folder that now holds them."""
    name, aside = _plain(name), user_folder() / "removed"
    if not (NAME.fullmatch(name) and (user_folder() / f"{name}.yaml").is_file()):
        raise InputError(f"you have added no skill {name[:60]!r}; only your own can be removed")
    files = [user_folder() / f"{name}.{suffix}" for suffix in ("yaml", "bfm")]
    try:
        return move_aside(filter(Path.exists, files), aside / name)
    except OSError as error:
        raise InputError(f"cannot move {name} to {aside}: {error.strerror}") from None


def _plain(name: str) -> str:
    return "_".join(name.lower().replace("-", " ").split())


def _checked_name(name: str, replace: bool) -> str:
    name = _plain(name)
    if len(name) > _LONGEST_NAME or not NAME.fullmatch(name):
        raise InputError(f"a name has up to {_LONGEST_NAME} letters, digits and _, as in my_dance")
    if name in Catalogue.load(users=False):
        raise InputError(f"{name} is a shipped skill: choose another name")
    if (user_folder() / f"{name}.yaml").exists() and not replace:
        raise InputError(f"you already have a skill {name}: add --replace, or choose another name")
    return name


def _described(source: Motion | dict[str, Any]) -> dict[str, Any]:
    if isinstance(source, Motion):
        is_low = source.qpos[:, 2].min() < _FLOOR_HEIGHT
        on_floor = is_low or rotations.tilt(source.qpos[:, 3:7]).max() > _FLOOR_TILT
        is_pose = {"held": True} if len(source) == 1 else {"seconds": round(source.duration, 2)}
        return {"uses": "floor" if on_floor else "body", "motion": True, **is_pose}
    joints: Sequence[str] = source.get("pose", ())
    is_arms = joints and "height" not in joints and min(map(_index, joints)) >= robot.ARMS.start
    return {"uses": "arms" if is_arms else "body", **source}


def _index(joint: str) -> int:
    with suppress(InputError):
        return joint_index(f"left_{joint}")
    return joint_index(joint)


def _check_wording(skill: Skill) -> None:
    """Its phrases must reach it, and must not take over a stop, a walk or another skill."""
    others = [other for other in Catalogue.load() if other.name != skill.name]
    before, after = (Grammar(Catalogue(skills), "none") for skills in (others, [*others, skill]))
    for phrase in (skill.name, *skill.say):
        try:
            meant = "; ".join(map(str, before.plan(phrase).steps))
        except InputError:
            meant = "stop" if is_stop(phrase) else ""
        if meant:
            raise InputError(f"{phrase!r} already means: {meant}. Choose other words")
        if before.knows_word(phrase):
            raise InputError(f"{phrase!r} is a word of the grammar. Choose other words")
        with suppress(InputError):
            if after.plan(phrase).steps == [Perform(skill.name)]:
                continue
        raise InputError(f"{phrase!r} cannot be a skill's phrase. Choose plain words")
