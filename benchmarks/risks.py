"""Fits deeppurple/coach/review/calibration.py, which says how often peers would go wrong.

python -m benchmarks.risks errors games.pgn --games 150     what the shallow search overlooks
python -m benchmarks.risks people games.pgn --moves 2500    real people against the human model

Run them in that order, and copy what each prints. Run on other games, `people` is also a check: it
prints the errors that are made for each one that is expected, under today's constants.
"""

import random
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import chess
import click
import numpy as np
from scipy.optimize import minimize

from benchmarks.coach import cache_option, entries_of, files_argument, reviews_of
from deeppurple.coach.review import calibration, people
from deeppurple.coach.review.kinds import KINDS, PHASES
from deeppurple.coach.review.records import errors_by_ply
from deeppurple.coach.review.reviewer import own_analyst
from deeppurple.coach.review.risks import PeerMove, correction, panel_of, peer_moves
from deeppurple.corpus.pgn.facts import facts_of

BANDS = {"lichess": (800, 1200, 1600, 2000), "chesscom": (0, 400, 800, 1200, 1600)}
SAMPLED = 0.12  # The share of a player's moves that `people` looks at.
MOST_GAMES_A_PLAYER = 20


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@files_argument
@click.option("--games", default=150)
@cache_option
def errors(files: tuple[str, ...], games: int, cache: Path) -> None:
    """Compare the shallow search's view of each played move with a full review's."""
    analyst, rows, table = own_analyst(1), [], []
    for game, review in reviews_of(files, games, cache):
        nodes = list(game.mainline())
        boards = [node.parent.board() for node in nodes]
        tags = game.headers
        sides = {s: people.peer_conditions(people.rating_in(tags, s), tags) for s in chess.COLORS}
        conditions = [sides[board.turn] for board in boards]
        shares = people.peer_shares(people.shipped_people(), boards, conditions)
        repeats = {repeat["ply"] for repeat in review["repeats"]}
        for ply, error in enumerate(errors_by_ply(review)):
            if ply not in repeats:
                move = nodes[ply].move
                seen = peer_moves(analyst, boards[ply], shares[ply], [move])[move]
                rows.append((seen, error, review["phases"][ply]))
                table.append(seen.features(boards[ply]))
    features = np.array(table, float)
    made = np.array([error is not None for _, error, _ in rows])
    weights = minimize(
        lambda w: np.logaddexp(0, np.where(made, -1, 1) * (features @ w)).sum(),
        np.zeros(features.shape[1]),
    ).x
    found = [row for row in rows if row[1]]
    agree = defaultdict[str, list[bool]](list)
    for seen, error, _ in found:
        if seen.reason:
            agree[seen.reason.kind].append(seen.reason.kind == error["kind"])
    # Two more cases at the mean keep a rare kind's share from being 0 or 1.
    mean = np.concatenate(list(agree.values())).mean()
    shares = {k: round(float((sum(agree[k]) + 2 * mean) / (len(agree[k]) + 2)), 2) for k in KINDS}
    unseen = {phase: Counter[str]() for phase in PHASES}
    for seen, error, phase in found:
        unseen[phase][error["kind"]] += not (seen.reason and seen.reason.kind == error["kind"])
    costs = np.arange(0.1, 0.3, 0.005)
    losses = np.array([(seen.loss, error["loss"]) for seen, error, _ in found])
    misfits = [abs(np.maximum(losses[:, 0], cost).mean() - losses[:, 1].mean()) for cost in costs]
    print(f"# {len(rows):,} moves, {len(found):,} errors")
    print(f"ERROR_WEIGHTS = {tuple(weights.round(2).tolist())}")
    print(f"LEAST_COST = {costs[np.argmin(misfits)]:.3f}")
    print(f"SEEN_SHARES = {shares}")
    print(f"UNSEEN_KINDS = { {phase: dict((+unseen[phase]).most_common()) for phase in PHASES} }")


@main.command("people")
@files_argument
@click.option("--moves", default=2500, help="For each site and each 400 points.")
def real_people(files: tuple[str, ...], moves: int) -> None:
    """Compare the chance that the played move is an error with the same for the model's moves."""
    analyst, rows = own_analyst(1), defaultdict[tuple[str, int], list[tuple[float, ...]]](list)
    kinds = defaultdict[str, list[tuple[float, float]]](list)
    for band, board, move, conditions in sampled_moves(files, moves):
        (shares,) = people.peer_shares(people.shipped_people(), [board], [conditions])
        panel = panel_of(board, shares)
        seen, factor = (
            peer_moves(analyst, board, shares, [*panel, move]),
            correction(band[0], conditions.rating),
        )
        chances = {other: peer.chance_of_error(board) for other, peer in seen.items()}
        expected = sum(weight * chances[other] for other, weight in panel.items())
        rows[band].append((chances[move], expected, factor, conditions.rating))
        kinds[kind_of(seen[move])].append((chances[move], 0))
        for other, weight in panel.items():
            kinds[kind_of(seen[other])].append((0, factor * weight * chances[other]))
    fits = {}
    for site in BANDS:
        points = []
        for band in sorted(band for band in rows if band[0] == site):
            made, expected, factors, ratings = np.array(rows[band]).T
            ratio, error = made.sum() / expected.sum(), (made - expected).std() / expected.mean()
            error /= np.sqrt(len(made))
            points.append((ratings.mean(), ratio, 1 / error))
            checked = made.sum() / (expected * factors).sum()
            print(
                f"# {site:9}{band[1]:5}+ {len(made):6,} moves: {ratio:.2f} +/- {1.96 * error:.2f}",
                f"of the model's errors, {checked:.2f} of those expected",
            )
        if len(points) > 1:
            ratings, ratios, weights = np.array(points).T
            ends = ratings[[0, -1]].round(-1)
            line = np.polyval(np.polyfit(ratings, ratios, 1, w=weights), ends)
            fits[site] = tuple(ends.astype(int).tolist()), tuple(line.round(2).tolist())
    for kind, pairs in sorted(kinds.items()):
        made, expected = np.array(pairs).T
        margin = 1.96 * np.sqrt((made**2).sum())
        print(
            f"# {kind:27}made {made.sum():5.0f} +/- {margin:3.0f}, expected {expected.sum():5.0f}"
        )
    print(f"CORRECTIONS = {calibration.CORRECTIONS | fits}")


def kind_of(move: PeerMove) -> str:
    return move.reason.kind if move.reason else "(no loss seen)"


def sampled_moves(files: tuple[str, ...], most: int) -> Iterator[tuple]:
    """Yield a few moves from each of many games since 2018, until every band has enough."""
    moves, games, draws = Counter[tuple[str, int]](), Counter[str](), random.Random(1)
    for entry in entries_of(files):
        tags, facts = entry.tags, facts_of(entry.tags)
        site, bands = people.scale_of(tags), {}
        for side, rating in ((chess.WHITE, facts.white_rating), (chess.BLACK, facts.black_rating)):
            band, name = (site, rating // 400 * 400), tags[chess.COLOR_NAMES[side].title()]
            is_wanted = band[1] in BANDS.get(site, ()) and moves[band] < most and facts.year >= 2018
            if rating and facts.speed and is_wanted and games[name] < MOST_GAMES_A_PLAYER:
                games[name] += 1
                bands[side] = band, people.peer_conditions(rating, tags)
        board = entry.board()
        for move in islice(entry.moves(), None if bands else 0):
            if board.turn in bands and draws.random() < SAMPLED:
                band, conditions = bands[board.turn]
                moves[band] += 1
                yield band, board.copy(stack=8), move, conditions
            board.push(move)


if __name__ == "__main__":
    main()
