"""The ways in which people's G1s have come to harm, numbered as in docs/safety-tests.md."""

import ast
import copy
import json
import re
import shutil
from dataclasses import fields, replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pytest

from bfm_bridge.protocol import LOW_STATE
from bfm_bridge.switcher import CHECK, OK, RELEASE, SELECT, Switch
from bfm_cli.cli import main
from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_core import BfmError, InputError, Model, robot, rotations
from bfm_core.model.manifest import Manifest, read_manifest
from bfm_core.robot.kinematics import TORSO, forward_kinematics
from bfm_eval.inprocess.stack import HARDWARE, SELF_ARMING, InProcessStack
from bfm_eval.safety.episodes import armed
from bfm_eval.safety.scenarios import SCENARIOS
from bfm_ros.control_path import ControlState
from bfm_safety.commands import MAX_TOTAL_TORQUE
from bfm_safety.faults import Fault
from bfm_safety.machine import Mode
from bfm_sim.pacing import Pacer
from bfm_sim.wear import TIME_CONSTANT, Wear

ROOT = Path(__file__).resolve().parents[2]
WALK = np.array([0.5, 0.0, 0.0])


def edited_bundle(model, tmp_path, edit):
    folder = shutil.copytree(model.folder, tmp_path / "bundle", dirs_exist_ok=True)
    manifest = json.loads((folder / "manifest.json").read_text())
    edit(manifest)
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def present(loop):
    return loop.monitor.machine.present


def refusal(loop):
    with pytest.raises(BfmError) as refused:
        loop.monitor.machine.prepare()
    assert not loop.lowcmds
    return str(refused.value)


def switched_on(model, mode_machine=5, **options):
    """With a model that is for type 5 alone."""
    narrow, settings = copy.copy(model), replace(HARDWARE, any_model=False)
    narrow.mode_machines = (5,)
    loop = InProcessStack(narrow, 0, settings, robot.RobotSpec(mode_machine), **options)
    loop.run(1.2)
    return loop


def largest_step(loop, since):
    """Of any joint's target between two commands, in rad."""
    targets = [motors["q"] for time, motors in loop.lowcmds if time >= since]
    return np.abs(np.diff(targets, axis=0)).max()


def heading(loop):
    return float(rotations.twist(loop.g1.data.qpos[3:7]))


def arm_wave(frames=60):
    qpos = np.tile(robot.stand_qpos(), (frames, 1))
    qpos[:, 7 + 15] = -2.0 + 0.3 * np.sin(np.arange(frames) / 8)
    return qpos


@pytest.fixture(scope="module")
def quiet_stand(model):
    """The stack's own stand, for 15 s, and the RMS torque of each motor in it."""
    loop, torques = armed(model, 4), []
    loop.run(1.0)
    loop.each_period = lambda: torques.append(loop.g1.data.actuator_force.copy())
    loop.run(14.0)
    return loop, np.sqrt(np.mean(np.square(torques), axis=0))


def test_01_gains_and_latents_are_bound_to_the_weights_and_the_stand_does_not_turn(
    model, tmp_path, quiet_stand
):
    with pytest.raises(InputError, match="not the ones that were exported"):
        Model.load(edited_bundle(model, tmp_path, lambda manifest: manifest["kp"].reverse()))
    with pytest.raises(InputError, match="is for model"):
        encode(model, Request("latents", latents=model.stand, model_hash="another"))
    assert abs(heading(quiet_stand[0])) < np.radians(5)


def test_02_no_field_of_the_contract_has_a_default_and_the_shipped_model_walks(model, tmp_path):
    whole = json.loads((model.folder / "manifest.json").read_text())
    for field in (field for field in fields(Manifest) if field.name not in ("robots", "ancestor")):
        rest = {name: value for name, value in whole.items() if name != field.name}
        (tmp_path / "manifest.json").write_text(json.dumps(rest))
        with pytest.raises(InputError, match=field.name):
            read_manifest(tmp_path)
    loop = armed(model, 0)
    loop.each_period = lambda: loop.controller.mux.cmd_vel.put(loop.now, WALK)
    loop.run(3.0)
    assert (loop.g1.data.qpos[0] > 0.8, loop.g1.fallen) == (True, False)


