"""The launcher, and the package files that a native build relies on."""

import ast
import runpy
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bfm_bringup.cli import MODULES, build_parser
from bfm_bringup.nodes import StackOptions, stack_nodes

ROOT = Path(__file__).resolve().parents[2]
PACKAGES = sorted(path.parent for path in ROOT.glob("src/*/setup.py"))


@pytest.fixture
def launcher():
    return runpy.run_path(str(ROOT / "bfm"))


def test_a_missing_compiler_is_named_with_its_package(launcher, monkeypatch):
    monkeypatch.setattr(shutil, "which", lambda _: None)
    with pytest.raises(launcher["SetupError"], match="apt install build-essential"):
        launcher["check_build_tools"]()


def test_the_launcher_keeps_a_native_ros_out_of_its_environment(launcher, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", "/opt/ros/humble/lib/python3.10/site-packages:/home/me/code")
    entries = launcher["environment"]()["PYTHONPATH"].split(":")
    assert entries[-1] == "/home/me/code"
    assert not any("humble" in entry for entry in entries)


def test_the_launcher_and_the_parser_know_the_same_commands(launcher):
    commands = {name for names in MODULES.values() for name in names}
    assert launcher["ROS_COMMANDS"] | launcher["TORCH_COMMANDS"] <= commands
    listed = {line.split()[0] for line in build_parser().format_help().splitlines() if line}
    assert commands <= listed


@pytest.mark.parametrize(
    ("line", "asks"),
    [
        ("test --isaaclab -k robots", True),
        ("train track --sim isaaclab --out run", True),
        ("train track --sim=isaaclab", True),
        ("train track --set sim=isaaclab", True),
        ("eval isaaclab --quick", True),
        ("test", False),
        ("train track --sim mujoco --out isaaclab", False),
        ("say isaaclab", False),
    ],
)
def test_isaac_lab_is_installed_only_when_asked_for(launcher, line, asks):
    assert launcher["asks_for_isaac_lab"](line.split()[0], line.split()) == asks


def test_a_package_has_one_pinned_version():
    lines = {line for path in ROOT.glob("requirements/*.txt") for line in path.read_text().split()}
    names = [line.partition("==")[0] for line in lines if "==" in line]
    assert sorted(names) == sorted(set(names))


def test_every_node_is_an_installed_executable():
    for node in stack_nodes(StackOptions(record="bag")):
        setup = (ROOT / "src" / node.package / "setup.py").read_text()
        assert f'"{node.name} = {node.module}:main"' in setup


def imported_by(package):
    for file in package.glob(f"{package.name}/**/*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield node.module.split(".")[0]


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_a_package_declares_the_ros_packages_that_it_imports(package):
    declared = {
        each.text for each in ElementTree.parse(package / "package.xml").iter("exec_depend")
    }
    marks = ("bfm_", "rcl", "_msgs", "_srvs", "_interfaces", "unitree_", "ament_", "launch")
    imported = {name for name in imported_by(package) if any(mark in name for mark in marks)}
    assert imported - {package.name, "bfm_training"} <= declared
