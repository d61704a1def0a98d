"""A game of chess in the terminal."""

import contextlib
import datetime
import functools
import sys
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.pgn

from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.engine import Engine
from deeppurple.engine.player import ONE_SECOND
from deeppurple.errors import DataError, RulesError
from deeppurple.files import write_bytes
from deeppurple.frontends.game_settings import GameSettings
from deeppurple.frontends.terminal.chess_drawing import draw, shows_colour, thoughts, usual_moves
from deeppurple.frontends.terminal.chess_moves import typed_move
from deeppurple.frontends.terminal.loop import TerminalLoop, say
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.inference.model import Model
from deeppurple.limit import Limit

HELP = """\
Nf3, g1f3  make a move; O-O castles, e8=Q or e7e8q promotes
moves      list the legal moves
hint       ask the engine, at full strength
undo       take back your last move
fen        print the position
draw       offer a draw
resign     give up the game
quit       stop playing"""

_CANDIDATES = 4


@dataclass
class TerminalGame(TerminalLoop):
    board: chess.Board
    settings: GameSettings
    humans: Collection[chess.Color]
    path: Path | None = None  # Where the game is kept as PGN.
    resigned: bool = False  # Whether the side to move has resigned.
    draw_agreed: bool = False

    def play(self) -> None:
        """Play until the game ends or the human leaves."""
        if self.humans:
            say("Type a move (e4, Nf3 or g1f3), or help.")
        try:
            self.take_turns()
            if ending := self._ending():
                say(f"{ending[1]}: {ending[0]}")
        finally:
            self._save_or_show()

    @functools.cached_property
    def _engine(self) -> Engine:
        """It is not made until it is needed, so that the first prompt comes sooner."""
        engine = self.settings.engine()
        engine.warm_up(self.settings.limit)
        return engine

    def is_over(self) -> bool:
        return self._ending() is not None

    def human_to_move(self) -> str | None:
        return _name(self.board.turn) if self.board.turn in self.humans else None

    def after_turn(self) -> None:
        """Save every move, in case the window is closed. Only the last save reports a failure."""
        with contextlib.suppress(DataError, OSError):
            self._save()

    def engine_turn(self) -> None:
        if not self.humans:
            say("", self.picture())
        elif self._engine.resigns(self.board):
            self.resigned = True
            return
        move = self._think(self._engine, self.settings.limit).move
        assert move is not None
        say(f"DeepPurple plays {self.board.variation_san([move])}")
        self.board.push(move)

    def _think(self, engine: Engine, limit: Limit) -> Analysis:
        analysis = engine.analyse(self.board, limit, lines=_CANDIDATES)
        if analysis.from_book:
            say("", "From the book.")
        elif engine.level.rating:
            say("", usual_moves(self.board, analysis, engine.level.rating))
        else:
            say("", thoughts(self.board, analysis))
        return analysis

    def _hint(self) -> chess.Move:
        """Hints are at full strength, so against a rated player the shipped engine gives them."""
        if not self.settings.level.rating:
            return self._think(self._engine, self.settings.limit).lines[0].move
        limit = ONE_SECOND if self.settings.limit == Limit() else self.settings.limit
        return self._think(Engine(syzygy=self.settings.syzygy), limit).lines[0].move

    def obey(self, text: str) -> bool:
        match text.lower():
            case "fen":
                say(self.board.fen())
            case "hint":
                say(f"Hint: {self.board.san(self._hint())}")
            case "draw":
                if self._engine.accepts_draw(self.board, not self.board.turn):
                    self.draw_agreed = True
                    return True
                say("DeepPurple declines the draw.")
            case "resign":
                self.resigned = True
                return True
            case _:
                self.board.push(typed_move(self.board, text))
                return True
        return False

    def undo(self) -> None:
        if len(self.board.move_stack) < 2:
            raise RulesError("You have no move to take back.")
        self.board.pop()
        self.board.pop()

    def legal_moves(self) -> list[str]:
        return sorted(map(self.board.san, self.board.legal_moves))

    def picture(self) -> str:
        bottom = chess.WHITE in self.humans or not self.humans
        return draw(self.board, bottom, shows_colour(sys.stdout))

    def help(self) -> str:
        return HELP

    def _ending(self) -> tuple[str, str] | None:
        """Return the result and the reason for it, or None while the game goes on."""
        if self.resigned:
            return "0-1" if self.board.turn else "1-0", f"{_name(self.board.turn)} resigns"
        if self.draw_agreed:
            return "1/2-1/2", "Draw by agreement"
        if not (outcome := outcome_of(self.board)):
            return None
        verdict = "Draw" if outcome.winner is None else f"{_name(outcome.winner)} wins"
        return (
            outcome.result(),
            f"{verdict} by {outcome.termination.name.lower().replace('_', ' ')}",
        )

    def _pgn(self) -> str:
        game, ending = chess.pgn.Game.from_board(self.board), self._ending()
        game.headers["Event"] = "DeepPurple game"
        game.headers["Date"] = datetime.date.today().strftime("%Y.%m.%d")
        for side in chess.COLORS:
            engine = f"DeepPurple ({self.settings.level.name})"
            game.headers[_name(side)] = "Human" if side in self.humans else engine
            if side not in self.humans and self.settings.level.rating:
                game.headers[f"{_name(side)}Elo"] = str(self.settings.level.rating)
        if borrowed := self.settings.model.describe_borrowing():
            game.headers["BorrowedNets"] = borrowed
        game.headers["Result"] = ending[0] if ending else "*"
        return pgn_text(game) + "\n\n"

    def _save(self) -> bool:
        has_begun = self.board.move_stack or self.resigned or self.draw_agreed
        if not self.path or not (has_begun or self.path.exists()):
            return False
        self.path.parent.mkdir(parents=True, exist_ok=True)
        write_bytes(self.path, self._pgn().encode())
        return True

    def _save_or_show(self) -> None:
        try:
            saved = self._save()
        except (DataError, OSError):
            say("", self._pgn(), end="")
            raise
        if saved:
            say(f"Saved {self.path}")


def show_short_game(model: Model, moves: int = 20, simulations: int = 200) -> chess.Board:
    """Let `model` play itself, and print the game with the position that it reaches."""
    settings, board = GameSettings(model, Limit(simulations=simulations)), chess.Board()
    engine = settings.engine()
    while len(board.move_stack) < 2 * moves and not outcome_of(board):
        move = engine.play(board, settings.limit)
        assert move is not None
        board.push(move)
    game = pgn_text(chess.pgn.Game.from_board(board), tags=False)
    say("The engine against itself:", game, "", draw(board, chess.WHITE, shows_colour(sys.stdout)))
    return board


def _name(side: chess.Color) -> str:
    return chess.COLOR_NAMES[side].capitalize()
