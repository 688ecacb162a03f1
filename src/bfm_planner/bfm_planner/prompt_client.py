"""Keeps the controller for as long as a plan lasts, by always having one prompt running."""

import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from rclpy.action import ActionClient
from rclpy.action.client import ClientGoalHandle
from rclpy.task import Future

from bfm_interfaces.action import Prompt
from bfm_interfaces.msg import BodyTarget
from bfm_planner.skills.step_prompt import StepPrompt
from bfm_ros.messages import set_vector

if TYPE_CHECKING:
    from bfm_core import Model

ENDLESS = 1e9  # s; a prompt with a sequence would otherwise end with it, and leave a gap


class PromptClient:
    """`on_lost(error_code, message)` is called once, if anything but `release` ends the hold."""

    def __init__(
        self,
        controller: ActionClient,
        model: Callable[[], "Model"],
        on_lost: Callable[["PromptClient", int, str], None],
    ) -> None:
        self.prompt: StepPrompt | None = None
        self.played: float | None = None  # s of the prompt; None until the controller begins it
        self._controller, self._model, self._on_lost = controller, model, on_lost
        self._goals: list[ClientGoalHandle] = []
        self._released = False
        self._folder = tempfile.TemporaryDirectory(prefix="bfm-plan-")
        self._sent = 0

    def play(self, prompt: StepPrompt) -> None:
        """Replaces the running prompt, unless it is this one."""
        if prompt is self.prompt:
            return
        self.prompt, self.played = prompt, None
        self._sent += 1
        kind = Prompt.Goal.STEER if prompt.steered else Prompt.Goal.SAVED
        goal = Prompt.Goal(kind=kind, blend=prompt.blend_in, duration=ENDLESS)
        if prompt.hand is not None:
            goal.kind, goal.targets = goal.PARTIAL, [BodyTarget(body=BodyTarget.RIGHT_HAND)]
            set_vector(goal.targets[0].position, prompt.hand)
        elif prompt.text is not None:
            goal.kind, goal.text, goal.seed = Prompt.Goal.GENERATE, prompt.text, prompt.seed
        elif prompt.latents is not None:
            from bfm_core.prompts import save_prompt

            goal.path = str(Path(self._folder.name, f"{self._sent}.json"))
            save_prompt(goal.path, self._model(), prompt.latents)
        sent = self._controller.send_goal_async(goal, partial(self._on_feedback, self._sent))
        sent.add_done_callback(partial(self._on_accepted, self._sent))

    def release(self, keep_playing: bool = False) -> None:
        """The robot goes back to the stand, or keeps the prompt until any other prompt comes."""
        self._released = True
        for handle in () if keep_playing else self._goals:
            handle.cancel_goal_async()
        self._folder.cleanup()

    def _on_feedback(self, number: int, message: Any) -> None:
        if number == self._sent and message.feedback.phase != Prompt.Feedback.ENCODING:
            self.played = message.feedback.elapsed

    def _on_accepted(self, number: int, sent: Future) -> None:
        handle = sent.result()
        self._goals.append(handle)
        handle.get_result_async().add_done_callback(partial(self._on_ended, number, handle))
        if self._released:
            handle.cancel_goal_async()

    def _on_ended(self, number: int, handle: ClientGoalHandle, ended: Future) -> None:
        self._goals.remove(handle)
        Path(self._folder.name, f"{number}.json").unlink(missing_ok=True)
        result = ended.result().result
        is_replaced = number < self._sent and result.error_code == result.PREEMPTED
        if not (self._released or is_replaced):
            # The plan was accepted, so the controller's refusal of a part of it is a failure.
            is_failure = result.error_code in (result.NONE, result.INVALID)
            self._on_lost(self, result.FAILED if is_failure else result.error_code, result.message)
