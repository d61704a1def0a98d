"""The positions behind a strength: those in which peers often go wrong, and the player did not."""

from collections.abc import Iterator
from typing import TypedDict, final

import chess
import numpy as np

from deeppurple.coach.report.summary import GameSummaries
from deeppurple.coach.report.themes import KIND, move_themes, theme_named
from deeppurple.coach.review.records import INACCURACY, moves_of, numbered
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.reviews import load_review

_PLIES_SHOWN = 4


@final
class Escape(TypedDict):
    game: int
    ply: int
    fen: str
    side: str
    last_move: str | None
    label: str
    why: str
    moves: list[str]  # The player's move, and how the game went on.
    rating: int
    scale: str


def escapes(store: Store, games: GameSummaries, theme: str, count: int) -> Iterator[Escape]:
    """Yield the riskiest position on a theme from each of the games that went best on it."""
    counts, is_kind = games.row(theme), theme_named(theme).group == KIND
    for index in np.argsort(counts["errors"] - counts["expected"])[:count]:
        game, side = load_game(store, int(games.ids[index])), bool(games.sides[index])
        if not (review := load_review(store, game.id)):
            continue
        risks = {
            ply: sum(
                chance
                for kind, (chance, _) in review["risks"][ply].items()
                if (theme == kind if is_kind else theme in names)
            )
            for ply, names in move_themes(game, review, side).items()
            if review["losses"][ply] < INACCURACY.loss
        }
        if not any(risks.values()):
            continue
        ply, board = max(risks, key=risks.__getitem__), chess.Board(game.fen)
        for move in moves_of(game.moves[:ply]):
            board.push(move)
        rating = int(games.peer_ratings[index])
        yield {
            "game": game.id,
            "ply": ply,
            "fen": board.fen(),
            "side": chess.COLOR_NAMES[side],
            "last_move": game.moves[ply - 1] if ply else None,
            "label": numbered(board, chess.Move.from_uci(game.moves[ply])),
            "why": f"You found a good move. About {risks[ply]:.0%} of players rated {rating} "
            f"{'make this kind of mistake' if is_kind else 'go wrong'} here.",
            "moves": game.moves[ply : ply + _PLIES_SHOWN],
            "rating": rating,
            "scale": review["scale"],
        }
