"""A prompt is what the controller is given for a step: latents, and how to play them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from bfm_core.arrays import Array
from bfm_core.interaction.solid import Solid

LEAD_OUT = 0.6  # s to blend back to the stand


@dataclass(frozen=True, eq=False)
class StepPrompt:
    """`latents` (T, D) are played for `seconds`, and the last is held. Times are in seconds.

    A steered prompt is laid over the velocities of a walk; with no latents it is the plain walk or
    stand. A `held` one lasts through the waits after it. One with a `hand` is a partial goal for
    the right hand, in metres in the base frame, and its latents are not used. With `text`, the
    diffusion planner makes the motion: on its spot if it `stays`, and at `speed` m/s if it is
    steered. One with a `kind` is that kind of goal,
    for its `objects` in odometry. One with `on_end` ends by itself, and tells that why it failed.
    One that is `optional` gives way to the plain walk or stand if it fails.
    """

    latents: Array | None = None
    seconds: float = 0.0
    blend_in: float = 0.5
    blend_out: float = LEAD_OUT
    steered: bool = True
    held: bool = False
    on_floor: bool = False
    hand: Array | None = None
    text: str | None = None
    stays: bool = False
    speed: float | None = None
    seed: int = 0
    kind: str = ""
    objects: tuple[Solid, ...] = ()
    height: float = 0.0  # m
    on_end: Callable[[str], None] | None = None
    optional: bool = False

    def ending_in(self, on_end: Callable[[str], None]) -> "StepPrompt":
        return replace(self, on_end=on_end)
