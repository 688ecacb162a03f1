"""The training loop: resumes, collects and learns on two threads, logs, saves and exports."""

import copy
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event

import numpy as np
import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from bfm_core import InputError
from bfm_training.algorithms.base import Algorithm
from bfm_training.algorithms.distill import Distill
from bfm_training.algorithms.refine import Refine
from bfm_training.algorithms.representation import train_encoder
from bfm_training.config import FILE_NAME, TrainConfig
from bfm_training.env.environment import Environment
from bfm_training.export.graphs import load_networks
from bfm_training.export.writer import write_bundle
from bfm_training.networks.actor import Actor
from bfm_training.networks.encoder import Encoder
from bfm_training.references.sources import build_library

ALGORITHMS: dict[str, type[Algorithm]] = {"distill": Distill, "refine": Refine}
CHECKPOINT = "checkpoint.pt"
_CHECKPOINT_VERSION = 1
_SAVE_SECONDS = 60.0
_AVERAGED_STEPS = 250_000


class Trainer:
    """One run, kept in one folder. It carries on from the checkpoint there, if there is one."""

    def __init__(self, config: TrainConfig, folder: Path) -> None:
        torch.set_num_threads(1)
        self.config, self.folder = config, folder
        checkpoint = _read_checkpoint(folder / CHECKPOINT)
        self.steps = checkpoint.get("steps", 0)
        self.cpu_seconds = checkpoint.get("cpu_seconds", 0.0)
        seed = config.seed + self.steps  # a resumed run must not replay its first episodes
        torch.manual_seed(seed)

        print("Preparing the references...", flush=True)
        self.library = build_library(config)
        self.actor, self.encoder = self._networks(checkpoint)
        self.latents = self.library.latents(self.encoder.encode)
        method = ALGORITHMS[config.algorithm]
        env = Environment(self.library, self.latents, config.robots, method.REGIMEN, seed)
        self.algorithm = method(config, env, self.actor, self.encoder)
        self.average = self.algorithm.saved["average"] = copy.deepcopy(self.actor)
        if checkpoint:
            for name, part in self.algorithm.saved.items():
                part.load_state_dict(checkpoint[name])
        folder.mkdir(parents=True, exist_ok=True)
        config.save(folder / FILE_NAME)

    def train(self, minutes: float | None = None) -> bool:
        """Runs to the configured steps or the time limit. False if a signal ended it early."""
        deadline = time.monotonic() + 60 * minutes if minutes is not None else float("inf")
        interrupted, stop_signals = Event(), (signal.SIGINT, signal.SIGTERM)
        handlers = [signal.signal(number, lambda *_: interrupted.set()) for number in stop_signals]
        switch_interval = sys.getswitchinterval()
        sys.setswitchinterval(2e-4)  # both threads need the interpreter often, and briefly
        try:
            self._loop(deadline, interrupted)
        finally:
            sys.setswitchinterval(switch_interval)
            for number, handler in zip(stop_signals, handlers, strict=True):
                signal.signal(number, handler)
        return not interrupted.is_set()

    def export(self) -> Path:
        bundle = self.folder / "bundle"
        write_bundle(bundle, self.average, self.encoder, self.library, self.config)
        return bundle

    def _networks(self, checkpoint: dict) -> tuple[Actor, Encoder]:
        if checkpoint:
            encoder = Encoder().requires_grad_(False)
            encoder.load_state_dict(checkpoint["encoder"])
            return Actor(checkpoint["widths"]), encoder
        if self.config.start_from:
            return load_networks(Path(self.config.start_from))
        print("Training the encoder...", flush=True)
        rng = np.random.default_rng(self.config.seed)
        encoder = train_encoder(self.library, self.config.encoder_updates, rng)
        actor = Actor(self.config.widths)
        actor.adopt_scales(encoder)
        return actor, encoder

    def _loop(self, deadline: float, interrupted: Event) -> None:
        config, algorithm = self.config, self.algorithm
        saved_at, self._cpu_mark = time.monotonic(), time.process_time()
        with (
            ThreadPoolExecutor(1) as collector,
            SummaryWriter(str(self.folder / "tensorboard"), purge_step=self.steps + 1) as log,
            tqdm(total=config.steps, initial=self.steps, unit="step", unit_scale=True) as progress,
        ):
            pending = collector.submit(algorithm.collect, copy.deepcopy(self.actor), self.steps)
            while self.steps < config.steps and time.monotonic() < deadline:
                if interrupted.is_set():
                    break
                rollout, metrics = pending.result()
                pending = collector.submit(algorithm.collect, copy.deepcopy(self.actor), self.steps)
                metrics |= algorithm.learn(rollout, self.steps)
                self.steps += rollout["reward"].numel()
                self._update_average(rollout["reward"].numel())
                for name, value in metrics.items():
                    log.add_scalar(name, value, self.steps)
                progress.set_postfix(reward=f"{metrics['reward']:.3f}", refresh=False)
                progress.update(rollout["reward"].numel())
                if time.monotonic() - saved_at > _SAVE_SECONDS:
                    self._save()
                    log.flush()
                    saved_at = time.monotonic()
            self._save()

    @torch.no_grad()
    def _update_average(self, new_steps: int) -> None:
        """The mean of recent weights is exported: it lacks the noise of the last few updates."""
        share = min(new_steps / min(self.steps / 10, _AVERAGED_STEPS), 1.0)
        for mean, newest in zip(self.average.parameters(), self.actor.parameters(), strict=True):
            mean.lerp_(newest, share)

    def _save(self) -> None:
        """Written aside and renamed, so that a kill leaves the last whole checkpoint."""
        self.cpu_seconds += time.process_time() - self._cpu_mark
        self._cpu_mark = time.process_time()
        checkpoint = {name: part.state_dict() for name, part in self.algorithm.saved.items()}
        checkpoint |= {
            "format_version": _CHECKPOINT_VERSION,
            "widths": self.actor.widths,
            "steps": self.steps,
            "cpu_seconds": self.cpu_seconds,
        }
        partial = self.folder / f"{CHECKPOINT}.partial"
        torch.save(checkpoint, partial)
        partial.replace(self.folder / CHECKPOINT)


def _read_checkpoint(path: Path) -> dict:
    if not path.exists():
        return {}
    try:
        checkpoint = torch.load(path, weights_only=True)
        version = checkpoint["format_version"]
    except Exception as error:  # torch reports a bad file in many ways
        raise InputError(
            f"{path} is damaged ({type(error).__name__}): remove it to start again"
        ) from error
    if version != _CHECKPOINT_VERSION:
        raise InputError(f"{path} was written by a newer bfm: update bfm to resume it")
    return checkpoint
