"""Where the robot is along an interaction's keyframes. It outlasts prompts, and the controller.

An `Engagement` is plain data and a function of the robot's clock (s), so every node that has it
knows what the robot holds or sits on, and the monitor can go on with it.
"""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from bfm_core import robot
from bfm_core.arrays import Array
from bfm_core.interaction.actions import Action
from bfm_core.interaction.cue import CUE, INTERACTION, Contact
from bfm_core.interaction.keyframes import GRIP, KEYFRAMES, Keyframes
from bfm_core.interaction.solid import Solid

if TYPE_CHECKING:
    from bfm_core.model import Model, Policy

LAST = KEYFRAMES - 1
_CHANGING_HOLD = 1.0  # s
# Factors on kd. The soft arms would bounce with each step, and work a box loose.
_STEADYING = robot.per_joint(1.0, shoulder=4.0, elbow=4.0, wrist=2.0)
_LASTING = (Contact.PELVIS, Contact.HANDS)


class Engagement(NamedTuple):
    """From `start` seconds along the keyframes at `time`, the robot goes to `end`, and rests.

    After the last keyframe comes one more: the hold that a loaded robot had before.
    """

    time: float
    start: float
    end: float
    times: Array  # (KEYFRAMES + 1,)
    poses: Array  # (KEYFRAMES + 1, 36)
    cues: Array  # (KEYFRAMES + 1, CUE.size)
    down_poses: Array  # (KEYFRAMES, 36): the keyframes that put a load on the floor
    down_cues: Array

    def seconds(self, now: float) -> float:
        gone = max(now - self.time, 0.0)
        return self.start + min(max(self.end - self.start, -gone), gone)

    def is_moving(self, now: float) -> bool:
        return now - self.time < abs(self.end - self.start)

    def is_over(self, now: float) -> bool:
        """Whether the robot is plainly standing again."""
        return not (self.is_moving(now) or (self.end > 0 and self.holds(self.part)))

    @property
    def part(self) -> Contact:
        return Contact(int(self.cues[0, CUE["part"]].argmax()))

    def holds(self, part: Contact) -> bool:
        """Whether that part is to go on pressing, once the robot rests."""
        return self.end > 0 and part == self.part and bool(self.cues[LAST, CUE["contact"]][0])

    def touches(self, now: float) -> bool:
        return self.seconds(now) >= self.times[GRIP]

    def handles_a_box(self, now: float) -> bool:
        """From when the hands go out for it until they are back."""
        is_for_a_load = self.part == Contact.HANDS and self.cues[LAST, CUE["contact"]][0]
        return bool(is_for_a_load and not self.is_over(now))

    def grips(self, now: float) -> bool:
        """Whether a box is in the hands."""
        return self.handles_a_box(now) and self.touches(now)

    def solid(self, now: float) -> Solid:
        """The object, where it is meant to be, in the stance frame."""
        return _solid_in(self.at(self.cues, now))

    @property
    def resting(self) -> Solid:
        """Likewise while the robot does not touch it."""
        return _solid_in(self.cues[0].astype(float))

    def at(self, rows: Array, now: float) -> Array:
        """Between rows, of which each keyframe has one."""
        place = float(np.interp(self.seconds(now), self.times, range(len(self.times))))
        index = min(int(place), LAST)
        return rows[index] + (place - index) * (rows[index + 1].astype(float) - rows[index])

    def toward(self, now: float, keyframe: int) -> "Engagement":
        end = float(self.times[keyframe])
        return self._replace(time=now, start=self.seconds(now), end=end)

    def stopped(self, now: float) -> "Engagement":
        """To the nearer end that it can rest in. A kick that has begun its swing is finished."""
        if self.part in _LASTING and self.cues[LAST, CUE["contact"]][0]:
            return self.toward(now, LAST * self.touches(now))
        is_brief = self.part != Contact.SHINS and self.seconds(now) > self.times[GRIP - 1]
        return self.toward(now, LAST * is_brief)

    def begun(self, now: float, action: Action) -> "Engagement":
        """A loaded robot first changes its hold to that of the action's last keyframe."""
        times, poses, cues = action.keyframes
        is_loaded = self.holds(Contact.HANDS)
        down = action.down[1:] if action.down else (self.down_poses, self.down_cues)
        held = [self.at(rows, now) for rows in (self.poses, self.cues)]
        pose, cue = held if is_loaded else (poses[LAST], cues[LAST])
        change = min(np.abs(pose - poses[LAST]).max() / 0.3, 1.0) * _CHANGING_HOLD + 0.02
        rows = np.r_[times, times[LAST] + change], np.vstack([poses, pose]), np.vstack([cues, cue])
        times, *rest = (each.astype(np.float32) for each in (*rows, *down))
        end = 0.0 if action.back else float(times[LAST])
        return Engagement(now, float(times[-1]) * is_loaded, end, times, *rest)

    def lowered(self, now: float) -> "Engagement":
        """Puts the load on the floor."""
        down = Keyframes(self.times[:KEYFRAMES], self.down_poses, self.down_cues)
        return self.begun(now, Action(down, back=True))

    def emptied(self, now: float) -> "Engagement":
        """Straight to the stand, with hands that hold nothing."""
        standing = Keyframes(*(rows[:KEYFRAMES] for rows in (FREE.times, FREE.poses, FREE.cues)))
        return self.begun(now, Action(standing, back=True))


