"""`bfm import onnx`, on good files and bad ones."""

import json
import re
from pathlib import Path

import numpy as np
import onnx
import pytest
import yaml
from toy_policies import passive_policy

from bfm_controller.encoding import encode
from bfm_controller.latent_trajectory import Request
from bfm_core import InputError, Model, Motion, robot
from bfm_core.model.contract import Contract, read_contract
from bfm_core.model.contract.files import example_names
from bfm_core.model.contract.terms import KINDS
from bfm_core.playback.playable import Intent
from bfm_core.rollout import prompted, roll_out
from bfm_core.simulation import SimulatedRobot


@pytest.fixture
def import_toy(bfm, tmp_path):
    def run(kind="tracker", text=None, encoding="utf-8", out="bundle", **saving):
        graph, content = passive_policy(kind)
        if not (tmp_path / "policy.onnx").exists():
            onnx.save(graph, tmp_path / "policy.onnx", **saving)
        (tmp_path / "c.yaml").write_bytes((text or as_yaml(content)).encode(encoding))
        return bfm(
            "import", "onnx", "policy.onnx", "--contract", "c.yaml", "--out", out, "--replace"
        )

    return run


def as_yaml(content):
    return yaml.safe_dump(content, sort_keys=False)


TRACKER = as_yaml(passive_policy("tracker")[1])


def test_a_tracker_is_imported_and_follows_a_motion(import_toy):
    status, said = import_toy()
    assert status == 0 and "licence: CC0" in said and "prompts: motion\n" in said
    model, qpos = Model.load("bundle"), np.tile(robot.stand_qpos(), (50, 1))
    qpos[:, 7 + 18] = np.linspace(1, 0, 50)
    driver = prompted(model, model.track(Motion(qpos)))
    trace = roll_out(SimulatedRobot(kp=model.kp, kd=model.kd), driver, 75)
    assert not trace.fell and trace.qpos[-1, 7 + 18] == pytest.approx(0, abs=0.1)


def test_a_tracker_asks_for_the_floor_exactly_when_its_reference_is_there(import_toy):
    import_toy()
    model, qpos = Model.load("bundle"), np.tile(robot.stand_qpos(), (4, 1))
    qpos[1:3, 2], qpos[3, 3:7] = [0.45, 0.35], [0.8, 0, 0.6, 0]
    latents = [model.check_latent(z) for z in model.track(Motion(qpos))]
    assert list(map(Intent(model).is_floor_work, latents)) == [False, False, True, True]


def test_a_velocity_is_held_to_the_contracts_limits(import_toy):
    import_toy("velocity")
    model = Model.load("bundle")
    assert model.velocity(-3, 1, 0.5).tolist() == [-0.5, 0, 0.5]
    assert model.check_latent([9, 9, -9]).tolist() == [1, 0, -1]
    assert (
        "limited to [1.0, 0.0, 0.0]" in encode(model, Request("velocity", velocity=(2, 0, 0))).note
    )


