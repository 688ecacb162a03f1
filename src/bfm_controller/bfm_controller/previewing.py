"""Previews a prompt before it moves the robot, and refuses one that fails or lacks the floor."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_core import InputError, Model
from bfm_core.generative.behaviour import rehearsed
from bfm_core.motion.posture import is_upright, on_the_spot
from bfm_core.playback.preview import preview
from bfm_core.playback.trial import Snapshot

FREE_FLOOR = 1.5  # m; the checklist of a first run asks for 2 m all round


def previewed(
    model: Model,
    request: Request,
    start: Snapshot | None = None,
    each_step: Callable[[], None] | None = None,
) -> LatentTrajectory:
    """The encoded prompt, with its poses and its floor. Raises InputError if the preview fails.

    A velocity, an interaction, a partial goal and generated tokens are not simulated.
    Latents that are laid over a steered walk are previewed on the spot.
    """
    model = model.on_machine(start.mode_machine) if start else model
    trajectory = encode(model, request)
    is_unrehearsed = trajectory.start and not trajectory.rehearsal
    if is_unrehearsed or trajectory.action or request.is_quick or request.kind == "velocity":
        return trajectory
    played = replace(trajectory, latents=trajectory.latents + trajectory.steered * model.stand)
    if trajectory.rehearsal:
        played = replace(
            played, feedback=partial(rehearsed, model, trajectory.rehearsal, request.place)
        )
    seen = preview(model, played, start, each_step)
    if seen.failure:
        raise InputError(f"the {request.kind} prompt is refused: in its preview, {seen.failure}")
    upright = trajectory.upright or bool(is_upright(seen.poses).all())
    # In the preview's hard conditions a mere lean may stagger.
    poses = on_the_spot(seen.poses) if trajectory.steered else seen.poses
    return replace(trajectory, poses=poses.astype("f4"), floor=seen.floor, upright=upright)


def floor_refusal(trajectory: LatentTrajectory, free_floor: float) -> str:
    """Why a prompt needs more than the `free_floor` m that are stated to be free all round.

    0 states no limit.
    """
    if not 0 < free_floor < trajectory.floor:
        return ""
    if trajectory.floor > 1e4:
        return "the prompt is refused: it travels until it is stopped. Give it a duration"
    needed = math.ceil(10 * trajectory.floor) / 10
    return (
        f"the prompt is refused: it needs {needed:g} m of free floor all round, and {free_floor:g} "
        f"m is stated. Clear the floor, and start the stack with --free-floor {needed:g}"
    )
