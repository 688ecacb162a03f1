import pickle

import mujoco
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from motion_samples import XYZW, assert_same, notes_of, walk, written

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.motion.joint_orders import ORDERS
from bfm_core.motion.loading import read_motion
from bfm_core.robot import mjcf
from bfm_core.robot.colliders import sole_heights
from bfm_core.robot.kinematics import FEET, forward_kinematics


def gmr(motion):
    qpos = motion.qpos[:, XYZW]
    return {
        "fps": np.float64(motion.fps),
        "root_pos": qpos[:, :3],
        "root_rot": np.asfortranarray(qpos[:, 3:7]),
        "dof_pos": qpos[:, 7:].astype(">f4"),
        "local_body_pos": None,
        "link_body_list": np.array(["pelvis", None], dtype=object),
    }


def phc(motion):
    names = {"root_pos": "root_trans_offset", "dof_pos": "dof"}
    return {names.get(key, key): value for key, value in reversed(gmr(motion).items())}


def bodies(motion):
    """Positions and quaternions of the world and every link, from MuJoCo."""
    model = mjcf.build_model()
    data, states = mujoco.MjData(model), []
    for qpos in motion.qpos:
        data.qpos = qpos
        mujoco.mj_kinematics(model, data)
        states.append(np.hstack([data.xpos, data.xquat]))
    return np.split(np.array(states), [3], axis=2)


@pytest.mark.parametrize("protocol", range(6))
def test_gmr_pickle(tmp_path, protocol):
    assert_same(Motion.load(written(tmp_path, pickle.dumps(gmr(walk(29.5)), protocol))), walk(29.5))


def test_gmr_pickle_of_lists(tmp_path):
    plain = {key: np.asarray(value).tolist() for key, value in gmr(walk()).items()}
    assert_same(Motion.load(written(tmp_path, pickle.dumps(plain))), walk())


@pytest.mark.parametrize("compress", [0, ("zlib", 3), ("gzip", 3)])
def test_phc_joblib(tmp_path, compress):
    joblib = pytest.importorskip("joblib")
    joblib.dump({"walk": phc(walk())}, tmp_path / "clip.pkl", compress=compress)
    assert_same(Motion.load(tmp_path / "clip.pkl"), walk())


def test_a_file_of_several_clips_needs_one_named(tmp_path):
    path = written(tmp_path, pickle.dumps({"slow": phc(walk(25)), "fine": phc(walk(60))}))
    with pytest.raises(InputError, match="--clip: slow, fine"):
        Motion.load(path)
    assert_same(Motion.load(path, clip="fine"), walk(60))


def test_protomotions(tmp_path):
    torch = pytest.importorskip("torch")
    positions, quats = bodies(walk())
    arrays = {
        "dof_pos": walk().qpos[:, 7:],
        "rigid_body_pos": positions[:, 1:],
        "rigid_body_rot": quats[:, 1:, [1, 2, 3, 0]],
    }
    tensors = {key: torch.tensor(value, dtype=torch.float32) for key, value in arrays.items()}
    torch.save({"fps": 30, **tensors}, tmp_path / "clip.motion")
    assert_same(Motion.load(tmp_path / "clip.motion"), walk())


@pytest.mark.parametrize("order", ["unitree", "isaaclab"])
def test_mjlab_and_beyondmimic_are_told_apart(tmp_path, order):
    positions, quats = bodies(walk(50))
    links = [1, *(2 + joint for joint in ORDERS[order])]
    np.savez_compressed(
        tmp_path / "clip.npz",
        fps=[50],
        joint_pos=walk(50).qpos[:, 7:][:, ORDERS[order]],
        body_pos_w=positions[:, links],
        body_quat_w=quats[:, links],
        robot=np.array({"pickled": "and skipped"}),
    )
    reading = read_motion(tmp_path / "clip.npz")
    assert_same(reading.motion, walk(50))
    assert notes_of(reading)["joint_order"] == (order, "detected")


