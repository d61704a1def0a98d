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
import click

from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.engine import Engine
from deeppurple.engine.player import ONE_SECOND
from deeppurple.errors import DataError, RulesError
from deeppurple.files import write_bytes
from deeppurple.frontends.game_settings import GameSettings
from deeppurple.frontends.terminal.chess_drawing import draw, shows_colour, thoughts, usual_moves
from deeppurple.frontends.terminal.chess_moves import typed_move
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.inference.model import Model
from deeppurple.limit import Limit
from deeppurple.text import printable, read_line

HELP = """\
Nf3, g1f3  make a move; O-O castles, e8=Q or e7e8q promotes
moves      list the legal moves
hint       ask the engine, at full strength
undo       take back your last move
fen        print the position
draw       offer a draw
resign     give up the game
quit       stop playing"""

_LONGEST_LINE = 200
_CANDIDATES = 4


@dataclass
class TerminalGame:
    board: chess.Board
    settings: GameSettings
    humans: Collection[chess.Color]
    path: Path | None = None  # Where the game is kept as PGN.
    resigned: bool = False  # By the side to move.
    draw_agreed: bool = False

    def play(self) -> None:
        """Until the game ends or the human leaves."""
        if self.humans:
            say("Type a move (e4, Nf3 or g1f3), or help.")
        try:
            while not self._ending() and self._take_turn():
                # Saving every move survives a closed window. The last save reports a failure.
                with contextlib.suppress(DataError, OSError):
                    self._save()
            if ending := self._ending():
                self._show_board()
                say(f"{ending[1]}: {ending[0]}")
        finally:
            self._save_or_show()

    @functools.cached_property
    def _engine(self) -> Engine:
        """It is not made until it is needed, so that the first prompt comes sooner."""
        engine = self.settings.engine()
        engine.warm_up(self.settings.limit)
        return engine

    def _take_turn(self) -> bool:
        """False if the human leaves."""
        if self.board.turn in self.humans:
            return self._human_turn()
        if not self.humans:
            self._show_board()
        if self.humans and self._engine.resigns(self.board):
            self.resigned = True
            return True
        move = self._think(self._engine, self.settings.limit).move
        assert move is not None
        say(f"DeepPurple plays {self.board.variation_san([move])}")
        self.board.push(move)
        return True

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

    def _human_turn(self) -> bool:
        self._show_board()
        while True:
            say(f"{_name(self.board.turn)}> ", end="")
            try:
                text = read_line(sys.stdin.buffer, _LONGEST_LINE)
                if text is None or not sys.stdin.isatty():
                    say("")  # No Enter key has ended the prompt's line.
                if text is None or text.lower() in ("quit", "exit"):
                    return False
                if self._obey(text):
                    return True
            except (RulesError, DataError) as error:
                say(printable(str(error)))

    def _obey(self, text: str) -> bool:
        """Whether the game has changed."""
        match text.lower():
            case "help" | "?" | "":
                say(HELP)
            case "moves":
                say(" ".join(sorted(map(self.board.san, self.board.legal_moves))))
            case "fen":
                say(self.board.fen())
            case "hint":
                say(f"Hint: {self.board.san(self._hint())}")
            case "undo":
                self._undo()
                return True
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

    def _undo(self) -> None:
        if len(self.board.move_stack) < 2:
            raise RulesError("You have no move to take back.")
        self.board.pop()
        self.board.pop()

    def _show_board(self) -> None:
        bottom = chess.WHITE in self.humans or not self.humans
        say("", draw(self.board, bottom, shows_colour(sys.stdout)))

    def _ending(self) -> tuple[str, str] | None:
        """The result, and the reason for it."""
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


def say(*lines: str, end: str = "\n") -> None:
    """What the terminal cannot show is escaped."""
    encoding = sys.stdout.encoding or "ascii"
    text = "\n".join(lines) + end
    click.echo(text.encode(encoding, "backslashreplace").decode(encoding), nl=False)


def _name(side: chess.Color) -> str:
    return chess.COLOR_NAMES[side].capitalize()
