import numpy as np

from deeppurple import Board2Array
from deeppurple.inference.card import Graph, softmax
from deeppurple.inference.model import open_model
from deeppurple.training.core.export import float_graph, int8_graph, load_net
from tests.support import boards_along, random_game


def test_int8_hardly_changes_a_value_nets_scores():
    value = open_model("fast").value
    boards = [board for seed in range(20) for board in boards_along(random_game(seed, 30))]
    planes = Board2Array("rich").batch(boards)
    exact = float_graph(load_net(value.folder, value.card), planes)
    small = int8_graph(exact, planes)
    before, after = (softmax(Graph(one)(planes)["value"]) @ [1, 0, -1] for one in (exact, small))
    assert 0 < np.sqrt(np.mean((after - before) ** 2)) < 0.025
