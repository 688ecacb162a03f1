"""`bfm run` with no arguments does without vision where that cannot be had."""

import ctypes.util

import pytest

from bfm_cli import single_run
from bfm_cli.cli import main
from bfm_core import rendering


@pytest.fixture
def demonstrate(tmp_path, monkeypatch, capsys):
    """Gives the task that a stack would have been started for, and what the user was told."""

    def run():
        tasks = []
        monkeypatch.setattr(single_run, "run_once", lambda task, *_, **__: tasks.append(task))
        assert main(["run", "--out", str(tmp_path / "run")]) == 0
        return tasks[0], capsys.readouterr().err

    return run


def test_without_the_detector(graphics, demonstrate, tmp_path, monkeypatch):
    monkeypatch.setenv("BFM_DETECTOR_MODEL", str(tmp_path))
    task, told = demonstrate()
    assert not task.seeks
    assert "without vision: there is no config.json" in told


def test_without_gl(demonstrate, monkeypatch):
    monkeypatch.setattr(ctypes.util, "find_library", lambda _: None)
    rendering.graphics_backend.cache_clear()
    task, told = demonstrate()
    assert not task.seeks
    assert "without vision: no OpenGL" in told
