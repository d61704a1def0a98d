"""deeppurple review"""

from collections import Counter
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.common import json_option, print_json
from deeppurple.errors import DataError
from deeppurple.places import usable_cores

if TYPE_CHECKING:
    from deeppurple.coach.store.database import Store
    from deeppurple.coach.store.players import Person

_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("review")
@click.argument("files", nargs=-1)
@click.option("--player", metavar="NAME", help="[default: the name common to the games]")
@click.option("--out", type=_FILE, help="Save the report as one HTML file.")
@click.option("--study", type=_FILE, help="Save the first 64 drills as PGN, for a Lichess study.")
@click.option("--export", type=_FILE, help="Save all that the coach keeps as a zip file.")
@click.option("--workers", type=click.IntRange(1, 256), help="Processes.  [default: one a core]")
@json_option
def command(files: tuple[str, ...], player: str | None, as_json: bool, **flags: Any) -> None:
    """Report on a player's games: their results, recurring mistakes and suggested rating.

    Games and reviews are kept, so a second run does only what is new. With no FILES, it reports
    on the games that are kept.

    \b
    Example:
      deeppurple review games.pgn --player "Polgar, Judit" --out report.html
    """
    from deeppurple.coach.export import write_archive
    from deeppurple.coach.store.database import Store
    from deeppurple.files import atomic

    store, outputs = Store(), [flags[name] for name in ("out", "study", "export") if flags[name]]
    inputs = [path for path in (*map(Path, files), store.path) if path.exists()]
    for out in outputs:
        if out.exists() and any(map(out.samefile, inputs)):
            raise DataError(f"{out}: is a file being read; give the output another name")
        out.parent.mkdir(parents=True, exist_ok=True)
    if files or player or as_json or outputs != [flags["export"]]:
        _report(store, _imported(store, files, player), as_json, flags)
    if flags["export"]:
        with atomic(flags["export"]) as scratch:
            write_archive(store, scratch)
    for out in outputs:
        click.echo(f"Wrote {out}", err=as_json)


def _imported(store: "Store", files: tuple[str, ...], name: str | None) -> "Person":
    """The names are read first, so that only the player's games of a large file are kept."""
    from deeppurple.coach.store import importing
    from deeppurple.coach.store.players import name_counts, only_player
    from deeppurple.coach.store.profiles import join_names, person_named

    if not files:
        if not (names := name_counts(store)):
            raise click.UsageError("no games are kept yet; give the PGN FILES to review")
        return person_named(store, name or only_player(names))
    skips, imported = importing.Skips(), importing.Imported()
    entries = (entry for file in files for entry in importing.good_entries(file, file, skips))
    names = Counter(name for entry in entries for name in importing.names_in(entry))
    if skips.count:
        click.echo(skips, err=True)
    player = join_names(store, [name or only_player(names)], names)
    for file in files:
        games = importing.good_games(file, file, imported.skips, player.spellings)
        importing.import_games(store, games, imported)
    return player._replace(games=tuple(imported.games))


def _report(store: "Store", player: "Person", as_json: bool, flags: dict[str, Any]) -> None:
    from tqdm import tqdm

    from deeppurple.coach.drill.schedule import mistakes_deck
    from deeppurple.coach.drill.study import study_pgn
    from deeppurple.coach.report.html import report_html
    from deeppurple.coach.report.player import player_report
    from deeppurple.coach.report.text import report_text
    from deeppurple.coach.store.reviews import review_games, unreviewed
    from deeppurple.files import write_bytes

    games = unreviewed(store, player)
    with closing(review_games(store, games, flags["workers"] or usable_cores())) as saved:
        for _ in tqdm(saved, total=len(games), unit="game", leave=False, disable=None):
            pass
    report = player_report(store, player)
    if flags["out"]:
        write_bytes(flags["out"], report_html(store, report).encode())
    if as_json:
        print_json(report)
    else:
        click.echo(report_text(report))
    if flags["study"]:
        write_bytes(flags["study"], study_pgn(store, mistakes_deck(player)).encode())
