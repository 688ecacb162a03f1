"""Makes a contract of what a policy's exporter wrote: a deploy.yaml, or the graph's metadata.

What a contract cannot say is refused by name.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from bfm_core import robot
from bfm_core.model.contract import FORMAT, FORMAT_VERSION, Contract
from bfm_core.model.contract.schema import read_motors
from bfm_core.model.contract.terms import MAX_STEPS
from bfm_core.model.contract.values import Value
from bfm_core.motion.joint_orders import ORDERS

Entry = dict[str, Any]


class Translation(NamedTuple):
    contract: Contract
    assumed: str = ""  # what the source does not state


# Unitree's observations as the contract's terms, each with its width; None is one for each joint.
_TERMS: dict[str, dict[str, int | None]] = {
    "base_ang_vel": {"gyro": 3},
    "projected_gravity": {"gravity": 3},
    "joint_pos": {"joint_angles": None},
    "joint_pos_rel": {"joint_angles": None},
    "joint_vel_rel": {"joint_speeds": None},
    "last_action": {"previous_action": None},
    "velocity_commands": {"command_vx": 1, "command_vy": 1, "command_yaw_rate": 1},
    "gait_phase": {"gait_sin": 1, "gait_cos": 1},
    "motion_joint_pos": {"reference_joint_angles": None},
    "motion_joint_vel": {"reference_joint_speeds": None},
    "motion_command": {"reference_joint_angles": None, "reference_joint_speeds": None},
    "motion_anchor_ori_b": {"torso_orientation_error": 6},
}
# mjlab and BeyondMimic use other names, and their `joint_pos` is relative to the default pose.
_METADATA_TERMS = {
    **{name: name for name in ("base_ang_vel", "projected_gravity", "motion_anchor_ori_b")},
    **{"joint_pos": "joint_pos_rel", "joint_vel": "joint_vel_rel", "actions": "last_action"},
}
_COMMANDS = {"motion": "motion_command", "twist": "velocity_commands"}
_METADATA_KEYS = (
    *("run_path", "joint_names", "joint_stiffness", "joint_damping", "default_joint_pos"),
    *("action_scale", "command_names", "anchor_body_name", "body_names", "observation_names"),
    *("observation_history_lengths", "observation_terms_history_length", "observation_terms_clip"),
    *("observation_terms_scale", "observation_terms_flatten_history_dim"),
)
_RANGES = {"vx": "lin_vel_x", "vy": "lin_vel_y", "yaw_rate": "ang_vel_z"}
# Within the ranges that the velocity tasks of both mjlab and unitree_rl_mjlab start with.
_STOCK_LIMITS = {"vx": [-0.5, 1.0], "vy": [-0.5, 0.5], "yaw_rate": [-0.5, 0.5]}
_MACHINE_TYPES = {tuple(ORDERS["unitree"]): 5, tuple(ORDERS["unitree-23"]): 4}


def from_deploy_yaml(content: Any, name: str) -> Translation:
    """Of unitree_rl_lab or unitree_rl_mjlab. Gains are in motor order, all else in the policy's."""
    top = Value(content)
    per_joint = "joint_ids_map", "stiffness", "damping", "default_joint_pos"
    top.allow(*per_joint, "step_dt", "commands", "actions", "observations")
    motors = [item.integer(0, robot.NUM_JOINTS - 1) for item in top["joint_ids_map"].items()]
    result = _base(name, top["joint_ids_map"], motors)
    if not np.isclose(top["step_dt"].number(), 1 / robot.CONTROL_RATE):
        top["step_dt"].expect(f"{1 / robot.CONTROL_RATE:g}, the period of the whole stack")
    result |= {"kp": _gains(top["stiffness"], motors), "kd": _gains(top["damping"], motors)}

    top["actions"].allow("JointPositionAction")
    action = top["actions"]["JointPositionAction"]
    action.allow("scale", "offset", "clip", "joint_names", "joint_ids")
    _check_unset(action, "clip")
    _check_unset(action, "joint_ids", [None] * 3, list(range(len(motors))))
    result["action"] |= {
        key: action[key].numbers(len(motors)).tolist() for key in ("scale", "offset")
    }

    pose, groups = top["default_joint_pos"].numbers(len(motors)).tolist(), top["observations"]
    is_single = any(
        isinstance(term := groups[key].content, dict) and "params" in term for key in groups.names()
    )
    ports = {"obs": groups} if is_single else {port: groups[port] for port in groups.names()}
    # MuJoCo keeps the motors' order, and Isaac Lab goes breadth first.
    is_mjlab = motors == sorted(motors)
    result["inputs"] = {port: _group(group, pose, is_mjlab) for port, group in ports.items()}
    if any("velocity_commands" in group for group in ports.values()):
        ranges = top["commands"]["base_velocity"]["ranges"]
        limits = {ours: ranges[theirs].numbers(2).tolist() for ours, theirs in _RANGES.items()}
        result |= _walking(limits)
    project = "unitree_rl_mjlab" if is_mjlab else "unitree_rl_lab"
    return Translation(Contract(result), f"a G1 and, by its joint order, {project}'s terms")


