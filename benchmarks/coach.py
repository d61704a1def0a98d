"""The coach's figures.

python -m benchmarks.coach board player.pgn --games 30      the server's delay during a review
python -m benchmarks.coach speed player.pgn --games 200     time and memory of `review`
python -m benchmarks.coach marks games.pgn --games 40       marks against Stockfish's opinion
python -m benchmarks.coach drills games.pgn --games 40      good answers that a drill refuses
python -m benchmarks.coach claims games.pgn --games 300     every sentence, replayed on the board
python -m benchmarks.coach kinds lichess-puzzles.csv        kinds against the puzzles' themes
python -m benchmarks.coach scale games.pgn --games 40       our centipawns against Stockfish's
python -m benchmarks.coach rating games.pgn --games 20      suggested against actual ratings

Reviews and Stockfish's searches are kept in the folder --cache. Empty it after changing the coach.
"""

import csv
import hashlib
import io
import json
import os
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import chess
import chess.engine
import chess.pgn
import click
import httpx
import numpy as np
from scipy.optimize import least_squares
from scipy.stats import binomtest

from benchmarks.referee import SCREENING_NODES, Referee
from deeppurple.coach.report.rating import ALL, reading_of
from deeppurple.coach.review.answers import judge_answer
from deeppurple.coach.review.comparison import Comparison
from deeppurple.coach.review.kinds import PHASES
from deeppurple.coach.review.people import log_likelihoods, move_shares, shipped_people
from deeppurple.coach.review.reasons import reasons
from deeppurple.coach.review.records import BLUNDER, Review, is_drill, is_error, moves_of
from deeppurple.coach.review.reviewer import own_analyst, review_method, shipped_reviewer
from deeppurple.coach.review.scan import QUICK, USUAL, Effort, compare
from deeppurple.coach.review.search import (
    FEW_PIECES,
    LOGITS_A_CENTIPAWN,
    MANY_PIECES,
    OUR_CENTIPAWNS,
)
from deeppurple.coach.store.database import DATA_VARIABLE
from deeppurple.coach.store.importing import Skips, good_entries
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.corpus.pgn.games import Entry
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.frontends.web.catalog import Catalog
from deeppurple.frontends.web.server import Server
from deeppurple.games.chess.facts import BLITZ
from tests.coach.claims_oracle import check_reason

THEMES = {
    "allowed fork": "fork",
    "allowed pin": "pin",
    "allowed skewer": "skewer",
    "allowed discovered attack": "discoveredAttack",
    "trapped piece": "trappedPiece",
    "allowed mate": "mate",
}
AS_GOOD = 0.03  # A move that is within this of another, in Stockfish's opinion, is no worse.
files_argument = click.argument("files", nargs=-1, required=True)
cache_option = click.option("--cache", type=Path, default="runs/coach-benchmark")


def entries_of(files: tuple[str, ...]) -> Iterator[Entry]:
    return (entry for file in files for entry in good_entries(file, file, Skips()))


def first_games(files: tuple[str, ...], count: int) -> str:
    entries = islice(entries_of(files), count)
    return "\n\n".join(pgn_text(entry.game(annotated=True)) for entry in entries)


def share(part: float, whole: float) -> str:
    """Write a share with its 95% Wilson interval."""
    low, high = binomtest(int(part), max(int(whole), 1)).proportion_ci(method="wilson")
    return f"{part:,} of {whole:,}, {part / max(whole, 1):.1%} ({low:.1%} to {high:.1%})"


def is_club_game(entry: Entry) -> bool:
    facts = facts_of(entry.tags)
    ratings = facts.white_rating, facts.black_rating
    is_recent = facts.year >= 2018 and facts.speed >= BLITZ
    return is_recent and min(ratings) >= 1000 and max(ratings) < 2000


def club_games(files: tuple[str, ...], count: int) -> Iterator[chess.pgn.Game]:
    return (entry.game() for entry in islice(filter(is_club_game, entries_of(files)), count))


