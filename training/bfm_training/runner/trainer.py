"""The training loop: resumes, iterates, logs, saves and exports, alone or under torchrun."""

import fcntl
import shutil
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from threading import Event
from typing import Any

import torch
from torch import nn
from tqdm import tqdm

from bfm_core import BfmError, InputError, Model
from bfm_core.writing import atomic_write, write_file
from bfm_training.env.saving import Saveable
from bfm_training.runner import settings
from bfm_training.runner.algorithm import Algorithm
from bfm_training.runner.checkpoints import Checkpoints
from bfm_training.runner.config import RunConfig
from bfm_training.runner.distributed import DistributedContext
from bfm_training.runner.heap import keep_freed_memory
from bfm_training.runner.log import RunLog
from bfm_training.runner.migration import migrated_parts, released_inputs
from bfm_training.sections import flatten

BUNDLE = "bundle"


class Trainer:
    """One run, kept in one folder. It carries on from the checkpoint there, if there is one."""

    def __init__(self, name: str, method: type[Algorithm], config: RunConfig, folder: Path) -> None:
        self.config, self.folder = config, folder
        keep_freed_memory()
        with ExitStack() as held:
            self.dist = DistributedContext.join(config.device)
            torch.set_num_threads(config.threads or self.dist.cores)
            held.enter_context(_claimed(folder, self.dist.rank))
            self._checkpoints = Checkpoints(folder, self.dist)
            checkpoint = self._checkpoints.load()
            self._check_fixed(checkpoint.get("fixed", {}))
            self.steps: int = checkpoint.get("steps", 0)
            self.cpu_seconds: float = checkpoint.get("cpu_seconds", 0.0)  # over all processes

            torch.manual_seed(config.seed)
            self.algorithm = method(config, self.dist, checkpoint.get("parts", {}))
            held.callback(self.algorithm.close)
            torch.manual_seed(self.dist.seed(config.seed + 1))
            if checkpoint:
                self._restore(name, checkpoint)
            write_file(
                folder / settings.FILE_NAME, settings.to_json(config, name).encode(), replace=True
            )
            self._held = held.pop_all()

    def close(self) -> None:
        self._held.close()

    def train(self, minutes: float | None = None) -> bool:
        """Runs to the configured steps or the time limit. False if a signal ended it early."""
        deadline = time.monotonic() + 60 * minutes if minutes is not None else float("inf")
        leads, total = self.dist.rank == 0, self.config.steps
        with (
            _noting_signals() as signalled,
            ExitStack() as opened,
            _progress_bar(self.steps, total, shown=leads) as bar,
        ):
            log = opened.enter_context(closing(RunLog(self.folder, self.steps))) if leads else None
            saved_at, cpu_mark = time.monotonic(), time.process_time()
            finished, interrupted = self.steps >= total, 0
            while not finished:
                taken, metrics = self.algorithm.iterate(self.steps)
                now, cpu_before, cpu_mark = time.monotonic(), cpu_mark, time.process_time()
                # Clocks and signals differ between processes, so all decide from the same sums.
                reports = self.dist.gather(
                    taken,
                    round(1e6 * (cpu_mark - cpu_before)),
                    int(signalled.is_set()),
                    int(now >= deadline),
                    int(now - saved_at >= self.config.checkpoint_seconds),
                )
                taken, microseconds, interrupted, late, due = map(sum, zip(*reports, strict=True))
                self.steps += taken
                self.cpu_seconds += microseconds / 1e6
                finished = bool(interrupted or late or self.steps >= total)
                if log:
                    log.write(self.steps, self.cpu_seconds, metrics)
                if (headline := self.algorithm.HEADLINE) in metrics:
                    bar.set_postfix({headline: f"{metrics[headline]:.3f}"}, refresh=False)
                bar.update(taken)
                if due or finished:
                    if log:
                        log.flush()
                    self._save()
                    saved_at = time.monotonic()
        return not interrupted

    def export(self) -> Path:
        """Replaces the run's bundle only once the new one has loaded."""
        with atomic_write(self.folder / BUNDLE, replace=True) as draft:
            draft.mkdir()
            self.algorithm.export(draft)
            Model.load(draft)
        return self.folder / BUNDLE

    def _fixed(self) -> dict[str, Any]:
        """The values of the settings, or of the whole sections, that `FIXED` names."""
        fixed, values = self.config.FIXED, flatten(self.config)
        return {k: v for k, v in values.items() if k in fixed or k.partition(".")[0] in fixed}

    def _check_fixed(self, earlier: dict[str, Any]) -> None:
        for name, value in self._fixed().items():
            if earlier.get(name, value) != value:
                raise InputError(
                    f"{self.folder} was trained with {name} {earlier[name]}, so it cannot resume "
                    f"with {value}. Keep that setting, or choose another --out"
                )

    def _restore(self, name: str, checkpoint: dict[str, Any]) -> None:
        old, now = checkpoint["format_version"] == 2, self.algorithm.inputs
        inputs = released_inputs(checkpoint) if old else checkpoint["inputs"].values()
        for (what, value), earlier in zip(now.items(), inputs, strict=False):
            if earlier != value:
                raise InputError(
                    f"{what} was {earlier} when the run began, and is now {value}. Restore its "
                    "inputs, or choose another --out"
                )
        try:
            parts = checkpoint["parts"]
            self.algorithm.load_state_dict(
                migrated_parts(name, parts, self.algorithm) if old else parts
            )
        except (KeyError, IndexError, RuntimeError, ValueError) as error:
            raise InputError(
                f"{self._checkpoints.path} does not fit these settings. Keep those that the run "
                "began with, or choose another --out"
            ) from error
        generators = checkpoint.get("generators", {})
        if "cpu" in generators:
            torch.set_rng_state(generators["cpu"])
        if "cuda" in generators and self.dist.device.type == "cuda":
            torch.cuda.set_rng_state(generators["cuda"])

    def _save(self) -> None:
        parts = self.algorithm.state_dict()
        for name, weights in _weights(self.algorithm):
            if not all(weight.isfinite().all() for weight in weights):
                raise BfmError(
                    f"the {name} has diverged by step {self.steps}. The last checkpoint is kept: "
                    "resume with a lower learning rate"
                )
        generators = {"cpu": torch.get_rng_state()}
        if self.dist.device.type == "cuda":
            generators["cuda"] = torch.cuda.get_rng_state()
        self._checkpoints.save(
            {
                "steps": self.steps,
                "cpu_seconds": self.cpu_seconds,
                "fixed": self._fixed(),
                "inputs": self.algorithm.inputs,
                "generators": generators,
                "parts": parts,
            }
        )


