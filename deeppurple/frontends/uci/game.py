"""The game behind a UCI session: the engine that the options ask for, its position and search."""

import gc
from dataclasses import replace

from deeppurple.engine.book import Book
from deeppurple.engine.engine import Engine
from deeppurple.engine.levels import FULL, Level, at_rating, level_at, ratings_on
from deeppurple.engine.tablebase import open_tables
from deeppurple.errors import DataError, DeepPurpleError, ModelError
from deeppurple.frontends.uci.go import read_go
from deeppurple.frontends.uci.options import UciSettings
from deeppurple.frontends.uci.output import GuiOutput
from deeppurple.frontends.uci.position import GuiPosition
from deeppurple.frontends.uci.search import RunningSearch
from deeppurple.inference.model import FAST
from deeppurple.places import usable_cores


class UciGame:
    def __init__(self, output: GuiOutput) -> None:
        self.output = output
        self.position = GuiPosition()
        self._starts_anew = False
        self._first_clock: float | None = None
        self._position_is_refused = False
        self._search: RunningSearch | None = None
        self._settings: UciSettings | None = None  # Those that the engine now has.
        self._engine: Engine | None = None  # It is None if the model cannot be loaded.
        self._book: Book | None = None

    @property
    def is_searching(self) -> bool:
        return self._search is not None and not self._search.has_answered

    def prepare(self, settings: UciSettings) -> None:
        """Do whatever is slow about a new game or a change of settings."""
        if self._engine and self._starts_anew:
            self._engine.new_game()
        self._starts_anew = False
        if self._engine and settings == self._settings:
            return
        try:
            self._apply(settings)
        except (DeepPurpleError, OSError, ValueError, RuntimeError) as error:
            self._engine = None
            self.output.remark(f"Model: {error}; there will be no move until it is put right")
        except MemoryError:
            self._engine = None
            self.output.remark(f"Hash: no room for {settings.megabytes} MB; set a smaller one")
        self._settings = settings

    def new_game(self) -> None:
        self._starts_anew, self._first_clock = True, None

    def set_position(self, words: list[str]) -> None:
        if self.is_searching:  # The search keeps the board that it has.
            self.position.board = self.position.board.copy()
        self._position_is_refused = True
        self.position.set(words)
        self._position_is_refused = False

    def go(self, words: list[str], settings: UciSettings, clock_started: float) -> None:
        self.stop()
        self.prepare(settings)
        board = self.position.board
        go = read_go(words, board, self.output.remark)
        if board.fullmove_number == 1:
            self._first_clock = go.limit.clock
        go = replace(go, limit=replace(go.limit, first_clock=self._first_clock))
        if self._position_is_refused:
            self.output.remark("no move, as the last position was refused")
        if self._engine:
            self._engine.book = None if go.infinite else self._book
        engine = None if self._position_is_refused else self._engine
        self._search = RunningSearch(engine, board, go, settings, self.output, clock_started)

    def stop(self) -> None:
        if self._search:
            self._search.stop()

    def ponderhit(self) -> None:
        if self._search:
            self._search.ponderhit()

    def _apply(self, settings: UciSettings) -> None:
        def changed(*names: str) -> bool:
            return not old or any(getattr(old, name) != getattr(settings, name) for name in names)

        old = self._settings if self._engine else None
        if not self._engine or changed("model", "threads", "megabytes"):
            threads = min(settings.threads, usable_cores())
            self._engine = Engine(
                settings.model or FAST, threads=threads, megabytes=settings.megabytes
            )
            old = None
        engine = self._engine
        if changed("syzygy"):
            self._open_tables(engine, settings.syzygy)
        if changed("own_book", "book_file"):
            self._open_book(settings)
        engine.level, engine.human_time = _level(settings), settings.human_time
        engine.parameters.move_overhead = settings.overhead / 1000
        engine.parameters.variety = settings.variety / 100
        engine.configure(settings.parameters)
        try:
            engine.search = settings.search
        except ModelError as error:
            self.output.remark(f"Search: {error}; playing with MCTS")
        if changed("rating", "elo", "limit_strength", "search"):
            engine.warm_up()
            if borrowed := engine.playing_model.describe_borrowing():
                self.output.remark(f"Model: {engine.playing_model.name} borrows its {borrowed}")
            gc.freeze()  # A full collection of all that is now loaded would cost a bullet game.

    def _open_tables(self, engine: Engine, folders: str) -> None:
        engine.use_tables(None)
        try:
            engine.use_tables(open_tables(folders) if folders else None)
        except DataError as error:
            self.output.remark(f"SyzygyPath: {error}; playing without tables")

    def _open_book(self, settings: UciSettings) -> None:
        if self._book:
            self._book.close()
        self._book = None
        if settings.own_book and not settings.book_file:
            self.output.remark("OwnBook: BookFile is empty; playing without a book")
        elif settings.own_book:
            try:
                self._book = Book(settings.book_file)
            except DataError as error:
                self.output.remark(f"BookFile: {error}; playing without a book")


def _level(settings: UciSettings) -> Level:
    if settings.rating:
        return at_rating(max(settings.rating, ratings_on(settings.site)[0]), settings.site)
    return level_at(settings.elo, settings.site) if settings.limit_strength else FULL
