"""The ROS packages say what they need, and install what they hold."""

import ast
import configparser
import runpy
from collections import Counter
from unittest import mock
from xml.etree import ElementTree

import pytest
from checkout import LIBRARIES, PACKAGES, PROJECT, ROOT, files_under, imported_by
from packaging.requirements import Requirement

from bfm_bringup.parameters import every_node

ONLY_FOR_TRAINING = {"bfm_training", "matplotlib", "torch"}  # which colcon does not install
NODES = every_node()
each_python = pytest.mark.parametrize("python", ["3.10", "3.11"])
each_package = pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)


def setup_of(package):
    with pytest.MonkeyPatch.context() as patch, mock.patch("setuptools.setup") as setup:
        patch.chdir(package)
        runpy.run_path("setup.py")
    return setup.call_args.kwargs


@each_package
def test_package_xml_declares_what_is_imported_or_started_and_no_more(package):
    needed = imported_by(package) - ONLY_FOR_TRAINING
    if package.name in ("bfm_controller", "bfm_planner"):
        needed.add("bfm_motion")  # behind `Motion.load`
    if package.name == "bfm_bringup":
        needed |= {node.package for node in NODES}
        needed.remove("bfm_cli")  # only `python -m bfm_bringup` does, and colcon allows no cycle
    keys = {LIBRARIES[name][1] if name in LIBRARIES else name for name in needed} - {None}
    declared = ElementTree.parse(package / "package.xml").iter("exec_depend")
    assert [each.text for each in declared] == sorted(keys)


@each_package
def test_setup_py_requires_the_libraries_that_are_imported_and_no_more(package):
    needed = {LIBRARIES[name][0] for name in imported_by(package) & LIBRARIES.keys()}
    if package.name == "bfm_core":
        needed.add("example-robot-data")  # read, not imported
    assert {Requirement(each).name for each in setup_of(package)["install_requires"]} == needed


@each_package
def test_setup_py_installs_every_file_of_the_package(package):
    setup, installed = setup_of(package), set()
    for name in setup["packages"]:
        for pattern in ["*.py", *setup.get("package_data", {}).get("", [])]:
            installed |= set((package / name.replace(".", "/")).glob(pattern))
    assert set(files_under(package / package.name)) <= installed


def test_bringup_installs_the_models_the_parameters_and_the_launch_files():
    data = setup_of(ROOT / "src" / "bfm_bringup")["data_files"]
    installed = {f"{folder}/{file.split('/')[-1]}" for folder, files in data for file in files}
    for folder in ("models", "config", "launch"):
        for file in files_under(ROOT / folder):
            assert f"share/bfm_bringup/{file.relative_to(ROOT)}" in installed


def test_every_node_is_an_executable_where_ros2_run_looks():
    for node in NODES:
        package = ROOT / "src" / node.package
        scripts = setup_of(package)["entry_points"]["console_scripts"]
        assert f"{node.name} = {node.module}:main" in scripts
        assert f"install_scripts=$base/lib/{node.package}" in (package / "setup.cfg").read_text()


def test_colcon_runs_every_folder_of_tests_but_trainings_with_one_package():
    folders = []
    for package in PACKAGES:
        config = configparser.ConfigParser()
        config.read(package / "setup.cfg")
        paths = config.get("tool:pytest", "testpaths", fallback="").split()
        assert bool(paths) == (
            "pytest" in setup_of(package).get("extras_require", {}).get("test", [])
        )
        folders += [(package / path).resolve() for path in paths]
    tested = {file.parent for file in ROOT.glob("tests/*/test_*.py")} - {ROOT / "tests/training"}
    assert sorted(folders) == sorted(tested)


def test_no_two_public_classes_share_a_name_with_different_meanings():
    files = [*ROOT.glob("src/*/*/**/*.py"), *ROOT.glob("training/**/*.py")]
    nodes = [node for file in files for node in ast.parse(file.read_text()).body]
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    shared = {name for name, count in names.items() if count > 1 and not name.startswith("_")}
    # Each node's parameters; and two things that the runtime has in numpy, and training in torch.
    assert shared <= {"Settings", "History", "Sensors"}


def test_everything_has_one_version():
    manifests = ROOT.glob("src/*/package.xml")
    versions = {ElementTree.parse(manifest).findtext("version") for manifest in manifests}
    assert versions | {setup_of(each)["version"] for each in PACKAGES} == {PROJECT["version"]}


def pins_of(group, python):
    """The name and version of each library that this Python gets."""
    files = ROOT.glob(f"requirements/{group}.txt")
    lines = [line for file in files for line in file.read_text().splitlines()]
    return {
        (each.name, str(each.specifier).removeprefix("=="))
        for each in (Requirement(line) for line in lines if "==" in line)
        if not each.marker or each.marker.evaluate({"python_version": python})
    }


@each_python
def test_a_library_has_one_pinned_version(python):
    names = [name for name, _ in pins_of("*", python)]
    assert sorted(names) == sorted(set(names))
    assert set(names) >= {name for name, _ in pins_of("*", "3.11")}


@each_python
def test_the_wheel_requires_the_same_libraries_at_versions_that_admit_the_pins(python):
    pins = dict(pins_of("base", python))
    required = {each.name: each for each in map(Requirement, PROJECT["dependencies"])}
    by_packages = [line for package in PACKAGES for line in setup_of(package)["install_requires"]]
    assert required.keys() == {Requirement(line).name for line in by_packages}
    assert all(pins[name] in each.specifier for name, each in required.items())
