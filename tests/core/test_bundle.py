import json
import shutil
from dataclasses import fields

import pytest

from bfm_core import InputError, Model
from bfm_core.model.bundle import BANK, ENCODER, POLICY, PROMPTS, shipped_folder
from bfm_core.model.manifest import Manifest


@pytest.fixture
def bundle(tmp_path):
    return shutil.copytree(shipped_folder(), tmp_path / "bundle")


def edit_manifest(bundle, change):
    content = json.loads((bundle / "manifest.json").read_text())
    change(content)
    (bundle / "manifest.json").write_text(json.dumps(content))


def test_a_copy_saved_by_a_windows_editor_is_the_same_model(bundle):
    text = (bundle / "manifest.json").read_text().replace("\n", "\r\n")
    (bundle / "manifest.json").write_bytes(text.encode("utf-8-sig"))
    assert Model.load(str(bundle)).hash == Model.load().hash


@pytest.mark.parametrize("name", [POLICY, ENCODER, PROMPTS, BANK, "manifest.json"])
def test_a_truncated_or_missing_file_is_named(bundle, name):
    (bundle / name).write_bytes((bundle / name).read_bytes()[:-40])
    with pytest.raises(InputError, match=name):
        Model.load(bundle)
    (bundle / name).unlink()
    with pytest.raises(InputError, match=name):
        Model.load(bundle)


def test_no_field_has_a_default_or_takes_another_type(bundle):
    whole = (bundle / "manifest.json").read_text()
    for name in (
        field.name for field in fields(Manifest) if field.name not in ("robots", "ancestor")
    ):
        for change in (lambda m, n=name: m.pop(n), lambda m, n=name: m.update({n: [None]})):
            (bundle / "manifest.json").write_text(whole)
            edit_manifest(bundle, change)
            with pytest.raises(InputError, match=name):
                Model.load(bundle)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.update(kp=[2 * kp for kp in m["kp"]]), "gains"),
        (lambda m: m.update(kd=[float("nan")] * 29), "kd"),
        (lambda m: m["joint_names"].reverse(), "joint_names"),
        (lambda m: m.update(control_rate=100.0), "control_rate"),
        (lambda m: m.update(latent_size=3), "latent_size"),
        (lambda m: m.update(format_version=99), "update bfm"),
        (lambda m: m.update(action_scale=0.25), "`action_scale` is an unknown key"),
        (lambda m: m["known_answers"]["targets"][0].reverse(), "misses .* known answers"),
        (lambda m: m.update(robots=[{"hands": "claw"}]), r"robots\[0\].hands.*dex3.*claw"),
        (lambda m: m["known_answers"].clear(), "known answers"),
    ],
)
def test_an_edited_contract_is_refused(bundle, change, cause):
    edit_manifest(bundle, change)
    with pytest.raises(InputError, match=cause):
        Model.load(bundle)


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"no model bundle at .*absent"):
        Model.load(tmp_path / "absent")
