import numpy as np
import pytest
from human_rigs import LEG, bvh_text, standing, turned, walking
from motion_samples import assert_same, notes_of, walk, written

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.motion.loading import read_motion
from bfm_core.robot.colliders import collider_ends, sole_heights
from bfm_core.robot.kinematics import FEET, HANDS, forward_kinematics
from bfm_motion.defects import find_defects
from bfm_motion.ik.contacts import self_overlaps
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


@pytest.mark.parametrize(
    ("family", "conventions"),
    [
        ("Mixamo", {"rename": "mixamorig:{}".format, "order": "ZXY"}),
        ("LAFAN1", {"rename": lambda name: name.removesuffix("Base") + " #3", "twisted": True}),
        ("ACCAD", {"rename": lambda name: "ToSpine" if name == "Spine" else name, "twisted": True}),
        ("Mixamo", {"rename": "mixamorig1_{}".format, "scale": 1.0, "z_up": True, "order": "XYZ"}),
    ],
)
def test_a_rigs_conventions_do_not_change_the_result(retarget, family, conventions):
    reading = retarget(walking(), **conventions)
    assert notes_of(reading)["skeleton"] == (family, "detected")
    assert_same(reading.motion, retarget(walking()).motion, tolerance=5e-3)


def test_an_unknown_rig_needs_a_mapping(tmp_path, retarget):
    path = written(tmp_path, bvh_text(walking(1), rename="bone_{}_1".format), "odd.bvh")
    with pytest.raises(InputError, match=r"--skeleton FILE.*bone_Hips_1"):
        Motion.load(path)
    bones = {"hip": "UpLeg", "knee": "Leg", "ankle": "Foot", "toe": "ToeBase"}
    bones |= {"shoulder": "Arm", "elbow": "ForeArm", "wrist": "Hand"}
    lines = [
        f"{side.lower()}_{part}: bone_{side}{bone}_1"
        for side in ("Left", "Right")
        for part, bone in bones.items()
    ]
    mapping = written(tmp_path, "\n".join(lines), "rig.yaml")
    assert_same(Motion.load(path, skeleton=mapping), retarget(walking(1)).motion)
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
