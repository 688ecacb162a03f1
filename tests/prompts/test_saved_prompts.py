import json

import numpy as np
import pytest

from bfm_core import InputError, Model
from bfm_core.prompts import load_prompt, save_prompt, saved


@pytest.fixture(scope="module")
def model():
    return Model.load()


@pytest.fixture
def path(tmp_path, model):
    save_prompt(tmp_path / "stand.json", model, model.stand, "naïve <b>stand</b>")
    return tmp_path / "stand.json"


def test_one_latent_and_a_sequence_come_back(path, model):
    prompt = load_prompt(path, model)
    assert prompt.latents == pytest.approx(model.stand[None], abs=1e-6)
    assert prompt.description == "naïve <b>stand</b>"
    save_prompt(path, model, model.bank.z[:7], replace=True)
    assert load_prompt(path, model).latents == pytest.approx(model.bank.z[:7], abs=1e-5)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_that_an_editor_saved_again_reads_the_same(path, model, encoding):
    before = load_prompt(path, model)
    text = json.dumps(json.loads(path.read_text()), indent=2, ensure_ascii=False)
    path.write_text(text, encoding=encoding, newline="\r\n")
    after = load_prompt(path, model)
    assert np.array_equal(after.latents, before.latents)
    assert after.description == before.description


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            dict.fromkeys(("model_hash", "latent_space"), "0123456789abcdef"),
            "saved for model 0123456789ab",
        ),
        ({"format_version": 2}, "update bfm"),
        ({"format": "other"}, "not a saved prompt"),
        ({"latents": []}, "one or more rows"),
        ({"latents": [[1, 2]]}, "must have shape"),
        ({"latents": [[1], [1, 2]]}, "array of numbers"),
        ({"latents": None}, "one or more rows"),
    ],
)
def test_a_changed_file_is_refused(path, model, change, message):
    path.write_text(json.dumps(json.loads(path.read_text()) | change))
    with pytest.raises(InputError, match=f"stand.json.*{message}"):
        load_prompt(path, model)


@pytest.mark.parametrize("content", [b"", b'{"format": "bfm-pr', b"[" * 10**5, b"\x80\x04\xff"])
def test_a_damaged_file_is_refused(path, model, content):
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        load_prompt(path, model)


def test_a_missing_or_huge_file_is_refused(path, model):
    with pytest.raises(InputError, match="no such file"):
        load_prompt(path.parent, model)
    with path.open("r+b") as file:
        file.truncate(saved.MAX_BYTES + 1)
    with pytest.raises(InputError, match="over the limit"):
        load_prompt(path, model)


def test_a_refused_save_keeps_the_old_file(path, model):
    before = path.read_bytes()
    with pytest.raises(InputError, match="NaN"):
        save_prompt(path, model, model.stand * np.nan)
    with pytest.raises(InputError, match="cannot write"):
        save_prompt(path / "inside.json", model, model.stand)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]