@pytest.mark.parametrize(("kind", "takes"), [("tracker", "motion"), ("velocity", "velocity")])
def test_a_prompt_that_the_model_lacks_is_refused_by_name(import_toy, kind, takes):
    import_toy(kind)
    model, stand = Model.load("bundle"), robot.stand_qpos()
    prompts = {
        "motion": (lambda: model.track(Motion(stand)), {"qpos": stand, "fps": 50}),
        "goal": (lambda: model.goal(stand), {"height": 0.6}),
        "velocity": (lambda: model.velocity(0.3), {"velocity": (0.3, 0, 0)}),
        "reward": (lambda: model.reward("crouch-0"), {"reward": "crouch-0"}),
    }
    assert model.prompts == (takes,)
    for prompt in prompts.keys() - {takes}:
        call, fields = prompts[prompt]
        refusal = f"toy {kind} cannot .* lacks {prompt} prompts, and takes only {takes}"
        with pytest.raises(InputError, match=refusal):
            call()
        with pytest.raises(InputError, match=refusal):
            encode(model, Request(prompt, **fields))
    with pytest.raises(InputError, match="lacks goal prompts"):
        encode(model, Request("steer", joints={"left_elbow": 0.0}))
    assert encode(model, Request("stand")).latents.tolist() == [model.stand.tolist()]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (TRACKER.replace("\n", "\r\n"), "utf-8-sig"),
        (TRACKER, "utf-16"),
        (TRACKER + "# 90\N{DEGREE SIGN}\n", "cp1252"),
        (TRACKER.replace("scale: 0.5", "scale: 5e-1"), "utf-8"),
        (yaml.safe_dump(yaml.safe_load(TRACKER), sort_keys=True), "utf-8"),
        (TRACKER.replace("knee: 300", "knee: 300.0"), "utf-8"),
        (json.dumps(yaml.safe_load(TRACKER), indent="\t"), "utf-8"),
    ],
    ids=["windows", "utf-16", "code page", "exponent", "sorted", "point", "json"],
)
def test_a_contract_means_the_same_however_it_is_saved(import_toy, text, encoding):
    assert import_toy(out="plain")[0] == import_toy(text=text, encoding=encoding)[0] == 0
    model, plain = Model.load("bundle"), Model.load("plain")
    assert model.hash == plain.hash and model.kp.tolist() == plain.kp.tolist()


def test_weights_in_a_file_of_their_own_come_along(import_toy, tmp_path):
    apart = {"save_as_external_data": True, "location": "policy.data", "size_threshold": 0}
    assert import_toy(**apart)[0] == 0
    (tmp_path / "policy.data").unlink()
    assert Model.load("bundle").name == "toy tracker"
    status, said = import_toy()
    assert status == 2 and "keeps its weights in another file" in said


def keys_of(content, path=()):
    if isinstance(content, dict | list):
        for key in content if isinstance(content, dict) else range(len(content)):
            yield (*path, key)
            yield from keys_of(content[key], (*path, key))


@pytest.mark.parametrize("name", example_names())
def test_nothing_has_a_default_and_no_value_crashes_the_reader(name):
    whole = json.dumps(read_contract(name).content)
    for *parents, key in keys_of(json.loads(whole)):
        for wrong in ("absent", None, [[]], {"x": 1}, float("nan"), 10**400):
            content = parent = json.loads(whole)
            for step in parents:
                parent = parent[step]
            if wrong != "absent":
                parent[key] = wrong
            elif isinstance(key, int) or key == "axes" or "all" in parent:
                continue
            else:
                del parent[key]
            with pytest.raises(InputError):
                Contract(content)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("format_version: 1", "format_version: 2", "update bfm"),
        ("licence:", "license:", "did you mean `licence`"),
        ("term: gyro", "term: base_lin_vel", "inputs.obs[0].term cannot be 'base_lin_vel'"),
        ("term: gyro", "term: roll_pitch", "takes 3 values, but the contract gives it 2: roll_"),
        ("  obs:", "  observation:", "the graph's are obs (3 values)"),
        ("output: y", "output: actions", "the graph's are y (29 values)"),
        ("control_rate: 50", "control_rate: 100", "control_rate must be 50"),
        ("- motion", "- velocity", "choose from motion, goal"),
        ("knee: 300", "knee: 900", "kp.knee must be a number from 0.1 to 500"),
        ("knee: 300", "knee: 1", "at least 5 for the legs"),
        ("knee: 300", "kneee: 300", "none of its joints"),
        ("  all: 40\n", "", "kp gives no value for left_shoulder_pitch_joint"),
        (
            "  all: 40\n",
            "  left: 9\n  all: 40\n",
            "sets left_hip_pitch_joint by both `hip` and `left`",
        ),
        (
            "scale: 0.5",
            "scale: 0,5",
            "action.scale must be a number from -1e+06 to 1e+06, not '0,5'",
        ),
        ("scale: 0.5", "scale: [1, 2]", "a list of 29, but lists 2"),
        ("joint_order: unitree", "joint_order: [left_knee, left_knee_joint]", "twice"),
        ("joint_order: unitree", "joint_order: no-wrists", "lacks `other_joints`"),
        ("kind: tracker", "kind: tracker\nkind: velocity", 'line 6: found duplicate key "kind"'),
        ("name: toy tracker", "name: !!python/name:os.getcwd ''", "not valid YAML"),
        ("clip: 2", "clip: null", "a number or `none`"),
        ("  all: 40\n", "  <<: {all: 40}\n", "merge keys"),
        ("name: toy tracker", "name: " + "[" * 5000, "nested too deeply"),
        ("name: toy tracker", "name: " + "x" * 70000, "limit of 64 KiB"),
    ],
    ids=lambda value: value[:24],
)
def test_a_wrong_contract_is_refused_with_its_cause(import_toy, tmp_path, old, new, cause):
    assert old in TRACKER
    status, said = import_toy(text=TRACKER.replace(old, new))
    assert status == 2 and cause in said
    assert sorted(path.name for path in tmp_path.iterdir()) == ["c.yaml", "policy.onnx"]


