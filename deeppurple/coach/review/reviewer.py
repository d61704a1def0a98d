"""From a game to its review."""

import functools
import hashlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from typing import NamedTuple

import chess
import chess.pgn

from deeppurple.coach.review import people
from deeppurple.coach.review.cards import CardWriter
from deeppurple.coach.review.kinds import phase_of
from deeppurple.coach.review.people import shipped_people
from deeppurple.coach.review.records import Mistake, Preview, Review, Risks, is_error, priority
from deeppurple.coach.review.risks import error_factor, risks_in
from deeppurple.coach.review.scan import USUAL, Effort, GameScan, OnSearch, effort_in_nodes
from deeppurple.coach.review.search import Analyst
from deeppurple.engine.alphabeta.player import AlphaBetaPlayer
from deeppurple.engine.player import Player
from deeppurple.engine.tablebase import TablebasePlayer, open_tables
from deeppurple.engine.uci_player import UciPlayer
from deeppurple.inference.card import CARD
from deeppurple.inference.nnue import TACTICIAN, Nnue, load_nnue
from deeppurple.places import SHIPPED_MODELS

RULES_VERSION = 2  # Raise it when the same nets would give another review.
_NNUE = SHIPPED_MODELS / "fast" / TACTICIAN
_MEGABYTES = 16
_REPEAT_PLIES = 4  # The same oversight within the player's next two moves is a repeat.
_ONE_MOVE = effort_in_nodes(9_000, 100_000)

OnPreview = Callable[[Preview], object]


@dataclass(frozen=True)
class Reviewer:
    """Reviews one game at a time. Threads may not share one."""

    analyst: Analyst
    effort: Effort = USUAL

    def review(
        self,
        game: chess.pgn.Game,
        progress: OnSearch = lambda: None,
        preview: OnPreview = lambda _: None,
    ) -> Review:
        """`progress` is called twice for each move in all, and `preview` after the quick pass."""
        return self.explain(game, self.scan(game, progress, preview))

    def scan(
        self,
        game: chess.pgn.Game,
        progress: OnSearch = lambda: None,
        preview: OnPreview = lambda _: None,
    ) -> GameScan:
        scan = GameScan(self.analyst, game.end().board(), self.effort, progress)
        preview(_graph(scan))
        scan.check()
        return scan

    def explain(self, game: chess.pgn.Game, scan: GameScan) -> Review:
        tags, clocks = game.headers, people.clocks_of(game)
        writer = CardWriter(self.analyst, self.effort, tags)
        boards = [move.board for move in scan.moves]
        conditions = [writer.conditions[board.turn] for board in boards]
        shares = people.peer_shares(shipped_people(), boards, conditions)
        ledger, shallow, risks, good_moves = _Ledger(), own_analyst(1), list[Risks](), []
        for ply, move in enumerate(scan.moves):
            factor = error_factor(writer.scale, conditions[ply].rating)
            risks.append(risks_in(shallow, move.board, shares[ply], factor, ledger.counted(ply)))
            if found := writer.mistake(move, ply, clocks[ply]):
                ledger.add(*found)
            elif good_move := writer.good_move(move, ply, shares[ply]):
                good_moves.append(good_move)
        played = [move.played.move for move in scan.moves]
        return {
            **_graph(scan),
            "losses": [round(move.loss, 4) for move in scan.moves],
            "phases": list(map(phase_of, boards)),
            "clocks": clocks,
            "risks": risks,
            "mistakes": sorted(ledger.mistakes, key=priority, reverse=True),
            "repeats": ledger.repeats,
            "good_moves": good_moves,
            "ratings": {chess.COLOR_NAMES[side]: writer.ratings[side] for side in chess.COLORS},
            "scale": writer.scale,
            "likelihoods": people.log_likelihoods(shipped_people(), boards, played, tags),
        }


