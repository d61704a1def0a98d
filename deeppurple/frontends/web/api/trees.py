"""A game's variations as a flat list of nodes, since JSON cannot nest as deep as a game is long.

The root comes first. Every other node has the index of an earlier one as its `parent`, and a
`move`. Among siblings, the first continues the line.
"""

from typing import Annotated

import chess
import chess.pgn
from msgspec import Meta, Struct

from deeppurple.corpus.limits import MAX_COMMENT_BYTES, MAX_VARIATION_DEPTH
from deeppurple.frontends.web.api.boards import legal_move
from deeppurple.frontends.web.limits import MAX_CLOCK_SECONDS, MAX_NODES, MAX_PLIES
from deeppurple.frontends.web.messages import ClockSeconds, Json, Refusal

_LAST_NAG = 255

Comment = Annotated[str, Meta(max_length=MAX_COMMENT_BYTES)]


class MoveNode(Struct):
    parent: int = -1
    move: str = ""
    comment: Comment = ""
    intro: Comment = ""  # A comment before the move.
    nags: tuple[Annotated[int, Meta(ge=0, le=_LAST_NAG)], ...] = ()
    clock: ClockSeconds | None = None


Nodes = Annotated[list[MoveNode], Meta(min_length=1, max_length=MAX_NODES + 1)]


def nodes_of(game: chess.pgn.Game) -> list[Json]:
    nodes = [_notes(game)]
    waiting: list[tuple[chess.pgn.GameNode, int, chess.Board, int]] = [(game, 0, game.board(), 0)]
    while waiting:
        node, index, board, ply = waiting.pop()
        if ply > MAX_PLIES:
            raise Refusal(f"a line of this game is longer than {MAX_PLIES} plies")
        for child in node.variations:
            after = board.copy(stack=False)
            name = after.san_and_push(child.move)
            waiting.append((child, len(nodes), after, ply + 1))
            nodes.append({"parent": index, "move": child.move.uci(), "name": name, **_notes(child)})
    return nodes


def game_of(start: chess.Board, nodes: list[MoveNode]) -> chess.pgn.Game:
    game = chess.pgn.Game.from_board(start)
    game.add_line([], comment=nodes[0].comment)
    built: list[tuple[chess.pgn.GameNode, chess.Board, int]] = [(game, start, 0)]
    for index, node in enumerate(nodes[1:], 1):
        if not 0 <= node.parent < index:
            raise Refusal(f"node {index}: parent must be the index of an earlier node")
        parent, before, depth = built[node.parent]
        if (depth := depth + bool(parent.variations)) > MAX_VARIATION_DEPTH:
            raise Refusal(f"variations may nest at most {MAX_VARIATION_DEPTH} deep")
        board = before.copy(stack=False)
        board.push(legal_move(board, node.move, f"node {index}"))
        child = parent.add_variation(
            board.peek(), comment=node.comment, starting_comment=node.intro, nags=node.nags
        )
        if node.clock is not None:
            child.set_clock(node.clock)
        built.append((child, board, depth))
    return game


def _notes(node: chess.pgn.GameNode) -> Json:
    notes: Json = {
        "comment": _comment(node, "comment"),
        "intro": _comment(node, "starting_comment"),
        "nags": sorted(nag for nag in node.nags if 0 <= nag <= _LAST_NAG),
    }
    notes = {name: value for name, value in notes.items() if value}
    clock = node.clock()
    return notes if clock is None or clock > MAX_CLOCK_SECONDS else notes | {"clock": clock}


def _comment(node: chess.pgn.GameNode, name: str) -> str:
    """python-chess 2 has a list of `comments` where version 1 has one `comment`."""
    parts = getattr(node, f"{name}s", None)
    return getattr(node, name, "") if parts is None else " ".join(parts)
