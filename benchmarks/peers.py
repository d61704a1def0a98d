"""How far the comparison with peers can be trusted, and how fast the report is.

The first three commands review games into a store, which is a folder. They may be stopped and run
again. The others only read stores.

python -m benchmarks.peers sample STORE games.pgn --games 130     games drawn at random
python -m benchmarks.peers pupils STORE pupils.pgn --games 50     the latest games of each pupil
python -m benchmarks.peers rated STORE --games 80                 the rated player against itself

python -m benchmarks.peers calibration STORE...    errors made against errors expected
python -m benchmarks.peers claims STORE...         false weaknesses, and planted ones
python -m benchmarks.peers halves STORE...         each pupil's odd games against their even ones
python -m benchmarks.peers speed STORE             the routes, with 5,000 copies of its games
"""

import dataclasses
import os
import random
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import permutations, product, zip_longest
from pathlib import Path

import chess
import chess.pgn
import click
import httpx
import numpy as np

from deeppurple import Engine
from deeppurple.coach.drill.puzzles import import_puzzles
from deeppurple.coach.report import peers
from deeppurple.coach.report.classroom import pupils_in
from deeppurple.coach.report.peers import PeerGap
from deeppurple.coach.report.selection import load_summaries
from deeppurple.coach.report.summary import ALL_MOVES, ROWS, GameSummaries
from deeppurple.coach.report.themes import KIND, THEMES, move_themes
from deeppurple.coach.review.kinds import KINDS, POSITIONAL
from deeppurple.coach.store import importing
from deeppurple.coach.store.database import DATA_VARIABLE, Store
from deeppurple.coach.store.games import load_game
from deeppurple.coach.store.players import Person, name_counts
from deeppurple.coach.store.reviews import load_review, review_games, unreviewed
from deeppurple.corpus.pgn.games import Entry
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.server import Server
from deeppurple.games.chess.outcome import outcome_of

BAND = 400
RATED_LEVELS = (1000, 1400, 1800, 1200, 1600)
_COPIED = {"games": "id", "reviews": "game", "mistakes": "game", "summaries": "game"}
_FOLDER = click.Path(file_okay=False, path_type=Path)
store_argument = click.argument("folder", type=_FOLDER)
stores_argument = click.argument("folders", type=_FOLDER, nargs=-1, required=True)


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@store_argument
@click.argument("file")
@click.option("--games", default=130)
def sample(folder: Path, file: str, games: int) -> None:
    """Review games drawn at random. Asking for more keeps the ones drawn before."""
    entries = entries_of(file)
    random.Random(0).shuffle(entries)
    review(Store(folder), (entry.game(annotated=True) for entry in entries[:games]))


@main.command()
@store_argument
@click.argument("file")
@click.option("--games", default=50, help="For each pupil.")
@click.option("--pupil", "names", multiple=True, help="[default: every pupil]")
def pupils(folder: Path, file: str, games: int, names: tuple[str, ...]) -> None:
    """Review each pupil's latest games, taking the pupils in turn."""
    entries = entries_of(file)[::-1]
    pairs = [(entry.tags["White"], entry.tags["Black"]) for entry in entries]
    own = [
        [entry for entry, pair in zip(entries, pairs, strict=True) if name in pair][:games]
        for name in names or pupils_in(pairs)
    ]
    in_turn = (entry for turn in zip_longest(*own) for entry in turn if entry)
    review(Store(folder), (entry.game(annotated=True) for entry in in_turn))


@main.command()
@store_argument
@click.option("--games", default=80)
def rated(folder: Path, games: int) -> None:
    """Review games between two copies of the rated player, which has no weakness of its own."""
    store = Store(folder)
    (played,) = store.row("SELECT count(*) FROM games", [])
    review(store, map(rated_game, range(played, games)))


@main.command()
@stores_argument
def calibration(folders: tuple[Path, ...]) -> None:
    """Pool both sides of every game, by site and rating and then by theme."""
    sides = all_sides(folders)
    bands = sides.ratings // BAND * BAND
    for scale, band in sorted(set(zip(sides.scales.tolist(), bands.tolist(), strict=True))):
        chosen = sides.where((sides.scales == scale) & (bands == band))
        print_ratio(f"{scale} {band}-{band + BAND - 1}", chosen.row(ALL_MOVES))
    for scale in np.unique(sides.scales):
        print_ratio(scale, sides.where(sides.scales == scale).row(ALL_MOVES))
    print_ratio("all", sides.row(ALL_MOVES))
    print()
    for name in THEMES:
        print_ratio(name, sides.row(name))


