import chess
import numpy as np
import pytest

from deeppurple import ModelError, TrainingError, fit
from deeppurple.corpus.batches import shuffled
from deeppurple.corpus.cache import open_cache
from deeppurple.corpus.outlooks import LATER, PLAYED
from deeppurple.corpus.records import TEACHES_RESULT
from deeppurple.games.chess.boards import state_of
from deeppurple.games.chess.placements import NOWHERE, placements
from deeppurple.inference.nets import load_nets
from deeppurple.inference.tactician import load_tactician
from deeppurple.places import SHIPPED_MODELS
from deeppurple.training import sparse_learner
from deeppurple.training.presets import Optimiser
from deeppurple.training.tactician import TacticianLesson


def plain_placements(board, colour):
    mirrored = chess.square_file(board.king(colour)) >= 4
    turning = (0 if colour else 56) ^ (7 if mirrored else 0)
    return {
        64 * (piece.piece_type - 1 + 6 * (piece.color != colour)) + (square ^ turning)
        for square, piece in board.piece_map().items()
    }


@pytest.mark.parametrize(
    "fen", [chess.STARTING_FEN, "1k1r4/pp4q1/8/3N4/8/6P1/5PBP/4R1K1 b - - 0 1"]
)
def test_placements_are_as_documented(fen):
    board = chess.Board(fen)
    (views,), _ = placements(state_of(board)[None])
    for view, colour in zip(views, (board.turn, not board.turn), strict=True):
        assert set(view) - {NOWHERE} == plain_placements(board, colour)


def test_the_hand_written_gradient_is_the_slope_of_the_objective(shards):
    with open_cache(shards) as splits:
        records = next(shuffled(splits["train"], TEACHES_RESULT, 200, sequels=True))
    examples = TacticianLesson().examples(records, np.random.default_rng(0))
    examples["signs"][:, LATER] = 0  # Hindsight is a target: no slope runs through it.
    learner = sparse_learner.SparseLearner(Optimiser(), seed=0)

    def objective():
        scores = (learner.forward(examples)[1] * examples["signs"]).astype(float)[:, :LATER]
        sharpened = sparse_learner._ORDER_SHARPNESS * (scores - scores[:, PLAYED, None])
        disorder = np.log((np.exp(sharpened) * (examples["signs"][:, :LATER] != 0)).sum(1)).mean()
        return learner.assess([examples])["loss"] + sparse_learner._ORDER_WEIGHT * disorder

    gradient = np.zeros_like(learner.weights)
    learner.descend(examples, gradient)
    for rows in (slice(0, 768), slice(768, 769), slice(769, None)):
        step = np.zeros_like(gradient)
        step[rows] = 1e-3 * np.sign(gradient[rows])
        learner.weights += step
        above = objective()
        learner.weights -= 2 * step
        below = objective()
        learner.weights += step
        assert (above - below) / 2 == pytest.approx((gradient * step).sum(), rel=0.05)


def test_a_fit_learns_resumes_and_joins_the_model(shards, tmp_path):
    out = tmp_path / "tactician"
    first = fit("tactician", data=shards, out=out, epochs=0.05)
    longer = fit("tactician", data=shards, out=out, epochs=8, resume=True)
    assert longer["figures"]["accuracy"] > first["figures"]["accuracy"] + 0.05
    for model in (tmp_path, out):
        assert [net.folder for net in load_nets(model)][1:] == [SHIPPED_MODELS / "fast/value", out]


def test_a_fit_can_start_from_the_shipped_net(shards, tmp_path):
    fit("tactician", data=shards, out=tmp_path, epochs=0.01, start_from="fast", rate=1e-9)
    assert (load_tactician(tmp_path).rows == load_nets("fast").tactician.rows).all()


def test_flags_for_the_other_nets_are_refused(shards, tmp_path):
    with pytest.raises(TrainingError, match="neither --planes nor --teacher"):
        fit("tactician", data=shards, out=tmp_path, teacher="fast")
    with pytest.raises(ModelError, match="cannot start from a tactician net"):
        fit("value", data=shards, out=tmp_path, start_from=SHIPPED_MODELS / "fast/tactician")
