import mujoco
import numpy as np
import pytest

from bfm_core import InputError, robot, rotations
from bfm_sim import rooms
from bfm_sim.camera import INTRINSICS, Camera
from bfm_sim.g1 import SimulatedG1
from bfm_sim.scene import Scene

OWN_SCENE = """<mujoco>
  <compiler meshdir="parts"/>
  <option timestep="0.1" gravity="0 0 -1"/>
  <asset><mesh file="wedge.obj"/></asset>
  <worldbody>
    <geom type="plane" size="0 0 1"/>
    <geom name="mat" type="box" size="1 1 0.002"/>
    <geom name="plank" type="box" size="0.5 0.05 0.05" pos="2 0 0.05" euler="0 0 90"/>
    <body name="wedge" pos="0 -2 0"><geom type="mesh" mesh="wedge"/></body>
    <body name="ball" pos="0 2 0.5"><freejoint/><geom size="0.1"/></body>
    <body name="door" pos="-2 0 1"><joint name="hinge"/><geom size="0.1"/></body>
  </worldbody>
  <actuator><motor joint="hinge"/></actuator>
  <sensor><jointpos joint="hinge"/></sensor>
  <keyframe><key qpos="0 2 0.5 1 0 0 0 1"/></keyframe>
</mujoco>"""
WEDGE = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n"


@pytest.mark.parametrize("hands", ["rubber", "dex3"])
def test_the_robot_weighs_the_same_among_things(hands):
    spec = robot.RobotSpec(hands=hands)
    bare, furnished = (SimulatedG1(0, 0, 0, spec, scene=Scene(name)) for name in ("floor", "room"))
    assert furnished.model.body("pelvis").subtreemass == pytest.approx(
        bare.model.body("pelvis").subtreemass
    )
    centres = [each.data.body("pelvis").subtree_com for each in (bare, furnished)]
    np.testing.assert_allclose(*centres, atol=1e-6)


def scene_of(folder, world):
    (folder / "scene.xml").write_text(f"<mujoco><worldbody>{world}</worldbody></mujoco>")
    return Scene(str(folder / "scene.xml"))


def simulated(scene, seconds):
    g1 = SimulatedG1(seed=0, noise=1.0, delay=0.01, scene=scene)
    for _ in range(round(500 * seconds)):
        g1.step()
    return g1


@pytest.mark.parametrize("start", ["", "\ufeff"], ids=["plain", "saved by Windows"])
def test_a_users_scene_keeps_its_things_and_takes_our_physics(tmp_path, start):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts" / "wedge.obj").write_text(WEDGE)
    (tmp_path / "own.xml").write_text(start + OWN_SCENE, newline="\r\n" if start else "\n")
    scene = Scene(str(tmp_path / "own.xml"))
    scene.check_start()
    g1 = simulated(scene, 0.8)
    centres = scene.centres(g1.data.qpos)
    assert centres.keys() == {"plank", "wedge", "ball", "door"}
    np.testing.assert_allclose(centres["ball"], [0, 2, 0.1], atol=0.02)
    assert abs(g1.data.geom("scene/plank").xmat[3]) == pytest.approx(
        1
    )  # degrees, as it was written
    assert g1.lowstate() and not (g1.fallen or g1.touched)


@pytest.mark.parametrize(
    ("world", "cause"),
    [
        ("<geom name='crate' type='box' size='0.3 0.3 0.3'/>", "'crate' is where the robot starts"),
        ("<geom type='teapot'/>", "teapot"),
        ("<geom", "cannot use the scene"),
    ],
)
def test_an_unusable_scene_is_refused_with_the_cause(tmp_path, world, cause):
    with pytest.raises(InputError, match=cause):
        scene_of(tmp_path, world).check_start()


@pytest.mark.parametrize(
    ("ground", "height"),
    [
        ("<geom type='plane' size='0 0 1' pos='0 0 -1'/>", -1.0),
        ("<geom type='plane' size='0 0 1' euler='2 0 0'/>", 0.0),
        ("<geom type='hfield' hfield='hill' pos='0 0 -0.3'/>", -0.1),
        (
            "<geom type='box' size='1 1 0.2' pos='0 0 0.2'/>"
            "<geom type='box' size='4 4 0.1' pos='0 0 3'/>",
            0.4,
        ),
    ],
    ids=["a low floor", "a slope", "a height field", "a landing under a roof"],
)
def test_the_robot_starts_on_whatever_ground_there_is(tmp_path, ground, height):
    heights = "0 0 0 0 0 1 1 0 0 1 1 0 0 0 0 0"
    hill = f"<hfield name='hill' nrow='4' ncol='4' size='3 3 0.2 0.1' elevation='{heights}'/>"
    text = f"<mujoco><asset>{hill}</asset><worldbody>{ground}</worldbody></mujoco>"
    (tmp_path / "scene.xml").write_text(text)
    (scene := Scene(str(tmp_path / "scene.xml"))).check_start()
    g1 = simulated(scene, 0.6)
    assert g1.qpos[2] - robot.stand_qpos()[2] == pytest.approx(height, abs=0.02)
    assert not (g1.fallen or g1.touched)


