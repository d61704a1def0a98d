"""deeppurple analyse"""

import re
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import POSITIVE, json_option, model_option, print_json
from deeppurple.errors import DataError

if TYPE_CHECKING:
    import chess.pgn

    from deeppurple.coach.review.text import AnalysedGame
    from deeppurple.engine.engine import Engine
    from deeppurple.limit import Limit

_SECONDS_A_POSITION = 3.0
_SECONDS_WITHOUT_NNUE = 0.5  # For each ply of a game.
_FEN = re.compile(r"\s*(\w+/){3,}\w*(\s.*)?", re.DOTALL)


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
@click.option("--nodes", type=click.IntRange(1, 10**9), metavar="N", help="Nodes, instead.")
@click.option("--lines", type=click.IntRange(1, 256), default=3, help="For a FEN.  [default: 3]")
@click.option(
    "--game", type=click.IntRange(1, 10**9), metavar="N", help="Only this game of the file."
)
@click.option(
    "--out", type=click.Path(dir_okay=False, path_type=Path), help="Write the games, annotated."
)
@click.option("--threads", type=click.IntRange(1, 64), default=1)
@json_option
def command(words: tuple[str, ...], as_json: bool, **flags: Any) -> None:
    """Show the best lines in a position, or the mistakes in each game of a PGN file.

    \b
    Examples:
      deeppurple analyse "6nb/5Ppk/7p/7P/8/8/8/K7 w - - 0 1"
      deeppurple analyse games.pgn --game 3 --out annotated.pgn
    """
    if flags["seconds"] and flags["nodes"]:
        raise click.UsageError("give --seconds or --nodes, not both")
    text = " ".join(words)
    if _FEN.fullmatch(text) and (len(text) > 255 or not Path(text).exists()):
        _analyse_position(text, as_json, flags)
    else:
        _analyse_games(text, as_json, flags)


def _analyse_position(fen: str, as_json: bool, flags: dict[str, Any]) -> None:
    from deeppurple.coach.review.position import evaluate
    from deeppurple.coach.review.text import position_json, position_table
    from deeppurple.games.chess.boards import board_from_fen
    from deeppurple.inference.model import open_model
    from deeppurple.limit import Limit

    if flags["out"] or flags["game"]:
        raise click.UsageError("--out and --game are for a PGN file, not a FEN")
    board, nets = board_from_fen(fen), open_model(flags["policy"])
    limit = _limit(flags) or Limit(seconds=_SECONDS_A_POSITION)
    evaluation = evaluate(_engine(flags), board, limit, flags["lines"])
    masters = nets.policy.probabilities(board) if evaluation.lines else {}
    if as_json:
        print_json(position_json(evaluation, masters))
    else:
        click.echo(position_table(evaluation, masters))


def _analyse_games(file: str, as_json: bool, flags: dict[str, Any]) -> None:
    from deeppurple.files import write_bytes

    out, texts, reports = flags["out"], [], []
    if out and out.exists() and Path(file).exists() and out.samefile(file):
        raise DataError(f"{out}: is the file being read; give --out another name")
    games = _chosen_game(file, flags["game"]) if flags["game"] else _good_games(file)
    first = next(games)  # A bad file is refused before the nets are loaded.
    if out:
        out.parent.mkdir(parents=True, exist_ok=True)
    try:
        for number, analysed in enumerate(_analysed(chain([first], games), flags)):
            texts += [analysed.pgn()] if out else []
            if as_json:
                reports.append(analysed.json())
            else:
                click.echo("\n" * (number > 0) + analysed.table())
    finally:
        if texts:  # Even after Ctrl-C, the finished games are kept.
            write_bytes(out, "\n".join(texts).encode())
    if as_json:
        print_json({**reports[0], "games": reports})
    elif out:
        click.echo(f"Wrote {out}")


def _analysed(games: Iterator["chess.pgn.Game"], flags: dict[str, Any]) -> Iterator["AnalysedGame"]:
    from tqdm import tqdm

    from deeppurple.coach.review.reviewer import Reviewer, shipped_people
    from deeppurple.coach.review.scan import THOROUGH, Effort
    from deeppurple.coach.review.text import AnalysedGame
    from deeppurple.inference.model import open_model

    engine, nets, limit = _engine(flags), open_model(flags["policy"]), _limit(flags)
    if not (limit or engine.model.tactician):
        limit = _limit({"nodes": None, "seconds": _SECONDS_WITHOUT_NNUE})
    reviewer = Reviewer(engine, shipped_people(), Effort(limit, limit) if limit else THOROUGH)
    for game in games:
        with tqdm(unit=" searches", leave=False, disable=None) as bar:
            scored = reviewer.score(game, bar.update)
        masters = [nets.policy.probabilities(one.board)[one.played.move] for one in scored]
        yield AnalysedGame(game, scored, reviewer.explain(game, scored), masters)


def _chosen_game(file: str, number: int) -> Iterator["chess.pgn.Game"]:
    from deeppurple.coach.store.importing import with_clocks
    from deeppurple.corpus.pgn.games import Skipped, each_entry

    if (entry := next(islice(each_entry(file), number - 1, None), None)) is None:
        raise DataError(f"{file}: holds no game number {number}")
    if isinstance(entry, Skipped):
        raise DataError(str(entry))
    yield with_clocks(entry)


def _good_games(file: str) -> Iterator["chess.pgn.Game"]:
    from deeppurple.coach.store.importing import Skips, good_games

    skips = Skips()
    yield from good_games(file, file, skips)
    if skips.count:
        click.echo(skips, err=True)


def _limit(flags: dict[str, Any]) -> "Limit | None":
    from deeppurple.limit import Limit

    if flags["nodes"]:
        return Limit(simulations=flags["nodes"])
    return Limit(seconds=flags["seconds"]) if flags["seconds"] else None


def _engine(flags: dict[str, Any]) -> "Engine":
    from deeppurple.engine.engine import Engine

    engine = Engine(flags["model"] or "fast", threads=flags["threads"])
    engine.warm_up()
    return engine
