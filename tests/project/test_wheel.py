"""The wheel, unpacked away from the checkout. Its libraries are those of the tests."""

import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from checkout import PACKAGES, ROOT, files_under
from hatchling.builders.wheel import WheelBuilder

from bfm_cli.launcher.environment import INTERFACES

BFM = "from bfm_cli.launcher import main; exit(main())"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(folder), versions=["standard"])
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder / "site")
    return folder / "site"


def python(site, code, *arguments):
    """With no compiler on the path, and none of the checkout's variables."""
    variables = {"PYTHONPATH": str(site), "HOME": str(site.parent), "PATH": os.devnull}
    variables["BFM_SENTENCE_MODEL"] = "none"
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, env=variables, cwd=site.parent, capture_output=True, text=True)


def test_it_holds_every_package_and_what_they_read(site):
    sources = [*(package / package.name for package in PACKAGES), ROOT / "training/bfm_training"]
    wanted = {file.relative_to(each.parent) for each in sources for file in files_under(each)}
    for folder in ("models", "config", "launch", "requirements", "fallback", *INTERFACES):
        wanted |= {"bfm_core/share" / file.relative_to(ROOT) for file in files_under(ROOT / folder)}
    held = {file.relative_to(site) for file in files_under(site)}
    assert {file for file in held if not file.parts[0].endswith(".dist-info")} == wanted
    (scripts,) = site.glob("*.dist-info/entry_points.txt")
    assert "bfm = bfm_cli.launcher:main" in scripts.read_text()


def test_the_model_loads_without_ros_or_torch(site):
    code = "import sys; sys.modules.update(rclpy=None, torch=None); import bfm_core\n"
    done = python(site, code + "print(bfm_core.Model.load().folder)")
    assert done.stdout == f"{site}/bfm_core/share/models/g1\n", done.stderr


def test_a_command_without_ros_sets_nothing_up(site):
    shutil.rmtree(site.parent / ".cache", ignore_errors=True)
    assert "turn 90 degrees left" in python(site, BFM, "plan", "turn left").stdout
    refused = python(site, BFM, "test")
    assert (refused.returncode, "in a checkout" in refused.stderr) == (2, True)
    assert not (site.parent / ".cache/bfm/environments").exists()


def test_the_environment_is_in_the_cache_and_sees_our_packages_alone(site):
    code = "from bfm_cli.launcher import Environment\n"
    done = python(site, code + "print(Environment.of_wheel().variables()['PYTHONPATH'])")
    (links,) = (site.parent / ".cache/bfm/environments").glob("*/packages/*")
    assert done.stdout.startswith(f"{links}:"), done.stderr
    assert {link.resolve() for link in links.iterdir()} == set(site.glob("bfm*"))


def test_a_motion_loads_from_the_wheel_and_from_its_environment(site):
    code = "from bfm_cli.launcher import Environment; print(*Environment.of_wheel().sources)"
    links = python(site, code).stdout.strip()
    code = "from bfm_core import Motion, robot; Motion(robot.stand_qpos()).save('a.csv')\n"
    for folder in (site, site.parent / links):
        done = python(site, f"import sys; sys.path[1] = '{folder}'\n{code}Motion.load('a.csv')")
        assert done.returncode == 0, done.stderr