def test_a_thing_that_hits_the_robot_is_noted(tmp_path):
    ball = "<body name='ball' pos='0 0 1.5'><freejoint/><geom size='0.05' mass='0.1'/></body>"
    assert simulated(scene_of(tmp_path, ball), 0.4).touched == {"ball"}


def test_random_rooms_differ_and_leave_room_for_the_robot():
    assert rooms.random_room(5) == rooms.random_room(5) != rooms.random_room(6)
    for seed in range(8):
        scene = Scene("random", seed)
        scene.check_start()
        centres = scene.centres()
        del centres["wall"]
        assert len(centres) >= 9
        assert min(np.hypot(*centre[:2]) for centre in centres.values()) > rooms.START_CLEARANCE


def test_the_camera_sees_from_the_d435s_mount(graphics, tmp_path):
    scene = scene_of(tmp_path, "<geom size='0.1' pos='0.3 1.5 0.1' rgba='1 0 0 1'/>")
    camera = Camera(scene, noise=0.0)
    qpos = robot.stand_qpos()
    qpos[3:7] = rotations.from_yaw(np.pi / 2)
    image, depth = camera.capture(qpos)
    camera.close()

    model = scene.with_robot().compile()
    data = mujoco.MjData(model)
    data.qpos[:] = qpos
    mujoco.mj_kinematics(model, data)
    mount = data.site("d435_link")
    ahead, left, up = (np.array([0.3, 1.5, 0.1]) - mount.xpos) @ mount.xmat.reshape(3, 3)
    rows, columns = np.nonzero(image[..., 0] > 3 * image[..., 1].astype(int))
    expected = (
        INTRINSICS.cx - INTRINSICS.fx * left / ahead,
        INTRINSICS.cy - INTRINSICS.fy * up / ahead,
    )
    np.testing.assert_allclose([columns.mean(), rows.mean()], expected, atol=2)
    assert depth[180, 320] == pytest.approx(1000 * mount.xpos[2] / np.sin(0.8308), abs=8)


@pytest.mark.parametrize("name", ["room.mjcf", "ROOM.XML"])
def test_a_file_may_have_any_ending_and_still_includes_its_neighbours(tmp_path, name):
    ball = "<geom name='ball' size='0.1' pos='2 0 0.1'/>"
    (tmp_path / "things.xml").write_text(f"<mujoco><worldbody>{ball}</worldbody></mujoco>")
    (tmp_path / name).write_text("<mujoco><include file='things.xml'/></mujoco>")
    assert Scene(str(tmp_path / name)).centres()["ball"] == pytest.approx([2, 0, 0.1])


AROUND_A_G1 = """<mujoco>
  <include file="g1_29dof.xml"/>
  <asset><mesh name="wedge" file="{}wedge.obj"/></asset>
  <worldbody>
    <camera mode="targetbody" target="pelvis"/>
    <geom name="wedge" type="mesh" mesh="wedge" pos="3 0 0" euler="0 0 3.14159"/>
    <body name="cube" pos="1.5 0 0.05"><freejoint/><geom type="box" size="0.05 0.05 0.05"/></body>
  </worldbody>
  <contact><exclude body1="cube" body2="pelvis"/></contact>
  <equality>
    <weld body1="left_hand_palm_link" body2="cube" active="false"/>
    <weld body1="pelvis"/>
    <weld name="kept" body1="cube"/>
  </equality>
</mujoco>"""


@pytest.mark.parametrize("vendored", [True, False], ids=["with its G1", "whose G1 is missing"])
def test_a_scene_written_around_another_g1_takes_ours(tmp_path, caplog, vendored):
    (tmp_path / "meshes").mkdir()
    (tmp_path / "meshes" / "wedge.obj").write_text(WEDGE)
    links = "".join(
        f'<body><joint name="{n}"/><geom size="0.1"/></body>' for n in robot.JOINT_NAMES
    )
    if vendored:
        (tmp_path / "g1_29dof.xml").write_text(f"""<mujoco>
          <compiler angle="radian" meshdir="meshes"/><asset><mesh file="absent.STL"/></asset>
          <worldbody><body name="pelvis"><freejoint/><geom type="mesh" mesh="absent"/>{links}</body>
          </worldbody><actuator><motor joint="left_knee_joint"/></actuator></mujoco>""")
    (tmp_path / "scene.xml").write_text(AROUND_A_G1.format("" if vendored else "meshes/"))
    scene = Scene(str(tmp_path / "scene.xml"))
    scene.check_start()
    model = scene.with_robot().compile()
    assert (model.nq, model.neq, model.eq(0).name) == (robot.QPOS_SIZE + 7, 1, "scene/kept")
    assert scene.centres().keys() == {"wedge", "cube"} and scene.centres()["wedge"][0] < 3
    assert "pelvis is left out" in caplog.text
