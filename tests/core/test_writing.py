"""No output replaces a file unasked, and each is whole or absent."""

import os
import resource
from contextlib import contextmanager

import numpy as np
import pytest

from bfm_cli.cli import main
from bfm_core import BfmError, InputError, Model, Motion, rendering, robot
from bfm_core.prompts import save_prompt
from bfm_core.writing import atomic_write, write_file
from bfm_planner.own_skills import remove_skill

STAND = Motion(np.tile(robot.stand_qpos(), (10, 1)), 30.0)


def _save_prompt(path, replace):
    model = Model.load()
    save_prompt(path, model, np.tile(model.stand, (4, 1)), replace=replace)


WRITERS = {
    "a.bfm": lambda path, replace: STAND.save(path, replace=replace),
    "a.npz.gz": lambda path, replace: STAND.save(path, replace=replace),
    "a.json": _save_prompt,
    "a.png": lambda path, replace: rendering.write_contact_sheet(
        path, STAND.qpos[:1], meshes=False, replace=replace
    ),
    "a.mp4": lambda path, replace: rendering.write_video(
        path, STAND.qpos[:3], 25, (96, 96), meshes=False, replace=replace
    ),
}


@contextmanager
def room_for(size):
    before = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)


def contents(folder):
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in folder.rglob("*")}


@pytest.mark.parametrize("name", WRITERS)
def test_a_file_is_replaced_only_when_asked_and_only_whole(name, tmp_path, request):
    if name.endswith(("png", "mp4")):
        request.getfixturevalue("graphics")
    path, write = tmp_path / name, WRITERS[name]
    path.write_bytes(b"mine")
    with pytest.raises(InputError, match="replace=True"):
        write(path, False)
    with pytest.raises(BfmError, match="cannot write"), room_for(500):
        write(path, True)
    assert contents(tmp_path) == {name: b"mine"}
    write(path, True)
    assert list(contents(tmp_path)) == [name] and path.stat().st_size > 500


@pytest.mark.parametrize(
    ("command", "output"),
    [
        ("motion convert in.bfm out.csv", "out.csv"),
        ("motion convert in.bfm out", "out/in.bfm"),
        ("motion convert clips out --jobs 1", "out/in.bfm"),
        ("motion check in.bfm --sheet out.png", "out.png"),
        ("motion check in.bfm --video out.mp4", "out.mp4"),
        ("adapt --height 0.6 --out out.json", "out.json"),
        ("eval standing --quick --out out", "out/eval.json"),
        ("import onnx in.bfm --contract wbc-tracker --out out", "out/manifest.json"),
    ],
)
def test_a_command_refuses_an_output_that_exists(command, output, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    STAND.save("in.bfm")
    STAND.save("clips/in.bfm")
    write_file(output, b"mine")
    before = contents(tmp_path)
    assert main(command.split()) == 2
    assert "--replace" in capsys.readouterr().err and contents(tmp_path) == before
    if "convert" in command:
        assert main([*command.split(), "--replace"]) == 0
        assert len(Motion.load(output)) == len(STAND)


def test_a_script_may_save_the_same_again_or_fill_an_empty_file(tmp_path):
    (tmp_path / "a.bfm.gz").touch()
    STAND.save(tmp_path / "a.bfm.gz")
    STAND.save(tmp_path / "a.bfm.gz")
    assert len(Motion.load(tmp_path / "a.bfm.gz")) == len(STAND)


def test_a_replaced_file_keeps_its_link_and_its_mode(tmp_path):
    write_file(tmp_path / "real", b"old")
    (tmp_path / "real").chmod(0o600)
    (tmp_path / "link").symlink_to("real")
    write_file(tmp_path / "link", b"new", replace=True)
    assert (tmp_path / "link").is_symlink() and (tmp_path / "real").read_bytes() == b"new"
    assert (tmp_path / "real").stat().st_mode & 0o777 == 0o600


def test_no_file_takes_the_place_of_a_folder_or_a_pipe(tmp_path):
    write_file(tmp_path / "folder" / "mine", b"mine")
    os.mkfifo(tmp_path / "pipe")
    for name in ("folder", "pipe"):
        with pytest.raises(InputError, match="cannot write"):
            write_file(tmp_path / name, b"new", replace=True)
    assert contents(tmp_path) == {"folder": False, "folder/mine": b"mine", "pipe": False}


def test_a_folder_is_replaced_whole_or_not_at_all(tmp_path):
    def write(size):
        with atomic_write(tmp_path / "bundle", replace=True) as draft, room_for(500):
            draft.mkdir()
            (draft / "new").write_bytes(bytes(size))

    write_file(tmp_path / "bundle" / "old", b"old")
    with pytest.raises(BfmError, match="File too large"):
        write(1000)
    assert contents(tmp_path) == {"bundle": False, "bundle/old": b"old"}
    write(1)
    assert contents(tmp_path) == {"bundle": False, "bundle/new": b"\0"}


def test_a_skill_that_is_removed_twice_leaves_both_copies(tmp_path, monkeypatch):
    monkeypatch.setenv("BFM_SKILLS", str(tmp_path))
    for text in ("first", "second"):
        (tmp_path / "mine.yaml").write_text(text)
        remove_skill("mine")
    assert sorted(file.read_text() for file in tmp_path.rglob("mine.yaml")) == ["first", "second"]
