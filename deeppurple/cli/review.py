"""deeppurple review"""

from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from deeppurple.cli.analyse import judge_options
from deeppurple.cli.common import json_option, overwrite_option, print_json
from deeppurple.cli.download import account_options, fetched_text, fetching_bar
from deeppurple.errors import DataError
from deeppurple.files import atomic, check_outputs, write_bytes
from deeppurple.places import usable_cores
from deeppurple.text import printable

if TYPE_CHECKING:
    from deeppurple.coach.store.players import Person

_FILE = click.Path(dir_okay=False, path_type=Path)
_INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
_DATE = click.DateTime(["%Y-%m-%d", "%Y.%m.%d"])
_SPEED = click.Choice(["bullet", "blitz", "rapid", "classical", "daily"], case_sensitive=False)
_SCALE = click.Choice(["lichess", "chesscom", "otb"])


@dataclass(frozen=True)
class _ReviewFlags:
    files: tuple[str, ...]
    players: tuple[str, ...]
    lichess: tuple[str, ...]
    chesscom: tuple[str, ...]
    every_player: bool
    since: datetime | None
    until: datetime | None
    speeds: tuple[str, ...]
    latest: int | None
    rating: int | None
    scale: str | None
    separate: str | None
    engine: str | None
    syzygy: str | None
    out: Path | None
    study: Path | None
    export: Path | None
    restore: Path | None
    puzzles: Path | None
    overwrite: bool
    workers: int | None
    as_json: bool

    @property
    def names_someone(self) -> bool:
        return bool(self.players or self.lichess or self.chesscom)

    @property
    def wants_report(self) -> bool:
        """A flag that only looks after the store makes no report, unless another asks for one."""
        asked = self.files, self.names_someone, self.out, self.study, self.rating, self.as_json
        return any(asked) or not (self.export or self.restore or self.puzzles or self.separate)


@click.command("review")
@click.argument("files", nargs=-1)
@click.option(
    "--player",
    "players",
    metavar="NAME",
    multiple=True,
    help="Repeat it for each of one person's names.  [default: the name common to the games]",
)
@account_options
@click.option(
    "--every-player", is_flag=True, help="Report on a whole class, into the folder --out."
)
@click.option(
    "--since", type=_DATE, metavar="DATE", help="Only games from this day, as 2025-01-31."
)
@click.option(
    "--until", type=_DATE, metavar="DATE", help="Only games up to and including this day."
)
@click.option("--time-control", "speeds", type=_SPEED, multiple=True, help="Only games this fast.")
@click.option(
    "--latest", type=click.IntRange(1, 10**7), metavar="N", help="Only the latest N games."
)
@click.option("--rating", type=click.IntRange(100, 3500), help="For the games that give none.")
@click.option("--scale", type=_SCALE, help="Of --rating.  [default: that of the games]")
@click.option("--separate", metavar="NAME", help="Count this name as another person from now on.")
@judge_options
@click.option("--out", type=click.Path(path_type=Path), help="Save the report as one HTML file.")
@click.option("--study", type=_FILE, help="Save the first 64 drills as PGN, for a Lichess study.")
@click.option("--export", type=_FILE, help="Save everything, or only the player's, as a zip file.")
@click.option("--restore", type=_INPUT, help="Replace all that the coach keeps with an export.")
@click.option("--puzzles", type=_INPUT, help="Add a Lichess puzzle CSV, for daily practice.")
@overwrite_option
@click.option("--workers", type=click.IntRange(1, 256), help="Processes.  [default: one a core]")
@json_option
def command(**given: Any) -> None:
    """Report on a player's games: what holds them back, and whether they are improving.

    The games come from FILES (- for standard input) and from accounts. Games and reviews are
    kept, so a second run does only what is new. With neither, it reports on the games that are
    kept. All the names that are given become one person, until --separate parts them.

    \b
    Examples:
      deeppurple review --lichess NAME --chesscom NAME
      deeppurple review games.pgn --player "Polgar, Judit" --out report.html
      deeppurple review club.pgn --every-player --out class
    """
    flags = _ReviewFlags(**given)
    if flags.every_player:
        if flags.names_someone or flags.rating or flags.study or not flags.out:
            raise click.UsageError(
                "--every-player needs --out FOLDER, and cannot be given names, --rating or --study"
            )
        if flags.out.is_file():
            raise DataError(f"{flags.out}: is a file, but --every-player needs a folder")
    elif flags.out and flags.out.is_dir():
        raise DataError(f"{flags.out}: is a folder; name the report's HTML file")
    _ReviewCommand(flags).run()


