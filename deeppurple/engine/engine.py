"""The public way to play: one object that builds the right Player from a model and a level."""

import functools
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import chess
import chess.syzygy
import numpy as np

from deeppurple.engine.alphabeta.parameters import PARAMETERS, SEARCHES, Parameters
from deeppurple.engine.alphabeta.player import AlphaBetaPlayer
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.book import Book, BookPlayer
from deeppurple.engine.human.model import HumanModel, human_model
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.engine.levels import FULL, Level, at_rating, level_named
from deeppurple.engine.mcts.player import MctsPlayer
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl, Tunable
from deeppurple.engine.tablebase import TablebasePlayer, open_tables
from deeppurple.errors import DeepPurpleError, ModelError
from deeppurple.games.chess.ratings import checked_site
from deeppurple.inference.model import Model, open_model
from deeppurple.limit import Limit


class Engine(Player):
    """Plays one game at a time, and keeps what it has searched from move to move.

    `model` is a shipped name, a model's folder or pack, or a Model that several engines share.
    `search` is "alphabeta", "mcts", or "auto" for alpha-beta whenever the model has an NNUE.
    With a `rating`, or a `level` below full, it plays as people of that rating do.
    `site` names the scale of the `rating`: "lichess" or "chesscom".
    `book` is a Polyglot file, and `syzygy` holds the folders of endgame tables.
    """

    def __init__(
        self,
        model: str | Path | Model = "fast",
        *,
        level: str | Level = FULL,
        threads: int = 1,
        megabytes: int = 128,
        seed: int | None = None,
        search: str = "auto",
        rating: int | None = None,
        site: str = "lichess",
        book: str | Path | None = None,
        syzygy: str | Path | None = None,
    ) -> None:
        self.model = (model if isinstance(model, Model) else open_model(model)).load()
        self.level = level_named(level) if isinstance(level, str) else level
        checked_site(site)
        if rating:
            if self.level != FULL:
                raise DeepPurpleError("give a level or a rating, not both")
            self.level = at_rating(rating, site)
        self.search = search
        self.parameters = Parameters()
        self.human_time = False  # Whether to pause over moves as people of that rating do.
        self.book = Book(book) if book else None
        self._tables = open_tables(str(syzygy)) if syzygy else None
        self._threads, self._megabytes = threads, megabytes
        self._random = np.random.default_rng(seed)
        self._searchers: dict[str, Player] = {}  # Each is built when it is first needed.

    @property
    def search(self) -> str:
        return self._search

    @search.setter
    def search(self, name: str) -> None:
        if name not in SEARCHES:
            raise DeepPurpleError(f"no search {name!r}; choose from {', '.join(SEARCHES)}")
        if name == "alphabeta" and not self.model.tactician:
            raise ModelError("this model has no NNUE; `deeppurple fit tactician` trains one")
        self._search = name

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        """Choose a move, among `only` these if any is legal, and report the best `lines`.

        A search ends early once the result is proven, even with no limit. A limit in simulations
        is spent by MCTS. At a rating, the lines are people's likeliest moves.
        """
        player = self._player(limit)
        if self._tables:
            player = TablebasePlayer(player, self._tables)
        if self.book:
            player = BookPlayer(player, self.book, self._random)
        return player.analyse(board, limit, lines=lines, only=only, watch=watch)

    def probabilities(self, board: chess.Board) -> dict[chess.Move, float]:
        """Return how likely people are to make each legal move, likeliest first.

        At a rating they are people of that rating, and otherwise those whom the policy learnt from.
        """
        if isinstance(player := self._player(), RatedPlayer):
            return player.probabilities(board)
        return self.model.policy.probabilities(board)

    def resigns(self, board: chess.Board) -> bool:
        return self._player().resigns(board)

    def accepts_draw(self, board: chess.Board, colour: chess.Color) -> bool:
        return self._player().accepts_draw(board, colour)

    @property
    def playing_model(self) -> Model:
        """The nets that choose the moves. At a rating they are those of the human model."""
        return self._human.model if self.level.rating else self.model

    @property
    def identity(self) -> str:
        return self.model.identity

    def tunables(self) -> dict[str, Tunable]:
        return {
            name: Tunable(self.parameters[name], parameter.least, parameter.most, parameter.step)
            for name, parameter in PARAMETERS.items()
        }

    def configure(self, values: Mapping[str, int]) -> None:
        self.parameters.update(values)

    def use_tables(self, tables: chess.syzygy.Tablebase | None) -> None:
        self._tables = tables
        for player in self._searchers.values():
            player.use_tables(tables)

    def warm_up(self, limit: Limit = ONE_SECOND) -> None:
        """Load the nets and kernels that a search with such a limit needs, before a clock runs."""
        self._player(limit).warm_up()

    def new_game(self, seed: int | None = None) -> None:
        if seed is not None:  # The players share this generator, so it is changed in place.
            self._random.bit_generator.state = np.random.default_rng(seed).bit_generator.state
        for player in self._searchers.values():
            player.new_game()

    @functools.cached_property
    def _human(self) -> HumanModel:
        return human_model(self.model)

    def _player(self, limit: Limit = ONE_SECOND) -> Player:
        """Return the player that the level, the search and the limit call for."""
        if self.level.rating:
            rating, site, pauses = self.level.rating, self.level.site, self.human_time
            return RatedPlayer(self._human, rating, self._random, pauses, self.parameters, site)
        nnue = self.model.tactician if self.search != "mcts" and limit.simulations is None else None
        name = "alphabeta" if nnue else "mcts"
        if name not in self._searchers:
            size: dict[str, Any] = {"threads": self._threads, "megabytes": self._megabytes}
            policy, parameters, random = self.model.search_policy, self.parameters, self._random
            self._searchers[name] = (
                AlphaBetaPlayer(nnue, parameters, policy=policy, seed=random, **size)
                if nnue
                else MctsPlayer(self.model, parameters, seed=random, **size)
            )
        return self._searchers[name]