def test_holosoma_goes_by_its_joint_names(tmp_path):
    positions, quats = bodies(walk(50))
    np.savez(
        tmp_path / "clip.npz",
        fps=[50],
        joint_pos=walk(50).qpos[:, np.r_[0:7, 35:6:-1]],
        joint_names=robot.JOINT_NAMES[::-1],
        body_pos_w=positions,
        body_quat_w=quats,
    )
    assert_same(Motion.load(tmp_path / "clip.npz"), walk(50))


def test_a_bare_array_of_poses(tmp_path):
    np.save(tmp_path / "clip.npy", walk().qpos)
    assert_same(Motion.load(tmp_path / "clip.npy"), walk())


@given(
    seed=st.integers(0, 2**32 - 1),
    frames=st.integers(1, 20),
    fps=st.floats(1, 240),
    name=st.sampled_from(["a.bfm", "a.bfm.xz", "a.npz", "a.npz.gz", "a.csv", "a.csv.gz"]),
)
def test_any_motion_survives_a_round_trip(tmp_path_factory, seed, frames, fps, name):
    rng = np.random.default_rng(seed)
    quat = rng.normal(size=(frames, 4))
    quat /= np.linalg.norm(quat, axis=1, keepdims=True)
    joints = rng.uniform(robot.LOWER, robot.UPPER, (frames, 29))
    motion = Motion(np.hstack([rng.uniform(0, 2, (frames, 3)), quat, joints]), fps)
    path = tmp_path_factory.mktemp("trip") / name
    motion.save(path)
    unstored = {"fps": fps, "quat_order": "xyzw", "joint_order": "unitree"}
    assert_same(Motion.load(path, **(unstored if "csv" in name else {})), motion)


def test_written_mjlab_bodies_are_mujocos(tmp_path):
    walk(50).save(tmp_path / "clip.npz")
    saved, (positions, quats) = np.load(tmp_path / "clip.npz"), bodies(walk(50))
    np.testing.assert_allclose(saved["body_pos_w"], positions[:, 1:], atol=1e-5)
    alike = np.sum(saved["body_quat_w"] * quats[:, 1:], axis=-1)
    np.testing.assert_allclose(np.abs(alike), 1, atol=1e-5)
    differences = np.gradient(positions[:, 1:], 0.02, axis=0)
    np.testing.assert_allclose(saved["body_lin_vel_w"][1:-1], differences[1:-1], atol=0.05)


def test_a_later_version_of_our_format_is_refused(tmp_path):
    np.savez(tmp_path / "clip.npz", bfm_motion_version=2, qpos=walk().qpos)
    with pytest.raises(InputError, match=r"version 2.*Upgrade"):
        Motion.load(tmp_path / "clip.npz")


@pytest.mark.parametrize("as_object", [False, True])
def test_mimickit(tmp_path, as_object):
    qpos = walk(50).qpos
    frames = np.hstack([qpos[:, :3], rotations.to_rotvec(qpos[:, 3:7]), qpos[:, 7:]])
    content = {"loop_mode": 0, "fps": 50, "frames": frames.tolist()}
    if as_object:
        content, attributes = Motion.__new__(Motion), content
        vars(content).update(attributes)
    assert_same(Motion.load(written(tmp_path, pickle.dumps(content))), walk(50))


def test_kimodo(tmp_path):
    positions, quats = bodies(walk())
    links = np.insert(np.arange(1, 31), [7, 13, 23, 30], [7, 13, 23, 30])
    y_up = np.eye(3)[[1, 2, 0]]
    matrices = y_up @ rotations.to_matrix(quats[:, links]) @ y_up.T
    np.savez(
        tmp_path / "a.npz", posed_joints=positions[:, links] @ y_up.T, global_rot_mats=matrices
    )
    assert_same(Motion.load(tmp_path / "a.npz"), walk())


