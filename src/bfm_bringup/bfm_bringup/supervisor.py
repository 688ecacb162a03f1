"""Starts the node list as child processes, where `ros2 launch` is not installed."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Self

from bfm_bringup.nodes import ONE_THREAD, REMAPPINGS, NodeSpec, StackOptions, stack_nodes
from bfm_core.errors import BfmError
from bfm_ros.processes import STOP_SIGNALS, end_with_parent

RECORDER = "recorder"
STOP_PATIENCE = 20.0  # s before SIGKILL


def node_command(node: NodeSpec, options: StackOptions) -> list[str]:
    """Does what the node's installed executable does."""
    command = [sys.executable, "-P", "-c", f"from {node.module} import main; exit(main())"]
    command += ["--ros-args", "--disable-external-lib-logs"]
    for file in options.parameter_files:
        command += ["--params-file", file]
    for name, value in node.parameters.items():
        command += ["-p", f"{node.name}:{name}:={json.dumps(value, ensure_ascii=False)}"]
    for old, new in REMAPPINGS:
        command += ["-r", f"{old}:={new}"]
    return command


def _prepare_child(name: str) -> None:
    end_with_parent(signal.SIGTERM)
    if name == RECORDER:  # until it can close its bag
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


class Stack:
    """The running nodes. They write to `log` if one is named, or else to our own output."""

    def __init__(
        self, options: StackOptions, variables: dict[str, str], log: Path | None = None
    ) -> None:
        self.processes: dict[str, subprocess.Popen] = {}
        self._options, self._log = options, log
        self._environment = {**os.environ, **ONE_THREAD, **variables}

    def __enter__(self) -> Self:
        output = self._log.open("w") if self._log else None
        try:
            for node in stack_nodes(self._options):
                self._start(node, output)
        except BaseException:
            self.__exit__()
            raise
        finally:
            if output:
                output.close()
        return self

    def __exit__(self, *_: object) -> None:
        self._stop([process for name, process in self.processes.items() if name != RECORDER])
        self._stop(list(self.processes.values()))

    def check(self) -> None:
        """Raise if a node has ended."""
        if ended := self.ended():
            lines = self._log.read_text(errors="replace").splitlines() if self._log else []
            raise BfmError("\n".join([f"the {ended[0]} node ended unexpectedly", *lines[-15:]]))

    def ended(self) -> list[str]:
        return [name for name, process in self.processes.items() if process.poll() is not None]

    def _start(self, node: NodeSpec, output: IO | None) -> None:
        # In a session of its own it gets no Ctrl-C, so the order of stopping is ours.
        self.processes[node.name] = subprocess.Popen(
            node_command(node, self._options),
            env=self._environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=partial(_prepare_child, node.name),
        )

    def _stop(self, processes: list[subprocess.Popen]) -> None:
        running = [process for process in processes if process.poll() is None]
        for process in running:
            process.terminate()
        for process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_PATIENCE)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # whatever is left of it and its children
            process.wait()
