"""Fit the rated player's constants to people's games. Never give these commands test games.

python -m benchmarks.human_fits --help
"""

import collections
import itertools
import math
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import chess
import chess.pgn
import click
import numpy as np
from scipy import optimize, special

from benchmarks.human import game_texts, games_in, logistic_fit, tags_of
from deeppurple.corpus.dataset.examples import conditions_of
from deeppurple.corpus.dataset.records import (
    BLACK_TO_MOVE,
    moves_of,
    records_of,
    starts_game,
    states_of,
)
from deeppurple.corpus.dataset.scoring import in_batches
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.engine.human import timing
from deeppurple.engine.human.lookahead import chances_of, filled
from deeppurple.engine.human.model import Forecast, HumanModel, by_move, legal_moves_of
from deeppurple.engine.human.resigning import resigning_terms
from deeppurple.games.chess.boards import move_from_action, state_of
from deeppurple.games.chess.facts import BLITZ, BULLET, CLASSICAL, NORMAL, ONLINE, RAPID
from deeppurple.games.chess.features.conditions import between
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.limit import Limit

RATING_GRID = np.array([600, 1000, 1400, 1800, 2200])
MOST_GAMES_OF_ONE = 25  # A few people played most of our Chess.com games.


class TimedMove(NamedTuple):
    board: chess.Board
    record: np.void
    limit: Limit  # The mover's clock before the move.
    spent: float
    forecast: Forecast


@click.group(help=__doc__)
def main() -> None:
    pass


def moves_of_many_people(file: str) -> np.ndarray:
    """Return the records of each player's first few games."""
    texts, seen, parts = game_texts(file), collections.Counter[str](), []
    with tempfile.TemporaryDirectory() as folder:
        for is_black, colour in enumerate(("White", "Black")):
            with (path := Path(folder, "games.pgn")).open("w", encoding="utf-8") as kept:
                for text in texts:
                    seen[name := tags_of(text)[colour]] += 1
                    kept.write(text if seen[name] <= MOST_GAMES_OF_ONE else "")
            records = np.concatenate(list(map(records_of, read_games([path]))))
            parts.append(records[records["flags"] & BLACK_TO_MOVE == is_black])
    return np.concatenate(parts)


@main.command()
@click.argument("file")
@click.option("--positions", default=30_000)
def scale(file: str, positions: int) -> None:
    """The line from FILE's ratings to Lichess's that makes its moves likeliest to the policy."""
    records = moves_of_many_people(file)
    records = records[(records["rating"] > 0) & np.isin(records["speed"], (BLITZ, RAPID))]
    records = records[np.random.default_rng(0).permutation(len(records))[:positions]]
    human, logs = HumanModel(), []
    for batch in in_batches(records):
        states, conditions = states_of(batch), conditions_of(batch)
        moves, by_rating = legal_moves_of(states), []
        for rating in RATING_GRID:
            conditions[:, :3] = rating, rating, ONLINE
            priors = human.priors(states, moves, conditions)
            by_rating.append(np.log((priors * (moves == moves_of(batch)[:, None])).sum(1) + 1e-6))
        logs.append(by_rating)
    # Each move's log likelihood is a cubic in the rating, which is in thousands here.
    cubics, own = np.polyfit(RATING_GRID / 1000, np.hstack(logs), 3), records["rating"] / 1000

    def loss(line: np.ndarray) -> float:
        return -np.polyval(cubics, np.polyval(line, own).clip(0.5, 2.3)).mean()

    slope, offset = (best := optimize.minimize(loss, [1, 0], method="Nelder-Mead")).x
    print(f"Lichess = {1000 * offset:.0f} + {slope:.2f} x this site's rating")
    print(f"loss {best.fun:.4f}, and {loss(np.array([1, 0])):.4f} with no conversion")


