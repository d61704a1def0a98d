"""Any UCI engine as a player, through python-chess."""

import logging
import os
import shlex
import shutil
import subprocess
import time
from collections.abc import Collection, Mapping
from contextlib import closing, suppress
from pathlib import Path
from typing import cast

import chess
import chess.engine

from deeppurple.engine.analysis import Analysis, Line, game_over
from deeppurple.engine.player import ONE_SECOND, Player, SearchControl, Tunable
from deeppurple.errors import DeepPurpleError, RulesError
from deeppurple.limit import Limit

START_SECONDS = 180.0  # An engine may load nets, or compile itself, before it is ready.
_QUIT_SECONDS = 0.5
_STEPS_IN_A_RANGE = 20
_MATE_CENTIPAWNS = 25_000

# python-chess logs a traceback for each loose line of UCI, which does a game no harm.
logging.getLogger("chess.engine").addHandler(logging.NullHandler())


class _TimedProtocol(chess.engine.UciProtocol):
    """The clock starts at `go`, so that `ucinewgame` before the first move costs no time."""

    started = 0.0

    def send_line(self, line: str) -> None:
        if line.startswith("go"):
            self.started = time.perf_counter()
        super().send_line(line)


class UciPlayer(Player):
    """Runs `command` until it is closed. The names of `options` match in any case."""

    _game: object = None  # python-chess sends `ucinewgame` when this changes.

    def __init__(self, command: str, options: Mapping[str, str] | None = None) -> None:
        self.command = command
        self._given = {name.lower(): text for name, text in (options or {}).items()}
        if not (words := command_words(command)):
            raise DeepPurpleError(f"{command}: no such program")
        try:
            # It gets its own process group, so that Ctrl-C is not taken for a crash.
            self._engine = chess.engine.SimpleEngine.popen(
                _TimedProtocol,
                words,
                timeout=START_SECONDS,
                setpgrp=True,
                stderr=subprocess.DEVNULL,
            )
        except (OSError, chess.engine.EngineError) as cause:
            raise DeepPurpleError(f"{command}: does not start as a UCI engine: {cause!r}") from None
        try:
            self._set_options(self._given)
            self._engine.ping()
        except BaseException as cause:
            self.close()
            if isinstance(cause, OSError | chess.engine.EngineError):
                raise DeepPurpleError(f"{command}: {str(cause) or 'is never ready'}") from None
            raise

    def analyse(
        self,
        board: chess.Board,
        limit: Limit = ONE_SECOND,
        *,
        lines: int = 1,
        only: Collection[chess.Move] = (),
        watch: SearchControl | None = None,
    ) -> Analysis:
        """Ask the engine, which ignores `watch`. There is no line for a move that has no score.

        An illegal answer raises RulesError, and an engine that has died DeepPurpleError.
        """
        if not any(board.legal_moves):
            return game_over(board)
        go, moves = _go_limit(limit, board.turn), list(filter(board.is_legal, only)) or None
        wanted = chess.engine.INFO_BASIC | chess.engine.INFO_SCORE | chess.engine.INFO_PV
        try:
            if lines > 1 and "MultiPV" in self._engine.options:
                infos = self._engine.analyse(
                    board, go, multipv=lines, game=self._game, info=wanted, root_moves=moves
                )
                move = next(iter(infos[0].get("pv", ())), None)
            else:
                played = self._engine.play(
                    board, go, game=self._game, info=wanted, root_moves=moves
                )
                move, infos = played.move, [played.info]
        except chess.engine.EngineTerminatedError as cause:
            raise DeepPurpleError(f"{self.command}: {cause}") from None
        except chess.engine.EngineError as cause:
            raise RulesError(f"{self.command}: {cause}") from None
        seconds = time.perf_counter() - cast(_TimedProtocol, self._engine.protocol).started
        if move and infos[0].get("pv", [])[:1] != [move]:
            infos[0]["pv"] = [move]
        found = tuple(_line(info, board) for info in infos if "score" in info and info.get("pv"))
        return Analysis(
            move=move,
            lines=found,
            wdl=found[0].wdl if found else (0.0, 1.0, 0.0),
            seconds=seconds,
            depth=infos[0].get("depth", 0),
            deepest=infos[0].get("seldepth", 0),
            nodes=infos[0].get("nodes", 0),
            choice=found[0] if found else None,
        )

    @property
    def identity(self) -> str:
        return self._name

    def tunables(self) -> dict[str, Tunable]:
        return {
            name: Tunable(
                int(self._given.get(name.lower(), option.default or 0)),
                option.min,
                option.max,
                max((option.max - option.min) / _STEPS_IN_A_RANGE, 1),
            )
            for name, option in self._engine.options.items()
            if option.min is not None and option.max is not None and not option.is_managed()
        }

    def configure(self, values: Mapping[str, int]) -> None:
        self._engine.configure(values)

    def new_game(self, seed: int | None = None) -> None:
        self._game = object()

    def close(self) -> None:
        # Ask first, because a kill would not reach an engine behind a script.
        self._engine.timeout = _QUIT_SECONDS
        with closing(self._engine), suppress(chess.engine.EngineError, TimeoutError):
            self._engine.quit()

    def _set_options(self, options: dict[str, str]) -> None:
        offered, self._name = self._engine.options, self._engine.id.get("name", "")
        if "uci_elo" in options and "UCI_LimitStrength" in offered:
            options = {"uci_limitstrength": "true", **options}  # UCI_Elo does nothing without it.
        for name, text in options.items():
            if name not in offered:
                raise chess.engine.EngineError(f"no option {name!r}; it has {', '.join(offered)}")
            is_switch = offered[name].type == "check"
            if is_switch and text.lower() not in ("true", "false"):
                raise chess.engine.EngineError(f"{name} must be true or false, not {text!r}")
            self._engine.configure({offered[name].name: text.lower() if is_switch else text})


def command_words(command: str) -> list[str]:
    """Split a command line, or return nothing if it names no program.

    A path with no arguments needs no quotes for its spaces.
    """
    try:
        quoted = shlex.split(command, posix=os.name != "nt")
    except ValueError:
        quoted = []
    for words in ([command], [word.strip('"') for word in quoted]):
        if words:
            program = os.path.expanduser(words[0])  # noqa: PTH111
            if found := shutil.which(program) or shutil.which(Path(program).absolute()):
                return [found, *words[1:]]
    return []


def _line(info: chess.engine.InfoDict, board: chess.Board) -> Line:
    score = info["score"].relative
    chances = info["wdl"].relative if "wdl" in info else score.wdl(ply=board.ply())
    wdl = chances.winning_chance(), chances.drawing_chance(), chances.losing_chance()
    centipawns = score.score(mate_score=_MATE_CENTIPAWNS)
    return Line(tuple(info["pv"]), 0.0, 0, wdl, score.mate(), info.get("depth", 0), centipawns)


def _go_limit(limit: Limit, white: bool) -> chess.engine.Limit:
    if limit.clock is None:
        nodes = limit.nodes or limit.simulations
        return chess.engine.Limit(limit.seconds, limit.depth, nodes, limit.mate)
    # All four fields are always sent, because simple engines read them by their place in the line.
    other = limit.clock if limit.opponent_clock is None else limit.opponent_clock
    return chess.engine.Limit(
        white_clock=limit.clock if white else other,
        black_clock=other if white else limit.clock,
        white_inc=limit.increment,
        black_inc=limit.increment,
    )
