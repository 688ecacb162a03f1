"""The transformer over motion tokens, its graph, and the training of it and its adapters."""

import numpy as np
import pytest
import torch
from train_runs import assert_identical, read_log, run_train

from bfm_core import InputError, Model
from bfm_core.generative.behaviour import Situation
from bfm_core.generative.tokens import FollowPath, Generator, Task, generate
from bfm_core.generative.tokens.layout import BRANCHES, LEVELS, PROPRIO, TRANSFORMER
from bfm_core.generative.tokens.task import adapter_names, read_adapter
from bfm_core.generative.tokens.tokeniser import read_tokens_part
from bfm_training.algorithms.tokens.adapter import LoRAWeights
from bfm_training.algorithms.tokens.export import load_networks
from bfm_training.algorithms.tokens.head import TokenHead
from bfm_training.algorithms.tokens.transformer import INPUT_NOISE, TransformerInputs
from bfm_training.env.vec_env import VecEnv
from bfm_training.generative.tokens.lessons import LESSONS, Lesson
from bfm_training.networks.graphs import load_networks as load_policy
from bfm_training.runner.trainer import Trainer
from bfm_training.tasks.path import PATH, random_path


@torch.no_grad()
def test_the_graph_frame_by_frame_samples_what_torch_does_from_the_whole_sequence():
    model, frames = Model.load(), 40
    transformer, graph = load_networks(model)[1], read_tokens_part(model).graphs[TRANSFORMER]
    adapter = read_adapter(model, "path", FollowPath([[1, 0]]))
    torch.manual_seed(0)
    ports = {
        "recent": torch.randint(6, 10, (1, frames, 2, 48)).float(),
        "senses": transformer.proprio_mean + 0.1 * torch.randn(1, frames, PROPRIO),
        "caption": (torch.rand(1, frames, 26) < 0.1).float(),
        "condition": 0.5 * torch.randn(1, frames, FollowPath.SIZE),
        "draws": torch.rand(1, frames, 24),
    }
    memory, stepped = transformer.blank_memory(2).numpy(), []
    for frame in range(frames):
        feed = {name: values[:, frame].numpy() for name, values in ports.items()}
        feed |= {"age": np.float32([frame]), "top_p": np.float32([[0.9]]), "memory": memory}
        feed |= {"caption": feed["caption"].repeat(2, axis=0), "guidance": np.float32([[1, 0]])}
        codes, memory = graph.run(None, feed | adapter)
        stepped.append(codes[0])

    input_noise, age = torch.full((1, frames, 1), INPUT_NOISE), torch.arange(frames)[None]
    inputs = TransformerInputs(ports["recent"], ports["senses"], ports["caption"], input_noise, age)
    branches = LoRAWeights(*(torch.tensor(adapter[name]) for name in BRANCHES))
    context, guess, _ = transformer(
        inputs, transformer.blank_memory(1), branches, ports["condition"]
    )
    whole = transformer.head.sample(context[0], guess[0], ports["draws"][0], torch.tensor(0.9))
    assert np.all(whole.numpy() == stepped, axis=1).mean() > 0.9  # a draw may fall on an edge


@torch.no_grad()
def test_the_head_samples_by_its_own_chances_and_within_the_nucleus():
    torch.manual_seed(0)
    head, count = TokenHead(4, 2), 8000
    head.from_earlier.normal_(0, 0.3)
    head.to_shape.normal_(0, 0.05)
    context, guess = torch.randn(1, 4), torch.full((1, 4), 7.0)
    every = torch.cartesian_prod(*[torch.arange(float(LEVELS))] * 4)
    chances = head.log_prob(context, guess.expand_as(every), every).exp()
    assert chances.sum() == pytest.approx(1, abs=1e-3)

    def sampled(top_p):
        draws = torch.rand(count, 2)
        return head.sample(context.expand(count, -1), guess.expand(count, -1), draws, top_p)

    codes = sampled(torch.tensor(1.0))
    torch.testing.assert_close(codes.mean(dim=0), chances @ every, atol=0.1, rtol=0)
    first = chances.view(LEVELS**2, -1).sum(dim=1)
    pairs = sampled(torch.tensor(0.6))[:, :2].unique(dim=0)
    kept = first[(pairs[:, 0] * LEVELS + pairs[:, 1]).long()]
    assert (
        kept.sum() - kept.min() < 0.6 <= kept.sum() and kept.min() >= first.topk(len(kept))[0][-1]
    )


