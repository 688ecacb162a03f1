"""A synthetic person, written as BVH in the conventions of different rigs."""

import numpy as np
from scipy.spatial.transform import Rotation

LEG = 0.86  # m
STRIDE_SECONDS = 1.1


def _skeleton():
    """name: (parent, offset in m) of a T-pose that faces +z, with y up and x to its left."""
    joints = {
        "Hips": (None, [0, 0, 0]),
        "Spine": ("Hips", [0, 0.1, 0]),
        "Spine2": ("Spine", [0, 0.2, 0]),
    }
    for side, left in (("Left", 1), ("Right", -1)):
        joints |= {
            f"{side}Arm": ("Spine2", [0.18 * left, 0.15, 0]),
            f"{side}ForeArm": (f"{side}Arm", [0.28 * left, 0, 0]),
            f"{side}Hand": (f"{side}ForeArm", [0.25 * left, 0, 0]),
            f"{side}UpLeg": ("Hips", [0.09 * left, -0.05, 0]),
            f"{side}Leg": (f"{side}UpLeg", [0, -LEG / 2, 0]),
            f"{side}Foot": (f"{side}Leg", [0, -LEG / 2, 0]),
            f"{side}ToeBase": (f"{side}Foot", [0, -0.06, 0.14]),
        }
    return joints


SKELETON = _skeleton()


def rigged(toes=True, helpers=True):
    """The same person with what riggers add: a head, collars, twist bones, fingers and a heel."""
    joints = {}
    for name, (parent, offset) in SKELETON.items():
        if helpers and parent and (name.endswith("Arm") or name.endswith(("Hand", "tLeg", "Foot"))):
            joints[f"{name}Helper"] = (parent, np.multiply(offset, 0.4))
            parent, offset = f"{name}Helper", np.multiply(offset, 0.6)
        if toes or "Toe" not in name:
            joints[name] = (parent, offset)
    joints |= {"Neck": ("Spine2", [0, 0.22, 0]), "Head": ("Neck", [0, 0.1, 0.02])}
    for side, left in (("Left", 1), ("Right", -1)) if helpers else ():
        joints[f"{side}Knuckle"] = (f"{side}Hand", [0.1 * left, 0, 0])
        joints[f"{side}Finger"] = (f"{side}Knuckle", [0.08 * left, 0, 0])
        joints[f"{side}Heel"] = (f"{side}Foot", [0, -0.04, -0.03])
    return joints


def turned(axis, angles):
    return Rotation.from_euler(axis, np.asarray(angles)[:, None])


def standing(frames):
    """The hips' path and every joint's world rotation, with the arms hanging."""
    ones = np.ones(frames)
    world = dict.fromkeys(SKELETON, Rotation.identity(frames))
    for side, left in (("Left", 1), ("Right", -1)):
        world[f"{side}Arm"] = turned("z", -1.5 * left * ones)
        world[f"{side}ForeArm"] = turned("x", -0.4 * ones) * world[f"{side}Arm"]
    return np.outer(ones, [0, LEG + 0.13, 0]), world


def waving(frames=31):
    """Stands on soft knees, with the right forearm raised and swinging."""
    path, world = standing(frames)
    for side in ("Left", "Right"):
        world[f"{side}UpLeg"] = turned("x", np.full(frames, -0.07))
        world[f"{side}Leg"] = turned("x", np.full(frames, 0.07))
    world["RightArm"] = turned("z", np.full(frames, -0.3))
    world["RightForeArm"] = turned("z", -1.4 + 0.4 * np.sin(np.arange(frames) / 4))
    return path, world


def positions(movement):
    """Every joint's world position, by name."""
    path, world = movement
    places = {}
    for name, (parent, offset) in SKELETON.items():
        places[name] = places[parent] + world[parent].apply(offset) if parent else path
    return places


def walking(seconds=3.0, fps=60):
    """Walks along +z on flat feet, the hips following the standing leg."""
    times = np.arange(round(seconds * fps) + 1) / fps
    path, world = standing(len(times))
    ankles = []
    for side, start in (("Left", 0), ("Right", np.pi)):
        phase = 2 * np.pi * times / STRIDE_SECONDS + start
        hip, knee = -0.33 * np.sin(phase), 0.15 + 0.8 * np.maximum(np.cos(phase), 0) ** 2
        world[f"{side}UpLeg"] = turned("x", hip - knee / 2)
        world[f"{side}Leg"] = turned("x", hip + knee / 2)
        for bone in ("Arm", "ForeArm"):
            world[side + bone] = turned("x", -hip) * world[side + bone]
        ankles.append(sum(world[side + bone].apply([0, -LEG / 2, 0]) for bone in ("UpLeg", "Leg")))
    ankles = np.stack(ankles, axis=1)
    frames, stance = np.arange(len(times)), ankles[:, :, 1].argmin(axis=1)
    path[:, 1] = 0.13 - ankles[frames, stance, 1]
    path[:, 2] = -np.cumsum(np.gradient(ankles[:, :, 2], axis=0)[frames, stance])
    return path, world


Z_UP = Rotation.from_euler("x", np.pi / 2)


def bvh_text(
    movement, fps=60, rename=str, scale=100.0, order="ZYX", twist=None, up=None, skeleton=SKELETON
):
    """The seed `twist` gives every bone axes of its own, so that the zero pose is no T-pose.

    `up` turns the world. A joint that the movement lacks turns with its parent.
    """
    path, world = movement[0], dict(movement[1])
    for name, (parent, _) in skeleton.items():
        world.setdefault(name, world.get(parent))
    rng, up = np.random.default_rng(twist), Rotation.identity() if up is None else up
    spread = twist is not None
    axes = {name: Rotation.from_rotvec(rng.normal(size=3) * spread) * up.inv() for name in skeleton}
    lines, columns = ["HIERARCHY"], [up.apply(path) * scale]

    def write(name):
        parent, offset = skeleton[name]
        rotation, channels = up * world[name] * axes[name], [f"{a}rotation" for a in order]
        if parent:
            offset = axes[parent].inv().apply(offset) * scale
            rotation = (up * world[parent] * axes[parent]).inv() * rotation
        else:
            channels = ["Xposition", "Yposition", "Zposition", *channels]
        lines.extend([f"{'JOINT' if parent else 'ROOT'} {rename(name)}", "{"])
        lines.append("OFFSET " + " ".join(f"{value:.6f}" for value in offset))
        lines.append(f"CHANNELS {len(channels)} {' '.join(channels)}")
        columns.append(rotation.as_euler(order, degrees=True))
        children = [child for child in skeleton if skeleton[child][0] == name]
        for child in children:
            write(child)
        lines.extend([] if children else ["End Site", "{", "OFFSET 0 0 0", "}"])
        lines.append("}")

    write("Hips")
    lines += ["MOTION", f"Frames: {len(path)}", f"Frame Time: {1 / fps:.7f}"]
    lines += [" ".join(f"{value:.5f}" for value in row) for row in np.hstack(columns)]
    return "\n".join(lines) + "\n"
