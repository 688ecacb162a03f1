"""The model card of a trained bundle."""

from pathlib import Path


def model_card(algorithm: str, motions: str | None, start_from: str | None, *notices: str) -> str:
    lines = [f"Made in simulation by `bfm train {algorithm}`."]
    if motions:
        lines.append(f"It followed the motions of `{Path(motions).name}`, whose terms apply.")
    if start_from:
        lines.append("It started from another bundle, whose card and terms apply too.")
    lines += [*notices, "Measure it with `bfm eval --model FOLDER` before you use it."]
    return "# Model card\n\n" + "\n".join(lines) + "\n"
