"""BFM-Zero's checkpoints, with random weights, against torch and the authors' own figures."""

import mujoco
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from bfm_controller.control import ControlLoop
from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_core import Model, Motion, rewards, robot, rotations
from bfm_core.importing.bfm_zero import import_bfm_zero
from bfm_core.importing.download import find_checkpoint
from bfm_core.model.bfm_zero import features
from bfm_core.model.bfm_zero.references import released_features
from bfm_core.playback.playable import Intent
from bfm_core.rewards.runs import runs_of
from bfm_core.robot import mjcf
from bfm_core.robot.colliders import grounded
from bfm_core.robot.kinematics import BODY_NAMES, forward_kinematics
from bfm_core.robot.limiter import limit_targets

torch = pytest.importorskip("torch")
from zero_checkpoints import HARD_FILE, SOFT_FILE, Networks, save, training_shapes  # noqa: E402


def table(leg, waist, shoulder, wrist):
    arm = [shoulder] * 5 + [wrist] * 2
    return np.array([*leg, *leg, *waist, *arm, *arm])


POSE = table([-0.1, 0, 0, 0.3, -0.2, 0], [0] * 3, 0, 0)
LEG_KP = [99.0984, 99.0984, 40.1792, 99.0984, 28.5012, 28.5012]
LEG_KD = [6.3088, 6.3088, 2.5579, 6.3088, 1.8145, 1.8145]
KP = {
    "soft": table(LEG_KP, [40.1792, 28.5012, 28.5012], 14.2506, 16.7783),
    "hard": table(LEG_KP, [300] * 3, 14.2506, 16.7783),
}
KD = {
    "soft": table(LEG_KD, [2.5579, 1.8145, 1.8145], 0.9072, 1.0681),
    "hard": table(LEG_KD, [5] * 3, 0.9072, 1.0681),
}
SHANK = [0.547547, 0.350662, 0.438578, 0.438578]
SCALE = {
    "soft": table([0.222001, 0.222002, *SHANK], [0.547547, *SHANK[2:]], 0.438578, 0.074501),
    "hard": table([0.350661] * 2 + SHANK, [0.073333, 0.041667, 0.041667], 0.438578, 0.074501),
}
SCALE["soft"][21] = 0.074669


def imported(folder, name, networks, holes=None):
    save(folder / "hub" / name, networks.state_dict(), holes)
    read = import_bfm_zero(find_checkpoint(folder / "hub"), folder / "bundle")
    return Model.load(folder / "bundle"), networks, read


@pytest.fixture(scope="module")
def soft(tmp_path_factory):
    return imported(tmp_path_factory.mktemp("soft"), SOFT_FILE, Networks(32))


@pytest.fixture(scope="module")
def hard(tmp_path_factory):
    """Of the released size: 3.4 GB, most of which is holes."""
    return imported(tmp_path_factory.mktemp("hard"), HARD_FILE, Networks(2048), training_shapes())


def random_states(count, seed=0):
    rng = np.random.default_rng(seed)
    qpos = robot.stand_qpos() + rng.normal(0, 0.15, (count, 36))
    qpos[:, 3:7] = rotations.multiply(
        rotations.from_yaw(rng.uniform(-3, 3, count)), rotations.normalize(qpos[:, 3:7])
    )
    return qpos, rng.normal(0, 0.5, (count, 35))


def sway(fps, seconds=1.0):
    """Smooth, and facing away from the x axis, so that the world's frame is not the body's."""
    times = np.arange(round(seconds * fps) + 1)[:, None] / fps
    qpos = robot.stand_qpos() + 0.15 * np.sin(4 * times + np.arange(36))
    lean = rotations.from_rotvec(0.3 * np.sin(3 * times + np.arange(3)))
    qpos[:, 3:7] = rotations.multiply(rotations.from_yaw(2.0), lean)
    return Motion(qpos, fps)


def on_sphere(z):
    return 16 * z / np.linalg.norm(z, axis=-1, keepdims=True)


def test_only_the_actor_and_the_encoder_are_read_of_a_file_of_the_released_size(hard):
    model, networks, read = hard
    size = (model.folder.parent / "hub" / HARD_FILE).stat().st_size
    assert size == 3_384_968_272  # to the byte, with the index of names and shapes
    assert sum(tensor.numel() for tensor in networks.parameters()) == 31_906_145 + 201_472
    assert read == pytest.approx(4 * (31_906_145 + 201_472), rel=1e-3)