class _Ledger:
    """Sorts a game's mistakes, which are added in order, into first occurrences and repeats."""

    def __init__(self) -> None:
        self.mistakes, self.repeats = list[Mistake](), list[Mistake]()
        self._firsts: dict[tuple[int, str], Mistake] = {}  # By the ply and the point of each mark.

    def add(self, mistake: Mistake, point: str) -> None:
        first = self._recent(mistake["ply"]).get(point)
        # An inaccuracy that grows into a real error is a new mistake.
        if first and (is_error(first) or not is_error(mistake)):
            first["repeats"].append(mistake["ply"])
            self.repeats.append(mistake)
        else:
            self.mistakes.append(first := mistake)
        self._firsts[mistake["ply"], point] = first

    def counted(self, ply: int) -> set[str]:
        """Return the points that the mover would only be repeating."""
        return {point for point, first in self._recent(ply).items() if is_error(first)}

    def _recent(self, ply: int) -> dict[str, Mistake]:
        plies = range(ply - _REPEAT_PLIES, ply, 2)
        return {point: first for (then, point), first in self._firsts.items() if then in plies}


def _graph(scan: GameScan) -> Preview:
    """Return White's chances and score in each position. A finished game's end has no score."""
    lines = [(move.best, move.board.turn) for move in scan.moves]
    board, played, *_ = scan.moves[-1]
    lines.append((scan.final, not board.turn) if scan.final else (played, board.turn))
    scores = [line.white_score(mover) for line, mover in lines]
    return {
        "chances": [round(line.chances if mover else 1 - line.chances, 3) for line, mover in lines],
        "scores": scores if scan.final else [*scores[:-1], ""],
    }


class Judge(NamedTuple):
    """What a review is made with: our own search or an outside UCI engine, and Syzygy tables."""

    engine: str | None = None  # A command line.
    syzygy: str | None = None  # Folders, separated as in PATH.

    @contextmanager
    def analyst(self, own: Player | None = None) -> Iterator[Analyst]:
        """Start the engine, and stop it afterwards. `own` takes the place of the shipped search."""
        with ExitStack() as stack:
            tables = stack.enter_context(open_tables(self.syzygy)) if self.syzygy else None
            player = own or own_analyst().player
            if self.engine:
                player = stack.enter_context(closing(UciPlayer(self.engine)))
            yield Analyst(TablebasePlayer(player, tables) if tables else player, not self.engine)

    def check(self) -> None:
        """Raise DeepPurpleError now if the engine or the tables cannot be used."""
        if any(self):
            with self.analyst() as analyst:
                analyst.best(chess.Board(), USUAL.quick, [chess.Move(chess.G2, chess.G4)])


OWN_JUDGE = Judge()


def review_game(
    game: chess.pgn.Game,
    judge: Judge = OWN_JUDGE,
    progress: OnSearch = lambda: None,
    preview: OnPreview = lambda _: None,
) -> Review:
    with judge.analyst() as analyst:
        return Reviewer(analyst).review(game, progress, preview)


def judge_move(
    board: chess.Board, move: chess.Move, rating: int = people.USUAL_RATING
) -> Mistake | None:
    """Judge one move of a game in progress, by a player of this Lichess rating."""
    analyst, end = own_analyst(), board.copy()
    end.push(move)
    scan = GameScan(analyst, end, _ONE_MOVE, first=len(board.move_stack))
    scan.check()
    writer = CardWriter(analyst, _ONE_MOVE, {"Site": "lichess.org", "WhiteElo": str(rating)})
    found = writer.mistake(scan.moves[0], len(board.move_stack), None)
    return found[0] if found else None


def shipped_reviewer(effort: Effort = USUAL) -> Reviewer:
    return Reviewer(own_analyst(), effort)


def own_analyst(megabytes: int = _MEGABYTES) -> Analyst:
    return Analyst(AlphaBetaPlayer(_shipped_nnue(), megabytes=megabytes))


@functools.cache
def _shipped_nnue() -> Nnue:
    return load_nnue(_NNUE)


@functools.cache
def review_method() -> str:
    """Name the rules and the nets, so that a stored review is made again when they change."""
    cards = [_NNUE / CARD, *sorted((SHIPPED_MODELS / "human").glob(f"*/{CARD}"))]
    digest = hashlib.sha256(b"".join(card.read_bytes() for card in cards))
    return f"{RULES_VERSION}-{digest.hexdigest()[:12]}"
