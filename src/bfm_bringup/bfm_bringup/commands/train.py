"""`bfm train`: makes a model bundle."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from bfm_core.errors import InputError

if TYPE_CHECKING:
    from bfm_training.config import TrainConfig

_PATH_FLAGS = ("motions", "teacher", "walker", "start_from")


def add_parser(commands: argparse._SubParsersAction) -> None:
    parser = commands.add_parser(
        "train",
        help="train a model",
        description="Trains a model into DIR/bundle. Run it again to resume; Ctrl-C saves first.",
    )
    parser.add_argument(
        "algorithm",
        choices=("distill", "refine"),
        help="distill: imitate a teacher (stage 1); refine: improve a bundle by PPO (stage 2)",
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the run's folder")
    parser.add_argument("--motions", type=Path, metavar="FOLDER", help="made by `bfm dataset`")
    parser.add_argument("--teacher", type=Path, metavar="FILE", help="the wbc tracker (ONNX)")
    parser.add_argument(
        "--walker", type=Path, metavar="FILE", help="the Holosoma policy (ONNX), for walking clips"
    )
    parser.add_argument(
        "--from", dest="start_from", type=Path, metavar="BUNDLE", help="start from these weights"
    )
    parser.add_argument("--steps", type=int, help="control steps to train for (default 5000000)")
    parser.add_argument("--minutes", type=float, help="stop after this long, and export")
    parser.add_argument("--seed", type=int, help="default 0")
    parser.add_argument("--smoke", action="store_true", help="a tiny run, to check the set-up")
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> int:
    config = _config(args)

    from bfm_training.trainer import Trainer

    trainer = Trainer(config, args.out)
    if not trainer.train(args.minutes):
        print(f"Saved at step {trainer.steps}. Run the same command to resume.")
        return 1
    bundle = trainer.export()
    print(f"{trainer.steps} steps in {trainer.cpu_seconds / 60:.1f} CPU-minutes. Bundle: {bundle}")
    return 0


def _config(args: argparse.Namespace) -> "TrainConfig":
    """The run's saved settings, or the defaults, overridden by the flags that were given."""
    from bfm_training.config import FILE_NAME, TrainConfig

    if args.out.exists() and not args.out.is_dir():
        raise InputError(f"--out {args.out} is a file: name a folder")
    saved = args.out / FILE_NAME
    config = TrainConfig.load(saved) if saved.exists() else TrainConfig(args.algorithm)
    if config.algorithm != args.algorithm:
        raise InputError(f"{args.out} holds a {config.algorithm} run: choose another --out")
    if args.smoke:
        config = config.smoke()
    given = {name: getattr(args, name) for name in ("steps", "seed")}
    given |= {name: str(path.resolve()) for name in _PATH_FLAGS if (path := getattr(args, name))}
    config = replace(config, **{name: value for name, value in given.items() if value is not None})
    config.check()
    return config
