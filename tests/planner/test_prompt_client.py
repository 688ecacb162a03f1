from concurrent.futures import Future
from types import SimpleNamespace

import pytest

from bfm_core import Model
from bfm_planner.navigation.postures import Postures
from bfm_planner.prompt_client import PromptClient
from bfm_planner.skills.step_prompt import StepPrompt
from bfm_ros.lifecycle import Outcome


@pytest.fixture(scope="module")
def model():
    return Model.load()


@pytest.fixture
def client(model):
    sent, lost = [], []

    def send(goal, _):
        sent.append(SimpleNamespace(goal=goal, result=Future(), cancel=lambda: None))
        return sent[-1]

    def end(code):
        sent[-1].result.set_result(SimpleNamespace(error_code=code, message="blocked"))

    prompts = PromptClient(send, lambda: model, lambda code, _: lost.append(code))
    yield SimpleNamespace(play=prompts.play, sent=sent, lost=lost, end=end)
    prompts.release()


def test_a_lean_that_the_guard_stops_gives_way_to_the_stand(model, client):
    client.play(lean := Postures(model).leans[1])
    client.end(Outcome.FAILED)
    client.play(lean)
    assert ["path" in each.goal for each in client.sent] == [True, False] and not client.lost
    client.end(Outcome.FAILED)
    assert client.lost == [Outcome.FAILED]


def test_a_lean_that_is_preempted_ends_the_plan(model, client):
    client.play(Postures(model).leans[1])
    client.end(Outcome.PREEMPTED)
    assert len(client.sent) == 1 and client.lost == [Outcome.PREEMPTED]


def test_any_other_prompt_that_fails_ends_the_plan(model, client):
    client.play(StepPrompt(model.stand[None]))
    client.end(Outcome.FAILED)
    assert len(client.sent) == 1 and client.lost == [Outcome.FAILED]
