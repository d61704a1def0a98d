import chess
import numpy as np
import pytest

from deeppurple import ModelError, TrainingError, fit
from deeppurple.corpus.dataset.batches import TD_PLIES, shuffled
from deeppurple.corpus.dataset.cache import open_cache
from deeppurple.corpus.dataset.records import TEACHES_RESULT, records_of_states
from deeppurple.engine.bench import bench
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.features.piece_square import PIECES, PLANE_COUNTS
from deeppurple.inference.model import open_model
from deeppurple.inference.nnue import load_nnue
from deeppurple.inference.stages import read_stages
from deeppurple.places import SHIPPED_MODELS
from deeppurple.training.core.presets import Optimiser
from deeppurple.training.nnue import gradients
from deeppurple.training.nnue import learner as nnue_learner
from deeppurple.training.nnue.examples import LATER, label_examples
from deeppurple.training.nnue.run import TacticianTask


@pytest.mark.parametrize("planes", PLANE_COUNTS)
def test_the_hand_written_gradient_matches_finite_differences(shards, planes):
    with open_cache(shards) as splits:
        records = next(shuffled(splits["train"], TEACHES_RESULT, 200, later=TD_PLIES))
    examples = TacticianTask(planes).examples(records, np.random.default_rng(0))
    examples["signs"][:, LATER] = 0  # The later score is a target: no gradient runs through it.
    learner = nnue_learner.NnueLearner(Optimiser(), PLANE_COUNTS[planes], width=128, seed=0)

    inputs = np.unpackbits(examples["planes"].view(np.uint8), axis=-1, bitorder="little")

    def objective():
        weights = learner.weights.astype(float)
        hidden = (np.tensordot(inputs, weights[:-9], 1) + weights[-9]).clip(0, 1) ** 2
        logits = (hidden * weights[-8 + examples["buckets"]]).sum((2, 3))
        scores = (logits + 115 / 256 * examples["leads"]) * examples["signs"]
        loss = np.logaddexp(0, scores[:, 0]) - examples["score"] * scores[:, 0]
        weighed = np.exp(4 * (scores - scores[:, :1])) * (examples["signs"] != 0)
        return loss.mean() + gradients.RANKING_WEIGHT * np.log(weighed.sum(1)).mean()

    figures, gradient = learner.gradient(examples)
    reported = figures["loss"] + gradients.RANKING_WEIGHT * figures["disorder"]
    assert reported == pytest.approx(objective(), rel=1e-4)
    for rows in (slice(0, 768), slice(768, -8), slice(-9, -8), slice(-8, None)):
        step = np.zeros_like(gradient)
        step[rows] = 1e-3 * np.sign(gradient[rows])
        learner.weights += step
        above = objective()
        learner.weights -= 2 * step
        below = objective()
        learner.weights += step
        assert (above - below) / 2 == pytest.approx((gradient * step).sum(), rel=0.05)


def test_a_label_s_loss_is_that_of_its_own_position_for_its_mover():
    boards = [chess.Board(f"4k3/8/8/8/8/8/8/R3K3 {turn} - - 0 1") for turn in "wb"]
    chances = np.array([[0.8, 0.2, 0], [0, 0.2, 0.8]])
    records = records_of_states(np.array(list(map(state_of, boards))), chances)
    learner = nnue_learner.NnueLearner(Optimiser(), PIECES, 128, seed=0)
    learner.weights[:] = 0  # Which leaves the material: a rook.
    expected = 1 / (1 + np.exp(-5 * 115 / 256))
    loss = -0.9 * np.log(expected) - 0.1 * np.log(1 - expected)
    figures, _ = learner.gradient(label_examples(records, PIECES))
    assert figures == {"loss": pytest.approx(loss, rel=1e-5)}


def test_a_fit_learns_resumes_and_joins_the_model(shards, tmp_path):
    out = tmp_path / "tactician"
    first = fit("tactician", data=shards, out=out, epochs=0.05)
    longer = fit("tactician", data=shards, out=out, epochs=8, resume=True)
    assert longer["figures"]["accuracy"] > first["figures"]["accuracy"] + 0.05
    assert longer["figures"]["move_loss"] < first["figures"]["move_loss"] - 0.1
    for model in (tmp_path, out):
        assert [open_model(model).folder(role) for role in ("value", "tactician")] == [
            SHIPPED_MODELS / "fast/value",
            out,
        ]


def test_a_fit_can_start_from_the_shipped_net(shards, tmp_path):
    fit("tactician", data=shards, out=tmp_path, epochs=0.01, start_from="fast", rate=1e-9)
    assert (load_nnue(tmp_path).rows == open_model("fast").tactician.rows).all()
    ends, shipped_ends = load_nnue(tmp_path).head.ends, open_model("fast").tactician.head.ends
    assert (ends == shipped_ends).mean() > 0.99
    inherited = [stage.log for stage in read_stages(SHIPPED_MODELS / "fast/tactician")]
    assert [stage.log for stage in read_stages(tmp_path)[:-1]] == inherited


def test_a_net_that_gains_threat_inputs_starts_as_it_was(shards, tmp_path):
    options = {"epochs": 0.01, "start_from": tmp_path / "plain", "planes": "threats", "rate": 1e-9}
    fit("tactician", data=shards, out=tmp_path / "plain", epochs=0.5)
    fit("tactician", data=shards, out=tmp_path, **options)
    grown, parent = load_nnue(tmp_path), load_nnue(tmp_path / "plain")
    assert (len(grown.rows), len(parent.rows)) == (3209, 777)
    assert bench(grown, 6)[0] == bench(parent, 6)[0]


def test_flags_for_the_other_nets_are_refused(shards, tmp_path):
    with pytest.raises(TrainingError, match="takes no --teacher"):
        fit("tactician", data=shards, out=tmp_path, teacher="fast")
    with pytest.raises(TrainingError, match="no --planes but threats"):
        fit("tactician", data=shards, out=tmp_path, planes="rich")
    with pytest.raises(TrainingError, match="only a tactician"):
        fit("value", data=shards, out=tmp_path, planes="threats")
    with pytest.raises(ModelError, match="cannot start from a tactician net"):
        fit("value", data=shards, out=tmp_path, start_from=SHIPPED_MODELS / "fast/tactician")
