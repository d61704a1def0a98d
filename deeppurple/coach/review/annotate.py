"""A reviewed game as annotated PGN."""

from collections.abc import Sequence

import chess.pgn

from deeppurple.coach.review.people import RATING_STEP
from deeppurple.coach.review.records import (
    MARK_NAMED,
    GoodMove,
    Mistake,
    Review,
    moves_of,
    numbered,
)

_ANNOTATOR = "DeepPurple"
_VERDICTS = range(chess.pgn.NAG_GOOD_MOVE, chess.pgn.NAG_DUBIOUS_MOVE + 1)
_REFUTATION_PLIES = 6


def annotated(game: chess.pgn.Game, review: Review, notes: Sequence[str] = ()) -> chess.pgn.Game:
    """Return a copy of the game, with its own comments, glyphs and variations, and the review's.

    Only its scores are replaced. `notes` end the comments of the moves, in order.
    """
    copy = game.accept(chess.pgn.GameBuilder())
    annotators = [name for name in game.headers.get("Annotator", "").split(", ") if name.strip("?")]
    copy.headers["Annotator"] = ", ".join(dict.fromkeys([*annotators, _ANNOTATOR]))
    mistakes = {mistake["ply"]: mistake for mistake in review["mistakes"] + review["repeats"]}
    good_moves = {move["ply"]: move for move in review["good_moves"]}
    for ply, node in enumerate(list(copy.mainline())):
        words, nag = [], None
        if score := review["scores"][ply + 1]:
            node.set_eval(None)
            words.append(f"[%eval {score.lstrip('+')}]")
        if mistake := mistakes.get(ply):
            words += [f"{mistake['mark'].capitalize()}.", mistake["why"], found_text(mistake)]
            words += _refutation(node, mistake)
            nag = MARK_NAMED[mistake["mark"]].nag
            _add_better_line(node.parent, mistake)
        elif good_move := good_moves.get(ply):
            words += ["Good move.", good_move["why"], found_text(good_move)]
            nag = chess.pgn.NAG_GOOD_MOVE
        nags = [nag] if nag and node.nags.isdisjoint(_VERDICTS) else []
        node.add_line([], comment=" ".join([*words, *notes[ply : ply + 1]]), nags=nags)
    return copy


def found_text(move: Mistake | GoodMove) -> str:
    rating, site = move["rating"], " on Chess.com" if move["scale"] == "chesscom" else ""
    text = f"Found by {move['found']:.0%} at {rating}{site}"
    above = move.get("found_above")
    return f"{text}." if above is None else f"{text}, {above:.0%} at {rating + RATING_STEP}."


def _refutation(node: chess.pgn.ChildNode, mistake: Mistake) -> list[str]:
    """A variation would read as an improvement on the next move, so this goes in the comment."""
    moves = moves_of(mistake["refutation"]["moves"][:_REFUTATION_PLIES])
    return [f"Best play after it: {numbered(node.board(), *moves)}."] if moves else []


def _add_better_line(node: chess.pgn.GameNode, mistake: Mistake) -> None:
    """Add the better line, unless the game's own variations already start with its move."""
    moves = moves_of(mistake["better"]["moves"])
    if not node.has_variation(moves[0]):
        node.add_line(moves, starting_comment="Better:", comment=mistake["score"])
