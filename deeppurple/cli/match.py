"""deeppurple match"""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import FOLDER, json_option, options, overwrite_option, print_json

if TYPE_CHECKING:
    from deeppurple.measure.match.match import MatchSummary

_GAMES, _SPRT_GAMES = 100, 20_000

match_options = options(  # A match of any game takes these.
    click.option(
        "--games",
        type=click.IntRange(1),
        metavar="N",
        help=f"[default: {_GAMES}, or at most {_SPRT_GAMES} with --sprt]",
    ),
    click.option(
        "--sprt", type=(float, float), metavar="ELO0 ELO1", help="Stop once the lead is known."
    ),
    click.option(
        "--out",
        type=FOLDER,
        help="The match's folder. A match there is resumed.  [default: new, in runs/matches]",
    ),
    overwrite_option,
    json_option,
)
book_option = click.option(
    "--book",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Openings: PGN, EPD, FEN or Polyglot .bin.  [default: drawn from the fast policy]",
)
# These and --clock are the keys of `config.TIME_CONTROLS`.
per_move_options = options(
    click.option("--seconds", metavar="S", help="Seconds a move."),
    click.option("--nodes", metavar="N", help="Nodes a move, as UCI's `go nodes`."),
    click.option("--simulations", metavar="N", help="Simulations a move, by MCTS alone."),
)
clock_option = click.option("--clock", metavar="S+I", help="Seconds a game, and an increment.")


@click.command("match")
@click.argument("a")
@click.argument("b")
@clock_option
@per_move_options
@book_option
@click.option("--ending", metavar="KQ-K", help="Start from random places; A has the first pieces.")
@click.option("--no-swap", is_flag=True, help="Play each opening once, with A to move.")
@click.option("--adjudicate", is_flag=True, help="End games that both sides call won or drawn.")
@click.option("--concurrency", type=click.IntRange(1, 256), default=1, help="Games at a time.")
@click.option("--seed", type=click.IntRange(0, 2**30), default=0)
@match_options
def command(a: str, b: str, out: Path | None, as_json: bool, **flags: Any) -> None:
    """Play a match, and report A's lead over B in Elo.

    A player is a model, `random`, or the command of a UCI engine, with any options after commas.
    A model takes level, elo, rating, search, threads, hash and the search parameters; an engine,
    its UCI options; and any player a name and its own clock, seconds, nodes or simulations. The
    default is --clock 10+0.1.

    \b
    Examples:
      deeppurple match fast glaurung,Threads=1,OwnBook=false
      deeppurple match runs fast --nodes 20000 --sprt 0 20
      deeppurple match fast,level=club fast,level=casual --games 40
    """
    from deeppurple.files import check_outputs
    from deeppurple.limit import Limit
    from deeppurple.measure.match.chess_referee import GAMES_FILE, ChessReferee
    from deeppurple.measure.match.config import TIME_CONTROLS, EngineConfig, parse_time_control
    from deeppurple.measure.match.match import Match
    from deeppurple.measure.match.record import stored_settings
    from deeppurple.measure.match.statistics import Sprt
    from deeppurple.measure.migrations import player_as_begun

    book, ending, overwrite = flags["book"], flags["ending"], flags["overwrite"]
    if book and ending:
        raise click.UsageError("give --book or --ending, not both")
    if book and out and out.is_dir():
        check_outputs([out / GAMES_FILE], [book], overwrite=True)  # Match decides about resuming.
    limit = parse_time_control(**{name: flags[name] for name in TIME_CONTROLS})
    limit = limit or Limit(clock=10, increment=0.1)
    stored = stored_settings(out) if out and not overwrite else {}
    first = player_as_begun(EngineConfig.parse(a, limit), stored.get("A's pace"))
    second = player_as_begun(EngineConfig.parse(b, limit), stored.get("B's pace"))
    match = Match(
        ChessReferee(first, second, flags["seed"], flags["adjudicate"], book, ending),
        Sprt(*flags["sprt"]) if flags["sprt"] else None,
        swap=not (flags["no_swap"] or ending),
    )
    games = games_to_play(flags["games"], bool(match.sprt))
    summary = match.play(games, out, flags["concurrency"], _show_progress, overwrite)
    if as_json:
        print_json({**summary, "pgn": summary["games_file"]})
        return
    faults = Counter(f"{fault['player']} {fault['kind']}" for fault in summary["faults"])
    details = {"Faults": _listed(faults) or "none"}
    if ending and summary["wins"]:
        details["Longest"] = f"win of A in {summary['longest_win']} moves"
    show_report(summary, details)


def games_to_play(given: int | None, has_sprt: bool) -> int:
    return given or (_SPRT_GAMES if has_sprt else _GAMES)


def _show_progress(summary: "MatchSummary") -> None:
    llr = f", LLR {summary['sprt']['llr']:+.2f}" if "sprt" in summary else ""
    click.echo(f"{summary['games']:>5}  {standing(summary)}{llr}", err=True)


def standing(summary: "MatchSummary") -> str:
    """Describe the score and the Elo in one line."""
    counts = "+{wins} ={draws} -{losses}".format_map(summary)
    if summary["score"] is None:
        return counts
    low, high = summary["elo_interval"]
    if low is None and high is None:
        elo = "unknown from so few games"
    elif summary["elo"] is None:
        elo = f"at least {low:+.0f}" if summary["score"] else f"at most {high:+.0f}"
    else:
        ends = [f"{end:+.0f}" if end is not None else "no limit" for end in (low, high)]
        elo = f"{summary['elo']:+.0f} (95%: {' to '.join(ends)})"
    return f"{counts}, {summary['score']:.1%}, Elo {elo}"


def show_report(summary: "MatchSummary", details: dict[str, str]) -> None:
    """Print the result of a match, with some lines of the game's own."""
    lines = {"A": summary["a"], "B": summary["b"], "Result": standing(summary)}
    for label, nets in summary["borrowed"].items():
        lines[label] += f" (borrows {nets})"
    lines |= {"Endings": _listed(Counter(summary["endings"])), **details}
    if sprt := summary.get("sprt"):
        verdict = f"{sprt['accepted']} accepted" if sprt["accepted"] else "undecided"
        bounds = "H0 {elo0:+g}, H1 {elo1:+g}; LLR {llr:+.2f} of {bound}".format_map(sprt)
        lines["SPRT"] = f"{verdict} ({bounds})"
    lines["Games"] = f"{summary['games']} in {summary['games_file']}"
    for title, text in lines.items():
        click.echo(f"{title:8} {text}")


def _listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {number}" for name, number in counts.most_common())
