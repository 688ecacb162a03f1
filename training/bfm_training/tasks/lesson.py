"""An adapter's task from a user's `Lesson`. It alone runs on the host, a robot at a time."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from bfm_core import BfmError, Model
from bfm_core.generative.behaviour import Situation
from bfm_training.env.task import RewardTerm, TermCfg
from bfm_training.env.vec_env import VecEnv
from bfm_training.generative.tokens.lessons import LESSONS
from bfm_training.mdp.conditions import ConditionCommand
from bfm_training.sim.tables import as_array, as_tensor
from bfm_training.tasks.path import PATH


class LessonCommand(ConditionCommand):
    def __init__(self, env: VecEnv, model: Model) -> None:
        super().__init__(env, model)
        self.lesson = LESSONS[env.task.name]
        self.TASK, self.EMPHASIS = self.lesson.TASK, self.lesson.EMPHASIS

    def draw(self, rng: np.random.Generator) -> None:
        self.tasks = [self.lesson.draw(rng) for _ in range(self.env.count)]
        self.env.memory["z"] = as_tensor([self.model.stand] * self.env.count, self.env.device)

    def update(self, position: Tensor, heading: Tensor) -> None:
        env, places = self.env, as_array(torch.cat([position, heading[:, None]], dim=1))
        conditions, failed = np.zeros((env.count, self.TASK.SIZE)), np.zeros(env.count, bool)
        rows = zip(*env.robots.sense().on_host(), as_array(env.memory["z"]), places, strict=True)
        for index, (task, row) in enumerate(zip(self.tasks, rows, strict=True)):
            try:
                conditions[index] = task.condition(Situation(*row))
            except BfmError:
                failed[index] = True
        self.condition, self.failed, self.done = (
            as_tensor(each, env.device)
            for each in (conditions, failed, [t.done for t in self.tasks])
        )

    def demonstrate(self) -> Tensor:
        wanted = [self.lesson.demonstrate(task, self.model) for task in self.tasks]
        return as_tensor(wanted, self.env.device)


def lesson_reward(env: VecEnv) -> Tensor:
    rewards = map(env.command.lesson.reward, env.command.tasks, as_array(env.state.features))
    return as_tensor(np.array(list(rewards), float), env.device)


LESSON = replace(
    PATH, command=TermCfg(LessonCommand), rewards={"lesson": RewardTerm(lesson_reward, 1.0)}
)
