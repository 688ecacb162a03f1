"""Every command in the README, through the real launcher."""

import json
import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from human_rigs import bvh_text, walking

from bfm_core import robot

ROOT = Path(__file__).resolve().parents[2]
BLOCKS = re.findall(r"```(\w*)\n(.*?)```", (ROOT / "README.md").read_text(), re.S)
LINES = [line for kind, block in BLOCKS if kind != "python" for line in block.splitlines()]
COMMANDS = [shlex.split(line, comments=True) for line in LINES if "needs hardware" not in line]


def commands(*starts):
    return [words for words in COMMANDS if " ".join(words[:2]) in starts]


def spelt_out(words):
    return [str(ROOT / "bfm"), *words[1:]]


def run(*words):
    done = subprocess.run(words, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_no_command_is_left_out_of_these_tests():
    known = ("./bfm run", "./bfm up", "./bfm say", "./bfm test", "pip install")
    assert commands(*known) == COMMANDS


@pytest.mark.parametrize("words", commands("./bfm run"), ids=" ".join)
def test_a_run_succeeds(words, tmp_path, request):
    if words == ["./bfm", "run"]:
        request.getfixturevalue("detector")
    (tmp_path / "dance.bvh").write_text(bvh_text(walking(2.0)))
    run(*spelt_out(words), "--no-video")
    (file,) = tmp_path.glob("runs/*/summary.json")
    summary = json.loads(file.read_text())
    assert (summary["ok"], summary["fell"]) == (True, False)


def test_the_stack_comes_up_and_does_what_it_is_told(tmp_path, monkeypatch):
    monkeypatch.setenv("BFM_HOME", str(tmp_path))  # apart from any stack that the user has up
    (words,) = commands("./bfm up")
    command = [*spelt_out(words), "--lockstep"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as up:
        try:
            assert any("stands ready" in line for line in up.stdout)
            for words in commands("./bfm say"):
                run(*spelt_out(words))
        finally:
            up.send_signal(signal.SIGINT)
            up.communicate()
    assert up.returncode == 0


def test_the_tests_start():
    (words,) = commands("./bfm test")
    assert " passed" in run(*spelt_out(words), "tests/prompts/test_slerp.py")


def test_pip_installs_the_command(tmp_path, monkeypatch):
    (words,) = commands("pip install")
    monkeypatch.chdir(ROOT)
    offline = ["--no-deps", "--no-build-isolation", "--no-index", "--no-compile"]
    run(sys.executable, "-m", *words, *offline, "--target", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    assert "left" in run(str(tmp_path / "bin" / "bfm"), "plan", "turn left")


def test_the_python_example_gives_joint_targets():
    (code,) = (block for kind, block in BLOCKS if kind == "python")
    rest = 0 * robot.STAND_POSE
    names = {"quat": [1, 0, 0, 0], "gyro": [0, 0, 0], "q": robot.STAND_POSE, "dq": rest}
    exec(code, names)
    assert names["targets"].shape == (robot.NUM_JOINTS,)
