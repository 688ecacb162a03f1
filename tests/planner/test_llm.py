"""The language-model backend, against a server of our own on loopback."""

import base64
import io
import json

import numpy as np
import pytest
from fake_servers import completion, language_server
from PIL import Image

from bfm_cli.cli import main
from bfm_core import BfmError, InputError
from bfm_planner.backends.llm import MAX_REPLY, LanguageServer
from bfm_planner.plan import Perform, Stop, Turn, Walk
from bfm_planner.planning import SentencePlanner
from bfm_planner.settings import Settings

WALK = {"do": "walk", "forward": 1, "left": 0}


def steps(*written):
    return completion(json.dumps({"refusal": None, "steps": written}))


def test_a_plan_is_asked_for_with_the_schema_the_key_and_the_image(skills, monkeypatch):
    monkeypatch.setenv("BFM_LLM_API_KEY", "test-key")
    waving = WALK | {"speed": None, "during": {"skill": "wave", "side": "left"}}
    red = np.full((48, 64, 3), [200, 0, 0], np.uint8)
    with language_server(steps(waving, {"do": "turn", "degrees": -45})) as server:
        plan = LanguageServer(server.url, "tiny", 30).plan("come on over", skills, red)
    assert plan.steps == [Walk(1, 0, during=Perform("wave", "left")), Turn(-45)]
    ((path, headers, request),) = server.requests
    assert (path, headers["Authorization"]) == ("/v1/chat/completions", "Bearer test-key")
    assert request["model"] == "tiny"
    assert '"macarena"' in json.dumps(request["response_format"]["json_schema"]["schema"])
    picture, text = request["messages"][-1]["content"]
    sent = Image.open(io.BytesIO(base64.b64decode(picture["image_url"]["url"].split(",")[1])))
    np.testing.assert_allclose(sent, red, atol=5)
    assert text["text"] == "come on over"


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (b"<html>", "not a chat completion"),
        (b"[" * 100_000, "not a chat completion"),
        (b" " * (MAX_REPLY + 1), "over the limit"),
        (completion("Sure! First I would walk."), "not JSON"),
        (completion(json.dumps({"steps": [WALK]}), ending="length"), "cut short"),
        (completion(json.dumps({"refusal": "no wings", "steps": [WALK]})), "no wings"),
        (steps(), "no steps"),
        (steps(WALK, {"do": "fly"}), "does not exist"),
        (steps(WALK | {"up": 2}), "does not exist"),
        (steps(WALK | {"forward": "far"}), "does not exist"),
        (steps(WALK | {"forward": True}), "does not exist"),
        (steps(WALK | {"forward": float("nan")}), "walks nan m"),
        (steps(WALK | {"during": WALK}), "does not exist"),
        (steps({"do": "turn"}), "does not exist"),
        (steps({"do": "perform", "skill": "backflip"}), "no skill 'backflip'"),
        (steps(WALK | {"forward": 500}), "limit is 100 m"),
        (steps(WALK | {"speed": 9}), "limits are"),
        (steps(*[WALK] * 65), "limit is 64 steps"),
    ],
    ids=lambda value: str(value)[:20] if isinstance(value, str) else "",
)
def test_a_nonsensical_reply_gives_no_plan(skills, reply, cause):
    with language_server(reply) as server, pytest.raises(BfmError, match=cause):
        LanguageServer(server.url, "", 30).plan("walk", skills)


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "BFM_LLM_API_KEY"), (400, "400"), (500, "500"), (302, "302")]
)
def test_an_error_is_told_and_a_redirect_is_not_followed(skills, status, cause):
    with language_server(steps(WALK), status) as server, pytest.raises(BfmError, match=cause):
        LanguageServer(server.url, "", 30).plan("walk", skills)
    assert len(server.requests) == 1


def as_a_reasoning_model(request):
    for key in ("max_tokens", "temperature"):
        if key in request:
            return 400, {}, f"Unsupported parameter: '{key}' is not supported with this model."


def as_vllm(request):
    if request.get("model") not in (None, "served"):
        return 404, {}, f"The model `{request['model']}` does not exist."


@pytest.mark.parametrize(
    ("objection", "model", "temperatures"),
    [(as_a_reasoning_model, "o3", [0, None, None]), (as_vllm, "", [0, 0])],
)
def test_a_particular_server_takes_the_request(skills, objection, model, temperatures):
    with language_server(steps(WALK), objection=objection) as server:
        client = LanguageServer(server.url, model, 30)
        assert [client.plan("walk", skills).steps for _ in range(2)] == [[Walk(1, 0)]] * 2
    assert [request.get("temperature") for *_, request in server.requests] == temperatures


def test_a_rate_limit_is_waited_out_but_not_past_the_time_out(skills):
    answers = iter([(429, {}, "slow down"), None, (429, {"Retry-After": "31"}, "come back later")])
    with language_server(steps(WALK), objection=lambda _: next(answers)) as server:
        client = LanguageServer(server.url, "", 30)
        assert client.plan("walk", skills).steps == [Walk(1, 0)]
        with pytest.raises(BfmError, match=r"429.*come back later"):
            client.plan("walk", skills)
    assert len(server.requests) == 3


def test_a_server_that_drips_its_reply_or_has_gone_is_given_up(skills):
    with language_server(None) as server, pytest.raises(BfmError, match="did not answer within"):
        LanguageServer(server.url, "", 0.3).plan("walk", skills)
    with language_server(b"", listening=False) as server, pytest.raises(BfmError, match="reach"):
        LanguageServer(server.url, "", 30).plan("walk", skills)


@pytest.mark.parametrize(
    "url", ["localhost:8080", "ftp://x", "http://", "http://a:b@x", "http://x:y"]
)
def test_a_malformed_address_is_refused_when_it_is_set(url):
    with pytest.raises(InputError, match="http://HOST"):
        LanguageServer(url, "", 1)


def test_a_stop_never_waits_for_the_server():
    with language_server(None) as server:
        assert SentencePlanner(Settings(llm_url=server.url)).plan("stop!").steps == [Stop()]
    assert not server.requests


def test_the_command_line_takes_the_server_from_the_environment(monkeypatch, capsys):
    with language_server(steps(WALK)) as server:
        monkeypatch.setenv("BFM_LLM_URL", server.url)
        assert main(["plan", "mosey along", "--json"]) == 0
        assert json.loads(capsys.readouterr().out) == {"steps": [WALK]}
        monkeypatch.setenv("BFM_LLM_TIMEOUT", "soon")
        assert main(["plan", "mosey along"]) == 2
    assert "Authorization" not in server.requests[0][1]


def test_no_server_has_a_default_address():
    assert not Settings().with_variables().uses_server
