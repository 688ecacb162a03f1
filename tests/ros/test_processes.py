"""Ctrl-C, and the processes that a node starts."""

import signal
import subprocess
import sys

from bfm_ros.processes import ctrl_c_blocked

INTERRUPTED = [sys.executable, "-c", "import os, signal; os.kill(os.getpid(), signal.SIGINT)"]


def test_a_child_that_starts_with_ctrl_c_blocked_prints_no_traceback():
    with ctrl_c_blocked():
        child = subprocess.run(INTERRUPTED, capture_output=True)
    assert (child.returncode, child.stderr) == (0, b"")
    assert signal.SIGINT not in signal.pthread_sigmask(signal.SIG_BLOCK, [])