def test_locomujoco_holds_named_joints_of_clips_end_to_end(tmp_path):
    qpos, motors = walk(40).qpos, ORDERS["unitree-23"]
    qpos[:, 7:] *= np.isin(range(29), motors)
    np.savez(
        tmp_path / "a.npz",
        qpos=np.hstack([qpos[:, :7], qpos[:, 7:][:, motors]]),
        joint_names=np.array(["root", *(robot.JOINT_NAMES[m] for m in motors)], dtype=object),
        frequency=40.0,
        split_points=[0, 50, len(qpos)],
    )
    with pytest.raises(InputError, match="--clip: 0, 1"):
        Motion.load(tmp_path / "a.npz")
    assert_same(Motion.load(tmp_path / "a.npz", clip="1"), Motion(qpos[50:], 40))


def test_early_locomujoco_stands_flat_on_the_prototypes_legs(tmp_path):
    names = [robot.JOINT_NAMES[motor] for motor in ORDERS["unitree-23"]]
    old = {"waist_yaw": "torso", "elbow": "elbow_pitch", "wrist_roll": "elbow_roll"}
    for ours, theirs in old.items():
        names = [name.replace(ours, theirs) for name in names]
    names += [f"pelvis_{name}" for name in ("tx", "tz", "ty", "tilt", "list", "rotation")]
    arrays = {f"q_{name}": np.zeros(501) for name in names}
    np.savez(tmp_path / "a.npz", **arrays | {"q_pelvis_rotation": np.full(501, 0.5)})
    motion = Motion.load(tmp_path / "a.npz")
    poses = forward_kinematics(motion.qpos[0])
    assert (motion.duration, rotations.yaw(motion.qpos[0, 3:7])) == pytest.approx((1, 0.5))
    np.testing.assert_allclose(poses.rotations[FEET, 2, 2], 1, atol=1e-4)
    np.testing.assert_allclose(sole_heights(poses), 0, atol=0.01)


def test_a_dictionary_saved_as_an_npy(tmp_path):
    np.save(tmp_path / "clip.npy", gmr(walk()))
    assert_same(Motion.load(tmp_path / "clip.npy"), walk())


def test_a_tools_usual_quaternion_order_is_checked_against_the_data(tmp_path):
    swapped = gmr(walk()) | {"root_rot": walk().qpos[:, 3:7]}
    positions, quats = bodies(walk())
    np.savez(
        tmp_path / "a.npz",
        fps=[30],
        joint_pos=walk().qpos[:, 7:],
        body_pos_w=positions[:, 1:],
        body_quat_w=quats[:, 1:, [1, 2, 3, 0]],
    )
    files = {"wxyz": written(tmp_path, pickle.dumps(swapped)), "xyzw": tmp_path / "a.npz"}
    for order, path in files.items():
        reading = read_motion(path)
        assert_same(reading.motion, walk())
        assert notes_of(reading)["quat_order"] == (order, "detected")


@pytest.mark.parametrize("body_too", [False, True], ids=["the world alone", "the body's axes too"])
def test_y_up_is_detected_and_the_flag_is_obeyed(tmp_path, body_too):
    turn, qpos = rotations.from_rpy(np.array([-np.pi / 2, 0, 0])), walk().qpos
    qpos[:, 1] += 30  # far enough to pass for centimetres, if it were the height
    quats = rotations.multiply(turn, qpos[:, 3:7])
    quats = rotations.multiply(quats, rotations.conjugate(turn)) if body_too else quats
    y_up = Motion(np.hstack([rotations.rotate(turn, qpos[:, :3]), quats, qpos[:, 7:]]), 30)
    path = written(tmp_path, pickle.dumps(gmr(y_up)))
    assert notes_of(read_motion(path))["up_axis"] == ("y", "detected")
    assert_same(Motion.load(path), Motion(qpos, 30))
    assert_same(Motion.load(path, up_axis="y"), Motion(qpos, 30))
    stated = {"quat_order": "xyzw", "joint_order": "unitree", "length_unit": "m"}
    assert_same(Motion.load(path, up_axis="z", **stated), y_up)


@pytest.mark.parametrize("option", [{"skeleton": "rig.yaml"}, {"clip": "walk"}], ids=str)
def test_an_option_that_the_file_gives_no_use_is_refused(tmp_path, option):
    with pytest.raises(InputError, match="does not apply"):
        Motion.load(written(tmp_path, pickle.dumps(gmr(walk()))), **option)
