"""The referee for chess: one game at a time, with clocks, faults, adjudication and a PGN."""

import datetime
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn

from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.engine.analysis import Analysis
from deeppurple.engine.engine import Engine
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.inference.model import HUMAN, checksum, open_model
from deeppurple.measure.match import openings
from deeppurple.measure.match.config import EngineConfig, time_control_text
from deeppurple.measure.match.players import CRASH, HANG, ILLEGAL_MOVE, TIME_LOSS, Fault, Watchdog
from deeppurple.measure.match.runner import Forfeit, MatchSetup, Pairing, PlayedGame, Settings

GAMES_FILE = "games.pgn"
ADJUDICATION = "adjudication"

# To adjudicate, both sides must report such scores, in centipawns, for this many plies in a row.
_WON_SCORE, _WON_PLIES = 500, 6
_DRAWN_SCORE, _DRAWN_PLIES, _DRAWN_FROM_MOVE = 15, 16, 40

# The Termination tag, in the words that the PGN standard allows.
_TERMINATIONS = {
    CRASH: "abandoned",
    HANG: "abandoned",
    TIME_LOSS: "time forfeit",
    ILLEGAL_MOVE: "rules infraction",
    ADJUDICATION: ADJUDICATION,
}

_running: dict[str, Watchdog] = {}  # The players of this process. They last from game to game.


class Ruling(NamedTuple):
    winner: chess.Color | None
    ending: str  # A rule's name, ADJUDICATION, or a kind of fault.
    culprit: chess.Color | None = None
    fault: str = ""


@dataclass(frozen=True)
class ChessReferee:
    a: EngineConfig
    b: EngineConfig
    seed: int = 0
    adjudicate: bool = False
    book: Path | None = None
    ending: str | None = None  # Pieces to scatter, such as "KQ-K", instead of a book.
    values: tuple[Mapping[str, int], ...] = ({}, {})  # For A's tunables, and for B's.

    def prepare(self) -> MatchSetup[chess.Board]:
        starts = openings.choose(self.book, self.ending, self.seed)
        settings: Settings = {"game": "chess"}
        for label, config in (("A", self.a), ("B", self.b)):
            player = self.watchdog(label).player
            settings[label] = config.text
            settings[f"{label}'s version"] = player.identity
            if isinstance(player, Engine) and player.level.rating:
                human_nets = open_model(HUMAN).own.values()
                settings[f"{label}'s human nets"] = " ".join(map(checksum, human_nets))
            settings[f"{label}'s pace"] = time_control_text(config.limit)
        settings |= {"seed": self.seed, "openings": starts.identity, "adjudicate": self.adjudicate}
        names = self.a.name, self.b.name
        return MatchSetup(names, settings, starts.boards, GAMES_FILE, self._borrowed_nets())

    def _borrowed_nets(self) -> dict[str, str]:
        return {label: nets for label in "AB" if (nets := self.watchdog(label).borrowed_nets)}

    def batch_size(self, games: int) -> int:
        return 1  # An engine holds the tables of one game.

    def watchdog(self, label: str) -> Watchdog:
        """Return the watchdog of player "A" or "B". The player runs until `close`."""
        if label not in _running:
            _running[label] = Watchdog((self.a if label == "A" else self.b).start)
        return _running[label]

    def close(self) -> None:
        while _running:
            _running.popitem()[1].close()

    def play(self, pairings: list[Pairing[chess.Board]]) -> list[PlayedGame]:
        (pairing,) = pairings
        number, opening = pairing.number, pairing.opening
        a_side = opening.turn == (pairing.seat == 0)
        game, ruling = self._play_game(opening, a_side, self.seed << 32 | number)
        _label(game, number, *((self.a, self.b) if a_side else (self.b, self.a)), ruling)
        for label, nets in self._borrowed_nets().items():
            colour = "White" if a_side == (label == "A") else "Black"
            game.headers[f"{colour}BorrowedNets"] = nets
        fault = None
        if ruling.culprit is not None:
            fault = Forfeit(
                game=number + 1,
                player="A" if ruling.culprit == a_side else "B",
                kind=ruling.ending,
                detail=ruling.fault,
            )
        points = 0.5 if ruling.winner is None else float(ruling.winner == a_side)
        plies = game.end().ply() - opening.ply()
        return [PlayedGame(points, plies, ruling.ending, f"{pgn_text(game)}\n\n", fault)]

    def _play_game(
        self, opening: chess.Board, a_side: chess.Color, seed: int
    ) -> tuple[chess.pgn.Game, Ruling]:
        board, game = opening.copy(), chess.pgn.Game()
        game.setup(opening.root())
        node = game.add_line(opening.move_stack, comment="book") if opening.move_stack else game
        players = {a_side: self.watchdog("A"), not a_side: self.watchdog("B")}
        limits = {a_side: self.a.limit, not a_side: self.b.limit}
        scores: list[int | None] = []  # From White's side.
        try:
            for side, player in players.items():
                player.new_game(2 * seed + side, self.values[side != a_side])
            while not (ruling := self._ruling(board, scores)):
                side, limit = board.turn, limits[board.turn]
                with_clocks = replace(limit, opponent_clock=limits[not side].clock)
                move, analysis = players[side].analyse(board, with_clocks)
                if limit.clock is not None:
                    limits[side] = limit.after(analysis.seconds - limit.increment)
                score = _centipawns(analysis)
                scores.append(score if side or score is None else -score)
                node = node.add_variation(move, comment=_remark(analysis))
                board.push(move)
        except Fault as fault:
            cannot_lose = fault.kind == TIME_LOSS and board.has_insufficient_material(not side)
            ruling = Ruling(None if cannot_lose else not side, fault.kind, side, str(fault))
        return game, ruling

    def _ruling(self, board: chess.Board, scores: list[int | None]) -> Ruling | None:
        return by_rule(board) or (by_agreement(board, scores) if self.adjudicate else None)


