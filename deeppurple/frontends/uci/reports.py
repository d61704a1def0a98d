"""An Analysis as `info` and `bestmove` lines."""

from collections.abc import Iterator

import chess

from deeppurple.engine.analysis import Analysis, Line


def info_lines(analysis: Analysis, board: chess.Board, show_wdl: bool) -> Iterator[str]:
    if not analysis.lines:
        yield f"info depth 0 score {'mate' if board.is_check() else 'cp'} 0"
    speed = round(analysis.simulations / max(analysis.seconds, 0.001))
    effort = (
        f"nodes {analysis.simulations} nps {speed} hashfull {round(1000 * analysis.fullness)} "
        f"time {round(1000 * analysis.seconds)}"
    )
    for rank, line in enumerate(analysis.lines, 1):
        yield (
            f"info depth {analysis.depth} seldepth {analysis.deepest} multipv {rank} "
            f"score {_score(line, show_wdl)} {effort} pv {' '.join(map(str, line.moves))}"
        )


def bestmove_line(analysis: Analysis) -> str:
    replies = [line.moves[1:2] for line in analysis.lines if line.move == analysis.move]
    ponder = f" ponder {replies[0][0]}" if replies and replies[0] else ""
    return f"bestmove {analysis.move or '(none)'}{ponder}"


def _score(line: Line, show_wdl: bool) -> str:
    score = f"cp {line.centipawns}" if line.mate is None else f"mate {line.mate}"
    if not show_wdl:
        return score
    wins = round(1000 * line.wdl[0])
    losses = min(round(1000 * line.wdl[2]), 1000 - wins)
    return f"{score} wdl {wins} {1000 - wins - losses} {losses}"
