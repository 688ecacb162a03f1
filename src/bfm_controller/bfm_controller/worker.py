"""Encodes and previews prompts in another process, clear of the control loop's interpreter lock."""

import multiprocessing
from collections.abc import MutableSequence
from concurrent.futures import CancelledError, Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from functools import cache, partial
from itertools import count
from pathlib import Path

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_controller.previewing import previewed
from bfm_core import Model
from bfm_core.errors import BfmError
from bfm_core.playback.trial import Snapshot
from bfm_ros.processes import become_background_worker, ctrl_c_blocked

_SLOTS = 64  # more jobs than a pool hands to its process at once


class Encoder:
    """Cancelling a future also ends its preview, so that a long one holds up no later prompt."""

    def __init__(self, model: Model, previews: bool = True) -> None:
        self._model, self._previews, self._numbers = model, previews, count(1)
        self._context = multiprocessing.get_context("spawn")
        self._cancelled = self._context.RawArray("q", _SLOTS)
        self._pool = self._start()

    def submit(self, request: Request, start: Snapshot | None = None) -> "Future[LatentTrajectory]":
        encoded: Future[LatentTrajectory] = Future()
        if request.is_quick:
            try:
                encoded.set_result(encode(self._model, request))
            except BfmError as error:
                encoded.set_exception(error)
            return encoded
        number, model = next(self._numbers), self._model
        job = partial(_encode, model.folder, model.hash, request, self._previews, start, number)
        try:
            running = self._pool.submit(job)
        except BrokenProcessPool:
            self._pool = self._start()
            running = self._pool.submit(job)
        running.add_done_callback(partial(_pass_on, encoded))
        encoded.add_done_callback(lambda _: self._cancel(running, number))
        return encoded

    def close(self) -> None:
        for child in multiprocessing.active_children():
            child.kill()
        self._pool.shutdown(cancel_futures=True)

    def _cancel(self, running: Future, number: int) -> None:
        running.cancel()
        self._cancelled[number % _SLOTS] = number

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(1, self._context, _begin, (self._cancelled,))
        with ctrl_c_blocked():  # it shares our terminal until it has imported everything
            pool.submit(_warm_up, self._model.folder)
        return pool


def _pass_on(encoded: Future, running: Future) -> None:
    if not running.cancelled() and encoded.set_running_or_notify_cancel():
        if error := running.exception():
            encoded.set_exception(error)
        else:
            encoded.set_result(running.result())


_load = cache(Model.load)
_cancelled: MutableSequence[int]


def _begin(cancelled: MutableSequence[int]) -> None:
    global _cancelled
    _cancelled = cancelled
    become_background_worker()


def _warm_up(folder: Path) -> None:
    model = _load(folder)
    with suppress(BfmError):
        previewed(model, Request("latents", latents=model.stand))


def _encode(
    folder: Path,
    model_hash: str,
    request: Request,
    previews: bool,
    start: Snapshot | None,
    number: int,
) -> LatentTrajectory:
    def check_wanted() -> None:
        if _cancelled[number % _SLOTS] == number:
            raise CancelledError

    check_wanted()
    model = _load(folder)
    if model.hash != model_hash:
        raise BfmError(f"{folder} changed after the controller loaded it: restart the stack")
    return previewed(model, request, start, check_wanted) if previews else encode(model, request)