def test_without_a_contract_it_tells_what_the_graph_takes(import_toy, bfm):
    import_toy()
    status, said = bfm("import", "onnx", "policy.onnx")
    assert status == 2 and "takes obs (3 values), and gives y" in said and "wbc-tracker" in said


def test_nothing_is_lost_to_a_bad_graph_or_a_bad_destination(import_toy, tmp_path):
    import_toy()
    before, graph = Model.load("bundle").hash, tmp_path / "policy.onnx"
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "manifest.json").write_text('{"of": "something else"}')
    for out, cause in {
        "notes": "not a bundle",
        ".": "would replace",
        "c.yaml/x": "cannot write",
    }.items():
        status, said = import_toy(out=out)
        assert status == 2 and cause in said
    status, said = import_toy(text=TRACKER.replace("toy tracker", "another"))
    assert status == 2 and "holds the model toy tracker" in said
    assert import_toy()[0] == 0
    (tmp_path / "bundle" / "notes.txt").touch()
    assert "would delete notes.txt" in import_toy()[1]
    graph.write_bytes(graph.read_bytes()[:200])
    status, said = import_toy()
    assert status == 2 and "cut short" in said
    assert Model.load("bundle").hash == before and (tmp_path / "notes" / "manifest.json").exists()


def test_an_edited_manifest_is_refused(import_toy, tmp_path):
    import_toy()
    manifest = tmp_path / "bundle" / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"knee": 300', '"knee": 30'))
    with pytest.raises(InputError, match="not the ones that were exported together"):
        Model.load("bundle")


def test_the_manuals_contract_is_sound_and_it_names_every_term(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "contracts.md").read_text()
    (tmp_path / "c.yaml").write_text(manual.split("```yaml")[1].split("```")[0])
    assert sum(block.width for block in read_contract(tmp_path / "c.yaml").inputs["obs"]) == 154
    for term in (*KINDS["tracker"], *KINDS["velocity"]):
        assert term in manual or re.sub("pelvis|torso", "BODY", term) in manual


@pytest.mark.parametrize("cause", ["draws its actions at random", "only the batch's axis"])
def test_a_graph_that_was_exported_wrongly_is_explained(import_toy, tmp_path, cause):
    model = passive_policy("tracker")[0]
    if "random" in cause:
        model.graph.node[-1].output[0] = "mean"
        model.graph.node.append(onnx.helper.make_node("RandomNormalLike", ["mean"], ["y"]))
    else:
        model.graph.input[0].type.tensor_type.shape.dim[1].dim_param = "width"
    onnx.save(model, tmp_path / "policy.onnx")
    status, said = import_toy()
    assert status == 2 and cause in said
