"""Files that this version wrote, and every later one must open. Never regenerate them."""

import shutil
from pathlib import Path

import chess
import h5py

from deeppurple import Engine, Limit, fit
from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.records import states_of
from deeppurple.corpus.shards.reader import list_shards, read_shard
from deeppurple.games.chess.position import Position
from deeppurple.inference.nnue import load_nnue
from deeppurple.training.core.run import load_checkpoint

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_a_model_plays():
    move = Engine(FIXTURES / "model-v1").play(chess.Board(), Limit(simulations=30))
    assert move in chess.Board().legal_moves


def test_a_checkpoint_resumes_and_a_keras_file_trains_on(tmp_path):
    shards = shutil.copytree(FIXTURES / "shards-v1", tmp_path / "shards")
    value = shutil.copytree(FIXTURES / "model-v1/value", tmp_path / "value")
    before = load_checkpoint(value / "checkpoint.npz")[0]["tally"]["positions"]
    assert (
        fit("value", data=shards, out=value, resume=True, epochs=3)["training"][0]["positions"]
        > before
    )
    policy = FIXTURES / "model-v1/policy"
    card = fit("policy", data=shards, out=tmp_path / "policy", start_from=policy, epochs=1)
    assert len(card["training"]) == 2


def test_a_tactician_plays_and_trains_on(tmp_path):
    shards = shutil.copytree(FIXTURES / "shards-v1", tmp_path / "shards")
    stored = FIXTURES / "tactician-v1"
    card = fit("tactician", data=shards, out=tmp_path / "next", start_from=stored, rate=1e-9)
    assert len(card["training"]) == 2
    assert (load_nnue(tmp_path / "next").rows == load_nnue(stored).rows).all()
    best = Engine(stored).analyse(chess.Board("6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1")).lines[0]
    assert best.mate == 1


def test_a_cache_holds_the_positions_of_its_shards():
    (games,) = read_shard(list_shards(FIXTURES / "shards-v1", "train")[0])
    path = FIXTURES / "cache-v1/positions.h5"
    with h5py.File(path, "r", locking=False) as cache:
        records = Split(cache["train"], path).chunk(0)
    assert list(records["moves"] & 0xFFFF) == list(games.moves)
    fields = Position._fields.index("fullmove_number")
    assert (states_of(records)[games.offsets[:-1], :fields] == games.starts[:, :fields]).all()
