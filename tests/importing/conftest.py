import pytest

from bfm_cli.cli import main


@pytest.fixture
def bfm(capsys, tmp_path, monkeypatch):
    """Runs the command in an empty folder, and gives its exit status and all that it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = main([str(argument) for argument in arguments])
        return status, "".join(capsys.readouterr())

    return run
