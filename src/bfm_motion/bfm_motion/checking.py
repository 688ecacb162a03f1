"""`motion check`: what is wrong with a motion, and whether a model can perform it."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Any

from bfm_core import robot
from bfm_core.motion.following import Attempt, follow
from bfm_core.motion.loading import Reading
from bfm_core.motion.motion import Motion
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_motion.defects import ABSURD, Defects, Finding
from bfm_motion.repair import on_floor

if TYPE_CHECKING:
    from bfm_core.model import Model

REPORT_VERSION = 1


def perform(model: "Model", motion: Motion) -> Attempt:
    """Simulate a model on a motion, from its first state, with sensor noise and delay."""
    motion = motion.resampled(robot.CONTROL_RATE)
    latents, policy = model.track(motion), model.policy()
    simulated = SimulatedRobot(REALISTIC, kp=model.kp, kd=model.kd, robot_spec=model.robot_spec)
    # The model is prompted with the motion as it is, but a wrong floor must not count as a fall.
    reference = on_floor(motion)
    return follow(reference, lambda frame, sensed: policy.step(*sensed, latents[frame]), simulated)


@dataclass(frozen=True)
class Report:
    """A checked motion. `attempt` is None if it was not simulated."""

    reading: Reading
    defects: Defects
    attempt: Attempt | None

    @property
    def ok(self) -> bool:
        """No defect, and no fall."""
        return not self.defects.names and (self.attempt is None or self.attempt.fell_at is None)

    def as_dict(self) -> dict[str, Any]:
        """The report for programs."""
        motion, attempt = self.reading.motion, self.attempt
        simulation = attempt and {
            "survives": attempt.fell_at is None,
            "fell_at": attempt.fell_at,
            "joint_error": attempt.joint_error,
            "contact_agreement": attempt.contact_agreement,
            "drift": attempt.drift,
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
        if self.attempt:
            lines.append(_attempt_line(self.attempt))
        if self.defects.has(*ABSURD):
            lines.append(
                "This motion is physically absurd on a flat floor, and no repair mends that. "
                "Check how it was read, above."
            )
        elif self.defects.names:
            lines.append("`bfm motion convert` repairs these defects.")
        return "\n".join(lines)


def _finding_line(name: str, found: Finding) -> str:
    amount = f"{round(found.value, 3):g} {found.unit} (limit {found.limit:g})"
    where = "" if found.time is None else f", worst at {found.time:.2f} s"
    where += f" in {found.joint}" if found.joint else ""
    return f"{'BAD' if found.is_defect else 'ok':4}{name.replace('_', ' '):14}{amount}{where}"


def _attempt_line(attempt: Attempt) -> str:
    if attempt.fell_at is not None:
        return (
            f"BAD {'simulation':14}the robot falls or loses the motion at {attempt.fell_at:.2f} s"
        )
    return (
        f"ok  {'simulation':14}the robot survives: joints off by {attempt.joint_error:.3f} rad, "
        f"feet right {attempt.contact_agreement:.0%} of the time, ends {attempt.drift:.2f} m away"
    )
