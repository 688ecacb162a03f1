"""The model card of a trained bundle."""

from pathlib import Path

from bfm_training.runner.config import RunConfig


def model_card(algorithm: str, config: RunConfig, *notices: str) -> str:
    lines = [f"Made in simulation by `bfm train {algorithm}`."]
    if config.motions:
        lines.append(
            f"It followed the motions of `{Path(config.motions).name}`, whose terms apply."
        )
    if config.start_from:
        lines.append("It started from another bundle, whose card and terms apply too.")
    lines += [*notices, "Measure it with `bfm eval --model FOLDER` before you use it."]
    return "# Model card\n\n" + "\n".join(lines) + "\n"
