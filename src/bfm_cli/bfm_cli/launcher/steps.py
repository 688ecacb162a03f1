"""Runs a step of the set-up: once, one process at a time, and with its progress shown."""

from __future__ import annotations

import fcntl
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from bfm_cli.launcher.environment import Environment, digest
from bfm_core.errors import BfmError


def once(
    environment: Environment, name: str, inputs: list[Path], step: Callable[[Environment], None]
) -> None:
    """Run `step` unless it has already succeeded on these input files."""
    wanted, stamp = digest(inputs), environment.stamp(name)

    def done() -> bool:
        return stamp.exists() and stamp.read_text() == wanted and environment.python.exists()

    if done():
        return
    environment.folder.mkdir(exist_ok=True)
    with (environment.folder / "setup.lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            print("bfm: waiting for another bfm to finish setting up", file=sys.stderr)
            fcntl.flock(lock, fcntl.LOCK_EX)
        if not done():
            step(environment)
            stamp.write_text(wanted)


def run_logged(environment: Environment, title: str, command: list) -> None:
    """Run one command into the log, showing that it is alive and where it is."""
    start, log = time.monotonic(), environment.folder / "setup.log"
    print(f"bfm: {title}", file=sys.stderr, flush=True)
    with log.open("w") as output:
        process = subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=environment.folder,
            env=environment.variables(),
        )
        while True:
            try:
                process.wait(timeout=1 if sys.stderr.isatty() else 20)
                break
            except subprocess.TimeoutExpired:
                _show_progress(time.monotonic() - start, _tail(log, 1))
    if sys.stderr.isatty():
        print("\r\033[K", end="", file=sys.stderr)
    if process.returncode:
        raise BfmError(f"{title} failed; the whole log is {log}\n{_tail(log, 20)}")


def _tail(log: Path, lines: int) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-lines:])


def _show_progress(seconds: float, activity: str) -> None:
    line = f"  {seconds:4.0f} s  {activity}"[: shutil.get_terminal_size().columns - 1]
    print(f"\r\033[K{line}" if sys.stderr.isatty() else f"{line}\n", end="", file=sys.stderr)
    sys.stderr.flush()