def from_metadata(metadata: Mapping[str, str], name: str) -> Translation:
    """Of mjlab or BeyondMimic, which list every joint's values in the order of `joint_names`."""
    top = Value({key: [_cell(cell) for cell in text.split(",")] for key, text in metadata.items()})
    top.allow(*_METADATA_KEYS)
    motors = read_motors(top["joint_names"])
    result, assumed = _base(name, top["joint_names"], motors), ["50 Hz", "unclipped actions"]
    keys = "joint_stiffness", "joint_damping", "default_joint_pos", "action_scale"
    result["kp"], result["kd"], pose, scale = (
        [item.number() for item in _each(top, key, len(motors))] for key in keys
    )
    result["action"] |= {"scale": scale, "offset": pose}

    command = _each(top, "command_names", 1)[0].choice(_COMMANDS)
    known, names = _METADATA_TERMS | {"command": _COMMANDS[command]}, top["observation_names"]
    _check_known(names, [item.text() for item in names.items()], known)
    count, lengths = len(names.content), "observation_history_lengths"  # as BeyondMimic has it
    lengths = lengths if lengths in top else "observation_terms_history_length"
    entries = []
    for term, scales, length, clip, is_flat in zip(
        names.content,
        _each(top, "observation_terms_scale", count, 1.0),
        _each(top, lengths, count, 1.0),
        _each(top, "observation_terms_clip", count, [-np.inf, np.inf]),
        _each(top, "observation_terms_flatten_history_dim", count, 1.0),
        strict=True,
    ):
        if clip.content != [-np.inf, np.inf]:
            clip.refuse(f"clips {term}, which a contract cannot do")
        if (steps := length.integer(0, MAX_STEPS)) > 1 and not is_flat.number():
            is_flat.refuse(f"leaves the history of {term} unflattened: write a contract")
        frame = _frame(known[term], scales, pose)
        if term == "motion_anchor_ori_b":
            anchor = _each(top, "anchor_body_name", 1)[0].choice(("torso_link", "pelvis"))
            frame[0]["term"] = f"{anchor.removesuffix('_link')}_orientation_error"
        entries += _with_history(frame, steps)
    if "observation_terms_scale" not in top:
        assumed.append("unscaled observations")
    result["inputs"] = {"obs": entries}
    if command == "twist":
        result |= _walking(_STOCK_LIMITS)
        assumed += [
            f"{part} from {low:g} to {high:g}" for part, (low, high) in _STOCK_LIMITS.items()
        ]
    return Translation(Contract(result), f"as in the stock tasks, {', '.join(assumed)}")


def _base(name: str, order: Value, motors: list[int]) -> Entry:
    """A tracker's contract, short of its gains, inputs and action scales."""
    if (machine := _MACHINE_TYPES.get(tuple(sorted(motors)))) is None:
        order.refuse("must list once each joint of a G1 with 29 or with 23")
    result = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "name": name,
        "licence": "not stated in its files; see where you got it",
        "kind": "tracker",
        "prompts": ["motion"],
        "control_rate": robot.CONTROL_RATE,
        "mode_machines": [machine],
        "joint_order": [robot.JOINT_NAMES[motor] for motor in motors],
        "action": {"output": "actions", "clip": "none", "clip_to_range": False},
    }
    if absent := [motor for motor in range(robot.NUM_JOINTS) if motor not in motors]:
        kp, kd = robot.KP[absent].tolist(), robot.KD[absent].tolist()
        result["other_joints"] = {"angles": 0, "kp": kp, "kd": kd}
    return result


