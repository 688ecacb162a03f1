"""Every G1 that Unitree lists is built, stands on its motors, and is recorded in a bundle."""

import json
import shutil

import numpy as np
import pytest

from bfm_bridge.protocol import LOW_STATE
from bfm_core import InputError, Model, robot
from bfm_core.model.bundle import shipped_folder
from bfm_core.robot import RobotSpec, mjcf
from bfm_core.robot.spec import MACHINE_TYPES
from bfm_core.simulation import SimulatedRobot
from bfm_sim.g1 import SimulatedG1

# The sums of the masses in Unitree's URDFs, in kg.
MASSES = {1: 34.13, 2: 35.12, 3: 35.12, 4: 32.11, 10: 32.11} | dict.fromkeys(range(13, 17), 33.74)
FIXED = dict.fromkeys((1, 4, 10), (13, 14, 20, 21, 27, 28))
FIXED |= dict.fromkeys((3, 6, 12, 14, 16), (13, 14))


@pytest.mark.parametrize("machine", MACHINE_TYPES)
def test_each_type_has_its_mass_and_motors_and_its_absent_joints_do_not_move(machine):
    spec = RobotSpec(machine)
    body = SimulatedRobot(robot_spec=spec)
    assert body.model.body_mass.sum() == pytest.approx(MASSES.get(machine, 33.34), abs=0.02)
    assert tuple(np.flatnonzero(~spec.active)) == FIXED.get(machine, ())
    pitch, roll = body.model.actuator_forcerange[:2, 1]
    assert (pitch, roll) == (
        139 if machine in (10, 11, 12, 15, 16) else 88,
        139 - 51 * (machine < 4),
    )
    for _ in range(15):
        body.step(robot.STAND_POSE + robot.per_joint(0, waist=0.3, wrist=0.3))
    moved = np.abs(body.qpos[7:])[[13, 14, 20, 21, 27, 28]]
    assert np.all(np.where(spec.active[[13, 14, 20, 21, 27, 28]], moved > 0.1, moved < 0.01))
    assert np.abs(body.torque[~spec.active]).max(initial=0) < 1e-6


def test_dex3_hands_add_their_weight_and_no_joint():
    plain, dex3 = mjcf.build_model(), mjcf.build_model(robot_spec=RobotSpec(hands="dex3"))
    assert (dex3.nq, dex3.nbody) == (plain.nq, plain.nbody)
    assert dex3.body_mass.sum() - plain.body_mass.sum() == pytest.approx(2 * (0.697 - 0.17), 0.01)
    with pytest.raises(InputError, match="rubber or dex3"):
        RobotSpec(hands="claw")


def test_the_ros_simulator_reports_nothing_in_the_slots_that_its_robot_lacks():
    spec = RobotSpec(10)
    state = LOW_STATE.decode(SimulatedG1(0, 1.0, 0.01, spec).lowstate())
    assert state["mode_machine"] == 10
    for field in ("mode", "q", "dq"):
        assert np.array_equal(state["motor_state"][field][:29] != 0, spec.active)


def test_a_bundle_records_its_robots_and_keeps_its_hash(tmp_path):
    bundle, shipped = shutil.copytree(shipped_folder(), tmp_path / "bundle"), Model.load()
    content = json.loads((bundle / "manifest.json").read_text())
    for change, expected in [
        ({"mode_machines": [11, 5]}, RobotSpec(5)),
        ({"mode_machines": [11, 15]}, RobotSpec(11)),
        ({"robots": [{"mode_machine": 13, "hands": "dex3"}]}, RobotSpec(13, "dex3")),
    ]:
        (bundle / "manifest.json").write_text(json.dumps(content | {"robots": []} | change))
        Model.load(bundle).manifest.save(bundle)
        model = Model.load(bundle)
        assert (model.robot_spec, model.hash) == (expected, shipped.hash)
