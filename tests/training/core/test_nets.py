import math
from dataclasses import replace

import numpy as np
import pytest

from deeppurple.corpus.dataset.batches import shuffled
from deeppurple.corpus.dataset.cache import open_cache
from deeppurple.engine.human.predictor import FEATURE_COUNT
from deeppurple.training.core.backend import compute_policy, computing_in, framework
from deeppurple.training.core.learner import Learner, policy_objective, unmasked_policy_objective
from deeppurple.training.core.nets import Attention, BoardWide
from deeppurple.training.core.presets import PRESETS, Optimiser, Trunk
from deeppurple.training.supervised.fit import rate_share
from deeppurple.training.supervised.keras_run import PolicyTask
from deeppurple.training.supervised.predictor import predictor_net
from deeppurple.training.supervised.spec import FitOptions, make_spec


@pytest.mark.parametrize("layers", [3, 5, 13])
def test_the_papers_nets_start_at_the_loss_of_a_blind_guess(shards, layers):
    task = PolicyTask(PRESETS["policy"][f"paper{layers}"], None)
    with open_cache(shards) as splits:
        examples = task.examples(splits["train"].chunk(0)[:128])
    net = task.build()
    loss = unmasked_policy_objective(net(examples["planes"]), examples)["loss"]
    assert float(loss) == pytest.approx(math.log(4096), abs=0.05)
    assert sum(type(layer).__name__ == "Conv2D" for layer in net.layers) == layers


def test_board_wide_is_a_convolution_that_spans_the_board():
    features = np.random.default_rng(0).normal(size=(2, 8, 8, 3)).astype(np.float32)
    layer = BoardWide()
    mixed = layer(features).numpy()
    taps = layer.taps.numpy().reshape(15, 15, 3)
    for rank, file in ((0, 0), (2, 7), (5, 3)):
        expected = (features * taps[7 - rank : 15 - rank, 7 - file : 15 - file]).sum(axis=(1, 2))
        assert mixed[:, rank, file] == pytest.approx(expected, abs=1e-4)


def test_each_head_of_attention_weighs_squares_by_likeness_and_by_step():
    random = np.random.default_rng(0)
    inputs = list(random.normal(0, 0.5, (3, 1, 8, 8, 32)).astype(np.float32))
    layer = Attention()
    layer(inputs)
    layer.biases.assign(random.normal(0, 0.1, layer.biases.shape))
    heard, biases = layer(inputs).numpy()[0], 10 * layer.biases.numpy().reshape(2, 15, 15)
    for head, rank, file in ((0, 0, 0), (1, 2, 7), (1, 5, 3)):
        own = slice(16 * head, 16 * head + 16)
        queries, keys, values = (one[0, ..., own] for one in inputs)
        by_step = biases[head, rank : rank + 8, file : file + 8][::-1, ::-1]
        weights = np.exp(keys @ queries[rank, file] + by_step)
        expected = np.einsum("rf,rfc->c", weights / weights.sum(), values)
        assert heard[rank, file, own] == pytest.approx(expected, abs=1e-4)


def test_the_rate_warms_up_holds_and_ends_with_the_budget():
    shares = [rate_share(step, step / 1000) for step in range(1001)]
    assert shares[0] < 0.05
    assert shares[100] == shares[290] == 1
    assert shares[300:] == sorted(shares[300:], reverse=True)
    assert shares[-1] == 0


def test_a_head_that_lists_the_moves_learns_from_the_logits_that_it_plays_by(shards):
    task = PolicyTask(replace(PRESETS["policy"]["brief"], trunk=Trunk(8, 0)), None)
    with open_cache(shards) as splits:
        examples = task.examples(splits["train"].chunk(0)[:200])
    net, random = task.build(), np.random.default_rng(0)
    net.set_weights([random.normal(0, 0.2, weight.shape) for weight in net.weights])
    outputs = net(examples["planes"])
    listed = policy_objective(outputs, examples)["loss"]
    spread = policy_objective({"policy": outputs["policy"]}, examples)["loss"]
    assert float(listed) == pytest.approx(float(spread), abs=1e-4)


def test_foresight_adds_the_loss_of_a_blind_guess_to_a_new_policys_objective_alone(shards):
    task = PolicyTask(replace(PRESETS["policy"]["brief"], trunk=Trunk(8, 0)), None, is_new=True)
    with open_cache(shards) as splits:
        pairs = next(shuffled(splits["train"], task.flag, 200, later=task.later))
    examples, net = task.examples(pairs, np.random.default_rng(0)), task.build()
    net.set_weights([np.zeros(weight.shape) for weight in net.weights])
    metrics = policy_objective(net(examples["planes"]), examples)
    guesses, coming = np.log(examples["legal"][:, :64].sum(1)), examples["coming"]
    listed = np.where(examples["legal"], examples["actions"], -1)[:, :64]
    plans = (listed[..., None] == coming[:, None, 1::2]).any(1) @ [0.5, 0.35] * guesses
    squares = 0.1 * 2 * (coming > 0).sum(1) * math.log(64)
    assert float(metrics["loss"]) == pytest.approx(guesses.mean(), abs=0.03)
    assert float(metrics["objective"] - metrics["loss"]) == pytest.approx(
        (plans + squares + 1e-4 * guesses**2).mean(), abs=1e-3
    )