def reviews_of(
    games: Iterable[chess.pgn.Game], cache: Path, effort: Effort = USUAL
) -> Iterator[tuple[chess.pgn.Game, Review]]:
    """Yield the games with their reviews, which also hold their CPU `seconds`."""
    reviewer, folder = shipped_reviewer(effort), cache / f"{review_method()}-{effort.quick.nodes}"
    folder.mkdir(parents=True, exist_ok=True)
    reviewer.review(chess.pgn.read_game(io.StringIO("1. f3 e5 2. g4")))  # It loads the nets.
    for game in games:
        path = folder / f"{hashlib.sha256(pgn_text(game).encode()).hexdigest()[:16]}.json"
        if not path.exists():
            began, review = time.process_time(), reviewer.review(game)
            path.write_text(json.dumps({**review, "seconds": time.process_time() - began}))
        yield game, json.loads(path.read_text())


@contextmanager
def refereed(cache: Path) -> Iterator[Referee]:
    cache.mkdir(parents=True, exist_ok=True)
    with chess.engine.SimpleEngine.popen_uci("stockfish") as engine:
        yield Referee(engine, cache / "stockfish.jsonl")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@files_argument
@click.option("--games", default=200)
def speed(files: tuple[str, ...], games: int) -> None:
    """The whole command, from an empty store, with two workers."""
    with tempfile.TemporaryDirectory() as folder:
        (pgn := Path(folder, "games.pgn")).write_text(first_games(files, games), "utf-8")
        command = [sys.executable, "-m", "deeppurple", "review", pgn, "--workers=2", "--json"]
        began = time.perf_counter()
        said = subprocess.check_output(command, env=os.environ | {DATA_VARIABLE: folder})
    seconds, used = time.perf_counter() - began, resource.getrusage(resource.RUSAGE_CHILDREN)
    report, cpu = json.loads(said), used.ru_utime + used.ru_stime
    print(f"{report['games']} games, {report['overall']['moves']:,} own moves: {seconds:.0f} s")
    print(f"{cpu:.0f} CPU-seconds; the largest process took {used.ru_maxrss >> 10} MB")


@main.command()
@files_argument
@click.option("--games", default=30)
def board(files: tuple[str, ...], games: int) -> None:
    """How long the server takes to answer a move, at rest and while it reviews a player."""
    with tempfile.TemporaryDirectory() as folder:
        os.environ[DATA_VARIABLE] = folder
        server = Server(Catalog(Path(folder)))
        server.warm_up()
        with server.in_background(), httpx.Client(base_url=server.url, trust_env=False) as client:

            def delay() -> float:
                time.sleep(0.1)
                reply = client.post("/api/chess/positions", json={"moves": ["e2e4", "e7e5"]})
                return 1000 * reply.raise_for_status().elapsed.total_seconds()

            imported = client.post("/api/coach/import", content=first_games(files, games)).json()
            delays = {"at rest": [delay() for _ in range(100)], "reviewing": []}
            client.post("/api/coach/job", json={"player": imported["player"]})
            while client.get("/api/coach/job").json()["state"] == "running":
                delays["reviewing"].append(delay())
    for name, times in delays.items():
        median, slow = np.percentile(times, [50, 95])
        print(f"{name}: median {median:.0f} ms, 95% within {slow:.0f} ms, of {len(times)} requests")


@main.command()
@files_argument
@click.option("--games", default=40)
@cache_option
def marks(files: tuple[str, ...], games: int, cache: Path) -> None:
    """False marks, missed blunders, and marks that come with no cause."""
    false, missed, causeless, slight, seconds = [], [], [], [], []
    with refereed(cache) as referee:
        for game, review in reviews_of(club_games(files, games), cache):
            seconds.append(review["seconds"])
            found = filter(is_error, review["mistakes"] + review["repeats"])
            errors = {error["ply"]: error for error in found}
            for ply, node in enumerate(game.mainline()):
                board = node.parent.board()
                if referee.loss(board, node.move) >= BLUNDER.loss:
                    missed.append(ply not in errors)
                if error := errors.get(ply):
                    better = moves_of(error["better"]["moves"])[0]
                    gap = referee.after(board, better) - referee.after(board, node.move)
                    false.append(gap < AS_GOOD)
                    causeless.append(error["claims"][0]["type"] in ("reply", "end"))
                    slight.append(error["kind"] == "positional error")
    for title, flags in {
        "Marked ? or ??, though the better move is not 3 points better": false,
        "Moves that lose 15 points or more, and get no ? or ??": missed,
        "Marks whose only reason is that the chances fall": causeless,
        "Marks of the catch-all kind, those included": slight,
    }.items():
        print(f"{title}: {share(sum(flags), len(flags))}")
    margin = 1.96 * np.std(seconds) / np.sqrt(len(seconds))
    print(
        f"CPU-seconds a game: {np.mean(seconds):.1f} +/- {margin:.1f}, at most {max(seconds):.1f}"
    )