@main.command()
@stores_argument
@click.option("--games", default=100, help="In each report.")
@click.option("--reports", default=200)
def claims(folders: tuple[Path, ...], games: int, reports: int) -> None:
    """Make reports from sides drawn at random, so that no one person's habits are in them.

    With the errors "as played", a weakness is a false alarm. "Redrawn" errors are drawn from the
    model itself, which leaves only luck. A kind is planted by adding as many errors of it as the
    model expects, in the positions where it expects them.
    """
    sides, generator = all_sides(folders), np.random.default_rng(0)
    risks = [risk for folder in folders for risk in side_risks(Store(folder))]
    draws = [generator.permutation(len(sides))[:games] for _ in range(reports)]
    print(f"{reports} reports of {len(draws[0])} sides each, drawn from {len(sides)}")

    def weaknesses(draw: np.ndarray, added: Iterable[str], keeps_errors: bool) -> list[str]:
        chosen, kinds = sides.where(draw), [ROWS[kind] for kind in added]
        counts = chosen.counts.copy()
        counts["errors"] *= keeps_errors
        counts["error_loss"] *= keeps_errors
        for own, (chances, losses, rows) in zip(counts, (risks[i] for i in draw), strict=True):
            is_made = (generator.random(len(chances)) < chances) & rows[:, kinds].any(axis=1)
            own["errors"] += rows[is_made].sum(axis=0)
            own["error_loss"] += losses[is_made] @ rows[is_made]
        themes = peers.compare_themes(dataclasses.replace(chosen, counts=counts))
        return [row["name"] for row in peers.weaknesses_in(themes)]

    as_played = [weaknesses(draw, [], True) for draw in draws]
    print(f"A weakness is named, errors as played: {share(map(bool, as_played))}", end="")
    print(f"  {sorted({name for names in as_played for name in names})}")
    print(f"  errors redrawn: {share(bool(weaknesses(draw, KINDS, False)) for draw in draws)}")
    expected = {kind: PeerGap.of(sides.row(kind)).expected / len(sides) for kind in KINDS}
    for kind in sorted(set(KINDS) - {POSITIONAL}, key=lambda kind: -expected[kind]):
        named = share(weaknesses(draw, [kind], True)[:1] == [kind] for draw in draws)
        print(f"{kind:27}{games * expected[kind]:4.0f} expected; planted, named first in {named}")


@main.command()
@stores_argument
def halves(folders: tuple[Path, ...]) -> None:
    """Count how often the first theme of a pupil's odd games is among the three of their even.

    Chance is the same count with the even games of another pupil.
    """
    people = [
        load_summaries(store, Person(name, (name,))).compared()
        for store in map(Store, folders)
        for name in pupils_in(map(tuple, store.rows("SELECT white, black FROM games")))
    ]
    print(f"{len(people)} pupils, with {sorted(map(len, people))} games")
    rankings = {
        "claimed weaknesses": peers.weaknesses_in,
        "kinds, claimed or not": lambda rows: [
            row for row in rows if row["group"] == KIND and row["name"] != POSITIONAL
        ],
    }
    for title, ranking in rankings.items():
        odd, even = (
            [
                [row["name"] for row in ranking(peers.compare_themes(games.where(half)))][:3]
                for games in people
                for half in [np.arange(len(games)) % 2 == parity]
            ]
            for parity in (0, 1)
        )
        same = [first[0] in second for first, second in zip(odd, even, strict=True) if first]
        others = [odd[i][0] in even[j] for i, j in permutations(range(len(odd)), 2) if odd[i]]
        print(f"{title}: {sum(same)} of {len(same)}; by chance {sum(others)} of {len(others)}")


@main.command()
@store_argument
@click.option("--games", default=5000)
@click.option("--puzzles", type=Path, help="A Lichess puzzle file to add.")
def speed(folder: Path, games: int, puzzles: Path | None) -> None:
    """Time the routes through a running server, for one player who has `games` reviewed games."""
    with tempfile.TemporaryDirectory() as scratch:
        os.environ[DATA_VARIABLE] = scratch
        copy_games(Store(folder), Store(), games)
        if puzzles:
            import_puzzles(Store(), puzzles)
        server = Server(Catalog(Path(scratch)))
        server.warm_up()
        with server.in_background(), httpx.Client(base_url=server.url, trust_env=False) as client:
            client.timeout, query = httpx.Timeout(600), {"player": "Pupil"}
            times = defaultdict(list)
            for _ in range(7):
                for route in ("report", "drill", "practice"):
                    began = time.process_time()
                    reply = client.get(f"/api/coach/{route}", params=query).raise_for_status()
                    times[route].append(
                        (time.process_time() - began, reply.elapsed.total_seconds())
                    )
                client.post("/api/coach/drill/answer", json={"id": reply.json()["card"]["id"]})
    for route, (first, *later) in times.items():
        cpu, wall = np.median(later, axis=0)
        print(
            f"{route:9} median {cpu:.2f} CPU-s, {wall:.2f} s; the first took {first[0]:.2f} CPU-s"
        )


