"""`bfm import bfm-zero` on downloads as people have them."""

import hashlib
import time

import pytest

from bfm_core import InputError, Model
from bfm_core.importing import download
from bfm_core.importing.download import DIGESTS, HARD, SOFT, find_checkpoint
from bfm_core.importing.networks import actor_graph, encoder_graph
from bfm_core.importing.tensors import Tensors

torch = pytest.importorskip("torch")
from zero_checkpoints import HARD_FILE, SOFT_FILE, Networks, save  # noqa: E402

DIGEST = {release: digest for digest, release in DIGESTS.items()}
POINTER = (
    f"version https://git-lfs.github.com/spec/v1\noid sha256:{DIGEST[HARD]}\nsize 3384968272\n"
)


@pytest.fixture
def weights():
    return dict(Networks(8).state_dict())


def write(path, text="weights"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_the_command_says_which_gains_and_why_and_the_licence(bfm, tmp_path, weights):
    save(tmp_path / "BFM Zero" / SOFT_FILE, weights)
    save(tmp_path / "BFM Zero" / HARD_FILE, weights)
    status, said = bfm("import", "bfm-zero", "BFM Zero")
    assert status == 2 and "2 checkpoints" in said and "--checkpoint hard-waist" in said
    status, said = bfm("import", "bfm-zero", "BFM Zero", "--checkpoint", HARD)
    assert status == 0
    assert "hard-waist checkpoint, by the name of its folder" in said and "non-commercial" in said
    assert Model.load("imported/bfm-zero-hard-waist").kp[12:15].tolist() == [300] * 3


@pytest.mark.parametrize(("name", "release"), [(SOFT_FILE, SOFT), (HARD_FILE, HARD)])
def test_any_folder_on_the_way_to_the_file_will_do(tmp_path, monkeypatch, name, release):
    path = write(tmp_path / name)
    for source in (path, *path.parents[:4]):
        assert find_checkpoint(source).release == release
    monkeypatch.chdir(path.parent)
    assert find_checkpoint(type(path)(".")).release == release


def test_the_hubs_cache_tells_by_its_links_and_cannot_be_overruled(tmp_path):
    cache = tmp_path / "models--LeCAR-Lab--BFM-Zero"
    blob = write(cache / "blobs" / DIGEST[HARD])
    for snapshot in ("62b4206d", "0a1b2c3d"):
        link = cache / "snapshots" / snapshot / SOFT_FILE
        link.parent.mkdir(parents=True)
        link.symlink_to(f"../../../../../blobs/{blob.name}")
    assert find_checkpoint(cache).release == HARD
    with pytest.raises(InputError, match="is the hard-waist checkpoint, by the SHA-256"):
        find_checkpoint(cache, SOFT)
    stored = blob.rename(tmp_path / "shared-between-repositories")
    blob.symlink_to(stored)
    assert find_checkpoint(cache).release == HARD
    stored.unlink()
    with pytest.raises(InputError, match=r"is a link to .* which is missing"):
        find_checkpoint(cache)


@pytest.mark.parametrize(("age", "release"), [(0, HARD), (100, SOFT)])
def test_the_note_of_a_download_to_a_folder_counts_until_the_file_changes(tmp_path, age, release):
    write(tmp_path / SOFT_FILE)
    note = f"62b4206d\n{DIGEST[HARD]}\n{time.time() - age}\n"
    write(tmp_path / f".cache/huggingface/download/{SOFT_FILE}.metadata", note)
    assert find_checkpoint(tmp_path).release == release


@pytest.mark.parametrize(
    "names",
    [
        ["weights/model.safetensors"],
        ["model/model.safetensors"],
        [SOFT_FILE, "model/exported/zs_7.pkl"],
    ],
)
def test_gains_are_never_guessed(tmp_path, names):
    for name in names:
        write(tmp_path / name)
    with pytest.raises(InputError, match=r"different gains\. Pass --checkpoint soft-waist"):
        find_checkpoint(tmp_path)
    assert find_checkpoint(tmp_path, HARD).release == HARD


def test_verifying_tells_by_the_whole_file(tmp_path, monkeypatch):
    path = write(tmp_path / "renamed.safetensors")
    with pytest.raises(InputError, match="neither released checkpoint's"):
        find_checkpoint(path, verify=True)
    monkeypatch.setitem(download.DIGESTS, hashlib.sha256(b"weights").hexdigest(), SOFT)
    assert find_checkpoint(path, verify=True).release == SOFT


def test_of_a_clone_the_checkpoint_that_was_pulled_is_taken(tmp_path):
    write(tmp_path / SOFT_FILE)
    write(tmp_path / HARD_FILE, POINTER)
    assert find_checkpoint(tmp_path).release == SOFT
    with pytest.raises(InputError, match="git lfs pull"):
        find_checkpoint(tmp_path, HARD)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        (HARD_FILE, POINTER, "Git LFS pointer"),
        (HARD_FILE, "", "is empty"),
        (HARD_FILE, "<!DOCTYPE html><title>Sign in</title>", "a web page"),
        (HARD_FILE, "Access to this model is restricted.", "not a safetensors file"),
        ("model/exported/FBcprAuxModel.onnx", "graph", "has only the actor"),
        (".cache/huggingface/download/model/x.incomplete", "part", "unfinished"),
        ("notes.txt", "", "holds no model.safetensors"),
    ],
)
def test_a_download_that_went_wrong_is_explained(bfm, tmp_path, name, content, cause):
    write(tmp_path / "hub" / name, content)
    status, said = bfm("import", "bfm-zero", "hub")
    assert status == 2 and cause in said
    assert not (tmp_path / "imported").exists()


@pytest.mark.parametrize("kept", [4, 100, 0.5, 0.9999])
def test_a_file_that_is_cut_short_is_refused(bfm, tmp_path, weights, kept):
    path = save(tmp_path / SOFT_FILE, weights)
    whole = path.read_bytes()
    path.write_bytes(whole[: kept if kept > 1 else int(kept * len(whole))])
    status, said = bfm("import", "bfm-zero", tmp_path)
    assert status == 2 and "cut short" in said


def convert(path, weights):
    tensors = Tensors(save(path / "model.safetensors", weights))
    return encoder_graph(tensors), actor_graph(tensors)


def test_every_tensor_that_is_needed_is_missed_by_name(tmp_path, weights):
    needed = [name for name in weights if "num_batches" not in name]
    assert len(needed) == 58
    for name in needed:
        with pytest.raises(InputError, match=f"lacks the tensor {name}:"):
            convert(tmp_path, {other: weights[other] for other in weights if other != name})


@pytest.mark.parametrize(
    ("name", "tensor", "cause"),
    [
        ("_actor.policy.6.mlp.1.weight", torch.ones(23, 8), r"shape \(23, 8\), not \(29, 8\)"),
        ("_actor.policy.2.mlp.1.weight", torch.zeros(8, 8), "rows of zeros"),
        ("_backward_map.net.0.bias", torch.full((256,), torch.nan), "NaN"),
        ("_actor.embed_s.2.mlp.0.weight", torch.ones(4), "released networks do not have"),
    ],
)
def test_other_or_damaged_weights_are_refused(tmp_path, weights, name, tensor, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        convert(tmp_path, weights | {name: tensor})