@main.command()
@files_argument
@click.option("--games", default=40)
@click.option("--tries", default=2, help="The peers' likeliest other moves, in each drill.")
@cache_option
def drills(files: tuple[str, ...], games: int, tries: int, cache: Path) -> None:
    """Answer each drill with Stockfish's move and with popular ones, and judge the verdicts."""
    refused, accepted = [], []
    with refereed(cache) as referee:
        for game, review in reviews_of(club_games(files, games), cache):
            for drill in filter(is_drill, review["mistakes"]):
                board, solution = chess.Board(drill["fen"]), moves_of(drill["better"]["moves"])
                known = played, _ = *moves_of([drill["move"]]), solution[0]
                shares = move_shares(shipped_people(), board, drill["rating"], game.headers)[1]
                popular = list(islice((move for move in shares if move not in known), tries))
                theirs = moves_of(referee.opinion(board, SCREENING_NODES)["line"][:1])
                for move in sorted({*popular, *theirs} - set(known), key=chess.Move.uci):
                    gap = referee.gap(board, solution[0], move)
                    if AS_GOOD <= gap < BLUNDER.loss or drill["kind"] == "missed mate":
                        continue
                    good = moves_of(drill["good"])
                    is_right = judge_answer(board, move, solution, good, played).correct
                    (refused if gap < AS_GOOD else accepted).append(is_right == (gap >= AS_GOOD))
    print(f"Answers that are as good, and refused: {share(sum(refused), len(refused))}")
    print(f"Answers that lose 15 points, and accepted: {share(sum(accepted), len(accepted))}")


@main.command()
@files_argument
@click.option("--games", default=300)
@cache_option
def claims(files: tuple[str, ...], games: int, cache: Path) -> None:
    """Replay every mark's claims and words. The reviews are quick ones, for the sake of number."""
    kinds, faults = Counter[str](), 0
    for _, review in reviews_of(club_games(files, games), cache, QUICK):
        for mark in review["mistakes"] + review["repeats"]:
            kinds[mark["kind"]] += 1
            try:
                check_reason(mark["fen"], mark["move"], mark["claims"], mark["why"])
            except (AssertionError, ValueError) as fault:
                faults += 1
                print(mark["fen"], mark["label"], mark["why"], repr(fault))
    print(f"False statements: {share(faults, kinds.total())} marks\n{kinds.most_common()}")


@main.command()
@click.argument("file", type=click.File())
def kinds(file: Iterator[str]) -> None:
    """A puzzle's first move is a mistake. Its kind is read from our own refutation of it."""
    analyst, counts = own_analyst(), Counter[tuple[str, bool, bool]]()
    for puzzle in csv.DictReader(file):
        board, move = chess.Board(puzzle["FEN"]), moves_of(puzzle["Moves"].split())[0]
        scored = compare(analyst, board, move, USUAL.quick)
        moves = Comparison(board, scored.played, scored.rival or scored.played)
        kind = next(filter(moves.is_allowed, reasons(moves))).kind
        for name, theme in THEMES.items():
            counts[name, name == kind, theme in puzzle["Themes"].split()] += 1
    for name in THEMES:
        both = counts[name, True, True]
        ours, theirs = both + counts[name, True, False], both + counts[name, False, True]
        print(f"{name:27}precision {share(both, ours)}; recall {share(both, theirs)}")


@main.command()
@files_argument
@click.option("--games", default=40)
@cache_option
def scale(files: tuple[str, ...], games: int, cache: Path) -> None:
    """Fit the knots in coach/review/search.py, by the absolute error in winning chances."""
    player, rows = own_analyst().player, []
    with refereed(cache) as referee:
        for node in (node for game in club_games(files, games) for node in game.mainline()):
            board = node.parent.board()
            line = player.analyse(board.copy(stack=False), USUAL.quick).lines[0]
            theirs = referee.opinion(board, SCREENING_NODES)
            if not (line.mate or theirs["mate"]):
                rows.append((line.centipawns, board.occupied.bit_count(), theirs["chances"]))
    ours, pieces, chances = np.array(rows).T
    fullness = np.interp(pieces, (FEW_PIECES, MANY_PIECES), (0, 1))

    def knots(steps: np.ndarray) -> np.ndarray:
        return np.pad(steps.reshape(2, -1).cumsum(1), ((0, 0), (1, 0))).clip(max=1000)

    def errors(steps: np.ndarray) -> np.ndarray:
        few, many = (np.interp(abs(ours), OUR_CENTIPAWNS, row) for row in knots(steps))
        centipawns = np.sign(ours) * (few + fullness * (many - few))
        return 1 / (1 + np.exp(-LOGITS_A_CENTIPAWN * centipawns)) - chances

    start = np.full(2 * len(OUR_CENTIPAWNS) - 2, 70.0)
    fit = least_squares(errors, start, bounds=(10, 300), loss="soft_l1", f_scale=0.02)
    print(f"{len(rows):,} positions: off by {100 * abs(fit.fun).mean():.1f} points on average")
    for name, row in zip(("_WITH_FEW", "_WITH_MANY"), knots(fit.x), strict=True):
        print(f"{name} = {tuple(row.round(-1).astype(int).tolist())}")


