from functools import cache

import numpy as np
import pytest
from human_rigs import LEG, SKELETON, bvh_text, rigged, standing, turned, walking, waving
from motion_samples import notes_of, walk, written
from scipy.spatial.transform import Rotation

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.motion.loading import read_motion
from bfm_core.motion.options import ReadOptions
from bfm_core.robot.colliders import collider_ends, sole_heights
from bfm_core.robot.kinematics import FEET, HANDS, forward_kinematics
from bfm_motion.defects import find_defects
from bfm_motion.ik.contacts import self_overlaps
from bfm_motion.readers.bvh import read_bvh
from bfm_motion.retarget import retarget as retarget_clip
from bfm_motion.retarget.imitation import LEG_LENGTH


@pytest.fixture
def retarget(tmp_path):
    def read(movement, **conventions):
        return read_motion(written(tmp_path, bvh_text(movement, **conventions)))

    return read


def test_a_walk_goes_as_far_as_the_legs_scale_it_on_flat_planted_feet():
    motion = walk(50, heading=0)
    assert motion.qpos[-1, 0] == pytest.approx(walking()[0][-1, 2] * LEG_LENGTH / LEG, rel=0.1)
    assert find_defects(motion).names == []
    poses = forward_kinematics(motion.qpos)
    heights = sole_heights(poses)
    planted = (heights[1:] < 0.005) & (heights[:-1] < 0.005)
    speeds = np.linalg.norm(np.diff(poses.positions[:, FEET, :2], axis=0), axis=-1) * 50
    assert planted.any(axis=1).mean() > 0.9
    assert speeds[planted].mean() < 0.05
    assert poses.rotations[1:, FEET, 2, 2][planted].min() > np.cos(0.05)
    assert heights.max(axis=0).min() > 0.03


# Each rig's names for the hip, knee, ankle, toe, shoulder, elbow and wrist; {} is the side.
RIGS = {
    "Xsens": "{}Hip {}Knee {}Ankle {}Toe {}Shoulder {}Elbow {}Wrist",
    "Biovision": "{}Hip {}Knee {}Ankle - {}Shoulder {}Elbow {}Wrist",
    "DAZ": "{:.1}Thigh {:.1}Shin {:.1}Foot - {:.1}Shldr {:.1}ForeArm {:.1}Hand",
    "Bandai-Namco": "UpperLeg_{:.1} LowerLeg_{:.1} Foot_{:.1} Toes_{:.1} UpperArm_{:.1} "
    "LowerArm_{:.1} Hand_{:.1}",
    "SMPL": "{}_hip {}_knee {}_ankle {}_foot {}_shoulder {}_elbow {}_wrist",
    "SOMA": "{}Leg {}Shin {}Foot {}ToeBase {}Arm {}ForeArm {}Hand",
}
BONES = ("UpLeg", "Leg", "Foot", "ToeBase", "Arm", "ForeArm", "Hand")
SIDES = ("Left", "Right")


@cache
def plainly(movement):
    return retarget_clip(read_bvh(bvh_text(movement())), 60, ReadOptions()).motion


def stroll():
    return walking(1.2)


def assert_alike(motion, expected, tolerance=0.1):
    """In joint angles and tilt (rad), whichever way they face."""
    np.testing.assert_allclose(motion.qpos[:, 7:], expected.qpos[:, 7:], atol=tolerance)
    down, wanted = (rotations.gravity(each.qpos[:, 3:7]) for each in (motion, expected))
    np.testing.assert_allclose(down, wanted, atol=tolerance)


@pytest.mark.parametrize("rig", RIGS)
def test_well_known_rigs_wave_the_right_hand_with_no_mapping(retarget, rig):
    pairs = list(zip(BONES, RIGS[rig].split(), strict=True))
    names = {side + bone: name.format(side) for side in SIDES for bone, name in pairs}
    skeleton = rigged(toes="-" not in names.values(), helpers=False)
    motion = retarget(waving(), rename=lambda n: names.get(n, n), skeleton=skeleton).motion
    assert_alike(motion, plainly(waving), 0.02)
    left, right = forward_kinematics(motion.qpos).positions[:, HANDS, 2].T
    assert left.max() < 0.8 and right.min() > 1.1


