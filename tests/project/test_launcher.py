"""What the launcher sets up for each command, and the environment that it leads into."""

import ast
import shutil

import pytest
from checkout import ROOT

from bfm_cli.cli import MODULES, build_parser
from bfm_cli.launcher import setting_up
from bfm_cli.launcher.environment import Environment
from bfm_cli.launcher.steps import once, run_logged
from bfm_core import BfmError


def test_a_missing_compiler_is_named_with_its_package(monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(BfmError, match="apt install build-essential"):
        setting_up.check_build_tools(Environment.of_checkout())


def test_a_native_ros_is_kept_out_of_the_environment(monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/opt/ros/humble/lib/python3.10/site-packages:/home/me/code")
    entries = Environment.of_checkout().variables()["PYTHONPATH"].split(":")
    assert entries[-1] == "/home/me/code"
    assert not any("humble" in entry for entry in entries)


def test_the_launcher_and_the_parser_know_the_same_commands():
    commands = {name for names in MODULES.values() for name in names}
    assert commands >= setting_up.ROS_COMMANDS | setting_up.TORCH_COMMANDS
    listed = {line.split()[0] for line in build_parser().format_help().splitlines() if line}
    assert commands <= listed


@pytest.mark.parametrize(
    ("line", "groups"),
    [
        ("", ""),
        ("plan wave", ""),
        ("run --help", ""),
        ("exec python --help", "ros"),
        ("say isaaclab", "ros"),
        ("test", "ros eval train test"),
        ("test --isaaclab -k robots", "ros eval train test isaaclab"),
        ("train track --sim mujoco --out isaaclab", "train"),
        ("train track --sim isaaclab --out run", "train isaaclab"),
        ("train track --sim=isaaclab", "train isaaclab"),
        ("train track --set sim=isaaclab", "train isaaclab"),
        ("eval isaaclab --quick", "eval train isaaclab"),
        ("eval", "eval"),
        ("eval safety held-out --dataset clips", "eval"),
        ("eval tokens --dataset clips", "eval train"),
        ("eval --dataset=clips", "eval train"),
    ],
)
def test_a_command_installs_only_what_it_needs(line, groups):
    assert setting_up.needed_groups(line.split()) == ["base", *groups.split()]


def test_a_step_runs_again_after_a_failure_or_a_change_and_not_otherwise(tmp_path):
    environment, pins, runs = Environment(tmp_path, [], tmp_path), tmp_path / "pins", []
    environment.python.parent.mkdir(parents=True)
    environment.python.touch()
    pins.write_text("one")
    failing = ["sh", "-c", "echo no network; exit 1"]
    with pytest.raises(BfmError, match="no network"):
        once(environment, "step", [pins], lambda _: run_logged(environment, "fetching", failing))
    for text in ("one", "one", "two"):
        pins.write_text(text)
        once(environment, "step", [pins], lambda _: runs.append(pins.read_text()))
    assert runs == ["one", "two"]


def test_an_old_python_can_read_the_launcher():
    core = ROOT / "src/bfm_core/bfm_core"
    files = [ROOT / "bfm", *(core / f"{name}.py" for name in ("__init__", "errors", "folders"))]
    for file in [*files, *ROOT.glob("src/bfm_cli/bfm_cli/launcher/*.py")]:
        assert ast.parse(file.read_text(), str(file), feature_version=(3, 8)).body