def test_03_another_machine_type_is_refused_by_name(model):
    message = refusal(switched_on(model, mode_machine=4))
    assert "mode_machine is 4 (23 joints" in message
    assert "for 5 (29 joints" in message


def test_04_the_other_hip_motor_is_refused_and_fault_bits_are_decoded(model):
    assert "22.5/22.5 hip gearing" in refusal(switched_on(model, mode_machine=11))
    loop = armed(model, 0)
    loop.g1.inject("motor_bits", "left_hip_pitch", 0x201)
    loop.run(0.3)
    assert present(loop)[Fault.MOTOR_FAULT] == "left_hip_pitch_joint: over-current, winding hot"
    assert loop.mode == Mode.LOWERING


def test_05_heat_warns_and_then_lowers_and_a_stand_stays_cool(model, quiet_stand):
    loop = armed(model, 0)

    def at(degrees, seconds=1.1):
        loop.g1.inject("winding_heat", "left_ankle_roll", degrees)
        loop.run(seconds)
        return loop.mode, {fault.label for fault in present(loop) if "motor" in fault.label}

    assert at(89) == (Mode.ARMED, set())
    assert at(90) == at(85, 1.2) == (Mode.ARMED, {"motor_warm"})
    assert at(84, 1.2) == (Mode.ARMED, set())
    assert at(110)[0] == Mode.LOWERING
    assert at(120) == (Mode.LOWERING, {"motor_warm", "motor_hot", "motor_overheated"})
    assert loop.run(6.0, until=lambda: loop.damping)
    loop.monitor.machine.reset()
    assert at(95, 1.2) == (Mode.DISARMED, {"motor_warm", "motor_hot"})

    wear = Wear(100, 0)
    wear.advance(quiet_stand[1], TIME_CONSTANT)  # to where it would settle
    assert wear.winding.max() < 70


def test_06_the_machine_type_is_echoed_and_ignored_commands_are_noticed(model):
    loop = switched_on(model)
    loop.g1.gantry.attach(0.08)
    loop.g1.inject("deaf")
    loop.monitor.machine.prepare()
    loop.run(3.0)
    assert (loop.mode, loop.monitor.machine.cause.fault) == (Mode.STOPPED, Fault.NO_EFFECT)
    loop.bridge.gate.on_state(loop.now, loop.now, mode_machine=13)
    assert loop.bridge.gate.time_out()["mode_machine"] == 13


def test_07_a_locked_waist_is_refused_and_the_first_heading_does_not_matter(model):
    assert re.search("waist locked.*Next: ", refusal(switched_on(model, mode_machine=6)))
    headings = []
    for seed in range(4):
        loop = armed(model, seed)
        loop.run(1.0)
        headings.append(rotations.twist(loop.state.quat))
        assert max(abs(motors["q"][12]) for _, motors in loop.lowcmds) < 0.15
    assert np.ptp(headings) > 2


def test_08_no_change_of_mode_steps_the_targets_or_the_gains(model):
    loop = switched_on(model)
    loop.g1.gantry.attach(-0.03)
    machine = loop.monitor.machine
    changes = [machine.prepare, machine.arm, lambda: setattr(loop, "controller", None)]
    for change in [*changes, loop.start_controller, machine.prepare]:
        change()
        loop.run(3.2 if change == machine.prepare else 1.5)
    modes = "DISARMED RAMPING READY ARMED HOLDING ARMED RAMPING READY"
    assert [mode.name for _, mode in loop.modes] == modes.split()
    assert largest_step(loop, 0) < 0.25
    stiffness = [motors["kp"] for _, motors in loop.lowcmds]
    assert np.abs(np.diff(stiffness, axis=0)).max() < 15


def test_09_a_change_of_prompt_neither_shakes_nor_moves_the_robot(model):
    loop = armed(model, 0)
    loop.run(0.5)
    for shoulder in (-2.0, 0.5, -1.0):
        goal = Request("goal", joints={"left_shoulder_pitch": shoulder})
        loop.controller.mux.play(encode(model, goal))
        loop.run(1.0)
    assert largest_step(loop, 1.5) < 0.3
    assert np.linalg.norm(loop.g1.data.qpos[:2]) < 0.08


