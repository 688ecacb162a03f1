"""Starts the node list as child processes, where `ros2 launch` is not installed."""

import json
import os
import signal
import subprocess
import sys
import time
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path

from bfm_bringup.nodes import REMAPPINGS, NodeSpec, StackOptions, stack_nodes
from bfm_core.errors import BfmError
from bfm_core.folders import main_arguments
from bfm_ros.processes import STOP_SIGNALS, WIND_DOWN_TIME, end_with_parent

RECORDER = "recorder"
STOP_PATIENCE = WIND_DOWN_TIME + 5.0  # s before SIGKILL
MAX_RESTARTS, RESTART_WINDOW = 5, 60.0  # of one node, in so many seconds
REFUSED = 2  # the exit status of a node whose input is wrong, as it would be again


def node_command(node: NodeSpec, options: StackOptions) -> list[str]:
    """Does what the node's installed executable does."""
    command = [sys.executable, *main_arguments(node.module)]
    command += ["--ros-args", "--disable-external-lib-logs"]
    for file in options.parameter_files:
        command += ["--params-file", file]
    for name, value in node.parameters.items():
        # With the node's name before it, this would hold only in the root namespace.
        command += ["-p", f"{name}:={json.dumps(value, ensure_ascii=False)}"]
    if options.namespace:
        command += ["-r", f"__ns:=/{options.namespace}"]
    for old, new in REMAPPINGS:
        command += ["-r", f"{old}:={new}"]
    return command


def _prepare_child(name: str) -> None:
    end_with_parent(signal.SIGTERM)
    if name == RECORDER:  # until it can close its bag
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)


class Restarts:
    """Those of one node."""

    def __init__(self, node: NodeSpec) -> None:
        self._node, self._times = node, list[float]()

    def allow(self, exit_status: int | None) -> bool:
        """Count one more, unless it would not help."""
        now = time.monotonic()
        keeps_ending = sum(now - then < RESTART_WINDOW for then in self._times) >= MAX_RESTARTS
        if keeps_ending or not self._node.respawn or exit_status == REFUSED:
            return False
        self._times.append(now)
        return True


class Stack:
    """The running nodes. They write to `log` if one is named, or else to our own output.

    `nodes` takes the place of the usual list.
    """

    def __init__(
        self,
        options: StackOptions,
        variables: dict[str, str],
        log: Path | None = None,
        nodes: list[NodeSpec] | None = None,
    ) -> None:
        self.processes: dict[str, subprocess.Popen] = {}
        self._options, self._log = options, log
        self._environment, self._variables = dict(os.environ), variables
        self._nodes = {node.name: node for node in nodes or stack_nodes(options)}
        self._restarts = {name: Restarts(node) for name, node in self._nodes.items()}

    def __enter__(self) -> "Stack":
        try:
            for name in self._nodes:
                self.start(name)
        except BaseException:
            self.__exit__()
            raise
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

    def restart(self, name: str) -> bool:
        """Start a node that has ended again, unless that would not help."""
        if allowed := self._restarts[name].allow(self.processes[name].poll()):
            self.start(name)
        return allowed

    def start(self, name: str) -> None:
        with self._log.open("a") if self._log else nullcontext() as output:
            # In a session of its own it gets no Ctrl-C, so the order of stopping is ours.
            self.processes[name] = subprocess.Popen(
                node_command(self._nodes[name], self._options),
                env=self._environment | self._nodes[name].variables(self._variables),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=partial(_prepare_child, name),
            )

    def _stop(self, processes: list[subprocess.Popen]) -> None:
        running = [process for process in processes if process.poll() is None]
        for process in running:
            process.terminate()
            process.send_signal(signal.SIGCONT)  # in case it was stopped
        for process in running:
            with suppress(subprocess.TimeoutExpired):
                process.wait(STOP_PATIENCE)
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)  # whatever is left of it and its children
            process.wait()
