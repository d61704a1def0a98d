"""deeppurple analyse"""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import (
    POSITIVE,
    json_option,
    model_option,
    options,
    overwrite_option,
    print_json,
    syzygy_option,
)
from deeppurple.errors import DataError
from deeppurple.limit import Limit

if TYPE_CHECKING:
    import chess.pgn

    from deeppurple.coach.review.search import Analyst
    from deeppurple.coach.review.text import AnalysedGame

_SECONDS_A_POSITION = 3.0
_SECONDS_WITHOUT_NNUE = 0.5  # For each search of a game.
_FEN = re.compile(r"\s*(\w+/){3,}\w*(\s.*)?", re.DOTALL)

judge_options = options(
    click.option(
        "--engine", metavar="COMMAND", help="Judge with this UCI engine, such as stockfish."
    ),
    syzygy_option,
)


@dataclass(frozen=True)
class _AnalyseFlags:
    model: str | None
    policy: str
    seconds: float | None
    nodes: int | None
    lines: int
    game: int | None
    out: Path | None
    overwrite: bool
    threads: int
    engine: str | None
    syzygy: str | None
    as_json: bool

    @property
    def limit(self) -> Limit | None:
        return Limit(seconds=self.seconds, nodes=self.nodes) if self.seconds or self.nodes else None


@click.command("analyse")
@click.argument("words", nargs=-1, required=True, metavar="FEN|FILE")
@model_option("fast")
@click.option(
    "--policy",
    metavar="MODEL",
    default="accurate",
    help="The model that says what masters play.  [default: accurate]",
)
@click.option(
    "--seconds",
    type=POSITIVE,
    help=f"For each position.  [default: {_SECONDS_A_POSITION:g}; in a game, as each move needs]",
)
@click.option(
    "--nodes",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="Nodes instead, as in `match`.",
)
@click.option("--lines", type=click.IntRange(1, 256), default=3, help="For a FEN.  [default: 3]")
@click.option(
    "--game", type=click.IntRange(1, 10**9), metavar="N", help="Only this game of the file."
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the games, annotated."
)
@overwrite_option
@click.option("--threads", type=click.IntRange(1, 64), default=1, help="Threads of our own search.")
@judge_options
@json_option
def command(words: tuple[str, ...], **given: Any) -> None:
    """Show the best lines in a position, or the mistakes in each game of a PGN file.

    \b
    Examples:
      deeppurple analyse "6nb/5Ppk/7p/7P/8/8/8/K7 w - - 0 1"
      deeppurple analyse games.pgn --game 3 --out annotated.pgn
      deeppurple analyse games.pgn --engine stockfish
    """
    flags, text = _AnalyseFlags(**given), " ".join(words)
    if flags.seconds and flags.nodes:
        raise click.UsageError("give --seconds or --nodes, not both")
    if flags.engine and flags.model:
        raise click.UsageError("give --model or --engine, not both")
    if _FEN.fullmatch(text) and (len(text) > 255 or not Path(text).exists()):
        _analyse_position(text, flags)
    else:
        _analyse_games(text, flags)


def _analyse_position(fen: str, flags: _AnalyseFlags) -> None:
    from deeppurple.coach.review.position import analyse_position
    from deeppurple.games.chess.boards import board_from_fen
    from deeppurple.inference.model import open_model

    if flags.out or flags.game:
        raise click.UsageError("--out and --game are for a PGN file, not a FEN")
    board, limit = board_from_fen(fen), flags.limit or Limit(seconds=_SECONDS_A_POSITION)
    masters = open_model(flags.policy).policy.probabilities(board)
    with _analyst(flags) as analyst:
        position = analyse_position(analyst, board, limit, flags.lines, masters)
    if flags.as_json:
        print_json(position.json())
    else:
        click.echo(position.table())


def _analyse_games(file: str, flags: _AnalyseFlags) -> None:
    from deeppurple.corpus.io.archives import find_archives
    from deeppurple.files import check_outputs, write_bytes

    check_outputs([flags.out], find_archives([file]), flags.overwrite)
    games = _chosen_game(file, flags.game) if flags.game else _good_games(file)
    first = next(games)  # A bad file is refused before the nets are loaded.
    texts, reports = list[str](), []
    try:
        for number, analysed in enumerate(_analysed(chain([first], games), flags)):
            if flags.out:
                texts.append(analysed.pgn())
                for error in analysed.game.errors:
                    click.echo(f"Game {flags.game or number + 1}: {error}", err=True)
            if flags.as_json:
                reports.append(analysed.json())
            else:
                click.echo("\n" * (number > 0) + analysed.table())
    finally:
        if flags.out and texts:  # Even after Ctrl-C, the finished games are kept.
            write_bytes(flags.out, "\n".join(texts).encode())
    if flags.as_json:
        print_json({"games": reports})
    elif flags.out:
        click.echo(f"Wrote {flags.out}")


def _analysed(games: Iterator["chess.pgn.Game"], flags: _AnalyseFlags) -> Iterator["AnalysedGame"]:
    from tqdm import tqdm

    from deeppurple.coach.review.reviewer import Reviewer
    from deeppurple.coach.review.scan import THOROUGH, Effort
    from deeppurple.coach.review.text import AnalysedGame
    from deeppurple.inference.model import open_model

    policy, limit = open_model(flags.policy).policy, flags.limit
    if not (limit or open_model(flags.model or "fast").tactician):
        limit = Limit(seconds=_SECONDS_WITHOUT_NNUE)
    with _analyst(flags) as analyst:
        reviewer = Reviewer(analyst, Effort(limit, (limit,)) if limit else THOROUGH)
        for game in games:
            steps = 2 * (game.end().ply() - game.ply())
            with tqdm(total=steps, unit=" steps", leave=False, disable=None) as bar:
                scan = reviewer.scan(game, bar.update)
            masters = [policy.probabilities(move.board)[move.played.move] for move in scan.moves]
            yield AnalysedGame(game, scan.moves, reviewer.explain(game, scan), masters)


def _chosen_game(file: str, number: int) -> Iterator["chess.pgn.Game"]:
    from deeppurple.corpus.pgn.games import Skipped, each_entry

    if (entry := next(islice(each_entry(file), number - 1, None), None)) is None:
        raise DataError(f"{file}: holds no game number {number}")
    if isinstance(entry, Skipped):
        raise DataError(str(entry))
    yield entry.game(annotated=True)


def _good_games(file: str) -> Iterator["chess.pgn.Game"]:
    from deeppurple.coach.store.importing import Skips, good_games

    skips = Skips()
    yield from good_games(file, file, skips)
    if skips.count:
        click.echo(skips, err=True)


@contextmanager
def _analyst(flags: _AnalyseFlags) -> Iterator["Analyst"]:
    from deeppurple.coach.review.reviewer import Judge
    from deeppurple.engine.engine import Engine

    own = None if flags.engine else Engine(flags.model or "fast", threads=flags.threads)
    if own:
        own.warm_up()
    with Judge(flags.engine, flags.syzygy).analyst(own) as analyst:
        yield analyst
