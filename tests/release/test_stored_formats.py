"""What the last release stored opens whole. Its training runs are in tests/training."""

import json
from pathlib import Path

import numpy as np
import pytest
from last_release import blocks, page
from rosbags.highlevel import AnyReader
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from bfm_bringup.parameters import check_parameter_file
from bfm_cli.cli import main
from bfm_core import Model, Motion
from bfm_core.generative.parts import read_part
from bfm_core.generative.tokens import Tokeniser
from bfm_core.model.contract import read_contract
from bfm_core.prompts import load_prompt
from bfm_planner.planning import SentencePlanner
from bfm_planner.settings import Settings
from bfm_planner.skills.store import read_entries
from bfm_tools.bags.reader import TYPES, WIRES, Bag
from bfm_tools.bags.types import message_types
from bfm_tools.report.page import Report
from bfm_training.dataset import load_dataset


@pytest.mark.parametrize("name", ["clocked", "tracker", "velocity", "zero"])
def test_a_bundle_keeps_its_hash_and_gives_the_same_targets(stored, name):
    model, walk = Model.load(f"bundles/{name}"), Motion.load("walk.bfm")
    z = model.track(walk)[40] if "motion" in model.prompts else model.velocity(0.4)
    policy, states = model.policy(), zip(walk.qpos, np.array(stored["walk speeds"]), strict=False)
    targets = [policy.step(q[3:7], v[3:6], q[7:], v[6:], z) for q, v in states]
    assert model.hash == stored["bundles"][name]["hash"]
    np.testing.assert_allclose(targets[-1], stored["bundles"][name]["targets"], atol=1e-4)
    assert "reward" not in model.prompts or len(model.bank.z) > 10


def test_a_bundles_part_and_its_skills(stored):
    part = read_part(Model.load("bundles/clocked"), "toy")
    assert (part.settings, part.arrays["table"].tolist()) == ({"rate": 10}, [0, 1, 2, 3])
    entries = read_entries(Path("skills.npz"))
    assert {key: each.compiled.latents.sum() for key, each in entries.items()} == stored["skills"]


def test_a_prompt_and_tokens_mean_the_same_to_the_shipped_model(stored):
    model = Model.load()
    prompt, tokeniser = load_prompt("prompt.json", model), Tokeniser(model)
    assert prompt.description == "a walk"
    np.testing.assert_allclose(
        prompt.latents, model.track(Motion.load("walk.bfm"))[::10], atol=1e-3
    )
    latents = tokeniser.latents(tokeniser.load("tokens.json"))[::20]
    np.testing.assert_allclose(latents, stored["token latents"], atol=1e-3)


def test_a_motion_a_data_set_and_a_skeletons_names(stored):
    (train,), (held_out,) = (load_dataset("dataset", split) for split in ("train", "held_out"))
    for motion in (Motion.load("walk.bfm"), held_out.motion, train.motion.mirrored()):
        np.testing.assert_allclose(motion.qpos, stored["walk"], atol=1e-5)
    assert (train.name, train.mirrored, held_out.weight) == ("walk.mirrored", True, 1.0)
    assert Motion.load("rig.bvh", skeleton="rig.yaml").duration == pytest.approx(1.0, abs=0.05)


def test_a_users_skills_are_understood_and_performed(stored, monkeypatch, capsys):
    Path("skills/low_wave.yaml").write_text(blocks(page("skills"), "yaml")[0])
    monkeypatch.setenv("BFM_SKILLS", str(Path("skills").absolute()))
    planner = SentencePlanner(Settings().with_variables())
    steps = planner.plan("zorble about, then tray, then low idle, then low wave").steps
    assert [step.skill for step in steps] == ["zorble", "tray", "low_idle", "low_wave"]
    assert all(planner.prompts(steps)) and "skipped" not in capsys.readouterr().err


def test_a_contract_and_the_parameter_files(stored):
    Path("contract.yaml").write_text(blocks(page("importing"), "yaml")[0])
    assert read_contract("contract.yaml").kp[[0, 3, 15]].tolist() == [100, 150, 40]
    Path("config/mine.yaml").write_text(blocks(page("integration"), "yaml")[0])
    for name in ("sim", "g1", "mine"):
        check_parameter_file(Path(f"config/{name}.yaml"))


def keys_of(value, path=""):
    if isinstance(value, dict):
        return {key for name, v in value.items() for key in keys_of(v, f"{path}.{name}")} | {path}
    return set().union(*(keys_of(v, path) for v in value)) if isinstance(value, list) else {path}


def test_printed_results_lose_no_key(stored, capsys):
    for line, released in stored["results"].items():
        main(line.split())
        assert keys_of(released) - keys_of(json.loads(capsys.readouterr().out)) == set(), line


def test_a_bag_is_reported_replayed_and_read_as_a_motion(stored, capsys):
    main(["replay", "bag", "--json"])
    replayed, released = json.loads(capsys.readouterr().out), stored["results"]["replay bag --json"]
    assert replayed["controller"]["compared"] >= released["controller"]["compared"] > 100
    (instruction,) = Report(Bag("bag")).events.lanes["instruct"]
    assert "walk forward 0.5 m" in instruction.label
    assert np.linalg.norm(np.ptp(Motion.load("bag").qpos[:, :2], axis=0)) > 0.4


@pytest.mark.parametrize("plugin", ["MCAP", "SQLITE3"])
def test_a_bag_is_read_by_the_definitions_that_it_carries(stored, plugin):
    """As if today's messages had dropped a first field that the bag's have."""
    other, topics = get_typestore(Stores.ROS2_JAZZY), {}
    for file in Path("bfm_interfaces/msg").glob("*.msg"):
        name = f"bfm_interfaces/msg/{file.stem}"
        other.register(get_types_from_msg(f"uint64 gone\n{file.read_text()}", name))
    with (
        AnyReader([Path("bag")]) as reader,
        Writer("other", version=9, storage_plugin=StoragePlugin[plugin]) as writer,
    ):
        for source, time, data in reader.messages():
            if source.topic in ("/robot_state", "/safety_status"):
                if source.id not in topics:
                    kind = source.topic, source.msgtype
                    topics[source.id] = writer.add_connection(*kind, typestore=other)
                writer.write(topics[source.id], time, data[:4] + b"\xff" * 8 + data[4:])
    for topic, field in (("robot_state", "q"), ("safety_status", "reason")):
        ours, theirs = (
            [getattr(record.decoded(), field) for record in Bag(bag).records([topic])]
            for bag in ("bag", "other")
        )
        assert len(ours) and np.array_equal(ours, theirs)


def test_every_message_of_the_bag_is_read_as_it_was_written(stored):
    with AnyReader([Path("bag")]) as reader:
        written = [data for each, _, data in reader.messages() if each.topic[1:] in WIRES | TYPES]
        for name in {each.msgtype for each in reader.connections}:
            assert reader.typestore.hash_rihs01(name) == message_types().hash_rihs01(name)
    records = list(Bag("bag").records([*WIRES, *TYPES]))
    assert sorted(record.data for record in records) == sorted(written)
    assert all(record.decoded() is not None for record in records)
