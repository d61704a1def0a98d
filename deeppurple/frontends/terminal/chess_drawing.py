"""A chess board and the engine's thoughts, as text."""

import os
from typing import TextIO

import chess
import click

from deeppurple.engine.analysis import Analysis, Line

_LIGHT, _DARK, _JUST_MOVED = 180, 137, 143  # Of a terminal's 256 colours.
_INK = {chess.WHITE: 231, chess.BLACK: 16}
_PLIES_SHOWN = 6


def shows_colour(screen: TextIO) -> bool:
    is_unicode = (screen.encoding or "").lower().startswith("utf")
    is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
    return screen.isatty() and is_unicode and not is_plain


def draw(board: chess.Board, bottom: chess.Color, colour: bool = False) -> str:
    """Draw the board. Without `colour`, it is ASCII, with White in capitals."""
    files = range(8) if bottom == chess.WHITE else range(7, -1, -1)
    cell = _coloured if colour else _plain
    rows = [
        f"{rank + 1} " + "".join(cell(board, chess.square(file, rank)) for file in files)
        for rank in reversed(files)
    ]
    rows.append("  " + "".join(f" {chess.FILE_NAMES[file]} " for file in files))
    return "\n".join(row.rstrip() for row in rows)


def thoughts(board: chess.Board, analysis: Analysis) -> str:
    """Return a table of the candidate moves, with the chances turned to White's side."""
    effort = "visits" if analysis.nodes == analysis.simulations else "depth"
    rows = [f"{'move':8}{'prior':>6}{effort:>8}{'White':>7}{'draw':>6}{'Black':>7}  line"]
    for line in analysis.lines:
        white, drawn, black = line.wdl if board.turn == chess.WHITE else line.wdl[::-1]
        rows.append(
            f"{board.san(line.move):8}{line.prior:6.0%}{getattr(line, effort):8}"
            f"{white:7.0%}{drawn:6.0%}{black:7.0%}  {_continuation(board, line)}"
        )
    return "\n".join(rows)


def usual_moves(board: chess.Board, analysis: Analysis, rating: int) -> str:
    shares = ", ".join(f"{board.san(line.move)} {line.prior:.0%}" for line in analysis.lines)
    return f"People rated {rating} would play: {shares}"


def _continuation(board: chess.Board, line: Line) -> str:
    moves = board.variation_san(line.moves[:_PLIES_SHOWN])
    if line.mate is None:
        return moves
    return f"{moves} ({'mate' if line.mate > 0 else 'mated'} in {abs(line.mate)})"


def _plain(board: chess.Board, square: chess.Square) -> str:
    symbol = str(board.piece_at(square) or ".")
    return f"[{symbol}]" if _was_moved(board, square) else f" {symbol} "


def _coloured(board: chess.Board, square: chess.Square) -> str:
    ground = _LIGHT if chess.BB_SQUARES[square] & chess.BB_LIGHT_SQUARES else _DARK
    ground = _JUST_MOVED if _was_moved(board, square) else ground
    if not (piece := board.piece_at(square)):
        return click.style("   ", bg=ground)
    solid = chess.Piece(piece.piece_type, chess.BLACK).unicode_symbol()
    return click.style(f" {solid} ", fg=_INK[piece.color], bg=ground)


def _was_moved(board: chess.Board, square: chess.Square) -> bool:
    return any(square in (move.from_square, move.to_square) for move in board.move_stack[-1:])