def by_rule(board: chess.Board) -> Ruling | None:
    """A draw that could be claimed ends the game as soon as it stands on the board."""
    if not (outcome := outcome_of(board)):
        return None
    ending = outcome.termination.name.lower().replace("_", " ")
    return Ruling(outcome.winner, ending.removeprefix("threefold "))


def by_agreement(board: chess.Board, scores: list[int | None]) -> Ruling | None:
    """Adjudicate a game whose last scores all call it won, or all call it drawn."""

    def last(plies: int) -> list[int]:
        known = [score for score in scores[-plies:] if score is not None]
        return known if len(known) == plies else []

    if (recent := last(_WON_PLIES)) and max(min(recent), -max(recent)) >= _WON_SCORE:
        return Ruling(recent[0] > 0, ADJUDICATION)
    level = (recent := last(_DRAWN_PLIES)) and max(map(abs, recent)) <= _DRAWN_SCORE
    return (
        Ruling(None, ADJUDICATION) if level and board.fullmove_number > _DRAWN_FROM_MOVE else None
    )


def _centipawns(analysis: Analysis) -> int | None:
    """Return the mover's opinion, if it gives one. A mate counts as just enough to adjudicate."""
    if not analysis.lines:
        return None
    best = analysis.lines[0]
    return int(math.copysign(_WON_SCORE, best.mate)) if best.mate else best.centipawns


def _remark(analysis: Analysis) -> str:
    if not analysis.lines:
        return f"{analysis.seconds:.3f}s"
    best = analysis.lines[0]
    opinion = f"{best.centipawns / 100:+.2f}"
    if best.mate:
        opinion = f"{'+' if best.mate > 0 else '-'}M{abs(best.mate)}"
    return f"{opinion} {analysis.seconds:.3f}s"


def _label(
    game: chess.pgn.Game, number: int, white: EngineConfig, black: EngineConfig, ruling: Ruling
) -> None:
    game.headers.update(
        Event="DeepPurple match",
        Date=f"{datetime.date.today():%Y.%m.%d}",
        Round=str(number + 1),
        White=white.name,
        Black=black.name,
        Result={True: "1-0", False: "0-1", None: "1/2-1/2"}[ruling.winner],
    )
    if white.limit == black.limit and white.limit.clock:
        game.headers["TimeControl"] = time_control_text(white.limit)
    game.headers["Termination"] = _TERMINATIONS.get(ruling.ending, "normal")
    if ruling.culprit is not None:
        game.headers["Fault"] = f"{chess.COLOR_NAMES[ruling.culprit]}, {ruling.fault}"