def _say(text: str) -> None:
    click.echo(printable(text), err=True)


class _ReviewCommand:
    def __init__(self, flags: _ReviewFlags) -> None:
        """Check everything that can be checked before the work starts."""
        from deeppurple.coach.accounts.sync import feeds_for
        from deeppurple.coach.report.selection import Selection
        from deeppurple.coach.review.reviewer import Judge
        from deeppurple.coach.store.database import Store
        from deeppurple.coach.store.importing import GameFiles

        self.flags, self.store = flags, Store()
        self.files, self.feeds = (
            GameFiles(flags.files, _say),
            feeds_for(flags.lichess, flags.chesscom),
        )
        since, until = (time.date() if time else None for time in (flags.since, flags.until))
        self.selection = Selection(since, until, flags.speeds)
        self.judge = Judge(flags.engine, flags.syzygy)
        self.judge.check()
        self.outputs = [None if flags.every_player else flags.out, flags.study, flags.export]
        self._check(self.outputs)

    def run(self) -> None:
        from deeppurple.coach.drill.puzzles import import_puzzles
        from deeppurple.coach.export import restore_archive, write_archive
        from deeppurple.coach.store.profiles import separate_name
        from deeppurple.coach.store.reviews import discard_damaged

        flags, player = self.flags, None
        if flags.restore:
            old = restore_archive(self.store, flags.restore)
            (games,) = self.store.row("SELECT count(*) FROM games", [])
            before = f" What was kept before is now in {old.parent}." if old else ""
            click.echo(f"Restored {games:,} games from {flags.restore}.{before}", err=flags.as_json)
        if flags.separate:
            rest = separate_name(self.store, flags.separate).name
            click.echo(
                printable(f"{flags.separate} no longer counts as {rest}."), err=flags.as_json
            )
        if flags.puzzles:
            click.echo(import_puzzles(self.store, flags.puzzles), err=flags.as_json)
        if flags.wants_report:
            discard_damaged(self.store)
        if flags.every_player:
            self._report_on_class()
        elif flags.wants_report:
            self._report_on(player := self._player())
        if flags.export:
            with atomic(flags.export) as scratch:
                write_archive(self.store, scratch, player if flags.names_someone else None)
        for path in filter(None, self.outputs):
            click.echo(f"Wrote {path}", err=flags.as_json)

    def _check(self, outputs: Sequence[Path | None]) -> None:
        inputs = [*self.files.paths, self.store.path, self.flags.restore, self.flags.puzzles]
        check_outputs(outputs, filter(None, inputs), self.flags.overwrite)

    def _player(self) -> "Person":
        """Bring in the games of the files and the accounts, and return whose they are."""
        from deeppurple.coach.accounts.sync import FIRST_GAMES, AccountSync
        from deeppurple.coach.store.profiles import person_named, state_rating, usual_scale

        flags, in_files = self.flags, self.files.read_names()
        with fetching_bar() as progress:
            sync = AccountSync(self.store, self.feeds, progress)
            accounts = sync.fetch_latest(min(FIRST_GAMES, flags.latest or FIRST_GAMES))
        player = self._person(accounts, in_files)
        games = self.files.import_games_of(self.store, player.spellings).games
        player = person_named(self.store, player.name)
        if flags.rating:
            scale = flags.scale or usual_scale(self.store, player)
            state_rating(self.store, player, scale, flags.rating)
            player = person_named(self.store, player.name)
        if not self.feeds:
            return player._replace(games=tuple(games)) if flags.files else player
        if any(imported.added >= FIRST_GAMES for imported in sync.imported.values()):
            self._first_report(player)
        with fetching_bar() as sync.progress:
            since = int(flags.since.replace(tzinfo=UTC).timestamp()) if flags.since else 0
            is_filtered = flags.until or flags.speeds
            sync.fetch_older(None if is_filtered else flags.latest, max(since, 0))
        for feed, imported in sync.imported.items():
            _say(fetched_text(feed, imported.added))
        return player

    def _person(self, accounts: list[str], in_files: Counter[str]) -> "Person":
        """Make one person of every name that was given, and of the name common to the files."""
        from deeppurple.coach.store.players import name_counts, player_named
        from deeppurple.coach.store.profiles import join_names, main_player

        if not (counts := name_counts(self.store) + in_files):
            raise click.UsageError("no games are kept yet; give FILES, --lichess or --chesscom")
        names = [*self.flags.players, *accounts] or [main_player(self.store, in_files or counts)]
        for place, name in enumerate(names):
            with suppress(DataError):  # The files settle a name that the store leaves in doubt.
                names[place] = player_named(name, in_files).name
        player = join_names(self.store, names, counts)
        if in_files and in_files.keys().isdisjoint(player.spellings):
            if self.flags.players:
                raise DataError(f"{player.name!r} plays in none of the games of these files")
            names.append(main_player(self.store, in_files))
            player = join_names(self.store, names, counts)
        if len({name.lower() for name in names}) > 1:
            _say(f"These names now count as one person: {'; '.join(player.spellings)}.")
        return player

    def _chosen(self, player: "Person", latest: int | None) -> "Person":
        """Narrow the player's games by the flags, and review those that have no review."""
        from tqdm import tqdm

        from deeppurple.coach.report.selection import selected
        from deeppurple.coach.store.games import latest_games
        from deeppurple.coach.store.reviews import review_games, unreviewed

        player = selected(self.store, player, self.selection)
        if latest:
            player = player._replace(games=latest_games(self.store, player, latest))
        games, workers = unreviewed(self.store, player, self.judge), self.flags.workers
        reviews = review_games(self.store, games, workers or usable_cores(), self.judge)
        bar = partial(tqdm, desc=printable(player.name), unit="game", leave=False, disable=None)
        with closing(reviews):
            for _ in bar(reviews, total=len(games)):
                pass
        return player

    def _first_report(self, player: "Person") -> None:
        """Report on the latest games at once, since all of an account's may take hours."""
        from deeppurple.coach.accounts.sync import FIRST_GAMES
        from deeppurple.coach.report.player import player_report
        from deeppurple.coach.report.text import report_text

        if not (self.flags.as_json or self.flags.latest == FIRST_GAMES or any(self.selection)):
            report = player_report(self.store, self._chosen(player, FIRST_GAMES))
            click.echo(f"First, the latest {FIRST_GAMES} games.\n\n{report_text(report)}\n")
            click.echo(
                "Now for the rest. Ctrl-C keeps what is done, and the same command goes on.\n"
            )

    def _report_on(self, player: "Person") -> None:
        from deeppurple.coach.drill.schedule import mistakes_deck
        from deeppurple.coach.drill.study import study_pgn
        from deeppurple.coach.report.html import report_html
        from deeppurple.coach.report.player import player_report
        from deeppurple.coach.report.text import report_text

        flags, player = self.flags, self._chosen(player, self.flags.latest)
        report = player_report(self.store, player)
        if flags.out:
            write_bytes(flags.out, report_html(self.store, report).encode())
        if flags.as_json:
            print_json(report)
        else:
            click.echo(report_text(report))
        if flags.study:
            write_bytes(flags.study, study_pgn(self.store, mistakes_deck(player)).encode())

    def _report_on_class(self) -> None:
        from deeppurple.coach.report.classroom import class_paths, class_text, write_class
        from deeppurple.coach.store.database import MissingError

        folder, pupils = self.flags.out or Path(), self._pupils()
        self._check([*class_paths(folder, pupils), self.flags.export])
        names = {name for pupil in pupils for name in pupil.spellings}
        games = tuple(self.files.import_games_of(self.store, names).games) or None
        chosen = []
        for pupil in pupils:
            try:
                chosen.append(self._chosen(pupil._replace(games=games), self.flags.latest))
            except MissingError as error:
                _say(f"Left out: {error}.")
        if not chosen:
            raise DataError(f"nobody has any {self.selection}")
        table = write_class(self.store, chosen, folder)
        if self.flags.as_json:
            print_json(table)
        else:
            click.echo(class_text(table))
        self.outputs.append(class_paths(folder, chosen)[0])

    def _pupils(self) -> list["Person"]:
        from deeppurple.coach.report.classroom import pupils_in
        from deeppurple.coach.store.profiles import people_named

        self.files.read_names()
        stored = map(tuple, self.store.rows("SELECT white, black FROM games"))
        pairings = list(self.files.pairings.elements() if self.flags.files else stored)
        counts = Counter(name for pairing in pairings for name in pairing)
        if not (pupils := people_named(self.store, pupils_in(pairings), counts)):
            raise DataError("the games name no players")
        return pupils
