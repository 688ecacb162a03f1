"""Makes 0d4cbf1-runs.tar.xz: a run of each algorithm, stopped part-way by that release's code.

Run it in a checkout of that commit:

    ./bfm exec python /path/to/make_released_runs.py /path/to/0d4cbf1-runs.tar.xz
"""

import argparse
import os
import shutil
import sys
import tarfile
import tempfile
from pathlib import Path

import torch
from torch.utils._pytree import tree_leaves

from bfm_bringup.commands import train
from bfm_core import Motion, robot
from bfm_training.frame.trainer import Trainer
from bfm_training.track.bundles import write_tracker
from bfm_training.track.networks import Tracker

FEW = "--set robots=4 --set rollout_steps=4 --set gaits=6 --set poses=6 --set widths=8,8 --steps 64"
RUNS = {
    "distill": (f"distill --teacher teacher {FEW}", 2),
    "refine": (f"refine --from distill/bundle {FEW}", 3),
    "track": ("track --set adaptive_tolerance=true --set network.widths=8 --set ppo.trace=0.8", 2),
    "fb-cpr": ("fb-cpr --set episodes.penalties.slip=3 --set sizes.width=8 --steps 256", 2),
    "fb-paper": (
        "fb-cpr --preset paper --set sizes.width=4 --set schedule.replay=64 --steps 256",
        2,
    ),
    "inpainting": ("inpainting --set widths=8,8 --set replay=128", 2),
    "tokens": ("tokens --set push_seconds=2", 3),
    "adapter": ("adapter --set rank=1 --set rate=2e-3", 2),
}


def main(out):
    export = Trainer.export
    Trainer.export = lambda run: export(run) if run.folder.name == "distill" else None
    keyframes = robot.stand_qpos()[None].repeat(3, axis=0)
    keyframes[1, 7:][robot.ARMS] += 0.4
    Motion(keyframes, fps=1).resampled(50).save("motions/arms.bfm")
    write_tracker(Path("teacher"), Tracker((16,), 1, (1, 4)), "")
    parser = argparse.ArgumentParser()
    train.add_parser(parser.add_subparsers())
    for name, (words, iterations) in RUNS.items():
        for _ in range(iterations):
            flags = f"--smoke --motions motions --minutes 0 --out {name}"
            args = parser.parse_args(f"train {words} {flags}".split())
            args.run(args)
    with tarfile.open(out, "w:xz") as archive:
        for name in RUNS:
            for made_again in ("bundle", "tensorboard"):
                shutil.rmtree(Path(name, made_again), ignore_errors=True)
            config, path = Path(name, "config.json"), Path(name, "checkpoint.pt")
            text = config.read_text().replace("distill/bundle", "distill")
            config.write_text(text.replace(os.getcwd(), ".."))
            checkpoint = torch.load(path)
            for part in checkpoint["parts"].keys() - {"environment", "playground", "rollouts"}:
                for leaf in tree_leaves(checkpoint["parts"][part]):
                    if torch.is_tensor(leaf) and leaf.is_floating_point() and leaf.numel() > 600:
                        flat = leaf.detach().view(-1) if leaf.is_contiguous() else leaf.mT.view(-1)
                        flat[:] = flat[torch.arange(len(flat)) % 61]  # so that it packs small
            torch.save(checkpoint, path)
        for path in sorted(Path().iterdir()):
            archive.add(path)


if __name__ == "__main__":
    destination = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        main(destination)