@main.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--games", default=250, help="For each 200 points of rating.")
def resigning(files: list[str], games: int) -> None:
    """The weights of `resigning_terms`, from recent rapid games that no clock decided."""
    human, taken, terms, labels = HumanModel(), collections.Counter[int](), [], []

    def is_wanted(tags: chess.pgn.Headers) -> bool:
        facts = facts_of(tags)
        if facts.speed != RAPID or facts.year < 2018 or facts.termination > NORMAL:
            return False
        taken[band := np.clip(facts.white_rating, 800, 2200) // 200] += 1
        return taken[band] <= games

    for game in itertools.chain.from_iterable(games_in(file, is_wanted) for file in files):
        end, facts, board = game.end().board(), facts_of(game.headers), game.board()
        loser = {"1-0": chess.BLACK, "0-1": chess.WHITE}.get(game.headers["Result"])
        has_resigned = loser is not None and not outcome_of(end)
        if has_resigned and end.turn != loser:  # The player resigns only on its own turn.
            best, _ = human.lookahead.best(state_of(end), np.empty(0, np.int64), 2000)
            end.push(move_from_action(best))
        for move in end.move_stack:
            board.push(move)
            rating = facts.white_rating if board.turn else facts.black_rating
            if found := resigning_terms(human, board, between(rating)):
                terms.append(found)
                labels.append(has_resigned and board.ply() == end.ply())
    weights = logistic_fit(np.array(terms, float), np.array(labels), 0.1)
    print(f"{tuple(weights.round(2).tolist())}: {sum(labels)} resignations in {len(labels)} turns")


def timed_moves(files: list[str], count: int, most_share: float) -> Iterator[TimedMove]:
    """Yield random moves that have clocks, and less than `most_share` seconds a move on them."""
    records = np.concatenate(
        [records_of(games) for games in read_games(files) if games.clocks.any()]
    )
    now, last, before = records[2:], records[1:-1], records[:-2]
    clocks = before["clock"] / 10
    spent = clocks - now["clock"] / 10 + now["increment"]
    usable = (now["ply"] == before["ply"] + 2) & (now["clock"] > 0) & (clocks > 0) & (spent >= 0)
    usable &= (now["speed"] >= BULLET) & (now["speed"] <= CLASSICAL) & (now["rating"] > 0)
    usable &= clocks / 30 + now["increment"] < most_share
    starts = np.maximum.accumulate(np.where(starts_game(records), np.arange(len(records)), 0))
    firsts = records["clock"][starts[2:] + (now["flags"] & BLACK_TO_MOVE)] / 10
    usable &= firsts > 0
    human = HumanModel()
    for row in np.random.default_rng(0).permutation(np.flatnonzero(usable))[:count]:
        board = chess.Board(fen_of(states_of(last[row : row + 1])[0]))
        board.fullmove_number = (int(last["ply"][row]) + 1) // 2
        board.push(move_from_action(moves_of(last[row : row + 1])[0]))
        limit = Limit(
            clock=clocks[row], increment=float(now["increment"][row]), first_clock=firsts[row]
        )
        record = now[row : row + 1]
        conditions = conditions_of(record)
        conditions[0, 3] = timing.speed_at(board, limit)
        forecast = human.forecast(states_of(record), conditions, search=True)
        yield TimedMove(board, record[0], limit, spent[row], forecast)


@main.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--positions", default=8000)
def times(files: list[str], positions: int) -> None:
    """The weights of `time_terms`, and how today's weights correlate with people's times."""
    # With less than ten seconds, the limit on a move's share of the clock decides.
    moves = [move for move in timed_moves(files, positions, math.inf) if move.limit.clock > 10]
    seconds = np.log([max(move.spent, 0.4) for move in moves])  # Many clocks show whole seconds.
    fair = np.log([timing.fair_share(move.limit) for move in moves])
    speeds = np.array([move.record["speed"] for move in moves])
    for knows_pace, (today, _) in timing.TIME_FITS.items():
        terms = np.array([terms_of(move, knows_pace) for move in moves])
        weights = np.linalg.lstsq(terms, seconds - fair)[0]
        spread = np.std(seconds - fair - terms @ weights)
        print(f"{knows_pace}: ({tuple(weights.round(2).tolist())}, {spread:.2f}),")
        groups = {"all": speeds > 0, "blitz": speeds == BLITZ, "rapid": speeds == RAPID}
        for name, kept in groups.items():
            correlation = np.corrcoef((terms @ today + fair)[kept], seconds[kept])[0, 1]
            print(f"    # log seconds, {name}: {correlation:.2f}, of {kept.sum()} moves")


def terms_of(move: TimedMove, knows_pace: bool) -> list[float]:
    shares = by_move(move.forecast.moves[0], move.forecast.probabilities[0])
    limit = move.limit if knows_pace else replace(move.limit, first_clock=None)
    return timing.time_terms(move.board, move_from_action(moves_of(move.record)), shares, limit)


@main.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--positions", default=4000)
def haste(files: list[str], positions: int) -> None:
    """How much less people follow the model, and the search, when they are short of time."""
    rows = []
    for _, record, limit, _, forecast in timed_moves(files, positions, 0.6):
        logits = np.log(forecast.probabilities[0] + 1e-30)
        expected = chances_of(filled(forecast.scores)[0, :, -1])
        is_played = forecast.moves[0] == moves_of(record)
        rows.append((logits, timing.haste(limit) * np.stack([logits, expected]), is_played))

    def loss(weights: np.ndarray) -> float:
        return -sum(
            special.log_softmax(logits - weights @ terms)[hit][0] for logits, terms, hit in rows
        )

    best = optimize.minimize(loss, [0.0, 0.0], tol=0.01)
    margins = 1.96 * np.sqrt(np.diag(best.hess_inv))
    print(f"flattens and blinds: {best.x.round(2)} ± {margins.round(2)}, from {len(rows)} moves")


if __name__ == "__main__":
    main()