@pytest.mark.parametrize(("waist", "lag"), [("soft", 0), ("hard", 1)])
def test_the_policy_gives_the_targets_of_a_torch_forward_pass(request, waist, lag):
    model, networks, _ = request.getfixturevalue(waist)
    np.testing.assert_allclose([model.kp, model.kd], [KP[waist], KD[waist]])
    policy, rng = model.policy(), np.random.default_rng(1)
    action, past = np.zeros(29), [[np.zeros(n) for n in (29, 3, 29, 29, 3)]] * 5
    for qpos, qvel in zip(*random_states(8), strict=True):
        quat, gyro, q, dq = qpos[3:7], qvel[3:6], qpos[7:], qvel[6:]
        down = Rotation.from_quat(quat, scalar_first=True).inv().apply([0, 0, -1])
        past = [[action, gyro / 4, q - POSE, dq, down], *past]
        history = np.concatenate([f[term] for term in range(5) for f in past[lag : lag + 4]])
        z, state = on_sphere(rng.normal(size=256)), np.r_[q - POSE, dq, down, gyro / 4]
        action = 5 * networks.action(state[None], action[None], history[None], z[None])[0]
        wanted = POSE + SCALE[waist] * action
        wanted = np.clip(wanted, robot.LOWER, robot.UPPER) if waist == "soft" else wanted
        targets = policy.step(quat, gyro, q, dq, z)
        limited = limit_targets(wanted, q, dq, KP[waist], KD[waist])
        np.testing.assert_allclose(targets, limited, atol=1e-4)
        policy.follow(targets.astype(np.float32))  # as the controller does


@pytest.mark.parametrize(("waist", "weights"), [("soft", [1, 0.8, 0.64]), ("hard", [1] * 8)])
def test_a_motion_and_a_goal_are_encoded_as_by_torch(request, waist, weights):
    model, networks, _ = request.getfixturevalue(waist)
    motion = sway(30)
    frames = networks.backward(released_features(motion, np.arange(51) / 50, POSE))
    windows = [frames[step + 1 :][: len(weights)] for step in range(50)] + [frames[-1:]]
    expected = on_sphere(np.array([weights[: len(each)] @ each for each in windows]))
    np.testing.assert_allclose(model.track(motion), expected, atol=1e-4)
    still = released_features(Motion(motion.qpos[7]), np.zeros(1), POSE)
    assert np.abs(still[0, np.r_[29:58, 61:64, 341:527]]).max() < 1e-6
    np.testing.assert_allclose(model.goal(motion.qpos[7]), networks.backward(still)[0], atol=1e-4)


def test_a_reward_is_the_softmax_weighted_mean_of_the_encoded_bank(soft):
    model, networks, _ = soft
    qpos, qvel = runs_of(model).qpos, runs_of(model).qvel  # the bank, and its mirror image
    paid = rewards.parse_reward("move-ego-90-0.3")(qpos, qvel)
    latents = networks.backward(features.robot_features(qpos, qvel, POSE))
    expected = on_sphere((paid * np.exp(10 * paid)) @ latents)
    np.testing.assert_allclose(model.reward("move-ego-90-0.3"), expected, atol=1e-3)
    # A cost asks for the states that cost least, not for the opposite of them.
    low = model.reward(lambda qpos, _: -100 * qpos[:, 2])
    assert qpos[(latents @ low).argmax(), 2] < 0.5


@pytest.mark.parametrize("axis", range(3))
def test_a_velocity_asks_for_states_that_move_that_way(soft, axis):
    model, command = soft[0], np.eye(3)[axis] * [0.6, 0.4, 1.5]
    qpos, qvel = model.bank.qpos, model.bank.qvel
    speeds = np.c_[rotations.rotate_inverse(qpos[:, 3:7], qvel[:, :3])[:, :2], qvel[:, 5]]
    preference = model.bank.z @ (model.velocity(*command) - model.velocity(*-command))
    assert np.corrcoef(preference, speeds[:, axis])[0, 1] > 0.4


def test_every_kind_of_prompt_stays_on_the_sphere_in_the_controller(soft):
    model = soft[0]
    mux = ControlLoop(model).mux
    requests = [
        Request("motion", qpos=sway(30).qpos, fps=30),
        Request("goal", joints={"left_elbow": 0.0}),
        Request("reward", reward="raisearms-m-m"),
        Request("velocity", velocity=(0.5, 0, 0.3), joints={"left_elbow": 0.0}),
    ]
    for number, request in enumerate(requests):
        mux.play(encode(model, request))
        latents = np.array([mux.step(number + step / 50) for step in range(50)])
        np.testing.assert_allclose(np.linalg.norm(latents, axis=1), 16)
        assert np.abs(latents[-1] - model.stand).max() > 0.01
    np.testing.assert_allclose(model.check_latent(np.zeros(256)), model.stand)


