import numpy as np
import onnx
import pytest

from deeppurple import Board2Array
from deeppurple.games.connect4.game import ConnectFour
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.inference.card import Graph, softmax
from deeppurple.inference.nets import Net
from deeppurple.places import SHIPPED_MODELS
from deeppurple.training.core.backend import keras
from deeppurple.training.core.export import HEADS, best_graph, float_graph, int8_graph, load_net
from deeppurple.training.core.nets import policy_net, value_net
from deeppurple.training.core.onnx_writer import written_graph
from deeppurple.training.core.presets import Trunk
from deeppurple.training.custom.net import adapted
from deeppurple.training.selfplay.net import selfplay_net
from tests.support import boards_along, random_game

EVERY_BLOCK = Trunk(32, 3, board_wide=True, attention=True)


@pytest.fixture(scope="module")
def planes():
    boards = [board for seed in range(20) for board in boards_along(random_game(seed, 30))]
    return Board2Array("rich").batch(boards)


@pytest.fixture(scope="module")
def value():
    stored = Net(SHIPPED_MODELS / "fast/value", "value")
    return load_net(stored.folder, stored.card)


@pytest.mark.parametrize(
    "build",
    [
        lambda: policy_net(Board2Array("rated"), EVERY_BLOCK),
        lambda: policy_net(Board2Array("rated", moves=True), Trunk(8, 0)),
        lambda: policy_net(Board2Array("paper"), Trunk(2, 2, plain=True)),
        lambda: value_net(Board2Array("rated"), Trunk(8, 1)),
        lambda: value_net(Board2Array("rich"), Trunk(8, 1), pooled=True),
        lambda: selfplay_net(Quoridor.sized(5), Trunk(8, 2, board_wide=True)),
        lambda: selfplay_net(ConnectFour(), Trunk(8, 1)),
    ],
)
def test_a_written_graph_computes_what_keras_does(build):
    net, random = build(), np.random.default_rng(0)
    net.set_weights([random.normal(0, 0.1, weight.shape) for weight in net.weights])
    heads = {name: head for name, head in net.output.items() if name in HEADS}
    content = written_graph(keras.Model(net.input, heads))
    onnx.checker.check_model(content, full_check=True)
    planes = random.integers(0, 2, (3, *net.input.shape[1:]), np.uint8)
    if planes.shape[-1] > 93:
        planes = Board2Array("rated", moves=True).batch(boards_along(random_game(0, 2)))
    if planes.shape[-1] >= 93:
        planes[..., 80:93] = random.integers(64, 192, (len(planes), 1, 1, 13))
    expected = net.predict_on_batch(planes)
    for name, logits in Graph(content)(planes).items():
        assert logits.std() > 0.01
        assert logits == pytest.approx(expected[name], rel=1e-3, abs=1e-4)


def test_int8_hardly_changes_a_value_nets_scores(value, planes):
    exact = float_graph(value, planes)
    small = int8_graph(exact, planes)
    before, after = (softmax(Graph(both)(planes)["value"]) @ [1, 0, -1] for both in (exact, small))
    assert 0 < np.sqrt(np.mean((after - before) ** 2)) < 0.025
    assert len(small) < len(exact)


@pytest.mark.parametrize(("cost", "precision"), [(0.001, "int8"), (0.05, "float32")])
def test_int8_is_kept_only_if_it_costs_little(value, planes, cost, precision):
    exact = Graph(float_graph(value, planes))(planes)["value"]

    def loss(graph):
        return 1 + cost * (graph(planes)["value"] != exact).any()

    assert best_graph(value, planes[:64], loss)[1] == precision


def test_the_trunk_is_found_in_a_graph_that_keras_exported(planes):
    layers = keras.layers
    stack = [layers.Conv2D(64, 3, padding="same", activation="relu"), layers.Flatten()]
    net, _ = adapted("policy", keras.Sequential([keras.Input((8, 8, 80)), *stack]), None)
    exact = float_graph(net, planes)
    before, after = (Graph(both)(planes)["policy"] for both in (exact, int8_graph(exact, planes)))
    assert 0 < np.abs(after - before).mean() < 0.05 * before.std()
