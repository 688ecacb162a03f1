"""The task of `distill` and `refine`."""

import io

import numpy as np
import pytest
import torch
from devices import nothing_leaves_the_device

from bfm_core import Motion, robot
from bfm_core.model.bundle import shipped_folder
from bfm_training.algorithms.student.distill import Distill
from bfm_training.algorithms.student.refine import Refine
from bfm_training.algorithms.student.task.environment import Environment
from bfm_training.algorithms.student.task.frames import Frames
from bfm_training.algorithms.student.task.regimen import Regimen
from bfm_training.algorithms.track.bundles import write_tracker
from bfm_training.algorithms.track.networks import Tracker
from bfm_training.env.robots import Robots
from bfm_training.export.graphs import load_networks
from bfm_training.motion_lib.floor import fall
from bfm_training.motion_lib.gaits import GaitStyles, strides
from bfm_training.motion_lib.library import Kind, Library, Reference
from bfm_training.motion_lib.variety import random_sprawls, random_stances
from bfm_training.runner.distributed import DistributedContext

EVENTFUL = Regimen(shares=(1, 1, 1, 1), prompt_steps=(3, 9), push_steps=4, calm_share=0.2)


@pytest.fixture(scope="module")
def networks():
    return load_networks(shipped_folder())


@pytest.fixture(scope="module")
def library():
    """A little of each kind."""
    rng = np.random.default_rng(0)
    rise = Motion(fall(robot.stand_qpos(), random_sprawls(1, rng)[0], rng).qpos[::-1])
    walks = strides(GaitStyles.plain(np.array([[0.5, 0, 0], [0, 0, 1.0]])))
    references = [Reference.of_motion(clip, 1.0, Kind.GET_UP) for clip in (rise, rise.mirrored())]
    references += [Reference(Kind.GAIT, *stride) for stride in zip(*walks, strict=True)]
    references += [Reference(Kind.MOTION, walks[0][0], walks[1][0])]
    return Library(references + [Reference.of_pose(pose) for pose in random_stances(3, rng)], 1.0)


def start(library, networks, regimen, count=12):
    return Environment(Robots(count), library, library.latents(networks[1].encode), regimen)


@torch.no_grad()
def run(env, networks, steps):
    """Each step's rewards, falls, cuts and the critic's view, side by side."""
    record = []
    for _ in range(steps):
        targets, cadence = networks[0](env.observation, env.z)
        result = env.step(targets, cadence[:, 0])
        flags = torch.stack([result.reward, result.fell, result.cut, env.resting], dim=1)
        record.append(torch.cat([flags, env.privileged()], dim=1))
    return torch.stack(record)


def test_the_shipped_policy_is_well_paid_and_a_limp_robot_falls(library, networks):
    env = start(library, networks, Regimen(shares=(0, 1, 1, 0), calm_share=1.0))
    record = run(env, networks, 60)
    assert record[..., 0].mean() > 0.6 and not record[..., 1].any()
    limp = [env.step(env.robots.state.q, torch.ones(12)) for _ in range(60)]
    assert sum(result.fell.sum() for result in limp) >= 10


def test_a_saved_environment_goes_on_bit_for_bit(library, networks):
    first, second = (start(library, networks, EVENTFUL) for _ in range(2))
    run(first, networks, 15)
    first.sampler.report_falls(torch.tensor([5, 5, 5]))
    first.sampler.refresh()
    file = io.BytesIO()
    torch.save(first.state_dict(), file)
    second.load_state_dict(torch.load(io.BytesIO(file.getvalue()), weights_only=True))
    for env in (first, second):
        env.step(env.robots.targets, torch.ones(12))
        env.restart()
    assert torch.equal(run(first, networks, 15), run(second, networks, 15))


def test_a_step_keeps_to_the_simulators_device(library, networks):
    latents = library.latents(networks[1].encode)
    with nothing_leaves_the_device():
        env = Environment(Robots(12, device="cpu"), library, latents, EVENTFUL)
        record = run(env, networks, 25)
        env.sampler.refresh()
        env.load_state_dict(env.state_dict())
    assert record[..., 2].any() and record.dtype == torch.float32


@pytest.mark.parametrize("method", [Distill, Refine])
def test_collecting_and_learning_keep_to_the_device(method, tmp_path):
    write_tracker(tmp_path, Tracker((16,), 1, (1, 4)), "# An untrained teacher\n")
    sizes = {"robots": 4, "rollout_steps": 3, "batch_size": 12, "gaits": 6, "poses": 6}
    config = method.CONFIG(teacher=str(tmp_path), start_from=str(shipped_folder()), **sizes)
    student = method(config, DistributedContext(), {})
    with nothing_leaves_the_device():
        rollout, _ = student.collect(student.actor, 0)
        figures = student.learn(rollout, config.steps // 2)
    assert 0 < figures["loss/imitation"] < np.inf


def test_frames_advance_on_the_device_as_in_the_library(library):
    frames = np.arange(len(library))
    later = Frames(library).later(torch.from_numpy(frames), 12)
    np.testing.assert_array_equal(later, library.later(frames, 12))


@pytest.mark.parametrize(
    "slip", [lambda: torch.zeros(3), lambda: np.abs(torch.ones(3, device="cpu"))]
)
def test_the_device_check_catches_slips(slip):
    with pytest.raises(AssertionError), nothing_leaves_the_device():
        slip()
