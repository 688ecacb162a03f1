"""One control step: a state in, a command out. No I/O."""

from bfm_controller.director import Director
from bfm_controller.intent import intent_of
from bfm_core import Model
from bfm_ros.control_path import Command, Control, State


class ControlLoop:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.director = Director(model)
        self._policy = model.policy()
        self._intent = intent_of(model)

    def step(self, state: State) -> Command:
        # The history holds what the motors followed, which is not ours while the monitor drives.
        if state.control == Control.COMMANDED:
            self._policy.follow(state.targets)
        else:
            self._policy.reset()
        z = self.director.step(state.time)
        targets = self._policy.step(state.quat, state.gyro, state.q, state.dq, z)
        floor_work = bool(self._intent.is_floor_work(z))
        return Command(state.time, targets, self.model.kp, self.model.kd, floor_work=floor_work)