@pytest.mark.parametrize("seed", range(24))
def test_names_rest_pose_scale_axes_and_helper_joints_do_not_change_the_result(retarget, seed):
    rng = np.random.default_rng(seed)
    movement = (stroll, waving)[seed % 2]
    skeleton = rigged(toes=seed % 4 < 3, helpers=rng.random() < 0.5)
    skeleton = dict(sorted(skeleton.items(), key=lambda item: "Left" in item[0] and seed % 3 == 0))
    if "LeftToeBase" not in skeleton:  # Bent knees alone must then tell the front.
        movement = stroll
    names = {name: f"bone{rng.integers(10**6)}" for name in skeleton}
    reading = retarget(
        movement(),
        rename=names.get,
        scale=10 ** rng.uniform(0, 3),
        order="".join(rng.permutation(list("XYZ"))),
        twist=seed,
        up=Rotation.create_group("O")[seed],
        skeleton=skeleton,
    )
    assert_alike(reading.motion, plainly(movement))


def locked(knee=(0, 0), elbow=(0, 0), turned_out=0.0):
    """A stand with straight limbs, each bent backwards and sideways by so many radians."""
    path, world = standing(16)
    for side, left in zip(SIDES, (1, -1), strict=True):
        turn = turned("y", np.full(16, left * turned_out))
        half = Rotation.from_rotvec([knee[0] / 2, 0, left * knee[1] / 2])
        world[f"{side}UpLeg"], world[f"{side}Leg"] = turn * half, turn * half.inv()
        world[f"{side}Foot"] = turn
        bend = Rotation.from_rotvec([0, left * elbow[0], left * elbow[1]])
        world[f"{side}ForeArm"] = world[f"{side}Arm"] * bend
    return path, world


@pytest.mark.parametrize("seed", range(12))
def test_locked_or_bowed_knees_and_elbows_turn_no_limb_round(retarget, seed):
    rng = np.random.default_rng(seed)
    knee, elbow = rng.uniform([0, -0.14], 0.14), rng.uniform([0, -0.24], 0.24)
    skeleton = rigged(toes=seed % 3 > 0, helpers=False)
    motion = retarget(locked(knee, elbow), twist=seed, skeleton=skeleton).motion
    assert_alike(motion, plainly(locked))
    assert np.abs(motion.qpos[:, [9, 15]]).max() < 0.1


def test_a_straight_leg_faces_where_its_foot_points(retarget):
    hip_yaws = retarget(locked(knee=(0.1, 0), turned_out=0.6)).motion.qpos[:, [9, 15]]
    np.testing.assert_allclose(hip_yaws, np.tile([0.6, -0.6], (len(hip_yaws), 1)), atol=0.1)


def test_the_body_outvotes_names_that_swap_the_sides(retarget):
    def swapped(name):
        return name.replace("Left", "Right") if "Left" in name else name.replace("Right", "Left")

    assert_alike(retarget(stroll(), rename=swapped).motion, plainly(stroll), 1e-3)


def test_a_trunk_that_is_twisted_half_round_is_refused(retarget):
    path, world = standing(5)
    world["Spine2"] = turned("y", np.full(5, 2.4))
    with pytest.raises(InputError, match="face different ways"):
        retarget((path, world))


def test_an_unusual_build_is_only_assumed_to_be_a_persons(retarget):
    arm = ("ForeArm", "Hand")
    ape = {n: (p, np.multiply(o, 2.3 if n.endswith(arm) else 1)) for n, (p, o) in SKELETON.items()}
    assert notes_of(retarget(waving(5), skeleton=ape))["skeleton"] == ("humanoid", "assumed")


