import sqlite3
from contextlib import closing

import numpy as np
import pytest
from motion_samples import assert_same, notes_of, walk
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bfm_core import InputError, Motion, robot, rotations
from bfm_core.motion.loading import read_motion
from bfm_core.robot.kinematics import TORSO, forward_kinematics

TRUTH = "bfm_interfaces/msg/GroundTruth"


def lowstate(types, qpos):
    def zeros(count, kind=np.uint32):
        return np.zeros(count, kind)

    imu = types["IMUState"](qpos[3:7].astype("f4"), *zeros((3, 3), "f4"), 30)
    motors = [
        types["MotorState"](1, angle, 0, 0, 0, zeros(2, "i2"), 48, zeros(2), 0, zeros(4))
        for angle in np.pad(qpos[7:], (0, 6))
    ]
    return types["LowState"](zeros(2), 0, 5, 0, imu, motors, zeros(40, "u1"), zeros(4), 0)


@pytest.fixture
def record(tmp_path, request):
    store = get_typestore(Stores.ROS2_JAZZY)
    definition = request.config.rootpath / "src/bfm_interfaces/msg/GroundTruth.msg"
    store.register(get_types_from_msg(definition.read_text(), TRUTH))
    for name in ("IMUState", "MotorState", "LowState"):
        definition = request.config.rootpath / f"fallback/unitree/unitree_hg/msg/{name}.msg"
        store.register(get_types_from_msg(definition.read_text(), f"unitree_hg/msg/{name}"))
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}

    def message(topic, frame, qpos):
        if topic.endswith("truth"):
            return types["GroundTruth"](frame / 50, qpos, np.zeros(35), False)
        if topic.endswith("lowstate"):
            return lowstate(types, qpos)
        header = types["Header"](types["Time"](frame // 50, frame % 50 * 20_000_000), "")
        if topic.endswith("joint_states"):
            names = list(robot.JOINT_NAMES)
            return types["JointState"](header, names, qpos[7:], np.zeros(0), np.zeros(0))
        if topic.endswith("#hands"):
            return types["JointState"](header, ["left_thumb"], np.ones(1), *np.zeros((2, 0)))
        if "torso" in topic:
            qpos = np.r_[qpos[:3], rotations.from_matrix(forward_kinematics(qpos).rotations[TORSO])]
        qpos = qpos * ("livox" not in topic)
        quat, still = types["Quaternion"](*qpos[4:7], qpos[3]), types["Vector3"](0, 0, 0)
        if topic.endswith("odom"):
            pose = types["PoseWithCovariance"](
                types["Pose"](types["Point"](*qpos[:3]), quat), np.zeros(36)
            )
            twist = types["TwistWithCovariance"](types["Twist"](still, still), np.zeros(36))
            return types["Odometry"](header, "", pose, twist)
        return types["Imu"](header, quat, np.zeros(9), still, np.zeros(9), still, np.zeros(9))

    def write(*topics, storage=StoragePlugin.MCAP):
        """What follows a # names another publisher on the same topic."""
        connections = {}
        with Writer(tmp_path / "bag", version=9, storage_plugin=storage) as writer:
            for publisher in topics:
                messages = [message(publisher, *entry) for entry in enumerate(walk(50).qpos)]
                topic, kind = publisher.partition("#")[0], messages[0].__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, kind, typestore=store)
                for frame, entry in enumerate(messages):
                    time = frame * (20 if "lowstate" in topic else 1) * 10**6
                    writer.write(connections[topic], time, store.serialize_cdr(entry, kind))
        return tmp_path / "bag"

    return write


def test_a_simulated_run_gives_its_true_poses(record):
    bag = record("/sim/truth", "/joint_states", "/imu")
    for path in (bag, bag.parent, *bag.glob("*.mcap")):
        assert_same(Motion.load(path), walk(50))


def test_a_real_robots_path_comes_from_its_odometry(record):
    assert_same(Motion.load(record("/joint_states", "/imu", "/odom")), walk(50), tolerance=0.01)


@pytest.mark.parametrize(
    ("topics", "source"),
    [
        ("/joint_states /imu", "/joint_states and /imu"),
        ("/joint_states /joint_states#hands /imu", "/joint_states and /imu"),
        ("/joint_states /livox /imu/data", "/joint_states and /imu/data"),
        ("/joint_states /livox /torso/imu", "/joint_states and /torso/imu"),
        ("/lf/lowstate", "/lf/lowstate"),
    ],
)
def test_without_odometry_the_path_comes_from_the_feet(record, topics, source):
    reading = read_motion(record(*topics.split()))
    assert notes_of(reading)["poses"][0] == source
    error = np.abs(reading.motion.qpos - walk(50).qpos)
    assert error[:, 3:].max() < 1e-6
    assert error[:, :3].max() < 0.1


def test_a_lowstate_reads_from_an_old_bag_that_carries_no_definitions(record):
    bag = record("/lowstate", storage=StoragePlugin.SQLITE3)
    with closing(sqlite3.connect(next(bag.glob("*.db3")))) as database, database:
        database.execute("DELETE FROM message_definitions")
    assert_same(Motion.load(bag), walk(50), tolerance=0.1)


def test_one_of_two_robots_must_be_named(record):
    bag = record("/a/sim/truth", "/b/sim/truth")
    with pytest.raises(InputError, match="--clip: /a/, /b/"):
        Motion.load(bag)
    assert_same(Motion.load(bag, clip="b"), walk(50))


def test_a_bag_without_a_motion_and_a_cut_bag_are_refused(record):
    bag = record("/imu")
    with pytest.raises(InputError, match="holds no motion"):
        Motion.load(bag)
    storage = next(bag.glob("*.mcap"))
    storage.write_bytes(storage.read_bytes()[:2000])
    with pytest.raises(InputError, match="truncated"):
        Motion.load(bag)