def test_the_shipped_adapter_adds_under_one_per_cent():
    model = Model.load()
    added = sum(each.size for each in read_adapter(model, "path", FollowPath([[1, 0]])).values())
    assert added < 0.01 * sum(each.numel() for each in load_networks(model)[1].parameters())


def test_training_tokens_and_an_adapter_leaves_what_came_before_unchanged(tmp_path, monkeypatch):
    assert run_train("tokens", "--smoke", "--out", tmp_path / "tokens") == 0
    base = Model.load(tmp_path / "tokens" / "bundle")
    assert base.hash == Model.load().hash and not adapter_names(base)
    with pytest.raises(InputError, match="does not know 'dance'"):  # it saw only its own walks
        Generator(base, "dance")

    export, trained = Trainer.export, []
    monkeypatch.setattr(Trainer, "export", lambda run: trained.append(run.algorithm) or export(run))
    words = ["--from", base.folder, "--set", "name=mine", "--out", tmp_path / "adapter"]
    assert run_train("adapter", "--smoke", *words) == 0
    adapted = Model.load(tmp_path / "adapter" / "bundle")
    assert_identical(trained[0].transformer.state_dict(), load_networks(base)[1].state_dict())
    assert read_tokens_part(adapted).files == read_tokens_part(base).files
    assert read_adapter(adapted, "mine", FollowPath([[1, 0]]))["up"].any()
    generator = Generator(adapted, task=FollowPath([[1, 0]]), adapter="mine")
    assert len(generate(adapted, generator, 0.2)) == 11


def test_the_batch_of_paths_is_the_runtimes_task_and_its_demonstration_follows_them():
    model, frames = Model.load(), 30
    env = VecEnv(PATH, 4, {"model": model}, load_policy(model.folder)[0], auto_reset=False)
    command, rng = env.command, np.random.default_rng(0)
    tasks = [FollowPath(*random_path(rng)) for _ in range(env.count)]
    command.begin(np.random.default_rng(0), slipping=False)
    for _ in range(frames):
        places = torch.cat([env.state.qpos[:, :2], env.state.heading[:, None]], dim=1).numpy()
        expected = [
            t.condition(Situation(*[None] * 5, p)) for t, p in zip(tasks, places, strict=True)
        ]
        np.testing.assert_allclose(command.condition, expected, atol=0.03)
        step = env.step(command.demonstrate()[:, None].expand(-1, 5, -1))
    assert step.reward.mean() > 0.5 and not step.terminated.any()


class Spin(Task):
    NAME, TEXT, SIZE = "spin", "walk", 1

    def condition(self, situation):
        return situation.located()[2:]


class SpinLesson(Lesson):
    TASK = Spin

    def draw(self, rng):
        return Spin()

    def demonstrate(self, task, model):
        return model.velocity(0, 0, 1.0)

    def reward(self, task, features):
        return 0.25


def test_a_lesson_of_ones_own_trains_an_adapter(tmp_path, monkeypatch):
    monkeypatch.setitem(LESSONS, "spin", SpinLesson())
    assert run_train("adapter", "--smoke", "--set", "task=spin", "--out", tmp_path) == 0
    assert read_adapter(Model.load(tmp_path / "bundle"), "spin", Spin())["up"].any()
    assert [line["reward"] for line in read_log(tmp_path)] == [0.25] * 3
