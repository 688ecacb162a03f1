"""Keeps the controller for as long as a plan lasts, by always having one prompt running."""

import math
import tempfile
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol

from bfm_planner.skills.step_prompt import StepPrompt
from bfm_ros.lifecycle import Outcome

if TYPE_CHECKING:
    from bfm_core import Model

ENDLESS = 1e9  # s; a prompt with a sequence would otherwise end with it, and leave a gap
_SPARE = 3.0  # s for the next prompt to come; one that travels is given its floor by its duration


class SentPrompt(Protocol):
    result: Future[Any]

    def cancel(self) -> None: ...


# Takes the fields of a Prompt or Interact goal, with each target as (body, position, time) and each
# object as a Solid, and a function for its feedback.
SendPrompt = Callable[[dict[str, Any], Callable[[Any], None]], SentPrompt]


class PromptClient:
    """`on_lost(error_code, message)` is called if anything but `release` ends its prompts."""

    def __init__(
        self, send: SendPrompt, model: Callable[[], "Model"], on_lost: Callable[[int, str], None]
    ) -> None:
        self.prompt: StepPrompt | None = None
        self.played: float | None = None  # s of the prompt; None until the controller begins it
        self._send, self._model, self._on_lost = send, model, on_lost
        self._goals: dict[int, SentPrompt] = {}
        self._released = False
        self._folder = tempfile.TemporaryDirectory(prefix="bfm-plan-")
        self._sent = 0

    def play(self, prompt: StepPrompt) -> None:
        """Replaces the running prompt, unless it is this one."""
        if prompt is self.prompt:
            return
        self.prompt, self.played = prompt, None
        self._sent = number = self._sent + 1
        goal: dict[str, Any] = {"blend": prompt.blend_in, "duration": ENDLESS}
        goal |= {"objects": prompt.objects, "frame_id": "odom"} if prompt.objects else {}
        goal |= self._content(prompt)
        self._goals[number] = sent = self._send(goal, partial(self._on_feedback, number))
        sent.result.add_done_callback(partial(self._on_ended, number, prompt))

    def release(self, keep_playing: bool = False) -> None:
        """The robot goes back to the stand, or keeps the prompt until any other prompt comes."""
        self._released = True
        for sent in () if keep_playing else list(self._goals.values()):
            sent.cancel()
        self._folder.cleanup()

    def _content(self, prompt: StepPrompt) -> dict[str, Any]:
        if prompt.kind:
            return {"kind": prompt.kind, "height": prompt.height}
        if prompt.hand is not None:
            target = "right_hand", tuple(prompt.hand.tolist()), 0.0
            return {"kind": "partial", "targets": (target,)}
        if prompt.text is not None:
            return _described(prompt)
        content = {"kind": "steer" if prompt.steered else "saved"}
        if prompt.latents is not None:
            from bfm_core.prompts import save_prompt

            content["path"] = str(Path(self._folder.name, f"{self._sent}.json"))
            save_prompt(content["path"], self._model(), prompt.latents)
        return content

    def _on_feedback(self, number: int, feedback: Any) -> None:
        if number == self._sent and feedback.phase != "encoding":
            self.played = feedback.elapsed

    def _on_ended(self, number: int, prompt: StepPrompt, ended: Future[Any]) -> None:
        del self._goals[number]
        Path(self._folder.name, f"{number}.json").unlink(missing_ok=True)
        code, message = ended.result().error_code, ended.result().message
        is_replaced = number < self._sent and code == Outcome.PREEMPTED
        if self._released or is_replaced:
            return
        if prompt.optional and code in (Outcome.INVALID, Outcome.FAILED):
            if number == self._sent:
                self.play(StepPrompt(blend_in=prompt.blend_out))
                self.prompt = prompt  # so that it is not tried again
        elif prompt.on_end and code in (Outcome.NONE, Outcome.INVALID, Outcome.FAILED):
            prompt.on_end("" if code == Outcome.NONE else message)
        else:
            # The plan was accepted, so the controller's refusal of a part of it is a failure.
            is_failure = code in (Outcome.NONE, Outcome.INVALID)
            self._on_lost(Outcome.FAILED if is_failure else code, message)


def _described(prompt: StepPrompt) -> dict[str, Any]:
    said = {"text": prompt.text, "seed": prompt.seed}
    if prompt.steered:
        return said | {"kind": "steer"}
    spot = {"targets": (("pelvis", (0.0, 0.0, math.nan), 0.0),), "frame_id": "start"}
    return (
        said
        | {"kind": "diffusion", "duration": prompt.seconds + _SPARE}
        | (spot if prompt.stays else {})
    )
