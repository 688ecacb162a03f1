"""The command line as a user runs it."""

import json
import math
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from mcap.reader import make_reader

from bfm_bringup.client import START_TIME
from bfm_core import Motion, robot
from bfm_core.rendering import NoGraphicsError, graphics_backend
from bfm_tools.bags.reader import Bag
from bfm_tools.report.page import Report

BFM = [sys.executable, "-m", "bfm_bringup"]


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Keeps these stacks from any that the user has up, and marks their processes."""
    monkeypatch.setenv("BFM_HOME", str(tmp_path))
    monkeypatch.delenv("ROS_DOMAIN_ID", raising=False)
    monkeypatch.chdir(tmp_path)


def bfm(*arguments):
    return subprocess.run([*BFM, *arguments], capture_output=True, text=True, timeout=900)


@contextmanager
def started(*arguments, until):
    """The command in a process group of its own, once it has printed a line that holds `until`."""
    with subprocess.Popen(
        [*BFM, *arguments], stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        try:
            assert any(until in line for line in process.stdout)
            yield process
        finally:
            process.terminate()


def processes_left():
    mark, found = f"BFM_HOME={os.environ['BFM_HOME']}\0".encode(), []
    for file in Path("/proc").glob("[0-9]*/environ"):
        with suppress(OSError):
            found += [file.parent.name] if mark in file.read_bytes() else []
    return found


def message_counts(bag):
    assert (bag / "metadata.yaml").is_file()
    (file,) = bag.glob("*.mcap")
    with file.open("rb") as stream:
        topics = [channel.topic for _, channel, _ in make_reader(stream).iter_messages()]
    return {topic: topics.count(topic) for topic in set(topics)}


def summary_of(folder):
    return json.loads((folder / "summary.json").read_text())


def test_two_runs_at_once_each_do_their_own_task(tmp_path):
    qpos = np.tile(robot.stand_qpos(), (300, 1))
    np.savetxt("still.csv", qpos[:, [0, 1, 2, 4, 5, 6, 3, *range(7, 36)]], delimiter=",")
    sentence = "walk forward two metres, turn left, then walk back one metre"
    with started("run", sentence, "--out", "a", "--no-video", "--seed", "7", until="1/3") as walk:
        played = bfm("run", "--motion", "still.csv", "--seconds", "0.5", "--out", "b")
        assert walk.wait() == 0

    summary = summary_of(tmp_path / "a")
    assert (summary["ok"], summary["fell"]) == (True, False)
    assert math.hypot(summary["x"] - 2, summary["y"] + 1) < 0.3
    assert abs(math.degrees(summary["yaw"]) - 90) < 15
    counts = message_counts(tmp_path / "a" / "bag")
    for topic in ("/joint_states", "/imu", "/odom", "/lowcmd", "/sim/truth"):
        assert counts[topic] > 45 * summary["duration"]
    assert counts["/lowstate"] > 450 * summary["duration"]
    recorded = Motion.load(tmp_path / "a" / "bag")
    assert np.linalg.norm(recorded.qpos[-1, :2] - recorded.qpos[0, :2]) > 1.9
    page = Report(Bag("a")).html()
    assert "3/3 walk 1 m backward" in page and not re.search(r'class="[^"]*(error|warn)', page)
    reported = re.search(r"End pose, by the simulator</td><td>x (\S+) m, y (\S+) m", page)
    assert list(map(float, reported.groups())) == pytest.approx([summary[k] for k in "xy"], abs=0.1)

    assert played.returncode == 0, played.stderr
    assert "assumed" in played.stderr
    assert "playing 0.5 s" in played.stdout
    assert abs(summary_of(tmp_path / "b")["x"]) < 0.3
    try:
        graphics_backend()
    except NoGraphicsError:
        assert "apt install" in played.stderr
    else:
        assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "b" / "run.mp4")[1] > 2
    assert not processes_left()


def test_a_run_whose_recording_ends_early_is_not_ok(tmp_path):
    (tmp_path / "p.yaml").write_text("recorder: {ros__parameters: {min_free_megabytes: 999999999}}")
    run = bfm("run", "wait 1 s", "--out", "a", "--no-video", "--params-file", "p.yaml")
    assert run.returncode == 1 and "recording ended early" in run.stderr
    assert not summary_of(tmp_path / "a")["ok"]
    assert message_counts(tmp_path / "a" / "bag")["/diagnostics"]


def test_without_the_detector_the_demonstration_says_so_and_a_search_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("BFM_DETECTOR_MODEL", str(tmp_path))
    with started("run", "--out", "a", until='demonstration: "walk'):
        pass
    search = bfm("run", "find the duck", "--out", "b")
    assert search.returncode == 1
    assert summary_of(tmp_path / "b")["message"] in search.stderr


@pytest.mark.parametrize("moment", ["starting", "1/1"])
def test_ctrl_c_leaves_a_readable_bag_and_no_process(tmp_path, moment):
    with started("run", "walk 50 m", "--out", ".", until=moment) as process:
        while process.poll() is None:  # an impatient user
            os.killpg(process.pid, signal.SIGINT)
            time.sleep(0.2)
    assert process.returncode in (130, -signal.SIGINT)
    assert not summary_of(tmp_path)["ok"]
    counts = message_counts(tmp_path / "bag")
    assert moment == "starting" or counts["/lowstate"]
    assert not processes_left()


def test_a_killed_run_takes_its_nodes_with_it(tmp_path):
    with started("run", "wait 500 s", "--out", ".", until="1/1") as process:
        process.kill()
    deadline = time.monotonic() + START_TIME
    while processes_left():
        assert time.monotonic() < deadline
        time.sleep(0.1)
    assert message_counts(tmp_path / "bag")["/lowstate"]


def test_up_takes_commands_until_ctrl_c():
    with started("up", "--lockstep", until="stands ready") as up:
        assert "1/1 wait" in bfm("say", "wait", "half a second").stdout
        assert "already up" in bfm("up").stderr
        domain = bfm("exec", "printenv", "ROS_DOMAIN_ID").stdout
        assert 42 <= int(domain) < 50
        assert bfm("estop").returncode == 0
        refused = bfm("say", "turn left")
        assert (refused.returncode, "bfm reset" in refused.stderr) == (1, True)
        up.send_signal(signal.SIGINT)
        assert up.wait() == 0
    assert not processes_left()