@pytest.mark.skipif(compute_policy() == "float32", reason="needs a processor with bfloat16")
@pytest.mark.parametrize("layer", ["block_move", "correction"])
def test_a_bias_that_no_softmax_sees_gets_no_gradient_in_bfloat16(shards, layer):
    """The policy's units are made to be always on. The predictor's last bias is never seen."""
    task = PolicyTask(replace(PRESETS["policy"]["brief"], trunk=Trunk(8, 0)), None)
    with open_cache(shards) as splits:
        examples = task.examples(splits["train"].chunk(0)[:256])
    with computing_in("mixed_bfloat16"):
        net = task.build() if layer == "block_move" else predictor_net(Trunk(8, 1))
    random, bias = np.random.default_rng(0), net.get_layer(layer).bias
    net.set_weights([random.normal(0, 0.2, weight.shape) for weight in net.weights])
    bias.assign(np.full(bias.shape, 20.0))
    if layer == "correction":
        examples["planes"] = random.random((256, 64, FEATURE_COUNT), np.float32)
        examples["actions"] = np.indices(examples["legal"].shape)[1].clip(max=63)

    def measure(batch):
        return {"objective": policy_objective(net(batch["planes"]), batch)["loss"]}

    _, (gradient,) = framework.gradients(measure, examples, [bias], 1)
    assert np.abs(gradient).max() < 1e-4  # A sum in bfloat16 gives over twice this.


@pytest.mark.parametrize("drift", [-300, 300])
def test_logits_that_have_drifted_together_are_pulled_back(shards, drift):
    task = PolicyTask(replace(PRESETS["policy"]["brief"], trunk=Trunk(8, 0)), None)
    with open_cache(shards) as splits:
        examples = task.examples(splits["train"].chunk(0)[:200])
    learner = Learner(task.build, task.objective, Optimiser(rate=0.01))
    offsets = learner.net.get_layer("moves").offsets
    offsets.assign(np.full(offsets.shape, drift, np.float32))

    def mean_logit():
        return np.asarray(learner.net(examples["planes"])["listed"])[:, 0].mean()

    before = mean_logit()
    for _ in range(40):
        learner.learn(examples)
    assert abs(mean_logit()) < abs(before) - 3  # Without the z-loss, it moves by under 1.


@pytest.mark.parametrize(
    ("flags", "width", "depth"),
    [
        ({}, 48, 4),
        ({"minutes": 1}, 32, 2),
        ({"epochs": 0.001}, 32, 2),
        ({"minutes": 120}, 64, 6),
        ({"minutes": 1, "threads": 8}, 48, 4),
        ({"minutes": 1, "width": 16}, 16, 4),
        ({"minutes": 1, "preset": "large"}, 64, 6),
    ],
)
def test_the_default_policy_grows_with_the_budget(flags, width, depth):
    trunk = make_spec("policy", FitOptions(**flags), 100_000_000).preset.trunk
    assert (trunk.width, trunk.depth) == (width, depth)


def test_a_gpu_gets_larger_batches_if_enough_steps_remain():
    def batch_and_rate(on_gpu, **flags):
        spec = make_spec("policy", FitOptions(preset="large", **flags), 10**8, on_gpu=on_gpu)
        return spec.preset.batch_size * spec.batch_multiple, spec.rate

    usual = batch_and_rate(False)
    batch, rate = batch_and_rate(True)
    assert batch == 8 * usual[0]
    assert usual[1] < rate < 2 * usual[1]
    assert batch_and_rate(True, epochs=0.001) == usual
    assert batch_and_rate(True, batch_size=100, rate=0.001) == (100, 0.001)


def test_a_policy_that_has_learnt_for_longer_goes_on_at_a_lower_rate():
    def rate(parent, kind="policy"):
        return make_spec(kind, FitOptions(start_from=parent), 10**8).rate

    assert rate("human") < rate("accurate") < rate("fast") < 0.002
    assert rate("accurate") == pytest.approx(0.0009, abs=0.0001)
    assert rate("accurate", "value") == pytest.approx(0.003)


def test_a_short_fit_of_the_value_net_takes_a_pooled_head_and_smaller_batches():
    short, usual = (make_spec("value", FitOptions(minutes=m), 10**8).preset for m in (1, None))
    assert (short.pooled, usual.pooled) == (True, False)
    assert short.batch_size < usual.batch_size
