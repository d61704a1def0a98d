"""Make a model folder of what gpu.cnn or gpu.predictor trained. Needs TensorFlow, and no GPU."""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.corpus.dataset.batches import sample
from deeppurple.corpus.dataset.cache import open_cache
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.predictor import FEATURE_COUNT, FEATURES_VERSION
from deeppurple.games.chess.features.planes import ENCODER_VERSION
from deeppurple.inference.metrics import read_log
from deeppurple.inference.model import Card, Graph
from deeppurple.training.core.export import best_graph, float_graph, save_model
from deeppurple.training.core.presets import Preset, Trunk
from deeppurple.training.supervised.tasks import TASKS
from gpu.nets import load_trained

_CALIBRATED, _SCORED = 1024, 20_000


def exported_cnn(net: Any, facts: Card, shards: Path) -> tuple[bytes, Card]:
    """Scored as `fit` would score it: on the human games held out for validation."""
    preset = Preset(Trunk(**facts["net"]["trunk"]), facts["net"]["planes"])
    task = TASKS[facts["kind"]](preset, None)
    with open_cache(shards) as splits:
        planes = task.examples(sample(splits["train"], task.flag, _CALIBRATED))["planes"]
        scored = sample(splits["valid"], task.flag, _SCORED)
    graph, precision = best_graph(net, planes, lambda one: task.score(one, scored)[task.headline])
    encoder = {"version": ENCODER_VERSION, "planes": preset.planes, "history": task.encoder.history}
    figures = {"split": "valid", "positions": len(scored), **task.score(Graph(graph), scored)}
    return graph, {"encoder": encoder, "precision": precision, "figures": figures}


def exported_predictor(net: Any, folder: Path) -> tuple[bytes, Card]:
    features = np.random.default_rng(0).random((8, 30, FEATURE_COUNT), np.float32)
    encoder = {"version": FEATURES_VERSION, "search": HumanModel().lookahead.identity}
    last = read_log(folder).rows[-1]
    figures = {"split": "valid", "top1": last["valid_accuracy"], "loss": last["valid_loss"]}
    card = {"encoder": encoder, "precision": "float32", "figures": figures}
    return float_graph(net, features), card


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--data", type=Path, default="shards")
    options = parser.parse_args()
    net, facts = load_trained(options.folder)
    if facts["kind"] == "predictor":
        graph, found = exported_predictor(net, options.folder)
    else:
        graph, found = exported_cnn(net, facts, options.data)
    card = {"game": "chess", "kind": facts["kind"], "net": facts["net"], **found}
    card |= {"parameters": net.count_params(), "training": facts["training"]}
    print(save_model(options.folder, net, graph, card)["figures"])


if __name__ == "__main__":
    main()
