"""Makes 0d4cbf1.tar.xz: that release's manual and interfaces, and files that its code stored.

Run it with the release's own code, in a checkout of that commit:

    ./bfm exec python /path/to/make_archive.py /path/to/0d4cbf1.tar.xz

The motions are the project's own: a scripted skeleton, and the shipped model's walk.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from rosbags.highlevel import AnyReader

ROOT, OUT = Path.cwd(), Path(sys.argv[1]).resolve()
sys.path += [str(ROOT / "tests" / folder) for folder in ("importing", "motion")]


def bfm(*arguments):
    command = [sys.executable, "-m", "bfm_bringup", *arguments]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def graph(inputs, outputs):
    """Linear, with weights that repeat, so that it packs small."""
    nodes, weights = [helper.make_node("Concat", list(inputs), ["row"], axis=1)], []
    for name, width in outputs.items():
        matrix = np.resize(np.linspace(-0.01, 0.02, 11), (sum(inputs.values()), width))
        weights.append(numpy_helper.from_array(np.float32(matrix), f"{name}_matrix"))
        nodes.append(helper.make_node("MatMul", ["row", f"{name}_matrix"], [name]))
    ports = (
        [helper.make_tensor_value_info(n, TensorProto.FLOAT, ["N", w]) for n, w in each.items()]
        for each in (inputs, outputs)
    )
    made = helper.make_graph(nodes, "toy", *ports, weights)
    opset = [helper.make_opsetid("", 13)]
    return helper.make_model(made, opset_imports=opset, ir_version=8).SerializeToString()


def bundles(model):
    from toy_policies import passive_policy

    from bfm_core import Model
    from bfm_core.generative.parts import write_part
    from bfm_core.model import bfm_zero, packing, wrapping
    from bfm_core.model.bfm_zero import releases
    from bfm_core.model.graphs import open_graph

    qpos, qvel = model.bank.qpos[::400], model.bank.qvel[::400]
    inputs = {"observation": len(model.manifest.known_answers["observation"][0]), "z": 8}
    files = {
        "policy.onnx": graph(inputs, {"targets": 29, "cadence": 1}),
        "encoder.onnx": graph({"features": 77}, {"z": 8}),
    }
    features = {"features": np.ones(77)}
    answers = packing.known_answers(open_graph(files["encoder.onnx"]), features)
    feed = {"observation": np.ones(inputs["observation"]), "z": answers["z"][0]}
    answers = packing.known_answers(open_graph(files["policy.onnx"]), feed) | answers
    grid = np.resize(np.arange(7.0), (3, 3, 3, 8))
    files["prompts.npz"] = packing.npz_bytes(
        stand=np.ones(8), velocity_limits=model.velocity_limits, velocity_latents=grid
    )
    files["bank.npz"] = packing.npz_bytes(qpos=qpos, qvel=qvel, run=np.arange(len(qpos)))
    manifest = replace(model.manifest, name="toy", latent_size=8, known_answers=answers)
    packing.pack(Path("bundles/clocked"), manifest, files, "")
    part = {"toy.onnx": (graph({"x": 2}, {"y": 3}), {"x": np.ones((1, 2), np.float32)})}
    clocked = Model.load("bundles/clocked")
    write_part(clocked.folder / "toy", clocked.hash, {"rate": 10}, part, {"table": np.arange(4)})

    for kind in ("tracker", "velocity"):
        network, contract = passive_policy(kind)
        wrapping.write_bundle(Path("bundles", kind), network.SerializeToString(), contract, "")
    conventions = releases.RELEASES["hard-waist"]
    networks = graph({"x": 465 + 8}, {"y": 29}), graph({"x": 527}, {"z": 8})
    labels = {"name": "toy", "licence": "CC0", "card": "", "bank": (qpos, qvel)}
    bfm_zero.write_bundle(Path("bundles/zero"), *networks, conventions, **labels)


def bag():
    """Of a short walk, without the topics that only other programs read."""
    from bfm_tools.bags.reader import TYPES, WIRES
    from bfm_tools.bags.writer import BagWriter

    bfm("run", "walk forward 0.5 m", "--out", "run", "--no-video")
    writer, topics = BagWriter(Path("bag")), {}
    with AnyReader([Path("run/bag")]) as reader:
        for source, time, data in reader.messages():
            if source.topic[1:] in (*WIRES, *TYPES, "joint_states", "imu"):
                if source.topic not in topics:
                    topics[source.topic] = writer.add_topic(source.topic, source.msgtype, False)
                writer.write(topics[source.topic], time, data)
    writer.close()
    shutil.move("run/summary.json", "summary.json")
    shutil.rmtree("run")


def main():
    from human_rigs import bvh_text, walking

    from bfm_bringup.cli import MODULES
    from bfm_bringup.parameters import declared_parameters, every_node
    from bfm_core import Model, Motion
    from bfm_core.generative.tokens import Tokeniser
    from bfm_core.prompts import save_prompt
    from bfm_core.rollout import prompted, roll_out
    from bfm_core.simulation import SimulatedRobot
    from bfm_planner.skills import store
    from bfm_training.dataset import Clip, build

    for folder in ("docs", "examples", "config", "src/bfm_interfaces"):
        shutil.copytree(ROOT / folder, Path(folder).name, ignore=shutil.ignore_patterns("images"))
    shutil.copy(ROOT / "README.md", "docs")
    shutil.copy(ROOT / "models/g1/README.md", "docs/model.md")

    model = Model.load()
    walk = roll_out(SimulatedRobot(), prompted(model, model.velocity(0.5)), 100)
    motion = Motion(walk.qpos, 50)
    motion.save("walk.bfm")
    save_prompt("prompt.json", model, model.track(motion)[::10], "a walk")
    tokeniser = Tokeniser(model)
    tokeniser.save("tokens.json", tokeniser.tokenise(motion))
    bundles(model)
    bag()

    os.environ["BFM_SKILLS"] = "skills"
    bfm("skills", "add", "zorble", "--motion", "walk.bfm", "--say", "zorble about")
    bfm("skills", "add", "tray", "--pose", "left_elbow=0", "right_elbow=0")
    bfm("skills", "add", "low_idle", "--reward", "still() * height(0.62)", "--seconds", "5")
    entries = dict(list(store.read_entries(model.folder / "skills.npz").items())[:3])
    store.write_entries(Path("skills.npz"), entries)

    Path("rig.bvh").write_text(bvh_text(walking(1.0), rename=lambda name: f"my_{name}"))
    names = {"hip": "UpLeg", "knee": "Leg", "ankle": "Foot", "toe": "ToeBase", "shoulder": "Arm"}
    names |= {"elbow": "ForeArm", "wrist": "Hand"}
    roles = (f"{s.lower()}_{r}: my_{s}{n}\n" for s in ("Left", "Right") for r, n in names.items())
    Path("rig.yaml").write_text("version: 1\n" + "".join(roles))
    clip = Clip("walk", "walk", motion, weight=1.0)
    splits = {"train": [build._mirrored(clip)], "held_out": [clip]}
    build._write(build.Built(splits, {}, []), Path("dataset"))

    expected = {
        "flags": {},
        "parameters": {
            node.name: {name: field.default for name, field in declared_parameters(node).items()}
            for node in every_node()
        },
        "results": {
            "motion check walk.bfm --json": None,
            "replay bag --json": None,
            "eval standing --quick --json": None,
            "plan wave --json": None,
        },
        "bundles": {},
        "skills": {key: entry.take.latents.sum() for key, entry in entries.items()},
        "walk": motion.qpos.round(6).tolist(),
        "token latents": tokeniser.latents(tokeniser.load("tokens.json"))[::20].round(4).tolist(),
    }
    commands = [name for names in MODULES.values() for name in names]
    commands += ["motion check", "motion convert", "import onnx", "import bfm-zero", "train refine"]
    for command in [*commands, "skills add", "skills remove", "skills build"]:
        if command != "exec":
            text = bfm(*command.split(), "--help")
            expected["flags"][command] = sorted(set(re.findall(r"^  (--[\w-]+)", text, re.M)))
    for line in expected["results"]:
        expected["results"][line] = json.loads(bfm(*line.split()))
    for folder in sorted(Path("bundles").iterdir()):
        toy = Model.load(folder)
        z = toy.track(motion)[40] if "motion" in toy.prompts else toy.velocity(0.4)
        policy, states = toy.policy(), zip(walk.qpos[:6], walk.qvel[:6], strict=True)
        targets = [policy.step(q[3:7], v[3:6], q[7:], v[6:], z) for q, v in states]
        expected["bundles"][folder.name] = {"hash": toy.hash, "targets": targets[-1].tolist()}
    expected["walk speeds"] = walk.qvel[:6].tolist()
    Path("expected.json").write_text(json.dumps(expected))


with tempfile.TemporaryDirectory(prefix="bfm-release-") as work:
    os.environ["BFM_HOME"] = f"{work}/home"
    os.mkdir(f"{work}/stored")
    os.chdir(f"{work}/stored")
    main()
    with tarfile.open(OUT, "w:xz") as archive:
        archive.add(".", filter=lambda each: None if "__pycache__" in each.name else each)
