"""Programs that follow the last release's manual still run. Its `examples/` run in tests/stack."""

import pkgutil
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import yaml
from last_release import blocks, manual, page, unpacked

from bfm_bringup.parameters import declared_parameters, every_node
from bfm_cli.cli import main, parse_arguments
from bfm_controller.encoding import encode
from bfm_controller.messages import read_request
from bfm_core import Model, Motion, robot
from bfm_interfaces.msg import BodyTarget

ROOT = Path(__file__).resolve().parents[2]
# The same calls, for less time and with no Isaac Lab.
SHORTER = {
    "while not behaviour.done:": "for _ in range(3):",
    "seconds=60": "seconds=1",
    "), 20)": "), 1)",
    "), 30)": "), 1)",
    'sim="isaaclab"': 'sim="mujoco"',
}


def commands(text):
    lines = re.findall(
        r"^(?:\w+=\S+ )*(?:\./)?bfm ([^$>|&\n]*)$", "".join(blocks(text, ".*")), re.M
    )
    return [shlex.split(line, comments=True) for line in lines]


@pytest.mark.parametrize(
    "name", ["README", "prompts", "motions", "motion-tokens", "partial-goals", "isaac-lab"]
)
def test_a_pages_python_runs(stored, name):
    stand = robot.stand_qpos()
    Motion(np.tile(stand, (660, 1)), 60).save("dance.csv")
    Motion.load("walk.bfm").resampled(30).save("walk.csv")
    names = {"qpos": stand, "quat": stand[3:7], "q": stand[7:], "dq": np.zeros(29)}
    names |= {"gyro": np.zeros(3), "place": np.zeros(3)}
    code = "\n".join(blocks(page(name), "python"))
    for long, short in SHORTER.items():
        code = code.replace(long, short)
    exec(code, names)
    made = {"motions": "motion", "motion-tokens": "zs", "isaac-lab": "reward"}.get(name, "targets")
    assert np.isfinite(np.asarray(getattr(names[made], "qpos", names[made]))).all()


def test_every_python_name_exists():
    names = set(re.findall(r"`(bfm_(?!zero)\w+(?:\.\w+)+)[`(]", manual()))
    names |= {f"bfm_core.model.{n}.write_bundle" for n in ("wrapping", "bfm_zero")}
    for name in {
        *names,
        "bfm_core.model.packing.pack",
        "bfm_sim.node.main",
        "bfm_training.env.state.State",
    }:
        assert ".isaac" in name or pkgutil.resolve_name(name) is not None


def test_every_command_and_flag_is_understood(stored, capsys):
    assert len(commands(manual())) > 60
    for words in commands(manual()):
        assert parse_arguments(words).run
    for command, flags in stored["flags"].items():
        with pytest.raises(SystemExit):
            parse_arguments([*command.split(), "--help"])
        assert set(flags) <= set(re.findall(r"--[\w-]+", capsys.readouterr().out)), command


def test_the_quick_commands_run(stored, monkeypatch):
    monkeypatch.setenv("BFM_SKILLS", "mine")
    Path("bag").rename("walk")
    quick = r"plan take|skills$|skills (add|remove) tray|report walk"
    chosen = [words for words in commands(manual()) if re.match(quick, " ".join(words))]
    assert [main(words) for words in chosen] == [0] * 5


def filled(message, values):
    """As the `ros2` command does it, which the wheels lack."""
    for name, value in values.items():
        present = getattr(message, name)
        if isinstance(value, dict):
            value = filled(present, value)
        elif isinstance(value, list) and isinstance(value[0], dict):
            value = [filled(BodyTarget(), each) for each in value]
        setattr(message, name, float(value) if isinstance(present, float) else value)
    return message


def test_the_ros_examples_are_sound_requests():
    pattern = r'^ros2 (?:action send_goal|service call) \S+ (\S+) +"(.*)"$'
    examples, model = re.findall(pattern, "".join(blocks(manual(), "sh")), re.M), Model.load()
    assert len(examples) == 7
    for name, text in examples:
        kind = pkgutil.resolve_name(name.replace("/", "."))
        request = filled(
            (kind.Goal if "/action/" in name else kind.Request)(), yaml.safe_load(text)
        )
        if name.endswith("Prompt"):
            assert encode(model, read_request(request))


def declarations(file):
    lines = (" ".join(line.partition("#")[0].split()) for line in file.read_text().splitlines())
    return [line for line in lines if line]


def test_messages_keep_their_fields_and_their_constants():
    for released in unpacked().glob("bfm_interfaces/*/*.*"):
        old, new = map(declarations, (released, ROOT / "src" / released.relative_to(unpacked())))
        assert [line for line in new if line in old or "=" not in line] == old, released.name


def test_every_topic_service_and_parameter_is_still_there(stored):
    """tests/stack compares today's tables with a running stack."""

    def listed(text):
        rows = re.findall(r"^\| (`.*?) \|(.*?)\|", text.partition("## Actions")[0], re.M)
        names = ((re.findall("`(.*?)`", names), kind * ("`" in kind)) for names, kind in rows)
        return {(name, kind) for several, kind in names for name in several}

    assert listed(page("ros-interfaces")) <= listed((ROOT / "docs/ros-interfaces.md").read_text())
    declared = {node.name: declared_parameters(node) for node in every_node()}
    for node, parameters in stored["parameters"].items():
        for name, default in parameters.items():
            assert type(declared[node][name].default) is type(default), f"{node}: {name}"
