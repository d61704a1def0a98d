import math

import numpy as np
import pytest

from deeppurple.corpus.dataset.cache import open_cache
from deeppurple.training.core.learner import unmasked_policy_objective
from deeppurple.training.core.nets import Attention, BoardWide
from deeppurple.training.core.presets import PRESETS
from deeppurple.training.supervised.fit import rate_share
from deeppurple.training.supervised.keras_run import PolicyTask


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
