"""Draws showcase.webp from the shipped model: ./bfm exec python docs/images/showcase.py"""

from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bfm_core import Model, robot
from bfm_core.arrays import Array
from bfm_core.rendering import Renderer
from bfm_core.rollout import prompted, roll_out, steps_in
from bfm_core.simulation import REALISTIC, SimulatedRobot
from bfm_eval.rows.get_up import lay_down

SECONDS = 7
STEPS_A_FRAME = 3
WIDTH, HEIGHT = 230, 270
REWARD = "move(vx=0.6) * hands(left=1.2)"


def scenes(model: Model) -> dict[str, Array]:
    """Each caption with its poses."""

    def run(z: Array, pushes: tuple[Array, ...] = (), lying: bool = False) -> Array:
        body, driver = SimulatedRobot(REALISTIC), prompted(model, z)
        if lying:
            lay_down(body, "back", np.random.default_rng(0))
        steps, poses = steps_in(SECONDS) // (len(pushes) + 1), []
        for push in (np.zeros(2), *pushes):
            body.push(push)
            poses.append(roll_out(body, driver, steps, until_fall=False).qpos)
        return np.concatenate(poses)

    return {
        "velocity(1.0, 0, 0.5)": run(model.velocity(1.0, 0, 0.5)),
        REWARD: run(model.reward(REWARD)),
        "stand, pushed at 1 m/s": run(model.stand, (np.array([1.0, 0]), np.array([0, -1.0]))),
        "stand, from the floor": run(model.stand, lying=True),
    }


def main() -> None:
    panels = scenes(Model.load())
    font, frames = ImageFont.load_default(13), []
    with Renderer(WIDTH, HEIGHT) as renderer:
        for step in range(0, min(map(len, panels.values())), STEPS_A_FRAME):
            views = [renderer.render(poses[step]) for poses in panels.values()]
            frames.append(Image.fromarray(np.hstack(views)))
            for index, caption in enumerate(panels):
                ImageDraw.Draw(frames[-1]).text((index * WIDTH + 8, 4), caption, "black", font)
    frames[0].save(
        Path(__file__).with_suffix(".webp"),
        save_all=True,
        append_images=frames[1:],
        duration=1000 * STEPS_A_FRAME / robot.CONTROL_RATE,
        quality=45,
    )


if __name__ == "__main__":
    main()