def test_only_a_prompt_that_goes_to_the_floor_excuses_being_down(soft):
    model, intent = soft[0], Intent(soft[0])
    for z in (model.stand, model.velocity(1, 0, 0), *model.track(sway(30))):
        assert not intent.is_floor_work(z)
    for pitch in (-1.5, 1.5):
        lying = np.r_[0, 0, 0, rotations.from_rotvec(np.array([0, pitch, 0])), robot.STAND_POSE]
        assert intent.is_floor_work(model.goal(grounded(lying)))


def test_the_bundle_states_its_licence_and_its_robots(soft):
    model = soft[0]
    assert "CC BY-NC 4.0" in model.contract.licence
    assert "non-commercial" in (model.folder / "README.md").read_text()
    assert model.mode_machines == (11, 15)


def test_the_encoder_inputs_are_those_of_mujocos_bodies():
    body = mjcf.build_model(0.005)
    data, (qpos, qvel) = mujoco.MjData(body), random_states(1)
    data.qpos, data.qvel = qpos[0], qvel[0]
    mujoco.mj_forward(body, data)
    rows = []
    for name in BODY_NAMES:
        twist, link = np.zeros(6), data.body(name)
        mujoco.mj_objectVelocity(body, data, mujoco.mjtObj.mjOBJ_XBODY, link.id, twist, 0)
        rows.append(
            [link.xpos - qpos[0, :3], link.xmat[0::3], link.xmat[2::3], twist[3:], twist[:3]]
        )
    place, x, z, linear, angular = rows[15]
    rows.append([place + 0.35 * z, x, z, linear + np.cross(angular, 0.35 * z), angular])
    pelvis = Rotation.from_quat(qpos[0, 3:7], scalar_first=True)
    rows = np.array(rows) @ Rotation.from_euler("z", pelvis.as_euler("ZYX")[0]).as_matrix()
    state = [qpos[0, 7:] - POSE, qvel[0, 6:], pelvis.inv().apply([0, 0, -1]), qvel[0, 3:6] / 4]
    parts = [*state, qpos[0, 2], rows[1:, 0], rows[:, 1:3], rows[:, 3], rows[:, 4]]
    expected = np.concatenate([np.ravel(part) for part in parts])
    np.testing.assert_allclose(features.robot_features(qpos, qvel, POSE)[0], expected, atol=1e-4)


def test_torch_computes_the_same_encoder_inputs():
    poses, rng = forward_kinematics(random_states(3)[0]), np.random.default_rng(0)
    bodies = poses.positions, poses.rotations, *rng.normal(size=(2, 3, 30, 3))
    found = features.privileged_state(*map(torch.tensor, bodies), xp=torch)
    np.testing.assert_allclose(found, features.privileged_state(*bodies), atol=1e-9)


def test_references_have_the_released_quirks_and_are_otherwise_the_robots_states():
    motion, layout = sway(200), features.FEATURES
    found = released_features(motion, np.arange(201) / 200, POSE)[20:-20]
    plain = features.robot_features(motion.qpos, motion.qvel, POSE)[20:-20]
    world_gyro = rotations.rotate(motion.qpos[:, 3:7], motion.qvel[:, 3:6])[20:-20]
    np.testing.assert_allclose(found[:, layout["gyro"]], world_gyro, atol=0.02)
    for name in layout.sizes.keys() - {"gyro"}:
        np.testing.assert_allclose(found[:, layout[name]], plain[:, layout[name]], atol=0.03)

    stand = robot.stand_qpos()[None]
    older = released_features(Motion(stand), np.zeros(1), POSE)
    rise = (older - features.robot_features(stand, np.zeros((1, 35)), POSE))[0, layout["positions"]]
    np.testing.assert_allclose(rise[2::3], [0] * 13 + [-0.009, 0.01] + [0] * 14 + [0.01], atol=1e-6)


def test_a_references_velocities_are_smoothed_over_its_own_frames_whatever_part_is_asked_for():
    qpos = np.tile(robot.stand_qpos(), (90, 1))
    qpos[:, 0] = np.random.default_rng(0).normal(0, 0.01, 90)
    expected = gaussian_filter1d(30 * np.gradient(qpos[:, 0]), 2, mode="nearest")
    forward = features.FEATURES["linear_velocities"].start
    for frames in (np.arange(90), np.arange(40, 45)):
        found = released_features(Motion(qpos, 30), frames / 30, POSE)
        np.testing.assert_allclose(found[:, forward], expected[frames], atol=1e-6)