def _walking(limits: Entry) -> Entry:
    return {"kind": "velocity", "prompts": ["velocity"], "velocity_limits": limits}


def _gains(gains: Value, motors: list[int]) -> list[float]:
    """A list that has no gaps for absent motors is unambiguous only if the orders agree."""
    values = [item.number() for item in gains.items()]
    if len(values) == len(motors) and motors == sorted(motors):
        return values
    if len(values) <= max(motors):
        gains.refuse(f"must have a value for each motor up to {max(motors)}, 0 for an absent one")
    return [values[motor] for motor in motors]


def _group(group: Value, pose: list[float], is_mjlab: bool) -> list[Entry]:
    """The entries of one input. `scale_first` matters only to clipping, which is refused."""
    by_frame = "use_gym_history" in group and group["use_gym_history"].flag()
    names = [name for name in group.content if name not in ("use_gym_history", "scale_first")]
    _check_known(group, names, _TERMS)
    frames, lengths = [], []
    for name in names:
        term = group[name]
        term.allow("params", "clip", "scale", "history_length", "size")
        _check_unset(term, "clip")
        if term["params"].content:
            term["params"].allow("command_name", *["period"] * (name == "gait_phase"))
        scale = Value(1.0) if term["scale"].content is None else term["scale"]
        frames.append(_frame(name, scale, pose))
        lengths.append(term["history_length"].integer(1, MAX_STEPS))
        if name == "gait_phase":
            clock = {"period": term["params"]["period"].number(), "phases": [0], "at_rest": 0}
            for entry in frames[-1]:
                entry |= clock | {"rest_within": 0.1 * is_mjlab}
                if entry.pop("scale") != 1:
                    scale.expect("1")
    if by_frame:
        if len(set(lengths)) != 1:
            group["use_gym_history"].refuse("needs one history_length for all terms")
        return _with_history([entry for frame in frames for entry in frame], lengths[0])
    return [entry for each in zip(frames, lengths, strict=True) for entry in _with_history(*each)]


def _frame(name: str, scale: Value, pose: list[float]) -> list[Entry]:
    widths = [width or len(pose) for width in _TERMS[name].values()]
    scales = np.split(scale.numbers(sum(widths)), np.cumsum(widths)[:-1])
    frame: list[Entry] = []
    for term, values in zip(_TERMS[name], scales, strict=True):
        frame.append({"term": term, "scale": values.squeeze().tolist()})
        if term.endswith("joint_angles"):
            frame[-1]["minus"] = pose if name == "joint_pos_rel" else 0
        if term.startswith("reference"):
            frame[-1]["ahead"] = 0
    return frame


def _with_history(frame: list[Entry], length: int) -> list[Entry]:
    """Oldest first, and filled with the first frame, in all four projects."""
    lags = list(reversed(range(length)))
    return [{"history": frame, "lags": lags, "fill": "first"}] if length > 1 else frame


def _check_known(place: Value, names: list[str], known: Mapping[str, Any]) -> None:
    if unknown := [name[:60] for name in names if name not in known]:
        place.refuse(
            f"has {', '.join(unknown)}, which bfm cannot reproduce from this file. It knows "
            + ", ".join(known)
        )


def _check_unset(entry: Value, key: str, *harmless: Any) -> None:
    if entry[key].content not in (None, *harmless):
        entry[key].refuse("is set, which bfm cannot reproduce")


def _cell(text: str) -> Any:
    """A name, a number, or numbers between semicolons."""
    try:
        return [float(part) for part in text.split(";")] if ";" in text else float(text)
    except ValueError:
        return text


def _each(top: Value, key: str, count: int, unstated: Any = None) -> list[Value]:
    """`count` items, from a list of that many or of one for all."""
    items = top[key].items() if key in top or unstated is None else [Value(unstated)]
    if len(items) not in (1, count):
        top[key].refuse(f"lists {len(items)} values, where bfm expects {count}")
    return items * (count // len(items))
