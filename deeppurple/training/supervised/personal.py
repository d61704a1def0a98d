"""One player's model: `human` fine-tuned on their moves, and their openings as a book."""

import dataclasses
import itertools
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from deeppurple.corpus.book import write_book
from deeppurple.corpus.dataset.cache import Split, open_cache
from deeppurple.corpus.dataset.examples import conditions_of
from deeppurple.corpus.dataset.records import TEACHES_MOVE, starts_game
from deeppurple.corpus.dataset.scoring import GameMean, in_batches
from deeppurple.corpus.shards.reader import SPLITS, list_shards, read_shard
from deeppurple.engine.book import Book
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.repertoire import BOOK
from deeppurple.errors import DataError
from deeppurple.files import locked
from deeppurple.games.chess.features.conditions import on_lichess_scale
from deeppurple.inference.card import Card, save_files
from deeppurple.inference.model import HUMAN
from deeppurple.measure.accuracy import hits_of
from deeppurple.training.core import backend
from deeppurple.training.core.run import Reporter
from deeppurple.training.supervised.fit import fit_in
from deeppurple.training.supervised.keras_run import KerasRun
from deeppurple.training.supervised.spec import FitOptions

_EPOCHS, _MINUTES = 2.0, 5.0
_RATE, _MOVES_FOR_FULL_RATE = 1e-3, 15_000
_BATCH_SIZE = 128
_BOOK_PLIES = 30
_MOST_TRAINING_CHUNKS, _MOST_UNSEEN_CHUNKS = 512, 32  # About 25,000 games, and 1,500.
_MOST_VALIDATED = 1024


def fit_player(options: FitOptions, report: Reporter | None) -> Card:
    """Train on shards made with `--player`. The card's figures say what was gained."""
    data, out = Path(str(options.data)), Path(str(options.out))
    with open_cache(data) as splits:
        moves = splits["train"].counts[TEACHES_MOVE]
    # A few games must move the net only a little, or it overfits them.
    rate = round(_RATE * min(1.0, moves / _MOVES_FOR_FULL_RATE) ** 0.5, 6)
    minutes = options.minutes or _MINUTES
    options = dataclasses.replace(
        options, start_from=HUMAN, epochs=_EPOCHS, minutes=minutes, rate=rate or _RATE
    )
    backend.use_threads(options.threads)
    with locked(out):
        return fit_in(out, "policy", options, _PersonalRun, report)


class _PersonalRun(KerasRun):
    stops_early = False  # The held-out games are too few to both choose a net and measure it.

    def records(self) -> Iterator[np.ndarray]:
        records = _first_chunks(self.train_split, _MOST_TRAINING_CHUNKS)
        own = records[records["flags"] & TEACHES_MOVE != 0]
        random = np.random.default_rng([self.spec.seed, self.tally.step])
        while True:
            yield from in_batches(random.permutation(own), _BATCH_SIZE)

    def hold_out(self, split: Split) -> tuple[np.ndarray, np.ndarray]:
        if self.scored_on != "valid":
            raise DataError(f"{self.spec.data}: too few games to learn a style from; 50 will do")
        records = _first_chunks(split, _MOST_UNSEEN_CHUNKS)
        games, own = np.cumsum(starts_game(records)), records["flags"] & TEACHES_MOVE != 0
        self._games = games[own]
        return records[own][:_MOST_VALIDATED], records[own]

    def export(self) -> Card:
        """The gain is measured with a book of the training games. The saved book has them all."""
        card = super().export()
        files = {name: (self.out / name).read_bytes() for name in card["sha256"]}
        person = HumanModel(self.out)
        with self._book(["train"]) as path, Book(path) as person.repertoire:
            card["figures"] |= self._gain(person)
        ratings = on_lichess_scale(conditions_of(self.scored))[:, 0]
        ratings = ratings[ratings > 0]
        card["likeness"] = {
            "player": card["training"][-1]["data"].get("filters", {}).get("player"),
            "rating": int(np.median(ratings)) if len(ratings) else None,
        }
        with self._book(SPLITS) as path:
            return save_files(self.out, files | {BOOK: path.read_bytes()}, card)

    @contextmanager
    def _book(self, splits: Sequence[str]) -> Iterator[Path]:
        shards = [
            path for name in splits for path in list_shards(self.train_split.path.parent, name)
        ]
        with tempfile.TemporaryDirectory() as folder:
            games = itertools.chain.from_iterable(map(read_shard, shards))
            path = Path(folder, BOOK)
            write_book(games, path, plies=_BOOK_PLIES, min_games=1, by_results=False)
            yield path

    def _gain(self, person: HumanModel) -> dict[str, float | None]:
        before, after = (hits_of(model, self.scored) for model in (HumanModel(), person))
        gain, games = GameMean(), len(np.unique(self._games))
        gain.add(after - before, self._games)
        return {
            "games": games,
            "top1": round(float(after.mean()), 5),
            "top1_before": round(float(before.mean()), 5),
            "top1_gain": round(gain.mean, 5),
            "top1_gain_margin": gain.margin and round(gain.margin, 5),
        }


def _first_chunks(split: Split, most: int) -> np.ndarray:
    return np.concatenate([split.chunk(index) for index in range(min(split.chunks, most))])
