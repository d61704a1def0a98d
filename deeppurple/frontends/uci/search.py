"""One `go`, from its start on a thread, through its `info` lines, to its `bestmove`."""

import threading
import time
from collections.abc import Iterator

import chess

from deeppurple.engine.analysis import Analysis, Line
from deeppurple.engine.engine import Engine
from deeppurple.engine.player import SearchControl
from deeppurple.frontends.uci.go import Go
from deeppurple.frontends.uci.options import UciSettings
from deeppurple.frontends.uci.output import GuiOutput


class RunningSearch:
    """It starts when it is made. Without an `engine`, the answer is the null move."""

    def __init__(
        self,
        engine: Engine | None,
        board: chess.Board,
        go: Go,
        settings: UciSettings,
        output: GuiOutput,
        clock_started: float,
    ) -> None:
        self.board, self.go, self.settings, self.output = board, go, settings, output
        self.has_answered = False
        self._is_rated = bool(engine and engine.level.rating)
        self._answer = "bestmove 0000"
        self._control = SearchControl(report=self._report)
        # A proof ends a search early, but the GUI must not hear of it before it asks.
        self._may_answer = threading.Event()
        if go.ponder:
            self._control.clock_paused.set()
        elif not go.infinite:
            self._may_answer.set()
        self._thread = threading.Thread(target=self._run, args=(engine, clock_started), daemon=True)
        self._thread.start()

    def stop(self) -> None:
        """Return once `bestmove` has been sent."""
        self._control.stop.set()
        self._may_answer.set()
        self._thread.join()

    def ponderhit(self) -> None:
        self._control.clock_paused.clear()
        if not self.go.infinite:
            self._may_answer.set()

    def _run(self, engine: Engine | None, clock_started: float) -> None:
        limit, lines = self.go.limit, self.settings.lines
        if limit.clock is not None and not self.go.ponder:
            limit = limit.after(time.monotonic() - clock_started)
        try:
            if engine:
                self._report(
                    engine.analyse(
                        self.board, limit, lines=lines, only=self.go.only, watch=self._control
                    )
                )
        except Exception as error:
            # The answer stays the last move that was reported, or none. It is never a guess.
            self.output.remark(f"error: the search failed: {type(error).__name__}: {error}")
        finally:
            self._may_answer.wait()
            self.has_answered = True
            self._control.report = None  # This breaks a cycle that would keep the search alive.
            self.output.send(self._answer)

    def _report(self, analysis: Analysis) -> None:
        self._answer = bestmove_line(analysis)
        if analysis.from_book:
            self.output.remark("book move")
        else:
            show_wdl = self.settings.show_wdl
            self.output.send(*info_lines(analysis, self.board, show_wdl, self._is_rated))


def info_lines(
    analysis: Analysis, board: chess.Board, show_wdl: bool, is_rated: bool
) -> Iterator[str]:
    """Best first. If another move is played, or may be, its line follows as the latest first."""
    if not analysis.lines:
        yield f"info depth 0 score {'mate' if board.is_check() else 'cp'} 0"
    speed = round(analysis.nodes / max(analysis.seconds, 0.001))
    effort = (
        f"nodes {analysis.nodes} nps {speed} hashfull {round(1000 * analysis.fullness)} "
        f"time {round(1000 * analysis.seconds)}"
    )
    ranked = list(enumerate(analysis.lines, 1))
    if analysis.choice and analysis.choice.move != analysis.lines[-1 if is_rated else 0].move:
        ranked.append((1, analysis.choice))
    for rank, line in ranked:
        depth = line.depth or analysis.depth
        yield (
            f"info depth {depth} seldepth {max(analysis.deepest, depth)} multipv {rank} "
            f"score {_score(line, show_wdl)} {effort} pv {' '.join(map(str, line.moves))}"
        )


def bestmove_line(analysis: Analysis) -> str:
    moves = (analysis.choice or analysis.lines[0]).moves if analysis.lines else ()
    ponder = f" ponder {moves[1]}" if len(moves) > 1 and moves[0] == analysis.move else ""
    return f"bestmove {analysis.move or '(none)'}{ponder}"


def _score(line: Line, show_wdl: bool) -> str:
    score = f"cp {line.centipawns}" if line.mate is None else f"mate {line.mate}"
    if not show_wdl:
        return score
    wins = round(1000 * line.wdl[0])
    losses = min(round(1000 * line.wdl[2]), 1000 - wins)
    return f"{score} wdl {wins} {1000 - wins - losses} {losses}"
