"""How each task is taught: examples of it, a demonstration of sorts, and a reward."""

from abc import ABC, abstractmethod
from typing import Generic, TypeVar

import numpy as np

from bfm_core import Model
from bfm_core.arrays import Array
from bfm_core.generative.route import placed_at, random_waypoints
from bfm_core.generative.tokens import FollowPath, Task
from bfm_core.generative.tokens.path import SPEEDS
from bfm_core.model.features import FEATURES

Taught = TypeVar("Taught", bound=Task)


class Lesson(ABC, Generic[Taught]):
    """`demonstrate` and `reward` are called just after the task has given its condition.

    A trained adapter leans on the past, and answers an error too weakly. So at export, its answer
    to each number of the condition is multiplied by EMPHASIS.
    """

    TASK: type[Taught]
    EMPHASIS: float | tuple[float, ...] = 1.0

    @abstractmethod
    def draw(self, rng: np.random.Generator) -> Taught:
        """A new task for a robot that stands over the origin."""

    @abstractmethod
    def demonstrate(self, task: Taught, model: Model) -> Array:
        """A latent that does the task passably. The warm-up imitates the motion that results."""

    @abstractmethod
    def reward(self, task: Taught, features: Array) -> float:
        """From 0 to 1, given the true FEATURES of the robot's state."""


class PathLesson(Lesson[FollowPath]):
    TASK = FollowPath
    EMPHASIS = (1.4,) * 5 + (1.0,) * 5  # on the way to the path, and on its bearings

    def draw(self, rng: np.random.Generator) -> FollowPath:
        """Curves, and some paths with corners. Some set off to the side or behind."""
        waypoints = random_waypoints(rng, rng.uniform(2.5, 9), rng.uniform(0.5, 1.2))
        if rng.random() < 0.25:
            headings = np.cumsum(rng.uniform(-2, 2, 4) * [0, 1, 1, 1])
            legs = rng.uniform(0.8, 2.2, (4, 1)) * np.c_[np.cos(headings), np.sin(headings)]
            waypoints = np.cumsum(legs, axis=0)
        heading = rng.uniform(-np.pi, np.pi) if rng.random() < 0.3 else 0.0
        return FollowPath(placed_at(np.array([0, 0, heading]), waypoints), rng.uniform(*SPEEDS))

    def demonstrate(self, task: FollowPath, model: Model) -> Array:
        """Pure pursuit, by velocity prompts."""
        (_, aside), (ahead, left) = task.ahead[:2]
        bearing = np.arctan2(left, ahead)
        forward = task.speed * max(np.cos(bearing), 0) ** 2
        return model.velocity(forward, np.clip(aside, -0.2, 0.2), np.clip(2 * bearing, -1.3, 1.3))

    def reward(self, task: FollowPath, features: Array) -> float:
        """For being on the path, going along it at the speed, and facing that way."""
        nearest, aim = task.ahead[:2]
        along = aim / max(np.linalg.norm(aim), 1e-6)
        speed = features[FEATURES["linear_velocity"]][:2] @ along
        near = 1 / (1 + (np.linalg.norm(nearest) / 0.12) ** 2)
        paced = np.exp(-(((speed - task.speed) / 0.35) ** 2))
        return float(0.5 * near * (0.3 + 0.7 * paced) + 0.3 * paced + 0.1 * (1 + along[0]))


LESSONS: dict[str, Lesson] = {FollowPath.NAME: PathLesson()}
