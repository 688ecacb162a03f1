"""How a task of your own is taught: examples of it, a demonstration of sorts, and a reward."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.generative.tokens import Task

Taught = TypeVar("Taught", bound=Task)


class Lesson(ABC, Generic[Taught]):
    """`demonstrate` and `reward` are called just after the task has given its condition."""

    TASK: type[Taught]
    EMPHASIS: float | tuple[float, ...] = 1.0  # at export, on its answer to the condition

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Taught:
        """A new task for a robot that stands over the origin."""

    @abstractmethod
    def demonstrate(self, task: Taught, model: Model) -> Array:
        """A latent that does the task passably. The warm-up imitates the motion that results."""

    @abstractmethod
    def reward(self, task: Taught, features: Array) -> float:
        """From 0 to 1, given the true FEATURES of the robot's state."""


LESSONS: dict[str, Lesson] = {}  # by the name that `--task` takes
