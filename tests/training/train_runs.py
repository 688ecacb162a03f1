"""Runs of `bfm train` for the tests, and a toy algorithm that takes no time.

As a program, it trains each JSON list of words on its command line in turn.
"""

import argparse
import json
import os
import shutil
import signal
import sys
from dataclasses import dataclass, field
from typing import ClassVar

import torch

from bfm_cli.commands import train
from bfm_core.model.bundle import shipped_folder
from bfm_training.algorithms import ALGORITHMS
from bfm_training.bounds import Count
from bfm_training.env.task import TaskCfg
from bfm_training.runner.algorithm import Algorithm
from bfm_training.runner.checkpoints import checkpoint_path
from bfm_training.runner.config import RunConfig
from bfm_training.tasks.prompts import PROMPTS

TOY = {"toy": ("train_runs:Toy", "fit noise")}


@dataclass(frozen=True)
class Optimiser:
    rate: float = 0.1
    betas: tuple[float, float] = (0.9, 0.99)
    amsgrad: bool = False


@dataclass(frozen=True, kw_only=True)
class ToyConfig(RunConfig):
    PRESETS: ClassVar = {
        "smoke": {"steps": 60, "robots": 10, "threads": 1},
        "bold": {"optimiser.rate": 0.5},
    }
    task: TaskCfg = field(default_factory=lambda: PROMPTS)
    width: Count = 3
    optimiser: Optimiser = Optimiser()
    interrupted_at: int = 0


class Toy(Algorithm):
    CONFIG = ToyConfig
    saved = ("net", "optimiser")

    def __init__(self, config, dist, resumed):
        super().__init__(config, dist, resumed)
        self.net = torch.nn.Linear(config.width, 1)
        self.optimiser = torch.optim.Adam(self.net.parameters(), config.optimiser.rate)

    def iterate(self, steps_done):
        if steps_done == self.config.interrupted_at > 0:
            os.kill(os.getpid(), signal.SIGINT)
        self.optimiser.zero_grad()
        loss = (self.net(torch.randn(self.config.robots, self.config.width)) - 1).square().mean()
        loss.backward()
        self.dist.average_gradients(self.net.parameters())
        self.optimiser.step()
        return self.config.robots, {"reward": -loss.item()}

    def close(self):
        pass

    def export(self, folder):
        shutil.copytree(shipped_folder(), folder, dirs_exist_ok=True)


def run_train(*words):
    parser = argparse.ArgumentParser()
    train.add_parser(parser.add_subparsers())
    args = parser.parse_args(["train", *map(str, words)])
    return args.run(args)


def read_checkpoint(folder, rank=0):
    return torch.load(checkpoint_path(folder, rank), weights_only=True)


def read_log(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


def assert_identical(first, second):
    """Nested dicts and lists of tensors and plain values, to the last bit."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list | tuple):
        for pair in zip(first, second, strict=True):
            assert_identical(*pair)
    else:
        assert torch.equal(first, second) if torch.is_tensor(first) else first == second


if __name__ == "__main__":
    from bfm_training.runner.trainer import Trainer

    ALGORITHMS.update(TOY)
    Trainer.export = lambda trainer: None  # slow, and the same with any number of processes
    sys.exit(max(run_train(*json.loads(words)) for words in sys.argv[1:]))