def _solid_in(cue: Array) -> Solid:
    return Solid(cue[CUE["position"]], cue[CUE["size"]], float(cue[CUE["yaw"]][0]))


_STANDS = np.tile(robot.stand_qpos(), (KEYFRAMES + 1, 1)).astype(np.float32)
_NO_CUES = np.zeros((KEYFRAMES + 1, CUE.size), np.float32)
_INSTANTS = np.arange(KEYFRAMES + 1, dtype=np.float32) / 1000
FREE = Engagement(-np.inf, 0.0, 0.0, _INSTANTS, _STANDS, _NO_CUES, _STANDS[1:], _NO_CUES[1:])


class Engaged:
    """Turns `engagement` into what one model's policy takes."""

    def __init__(self, model: "Model") -> None:
        self.engagement, self._model = FREE, model
        self._encoded: tuple[Array, Array] | None = None  # poses, and their offsets
        self._has_given = False

    def offset(self, now: float) -> Array | None:
        """What to add to the latent of a stand or a walk; None while it is over."""
        engagement = self.engagement
        if engagement.is_over(now):
            return None
        if self._encoded is None or self._encoded[0] is not engagement.poses:
            latents = self._model.encode(
                engagement.poses, np.zeros((KEYFRAMES + 1, robot.QVEL_SIZE))
            )
            self._encoded = engagement.poses, latents.astype(float) - self._model.stand
        return engagement.at(self._encoded[1], now)

    def kd(self, now: float) -> Array:
        """The motors' damping, N m s/rad."""
        engagement, kd = self.engagement, self._model.kd
        carries = (
            engagement.holds(Contact.HANDS) and engagement.seconds(now) >= engagement.times[LAST]
        )
        return kd * _STEADYING if carries else kd

    def give(self, policy: "Policy", now: float) -> None:
        """Sets the policy's cue. Call it before each step."""
        engagement, cue = self.engagement, None
        if not engagement.is_over(now):
            cue = engagement.at(engagement.cues, now)
            is_along = (
                engagement.is_moving(now) and engagement.seconds(now) <= engagement.times[LAST]
            )
            cue[CUE["direction"]] = is_along * np.sign(engagement.end - engagement.start)
        if (cue is not None or self._has_given) and INTERACTION in policy.inputs:
            policy.set_input(INTERACTION, cue)
        self._has_given = cue is not None