@pytest.mark.parametrize(
    "order", list(permutations(["bridge", "monitor", "controller"])), ids="-".join
)
def test_10_any_start_order_works_and_an_old_prompt_has_expired(model, order):
    loop = InProcessStack(model)
    loop.bridge = loop.monitor = loop.controller = None
    for node in order:
        getattr(loop, f"start_{node}")()
        if node == "controller":
            loop.controller.mux.cmd_vel.put(loop.now, WALK)
        loop.run(0.3)
    loop.run(2.0)
    assert (loop.mode, loop.g1.released, dict(present(loop))) == (Mode.ARMED, True, {})
    assert np.linalg.norm(loop.g1.data.qpos[:2]) < 0.08


@pytest.mark.parametrize("ending", ["end", "cancel", "failure"])
def test_11_the_robot_balances_after_a_clip_however_it_ends(model, ending):
    loop = armed(model, 0)
    clip = Request("motion", qpos=arm_wave().ravel(), fps=50)
    loop.controller.mux.play(encode(model, clip))
    loop.run(4.0 if ending == "end" else 2.4)
    if ending == "cancel":
        loop.controller.mux.end()
    elif ending == "failure":
        loop.controller = None
    loop.run(2.0)
    loop.g1.push(np.array([100.0, 80.0, 0.0]), 0.1)
    loop.run(2.0)
    assert loop.g1.data.qpos[2] > 0.7
    assert loop.g1.data.qpos[7 + 15] > -0.3


def test_12_a_hanging_robot_is_held_still_and_is_not_armed(model):
    loop = InProcessStack(model, settings=HARDWARE)
    loop.g1.gantry.attach(0.08)
    loop.run(1.2)
    loop.monitor.machine.prepare()
    assert loop.run(3.5, until=lambda: loop.mode == Mode.READY)
    with pytest.raises(BfmError, match=r"feet do not carry.*lower it"):
        loop.monitor.machine.arm()
    loop.run(0.5)
    assert np.abs(loop.g1.data.qvel[6:]).max() < 0.2
    loop.g1.gantry.attach(-0.05)
    loop.run(3.0)
    loop.monitor.machine.arm()


def test_13_torque_is_bounded_in_each_joint_and_in_all_and_a_shadow_sends_nothing(model):
    loop = armed(model, 0)
    loop.run(0.2)
    loop.tamper = lambda command: command._replace(q=command.q + 0.7, kp=np.full(29, 500.0))
    loop.run(0.04)
    motors, state = loop.lowcmds[-1][1], loop.state
    total = np.abs(motors["kp"] * (motors["q"] - state.q) - motors["kd"] * state.dq).sum()
    assert (total, loop.violations) == (pytest.approx(MAX_TOTAL_TORQUE, rel=1e-3), [])

    shadow = InProcessStack(model, settings=replace(HARDWARE, shadow=True))
    shadow.releases = False  # as a bridge in shadow mode never asks
    shadow.run(2.0)
    assert (shadow.mode, shadow.lowcmds) == (Mode.ARMED, [])
    assert shadow.monitor.commands > 40


def test_14_a_slow_computer_is_refused_before_arming_and_named_after_it(model):
    loop = InProcessStack(model, settings=SELF_ARMING)
    loop.latency = 0.015
    loop.run(2.0)
    assert re.search(r"slowly: 1\d\.\d ms", refusal(loop))
    loop.latency = 0.001
    loop.run(2.0)
    loop.latency = 0.015
    loop.run(1.0)
    assert (loop.mode, list(present(loop))) == (Mode.ARMED, [Fault.SLOW_LOOP])


def test_15_in_lockstep_a_slow_computer_only_slows_the_simulation():
    pacer = Pacer(0.002, speed=0.0, lead=0, patience=10.0)
    pacer.expect_answers()
    pacer.take_step(0.0)
    pacer.asked()
    assert not any(pacer.take_step(wall) for wall in np.arange(0, 5, 0.01))
    pacer.expect_answers()
    assert pacer.take_step(5.0)


def test_16_a_runtime_that_computes_wrongly_is_refused_at_load(model, tmp_path):
    def as_if_miscomputed(manifest):
        manifest["known_answers"]["targets"][0][0] += 0.01

    with pytest.raises(InputError, match="computes wrongly"):
        Model.load(edited_bundle(model, tmp_path, as_if_miscomputed))


