"""A sound G1 at its own state rate, with all that one may do for no reason. None may stop it."""

import numpy as np

from bfm_bridge.bits import BUTTONS
from bfm_core import BfmError, Model, robot
from bfm_eval.inprocess.stack import HARDWARE, InProcessStack
from bfm_eval.results import Record
from bfm_eval.safety.activities import ACTIVITIES, trajectory
from bfm_safety.faults import Response
from bfm_safety.machine import LINGER, RAMP_TIME, Mode
from bfm_sim.injection import FAULTS

# The simulator's fault, the values that it may have, and the longest that it lasts, in s.
GLITCHES = {
    "winding_heat": ((125, 250), 0.5),
    "casing_heat": ((90, 250), 0.5),
    "motor_bits": ((1, 0x200, 2**31), 0.1),
    "battery": ((0,), 0.5),
    "tick_step": ((-1, -3, -40, -400, -70_000, 5000), 1.0),
    "stale_state": ((0,), 0.07),
    "repeated_state": ((0,), 0.07),
    "bad_crc": ((0,), 0.01),
}
LINKED_TORQUES = (1.0, 0.5, 1.5, 0.0)  # as multiples of the true ones
GLITCH_PAUSE = (1.5, 3.5)  # s
GLITCHES_PER_ACTIVITY = 3


def brought_up(stack: InProcessStack) -> None:
    """The operator's steps, from a robot that hangs to one that balances on a slack rope."""
    assert stack.monitor
    machine = stack.monitor.machine
    stack.g1.gantry.attach(0.03)
    stack.g1.inject("buttons", value=BUTTONS["R1"], duration=0.1)
    stack.run(LINGER + 0.2)
    machine.prepare()
    stack.run(RAMP_TIME + 0.2)
    stack.g1.gantry.attach(-0.05)
    stack.run(2.5)
    machine.arm()
    stack.run(0.5)


def quirky_episode(model: Model, seconds: float, number: int, seed: int) -> Record:
    """From boot. The episode's number chooses the robot's remote and its torque estimates."""
    rng = np.random.default_rng(seed)
    stack = InProcessStack(model, seed, HARDWARE, full_rate=True)
    assert stack.controller
    stack.g1.inject("linked_torque", value=LINKED_TORQUES[number // 2 % len(LINKED_TORQUES)])
    if number % 2:
        stack.g1.inject("idle_remote")
    try:
        brought_up(stack)
    except BfmError as refusal:
        return {"stops": [f"not armed: {refusal}"], "seconds": 0.0, "glitches": 0, "rate": 0.0}
    stack.g1.gantry.detach()
    start, sent, glitches = stack.now, stack.states_sent, 0
    while stack.now - start < seconds and stack.mode == Mode.ARMED:
        if glitches % GLITCHES_PER_ACTIVITY == 0:
            stack.controller.mux.play(trajectory(rng.choice(ACTIVITIES), model, rng))
        name = list(GLITCHES)[(number + glitches) % len(GLITCHES)]
        values, longest = GLITCHES[name]
        joint = str(rng.choice(robot.JOINT_NAMES)) if FAULTS[name][0] else ""
        stack.g1.inject(name, joint, rng.choice(values), rng.uniform(0.2, 1.0) * longest)
        glitches += 1
        stack.run(rng.uniform(*GLITCH_PAUSE))
        stack.lowcmds.clear()
    raised = (event for time, event in stack.events if event.present and time > start)
    return {
        "stops": [e.fault.describe(e.detail) for e in raised if e.fault.response >= Response.HOLD],
        "bad_commands": stack.violations,
        "seconds": stack.now - start,
        "glitches": glitches,
        "rate": (stack.states_sent - sent) / (stack.now - start),
    }
