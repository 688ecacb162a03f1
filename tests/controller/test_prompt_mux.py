import numpy as np
import pytest

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_controller.prompt_mux import PromptMux

WALK = np.array([0.5, 0.0, 0.0])


class Clocked:
    def __init__(self, model):
        self.mux, self.steps = PromptMux(model), 0

    def run(self, seconds, each_step=lambda now: None):
        latents = []
        for _ in range(round(seconds * 50)):
            self.steps += 1
            each_step(self.steps / 50)
            latents.append(self.mux.step(self.steps / 50))
        return np.array(latents)

    def stream(self, seconds, stream, value):
        return self.run(seconds, lambda now: stream.put(now, value))


@pytest.fixture
def clocked(model):
    return Clocked(model)


def is_near(z, expected):
    return np.allclose(z, expected, atol=1e-5)


def test_a_sequence_is_played_whole_between_two_smooth_blends(model, clocked):
    sequence = np.array([model.velocity(0.5, 0, rate) for rate in np.linspace(0, 0.5, 50)])
    clocked.mux.play(LatentTrajectory(sequence, duration=1.0, blend_in=1.0, blend_out=0.5))
    latents = np.array([model.stand, *clocked.run(3.0)])
    assert is_near(latents[50:100], sequence)
    assert is_near(latents[126:], model.stand)
    farthest = np.linalg.norm(sequence - model.stand, axis=1).max()
    assert np.linalg.norm(np.diff(latents, axis=0), axis=1).max() < 0.07 * farthest


def test_a_prompt_in_the_middle_of_a_blend_makes_no_jump(model, clocked):
    clocked.mux.play(LatentTrajectory(model.velocity(1, 0, 0)[None], 0.0))
    before = clocked.run(0.2)[-1]
    clocked.mux.play(LatentTrajectory(model.velocity(-0.5, 0, 0)[None], 0.0))
    assert np.linalg.norm(clocked.run(0.02)[0] - before) < 0.05 * np.linalg.norm(
        before - model.stand
    )


def test_cmd_vel_holds_for_half_a_second_then_lapses(model, clocked):
    clocked.stream(1.0, clocked.mux.cmd_vel, WALK)
    latents = clocked.run(1.0)
    assert is_near(latents[:24], model.velocity(*WALK))
    assert not is_near(latents[26], model.velocity(*WALK))
    assert is_near(latents[-1], model.stand)


def test_a_prompt_outranks_latents_which_outrank_cmd_vel(model, clocked):
    mux, spin, back = clocked.mux, model.velocity(0, 0, 1), model.velocity(-0.3, 0, 0)

    def both(now):
        mux.cmd_vel.put(now, WALK)
        mux.latent.put(now, spin)

    assert is_near(clocked.run(1.0, both)[-1], spin)
    mux.play(LatentTrajectory(back[None], 0.0))
    assert is_near(clocked.run(1.0, both)[-1], back)


def test_stop_outlasts_a_stream_that_keeps_coming(model, clocked):
    cmd_vel = clocked.mux.cmd_vel
    clocked.stream(1.0, cmd_vel, WALK)
    clocked.mux.stop()
    assert is_near(clocked.stream(2.0, cmd_vel, WALK)[-1], model.stand)
    clocked.run(0.6)
    assert is_near(clocked.stream(1.0, cmd_vel, WALK)[-1], model.velocity(*WALK))
