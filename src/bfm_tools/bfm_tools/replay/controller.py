"""The controller's steps, again."""

import json
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message

from bfm_controller.control import ControlLoop
from bfm_controller.encoding import encode
from bfm_controller.prompt_goals import read_request
from bfm_core import Model
from bfm_core.errors import InputError
from bfm_interfaces.action import Prompt
from bfm_ros.control_path import PERIOD, State
from bfm_tools.replay.comparison import Comparison
from bfm_tools.replay.recent import Recent


class ControllerReplay:
    """The recorded model gets the recorded latents. Another gets the prompts, to encode anew."""

    def __init__(self, model: Model, recent: Recent, recorded_hash: str) -> None:
        self.comparison = Comparison()
        self._model, self._recent, self._recorded_hash = model, recent, recorded_hash
        self._loop = ControlLoop(model)
        self._next_step: int | None = None  # while the policy's memory is the recorded one's
        self._has_prompt = False

    def take(self, trace: Any) -> None:
        self._recorded_hash = trace.model_hash or self._recorded_hash
        record, sent = self._recent.find(trace.state), self._recent.find(trace.command)
        if not record:
            self.comparison.skipped += 1
            return
        state, loop = record.decoded(), self._loop
        if self._recorded_hash == self._model.hash:
            loop.z, loop.floor_work = trace.z, trace.floor_work
            command = loop.answer(state) if self._keeps_step(trace) else None
            if not command and trace.memory:
                loop.policy.restore(json.loads(trace.memory))
                self._next_step = trace.step + 1
        else:
            lacks_prompt = loop.director.performance is None and self._has_prompt
            command = None if lacks_prompt else loop.answer(state)
            self._direct(trace, state)
            if trace.streamed:
                self.comparison.note("raw or generated latents mean nothing to another model")
                command = None
        if command and sent:
            self.comparison.compare(record.time, sent.decoded(), command)
        else:
            self.comparison.skipped += 1

    def _keeps_step(self, trace: Any) -> bool:
        in_step = trace.step == self._next_step
        self._next_step = trace.step + 1 if in_step else None
        return in_step

    def _direct(self, trace: Any, state: State) -> None:
        director = self._loop.director
        self._has_prompt = trace.prompted
        if len(trace.prompt):
            goal = _goal(trace.prompt.tobytes())
            try:
                director.play(encode(self._model, read_request(goal)))
            except InputError as error:
                self.comparison.note(f"a {goal.kind} prompt was not given again: {error}")
                director.end()
        playing = director.performance
        ends_itself = playing and 0 < playing.duration < director.elapsed + 1.5 * PERIOD
        if not (trace.prompted or ends_itself):
            director.end()
        stream = director.steering if trace.prompted else director.cmd_vel
        if "velocity" in self._model.prompts:
            stream.put(state.time, np.array(trace.velocity))
        self._loop.look_ahead(state)


def _goal(serialised: bytes) -> Prompt.Goal:
    try:
        return deserialize_message(serialised, Prompt.Goal)
    except Exception as error:  # the middleware's errors share no narrower base
        raise ValueError("not a prompt") from error
