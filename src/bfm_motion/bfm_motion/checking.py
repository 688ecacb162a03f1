"""`motion check`: what is wrong with a motion, and whether a model can perform it."""

import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from bfm_core import robot, rotations
from bfm_core.motion.following import Attempt, compared
from bfm_core.motion.loading import Reading
from bfm_core.motion.motion import Motion
from bfm_core.motion.posture import moved_to
from bfm_core.playback.leads import motion_sequence
from bfm_core.playback.preview import Preview, preview
from bfm_core.world import FLAT, World
from bfm_motion.defects import ABSURD, Defect, Defects
from bfm_motion.repair import on_floor

if TYPE_CHECKING:
    from bfm_core.model import Model

REPORT_VERSION = 1


@dataclass(frozen=True)
class Simulation:
    """The controller's preview of a motion, and how like the motion its performance was."""

    preview: Preview
    attempt: Attempt
    world: World


def simulate(model: "Model", motion: Motion, world: World = FLAT) -> Simulation:
    """From the quiet stand and back to it."""
    seen = preview(model, motion_sequence(model, motion), world=world)
    trial = seen.trial
    wanted = on_floor(motion.resampled(robot.CONTROL_RATE)).qpos
    done = trial.qpos[min(trial.played.start, len(trial.qpos) - 1) :][: len(wanted)]
    wanted = moved_to(wanted[: len(done)], done[0], float(rotations.twist(done[0, 3:7])))
    return Simulation(seen, compared(done, wanted, trial.failed_at), world)


@dataclass(frozen=True)
class MotionReport:
    """A checked motion. `simulation` is None if it was not simulated."""

    reading: Reading
    defects: Defects
    simulation: Simulation | None

    @property
    def ok(self) -> bool:
        """No defect, and the controller would play it."""
        return not self.defects.names and not (self.simulation and self.simulation.preview.failure)

    def as_dict(self) -> dict[str, Any]:
        """The report for programs."""
        motion, run = self.reading.motion, self.simulation
        simulation = run and {
            "survives": not run.preview.failure,
            "fell_at": run.attempt.fell_at,
            "failure": run.preview.failure,
            "floor": run.preview.floor,
            "joint_error": run.attempt.joint_error,
            "contact_agreement": run.attempt.contact_agreement,
            "drift": run.attempt.drift,
        }
        return {
            "version": REPORT_VERSION,
            "ok": self.ok,
            "format": self.reading.format,
            "notes": [asdict(note) for note in self.reading.notes],
            "frames": len(motion),
            "fps": motion.fps,
            "duration": motion.duration,
            "defects": self.defects.names,
            "measures": {name: asdict(found) for name, found in self.defects.findings.items()},
            "simulation": simulation,
        }

    def as_text(self) -> str:
        """The report for people."""
        motion = self.reading.motion
        lines = [self.reading.describe(), ""]
        lines.append(f"{motion.duration:.2f} s: {len(motion)} frames at {motion.fps:g} fps")
        lines += [_finding_line(name, found) for name, found in self.defects.findings.items()]
        if self.simulation:
            lines.append(_simulation_line(self.simulation))
        if self.defects.has(*ABSURD):
            lines.append(
                "This motion is physically absurd on a flat floor, and no repair mends that. "
                "Check how it was read, above."
            )
        elif self.defects.names:
            lines.append("`bfm motion convert` repairs these defects.")
        return "\n".join(lines)


def _finding_line(name: str, found: Defect) -> str:
    amount = f"{round(found.value, 3):g} {found.unit} (limit {found.limit:g})"
    where = "" if found.time is None else f", worst at {found.time:.2f} s"
    where += f" in {found.joint}" if found.joint else ""
    return f"{'BAD' if found.is_defect else 'ok':4}{name.replace('_', ' '):14}{amount}{where}"


def _simulation_line(run: Simulation) -> str:
    if run.preview.failure:
        upshot = ", so the controller refuses it" if run.world == FLAT else " in this scene"
        return f"BAD {'simulation':14}{run.preview.failure}{upshot}"
    attempt = run.attempt
    return (
        f"ok  {'simulation':14}the robot survives: joints off by {attempt.joint_error:.3f} rad, "
        f"feet right {attempt.contact_agreement:.0%} of the time, ends {attempt.drift:.2f} m away\n"
        f"{'':4}{'free floor':14}{math.ceil(10 * run.preview.floor) / 10:g} m all round its start"
    )
