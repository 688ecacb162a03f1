"""One walk in every format of human motion must give one motion of the G1."""

import pickle
from functools import cache

import numpy as np
import pytest
from human_rigs import SKELETON, Z_UP, bvh_text, positions, walking
from motion_samples import notes_of, written
from scipy.spatial.transform import Rotation

from bfm_core import InputError, Motion, rotations
from bfm_core.motion.loading import read_motion
from bfm_core.motion.options import ReadOptions
from bfm_motion.readers.bvh import read_bvh
from bfm_motion.retarget import retarget

SMPL = {"Hips": 0, "Spine": 3, "Spine2": 6}
for bone, column in zip(
    ["UpLeg", "Leg", "Foot", "ToeBase", "Arm", "ForeArm", "Hand"],
    (1, 4, 7, 10, 16, 18, 20),
    strict=True,
):
    SMPL |= {f"Left{bone}": column, f"Right{bone}": column + 1}
# rad. At rest SMPL's limbs are up to 0.15 off straight, so the same rotations pose it otherwise.
OTHER_BODY = 0.08


@cache
def expected():
    return retarget(read_bvh(bvh_text(walking(2))), 60, ReadOptions()).motion


def assert_is_the_walk(motion, mean_error):
    assert motion.duration == pytest.approx(2, abs=0.03)
    assert np.abs(motion.qpos - expected().qpos)[:, 7:].mean() < mean_error
    assert rotations.tilt(motion.qpos[:, 3:7]).max() < 0.15
    travel = np.linalg.norm(motion.qpos[-1, :2])
    assert travel == pytest.approx(expected().qpos[-1, 0], rel=0.15)


def local(world, name):
    parent = SKELETON[name][0]
    return world[parent].inv() * world[name] if parent else world[name]


def smpl(fps, joints, up=None):
    path, world = walking(2, fps)
    poses = np.zeros((len(path), joints, 3))
    for name, column in SMPL.items():
        poses[:, column] = local(world, name).as_rotvec()
    if up is not None:
        path, poses[:, 0] = up.apply(path), (up * world["Hips"]).as_rotvec()
    return poses.reshape(len(path), -1), path


def joints_at(fps):
    places = positions(walking(2, fps))
    joints = np.stack([places["Spine2"]] * 22, axis=1)
    for name, column in SMPL.items():
        joints[:, column] = places[name]
    return joints


@pytest.mark.parametrize("up", [Z_UP, None], ids=["z up", "y up"])
def test_amass(tmp_path, up):
    poses, path = smpl(120, 52, up)
    np.savez(tmp_path / "a.npz", poses=poses, trans=path, mocap_framerate=120.0, gender="male")
    assert_is_the_walk(Motion.load(tmp_path / "a.npz"), OTHER_BODY)


def test_aist(tmp_path):
    poses, path = smpl(60, 24)
    content = {"smpl_poses": poses, "smpl_trans": 90 * path, "smpl_scaling": np.array([90.0])}
    assert_is_the_walk(Motion.load(written(tmp_path, pickle.dumps(content))), OTHER_BODY)
    del content["smpl_scaling"]
    with pytest.raises(InputError, match="leg lengths a second"):
        Motion.load(written(tmp_path, pickle.dumps(content)))


def test_gvhmr_gives_its_motion_in_the_world(tmp_path):
    def parameters(up):
        poses, path = smpl(30, 22, up)
        return {"global_orient": poses[:, :3], "body_pose": poses[:, 3:], "transl": path}

    camera = Rotation.from_euler("x", 2.6)
    content = {"smpl_params_incam": parameters(camera), "smpl_params_global": parameters(None)}
    assert_is_the_walk(Motion.load(written(tmp_path, pickle.dumps(content))), OTHER_BODY)


def test_humanml3d_positions_and_features(tmp_path):
    joints = joints_at(20)
    np.save(tmp_path / "joints.npy", joints)
    features = np.zeros((len(joints), 263))
    features[:-1, 1:3] = np.diff(joints[:, 0, ::2], axis=0)
    features[:, 3:67] = (joints - joints[:, :1] * [1, 0, 1]).reshape(-1, 66)[:, [1, *range(3, 66)]]
    np.save(tmp_path / "features.npy", features)
    for name in ("joints.npy", "features.npy"):
        assert_is_the_walk(Motion.load(tmp_path / name), 0.03)


def test_zeros_are_still_known_as_human_motion(tmp_path):
    np.savez(tmp_path / "a.npz", poses=np.zeros((30, 156)), trans=np.zeros((30, 3)))
    assert read_motion(tmp_path / "a.npz").format == "SMPL parameters, retargeted"
    np.save(tmp_path / "a.npy", np.zeros((20, 22, 3)))
    with pytest.raises(InputError, match=r"human motion \(HumanML3D.*zero"):
        Motion.load(tmp_path / "a.npy")


def acclaim():
    """An ASF whose bones have axes of their own, and its AMC. A bone ends at its joint."""
    path, world = walking(2, 120)
    rng = np.random.default_rng(0)
    asf = [":units", "angle deg", ":root", "order TX TY TZ RX RY RZ", "axis XYZ", ":bonedata"]
    channels = {"root": np.hstack([path, world["Hips"].as_euler("xyz", degrees=True)])}
    tree = []
    for name, (parent, offset) in list(SKELETON.items())[1:]:
        axis, length = rng.uniform(-80, 80, 3), np.linalg.norm(offset)
        asf += ["begin", f"name {name}", "direction {} {} {}".format(*np.divide(offset, length))]
        asf += [f"length {length}", "axis {} {} {} XYZ".format(*axis), "dof rx ry rz", "end"]
        tree.append(f"{'root' if parent == 'Hips' else parent} {name}")
        frame = Rotation.from_euler("xyz", axis, degrees=True)
        turn = local(world, parent) if parent != "Hips" else Rotation.identity(len(path))
        channels[name] = (frame.inv() * turn * frame).as_euler("xyz", degrees=True)
    amc = [":FULLY-SPECIFIED", ":DEGREES"]
    for frame in range(len(path)):
        rows = (f"{name} {' '.join(map(str, values[frame]))}" for name, values in channels.items())
        amc += [str(frame + 1), *rows]
    return "\n".join([*asf, ":hierarchy", "begin", *tree, "end"]), "\n".join(amc)


def test_an_amc_finds_its_subjects_asf_or_is_given_one(tmp_path):
    asf, amc = acclaim()
    written(tmp_path, "another subject's", "8.asf")
    motion = written(tmp_path, amc, "14_01.amc")
    with pytest.raises(InputError, match=r"Put 14\.asf beside it"):
        Motion.load(motion)
    assert_is_the_walk(Motion.load(motion, skeleton=written(tmp_path, asf, "mine.asf")), 0.005)
    skeleton = written(tmp_path, asf, "14.asf")
    assert notes_of(read_motion(motion))["asf"] == ("14.asf", "detected")
    with pytest.raises(InputError, match="Name the AMC"):
        Motion.load(skeleton)
    with pytest.raises(InputError, match="truncated"):
        Motion.load(written(tmp_path, amc[:-300], "14_02.amc"))


@pytest.mark.parametrize(
    "option", [{"quat_order": "xyzw"}, {"length_unit": "cm"}, {"clip": "a"}], ids=str
)
def test_an_option_with_no_meaning_for_a_person_is_refused(tmp_path, option):
    with pytest.raises(InputError, match="does not apply"):
        Motion.load(written(tmp_path, bvh_text(walking(0.1))), **option)