def _weights(owner: Saveable) -> Iterator[tuple[str, Iterator[nn.Parameter]]]:
    for name in owner.saved:
        if isinstance(part := getattr(owner, name), nn.Module):
            yield name, part.parameters()
        elif isinstance(part, Saveable):
            yield from _weights(part)


def _progress_bar(done: int, total: int, shown: bool) -> tqdm:
    seconds = 0.1 if sys.stderr.isatty() else 30  # a job's log keeps every redrawing
    options = {"unit": "step", "unit_scale": True, "mininterval": seconds, "maxinterval": 60}
    return tqdm(total=total, initial=done, disable=not shown, **options)


@contextmanager
def _claimed(folder: Path, rank: int) -> Iterator[None]:
    """Keeps other runs out of the folder, and leaves no trace of a run that was refused."""
    lock, new = folder / f".lock{rank}", not folder.exists()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        stream = lock.open("w")
    except OSError as error:
        raise InputError(f"cannot write in {folder}: {error.strerror}") from None
    with stream:
        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"another run is training in {folder}: choose another --out") from None
        except OSError:  # some clusters' file systems have no locks
            pass
        try:
            yield
        finally:
            lock.unlink(missing_ok=True)
            if new and not any(folder.glob("*")):
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _noting_signals() -> Iterator[Event]:
    """Ctrl-C and SIGTERM set the event, so that the iteration can end and be saved."""
    signalled, numbers = Event(), (signal.SIGINT, signal.SIGTERM)
    handlers = [signal.signal(number, lambda *_: signalled.set()) for number in numbers]
    try:
        yield signalled
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