@main.command()
@files_argument
@click.option("--games", default=20, help="For each estimate.")
@click.option("--most", default=8, help="Estimates for each 200 points from 800 to 2399.")
@click.option("--each", default=1, help="Estimates of one player.")
@click.option("--since", default=2018, help="The earliest year.")
def rating(files: tuple[str, ...], games: int, most: int, each: int, since: int) -> None:
    """Of every player who has enough games. `style` is the spread that more games do not shrink."""
    found = defaultdict[str, list[tuple[float, ...]]](list)
    room = Counter(dict.fromkeys(range(4, 12), most))
    for block in blocks_of(files, games, each, since):
        actual = np.mean([rating for _, _, rating in block])
        if not room[band := actual // 200]:
            continue
        room[band] -= 1
        logs = np.array([phase_likelihoods(entry.game(), side) for entry, side, _ in block])
        for phase, rows in zip((ALL, *PHASES), (logs.sum(1), *logs.swapaxes(0, 1)), strict=True):
            if rows.any():
                reading = reading_of(rows)
                found[phase].append((actual, *reading, *reading.suggestion(phase)))
    for phase, rows in found.items():
        actual, read, spread, suggested, margin = np.array(rows).T
        errors, count = suggested - actual, len(rows)
        style = np.sqrt(max(np.mean((read - actual) ** 2 - spread**2), 0))
        print(
            f"{phase:11}{count:5} estimates  off by {abs(errors).mean():.0f} +/- "
            f"{1.96 * abs(errors).std() / np.sqrt(count):.0f}  bias {errors.mean():+.0f}  "
            f"r {np.corrcoef(actual, suggested)[0, 1]:.2f}  margin {margin.mean():.0f}, which "
            f"holds {share((abs(errors) <= margin).sum(), count)}  style {style:.0f}"
        )
    actual, suggested = np.array(found[ALL])[:, [0, 3]].T
    print(f"Always guessing their mean would be off by {abs(actual - actual.mean()).mean():.0f}")
    if each > 1:
        print(*(f"{real:.0f}: {read:.0f}" for real, read in zip(actual, suggested, strict=True)))


def blocks_of(
    files: tuple[str, ...], games: int, each: int, since: int
) -> Iterator[list[tuple[Entry, str, int]]]:
    """So many games of one player, none of them bullet, with the side and rating in each."""
    waiting, given = defaultdict[str, list[tuple[Entry, str, int]]](list), Counter[str]()
    for entry in entries_of(files):
        facts = facts_of(entry.tags)
        for side, elo in (("white", facts.white_rating), ("black", facts.black_rating)):
            name = entry.tags[side.capitalize()]
            if elo and facts.year >= since and facts.speed >= BLITZ and given[name] < each:
                waiting[name].append((entry, side, elo))
                if len(waiting[name]) == games:
                    given[name] += 1
                    yield waiting.pop(name)


def phase_likelihoods(game: chess.pgn.Game, side: str) -> list[list[float]]:
    board, boards, moves = game.board(), [], []
    for move in game.mainline_moves():
        if chess.COLOR_NAMES[board.turn] == side:
            boards.append(board.copy(stack=3))
            moves.append(move)
        board.push(move)
    unrated = {name: value for name, value in game.headers.items() if not name.endswith("Elo")}
    by_phase = log_likelihoods(shipped_people(), boards, moves, unrated)[side]
    return [by_phase[phase] for phase in PHASES]


if __name__ == "__main__":
    main()