def entries_of(file: str) -> list[Entry]:
    return list(importing.good_entries(file, file, importing.Skips()))


def review(store: Store, games: Iterable[chess.pgn.Game]) -> None:
    """Store the games, and review in their order those that have no current review."""
    importing.import_games(store, iter(games), importing.Imported())
    waiting, began = sorted(unreviewed(store, everyone(store))), time.process_time()
    done = sum(1 for _ in review_games(store, waiting, workers=1))
    print(f"Reviewed {done} games in {time.process_time() - began:.0f} CPU-seconds")


def rated_game(number: int) -> chess.pgn.Game:
    rating, board = RATED_LEVELS[number % len(RATED_LEVELS)], chess.Board()
    players = [Engine(rating=rating) for _ in chess.COLORS]
    for side, player in enumerate(players):
        player.new_game(2 * number + side)
    result = "1/2-1/2"  # A game that runs to 100 moves is called a draw.
    while len(board.move_stack) < 200 and not outcome_of(board):
        analysis = players[board.turn].analyse(board)
        if players[board.turn].resigns(board):
            result = "0-1" if board.turn else "1-0"
            break
        board.push(analysis.move)
    game = chess.pgn.Game.from_board(board)
    game.headers.update(Site="lichess.org", TimeControl="600+0", Round=str(number))
    game.headers.update(White="Rated", Black="Rated", WhiteElo=str(rating), BlackElo=str(rating))
    game.headers["Result"] = outcome.result() if (outcome := outcome_of(board)) else result
    return game


def everyone(store: Store) -> Person:
    return Person("everyone", tuple(name_counts(store)))


def all_sides(folders: Iterable[Path]) -> GameSummaries:
    parts = [vars(load_summaries(store, everyone(store))) for store in map(Store, folders)]
    return GameSummaries(**{key: np.concatenate([p[key] for p in parts]) for key in parts[0]})


def side_risks(store: Store) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """For each side, give every error that a peer might make: its chance, its loss and its ROWS."""
    sides = load_summaries(store, everyone(store))
    for number, side in zip(sides.ids.tolist(), sides.sides.tolist(), strict=True):
        stored = load_review(store, number)
        assert stored
        errors = [
            (
                chance,
                cost / chance,
                [ROWS[name] for name in (ALL_MOVES, kind, *names) if name in ROWS],
            )
            for ply, names in move_themes(load_game(store, number), stored, side).items()
            for kind, (chance, cost) in stored["risks"][ply].items()
            if chance
        ]
        rows = np.zeros((len(errors), len(ROWS)), np.float32)
        for row, (_, _, places) in zip(rows, errors, strict=True):
            row[places] = 1
        yield np.array([error[0] for error in errors]), np.array([e[1] for e in errors]), rows


def copy_games(source: Store, target: Store, games: int) -> None:
    """Give `target` at least so many games of one "Pupil", by repeating the reviewed ones.

    Each copy gets a month and positions of its own, as different games would have.
    """
    load_summaries(source, everyone(source))
    with source.open() as original, target.open() as connection:
        original.backup(connection)
        connection.execute("DELETE FROM games WHERE id NOT IN (SELECT game FROM reviews)")
        count, last = connection.execute("SELECT count(*), max(id) FROM games").fetchone()
        for copy, table in product(range(1, -(-games // count)), _COPIED):
            key, changes = _COPIED[table], {"id": "NULL"}
            changes |= {key: f"{key} + {copy * last}", "position": f"position || ' {copy}'"}
            changes["played"] = f"'{2000 + copy // 12}.{1 + copy % 12:02}.01.00.00.00'"
            columns = [row["name"] for row in connection.execute(f"PRAGMA table_info({table})")]
            values = ", ".join(changes.get(column, column) for column in columns)
            connection.execute(
                f"INSERT INTO {table} SELECT {values} FROM {table} WHERE {key} <= {last}"
            )
        connection.execute("UPDATE games SET white = 'Pupil', black = 'Opponent ' || id")


def print_ratio(title: str, counts: np.ndarray) -> None:
    """Give expected over made, with a 95% margin from the scatter of the sides."""
    errors, expected = PeerGap.of(counts)
    ratio = expected / max(errors, 1)
    margin = peers.Z_95 * np.linalg.norm(counts["expected"] - ratio * counts["errors"])
    print(
        f"{title:27}{len(counts):5} sides {errors:6.0f} made {expected:6.0f} expected   "
        f"{ratio:.2f} +/- {margin / max(errors, 1):.2f}"
    )


def share(outcomes: Iterable[bool]) -> str:
    return f"{np.mean(list(outcomes)):4.0%}"


if __name__ == "__main__":
    main()
