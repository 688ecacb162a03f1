"""Encodes prompts in another process. A thread would share the control loop's interpreter lock."""

import multiprocessing
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from pathlib import Path

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import LatentTrajectory, Request
from bfm_core import Model
from bfm_core.errors import BfmError
from bfm_ros.processes import become_background_worker


class Encoder:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._pool = self._start()

    def submit(self, request: Request) -> "Future[LatentTrajectory]":
        if request.is_quick:
            return _encode_now(self._model, request)
        job = (_encode, self._model.folder, self._model.hash, request)
        try:
            return self._pool.submit(*job)
        except BrokenProcessPool:
            self._pool = self._start()
            return self._pool.submit(*job)

    def close(self) -> None:
        for child in multiprocessing.active_children():
            child.kill()
        self._pool.shutdown(cancel_futures=True)

    def _start(self) -> ProcessPoolExecutor:
        pool = ProcessPoolExecutor(
            1, multiprocessing.get_context("spawn"), become_background_worker
        )
        pool.submit(_warm_up, self._model.folder)
        return pool


def _encode_now(model: Model, request: Request) -> "Future[LatentTrajectory]":
    future: Future[LatentTrajectory] = Future()
    try:
        future.set_result(encode(model, request))
    except BfmError as error:
        future.set_exception(error)
    return future


_load = cache(Model.load)


def _warm_up(folder: Path) -> None:
    _load(folder)


def _encode(folder: Path, model_hash: str, request: Request) -> LatentTrajectory:
    model = _load(folder)
    if model.hash != model_hash:
        raise BfmError(f"{folder} changed after the controller loaded it: restart the stack")
    return encode(model, request)
