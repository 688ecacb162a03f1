"""Mixed plans on the simulated robot, without ROS. Run this file for a plan of ten minutes."""

import numpy as np

from bfm_controller.latent_trajectory import LatentTrajectory
from bfm_controller.prompt_mux import PromptMux
from bfm_core import Model
from bfm_core.rollout import has_fallen
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_planner.execution import Execution
from bfm_planner.language import Grammar
from bfm_planner.skills import Catalogue
from bfm_planner.skills.library import Library

ROUND = (
    "run 8 m, turn left, dance for 20 s, walk 3 m with your hands up, walk in a circle, "
    "crouch for 10 s, walk 1 m left, turn around while waving, box for 20 s, wait 35 s"
)


def carry_out(library, skills, steps):
    """The true poses. They stand in for the odometry, and the policy gets noisy sensors."""
    model = library.model
    execution = Execution(steps, library.prompts(steps, skills))
    mux, policy, body = PromptMux(model), model.policy(), SimulatedRobot(REALISTIC)
    prompt, poses = None, []
    while not execution.done:
        now, qpos = 0.02 * len(poses), body.qpos
        if execution.prompt is not prompt:
            prompt = execution.prompt
            latents = model.stand[None] if prompt.latents is None else prompt.latents
            latents = latents - model.stand if prompt.steered else latents
            mux.end()
            mux.play(LatentTrajectory(latents, 0.0, prompt.blend_in, steered=prompt.steered))
        mux.steering.put(now, execution.update(now, qpos[:3], qpos[3:7], mux.elapsed))
        body.step(policy.step(*body.sense(), mux.step(now)))
        poses.append(qpos)
    return np.array(poses)


def test_skills_between_walks_do_not_move_the_plans_end(library, skills, grammar):
    text = "run 3 m, squat, turn left while waving, punch, walk a small circle, walk 1 m"
    poses = carry_out(library, skills, grammar.plan(text).steps)
    assert not has_fallen(poses).any()
    np.testing.assert_allclose(poses[-1, :2], [3, 1], atol=0.3)


if __name__ == "__main__":
    shipped = Catalogue.load(users=False)
    plan = Grammar(shipped, "none").plan(f"{ROUND}, and repeat that 5 times")
    path = carry_out(Library(Model.load()), shipped, plan.steps)
    print(f"{len(plan.steps)} steps in {len(path) / 50:.0f} s; fell: {has_fallen(path).any()}")