@pytest.mark.parametrize("toes", [True, False])
def test_a_skeleton_of_no_human_build_needs_a_mapping(tmp_path, toes):
    stubs = {n: (p, np.multiply(o, 0.05 if "Hand" in n else 1)) for n, (p, o) in SKELETON.items()}
    path = written(tmp_path, bvh_text(waving(), rename="bone_{}".format, skeleton=stubs), "odd.bvh")
    with pytest.raises(InputError, match=r"--skeleton FILE.*bone_Hips"):
        Motion.load(path)
    parts = ("hip", "knee", "ankle", "toe", "shoulder", "elbow", "wrist")
    lines = [
        f"{side.lower()}_{part}: bone_{side}{bone}"
        for side in SIDES
        for part, bone in zip(parts, BONES, strict=True)
        if toes or part != "toe"
    ]
    mapping = written(tmp_path, "\n".join(["version: 1", *lines]), "rig.yaml")
    assert_alike(Motion.load(path, skeleton=mapping), plainly(waving), 0.02)
    with pytest.raises(InputError, match="lacks or misspells left_hip"):
        Motion.load(path, skeleton=written(tmp_path, "\n".join(lines[1:]), "rig.yaml"))


def test_a_wrong_floor_and_an_opening_t_pose_are_removed(retarget):
    path, world = standing(61)
    path[:, 1] -= 0.09
    for bone in ("LeftArm", "LeftForeArm"):
        world[bone] = turned("z", np.where(np.arange(61) == 0, 0, -1.5))
    reading = retarget((path, world))
    assert notes_of(reading)["calibration_frames"] == ("1 dropped", "detected")
    assert np.abs(reading.motion.qvel).max() < 0.1
    assert np.abs(sole_heights(forward_kinematics(reading.motion.qpos))).max() < 0.003


def test_a_jump_leaves_the_floor(retarget):
    path, world = standing(121)
    path[:, 1] += np.maximum(0.3 - 4.9 * (np.arange(121) / 60 - 1) ** 2, 0)
    heights = sole_heights(forward_kinematics(retarget((path, world)).motion.qpos)).min(axis=1)
    assert heights.max() == pytest.approx(0.3 * LEG_LENGTH / LEG, abs=0.03)


def test_an_arm_goes_overhead_smoothly_and_never_through_the_body(retarget):
    path, world = standing(181)
    # From across the belly, out to the side, to straight up.
    sweep = np.linspace(-2.0, 1.4, 181)
    world["LeftArm"] = turned("x", np.full(181, -0.2)) * turned("z", sweep)
    world["LeftForeArm"] = world["LeftArm"] * turned("y", np.full(181, -0.3))
    motion = retarget((path, world)).motion
    poses = forward_kinematics(motion.qpos)
    assert self_overlaps(collider_ends(poses)).depths.max(initial=0) < 0.005
    assert poses.positions[-1, HANDS[0], 2] > 1.35
    assert np.all((motion.qpos[:, 7:] >= robot.LOWER) & (motion.qpos[:, 7:] <= robot.UPPER))
    assert np.abs(motion.qvel[:, 6:]).max() < 12


def test_someone_lying_along_z_is_not_stood_up(retarget):
    path, world = standing(31)
    face_down = turned("x", np.full(31, np.pi / 2))
    path[:] = [0, 0.12, 0.95]
    qpos = retarget((path, {name: face_down * turn for name, turn in world.items()})).motion.qpos
    assert qpos[:, 2].max() < 0.25
    assert rotations.gravity(qpos[:, 3:7])[:, 0].min() > 0.9


@pytest.mark.parametrize("frames", [1, 2, 5])
def test_a_very_short_clip_is_a_stand(retarget, frames):
    assert retarget(standing(frames)).motion.qpos[0, 2] == pytest.approx(0.78, abs=0.02)