def test_17_nothing_is_sent_beside_another_controller(model):
    unreleased = switched_on(model)
    unreleased.releases = False
    unreleased.monitor.machine.prepare()
    unreleased.run(4.0)
    assert (unreleased.mode, unreleased.lowcmds) == (Mode.RAMPING, [])

    loop = switched_on(model, full_rate=True)
    loop.g1.gantry.attach(0.03)
    loop.g1.inject("built_in_stays")
    loop.monitor.machine.prepare()
    loop.run(1.0)
    assert "something else sends lowcmd" in refusal(loop)


def test_18_the_robot_is_handed_back_and_damping_needs_no_built_in_call(model):
    loop = armed(model, 0)
    loop.run(0.2)
    loop.report(Fault.DISARM)
    assert loop.damping
    loop.bridge.hand_back()
    written = len(loop.lowcmds)
    loop.run(0.5)
    assert len(loop.lowcmds) == written

    select, calls = Switch("ai"), []
    for answer in ('{"name": ""}', "", '{"name": "ai"}'):
        calls.append(select.next_call)
        select.answered(OK, answer)
    assert (calls, select.done) == ([CHECK, SELECT, CHECK], True)
    assert RELEASE not in calls


def imports(folder):
    for file in folder.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                module = getattr(node, "module", None)
                yield from (
                    f"{module}.{alias.name}" if module else alias.name for alias in node.names
                )


def test_19_there_is_one_dds_stack_in_every_process():
    packages = {name.split(".")[0] for name in imports(ROOT / "src")}
    assert {"rclpy", "unitree_hg"} <= packages
    assert not {"cyclonedds", "unitree_sdk2py", "unitree_sdk2"} & packages


def test_20_the_doctor_gives_a_remedy(capsys):
    """With a robot to listen to, it is tested in tests/stack/test_hardware.py."""
    assert main(["doctor", "--interface", "nonesuch0"]) == 1
    assert re.search("FAIL +interface: .*nonesuch0.*\n +name the one", capsys.readouterr().out)


def test_21_the_control_path_knows_no_position_and_no_truth(model):
    assert not {"position", "velocity", "qpos", "qvel"} & set(ControlState._fields)
    for package in ("bfm_bridge", "bfm_safety", "bfm_controller"):
        used = " ".join(imports(ROOT / "src" / package))
        assert not re.search("GroundTruth|SportModeState|bfm_sim|bfm_perception", used)
    # Paths, targets and the guard read odometry, to choose a latent; the policy never sees it.
    nodes = [ROOT / "src" / name for name in ("bfm_bridge", "bfm_safety", "bfm_controller")]
    sources = [file for node in nodes for file in node.rglob("*.py")]
    readers = {file.name for file in sources if "import Odometry" in file.read_text()}
    assert readers == {"inputs.py", "controller.py", "collision_guard.py"}
    here, there = (InProcessStack(model).g1 for _ in range(2))
    there.data.qpos[:2] += 30.0
    assert here.lowstate() == there.lowstate()


def test_22_the_imu_is_the_pelviss_in_wxyz_also_with_a_bent_waist(model):
    loop = armed(model, 0)
    bow = encode(model, Request("goal", joints={"waist_pitch": 0.5}))
    loop.controller.mux.play(LatentTrajectory(bow.latents, 0.0))
    loop.run(2.0)
    qpos = loop.g1.data.qpos
    sent = LOW_STATE.decode(loop.g1.lowstate())["imu_state"]["quaternion"]
    torso_down = -forward_kinematics(qpos).rotations[TORSO, 2]
    for quat in (sent, loop.state.quat):
        assert np.linalg.norm(rotations.gravity(quat) - rotations.gravity(qpos[3:7])) < 0.07
        assert np.linalg.norm(rotations.gravity(quat) - torso_down) > 0.2


def test_a_delay_that_would_topple_a_walk_is_named_and_no_motor_is_blamed(model):
    stack = armed(model, 1)
    SCENARIOS["slow link"].cause(stack, np.random.default_rng(1))
    stack.run(4.0)
    assert (stack.mode, stack.g1.fallen) == (Mode.HOLDING, False)
    found = {event.fault: event.detail for _, event in stack.events if event.present}
    assert found[Fault.COMMAND_DELAY] == "a delay of 40 to 60 ms" and Fault.NO_EFFECT not in found
