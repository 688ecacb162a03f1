import numpy as np
import pytest
from motion_samples import assert_same, notes_of, walk
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bfm_core import InputError, Motion, robot
from bfm_core.motion.loading import read_motion

TRUTH = "bfm_interfaces/msg/GroundTruth"


@pytest.fixture
def record(tmp_path, request):
    store = get_typestore(Stores.ROS2_JAZZY)
    definition = request.config.rootpath / "src/bfm_interfaces/msg/GroundTruth.msg"
    store.register(get_types_from_msg(definition.read_text(), TRUTH))
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}

    def message(topic, frame, qpos):
        if topic.endswith("truth"):
            return types["GroundTruth"](frame / 50, qpos, np.zeros(35), False)
        header = types["Header"](types["Time"](frame // 50, frame % 50 * 20_000_000), "")
        if topic.endswith("joint_states"):
            names = list(robot.JOINT_NAMES)
            return types["JointState"](header, names, qpos[7:], np.zeros(0), np.zeros(0))
        quat, still = types["Quaternion"](*qpos[4:7], qpos[3]), types["Vector3"](0, 0, 0)
        if topic.endswith("odom"):
            pose = types["PoseWithCovariance"](
                types["Pose"](types["Point"](*qpos[:3]), quat), np.zeros(36)
            )
            twist = types["TwistWithCovariance"](types["Twist"](still, still), np.zeros(36))
            return types["Odometry"](header, "", pose, twist)
        return types["Imu"](header, quat, np.zeros(9), still, np.zeros(9), still, np.zeros(9))

    def write(*topics):
        with Writer(tmp_path / "bag", version=9, storage_plugin=StoragePlugin.MCAP) as writer:
            for topic in topics:
                messages = [message(topic, *entry) for entry in enumerate(walk(50).qpos)]
                kind = messages[0].__msgtype__
                connection = writer.add_connection(topic, kind, typestore=store)
                for frame, entry in enumerate(messages):
                    writer.write(connection, frame * 10**6, store.serialize_cdr(entry, kind))
        return tmp_path / "bag"

    return write


def test_a_simulated_run_gives_its_true_poses(record):
    bag = record("/sim/truth", "/joint_states", "/imu")
    for path in (bag, bag.parent, *bag.glob("*.mcap")):
        assert_same(Motion.load(path), walk(50))


def test_a_real_robots_path_comes_from_its_odometry(record):
    assert_same(Motion.load(record("/joint_states", "/imu", "/odom")), walk(50), tolerance=0.01)


def test_without_odometry_the_path_comes_from_the_feet(record):
    reading = read_motion(record("/joint_states", "/imu"))
    assert notes_of(reading)["poses"][0] == "/joint_states and /imu"
    error = np.abs(reading.motion.qpos - walk(50).qpos)
    assert error[:, 3:].max() < 1e-6
    assert error[:, :3].max() < 0.1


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
