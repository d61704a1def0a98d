"""Files that this version wrote, and every later one must open. Never regenerate them."""

from pathlib import Path

import h5py

from deeppurple.corpus.dataset.cache import Split
from deeppurple.corpus.dataset.records import states_of
from deeppurple.corpus.shards.reader import list_shards, read_shard
from deeppurple.games.chess.position import Position
from deeppurple.training.core.run import Checkpoint, load_checkpoint
from deeppurple.training.supervised.fit import FitTally
from deeppurple.training.supervised.spec import FitSpec

FIXTURES = Path(__file__).parents[2] / "fixtures"


def test_the_checkpoint_of_a_finished_fit_opens():
    checkpoint = load_checkpoint(FIXTURES / "model-v1/value", Checkpoint[FitSpec, FitTally])
    assert (checkpoint.spec.preset_name, checkpoint.spec.epochs) == ("small", 1)
    assert (checkpoint.tally.positions, len(checkpoint.rows)) == (8, 1)


def test_a_cache_holds_the_positions_of_its_shards():
    (games,) = read_shard(list_shards(FIXTURES / "shards-v1", "train")[0])
    path = FIXTURES / "cache-v1/positions.h5"
    with h5py.File(path, "r", locking=False) as cache:
        records = Split(cache["train"], path).chunk(0)
    assert list(records["moves"] & 0xFFFF) == list(games.moves)
    fields = Position._fields.index("fullmove_number")
    assert (states_of(records)[games.offsets[:-1], :fields] == games.starts[:, :fields]).all()
