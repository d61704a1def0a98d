"""Fits deeppurple/coach/review/calibration.py, which says how often peers would go wrong.

python -m benchmarks.risks errors games.pgn...     what the shallow search overlooks
python -m benchmarks.risks factors games.pgn...    real people against the human model

Run them in that order, copy what each prints, and empty the --cache between them. Never give them
test games: `benchmarks.peers calibration` is the check.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import chess
import chess.pgn
import click
import numpy as np
from scipy.optimize import minimize

from benchmarks.coach import cache_option, entries_of, files_argument, reviews_of
from benchmarks.human import logistic_fit
from deeppurple.coach.review import calibration, people
from deeppurple.coach.review.kinds import KINDS, PHASES
from deeppurple.coach.review.records import errors_by_ply
from deeppurple.coach.review.reviewer import own_analyst
from deeppurple.coach.review.risks import peer_moves
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.games.chess.facts import BLITZ
from deeppurple.games.chess.ratings import to_lichess

BANDS = {"lichess": (800, 1200, 1600, 2000), "chesscom": (0, 400, 800, 1200, 1600)}
BAND, MOST_GAMES_A_PLAYER = 400, 10
# How far a factor is likely to be from 1, as a log: for a rating, for a site, and for a kind.
RATING_SPREAD, SITE_SPREAD, KIND_SPREAD = 0.15, 0.05, 0.25
games_option = click.option("--games", default=40, help="For each site and each 400 points.")


@click.group(help=__doc__)
def main() -> None:
    pass


@main.command()
@files_argument
@games_option
@cache_option
def errors(files: tuple[str, ...], games: int, cache: Path) -> None:
    """Compare the shallow search's view of each played move with a full review's."""
    analyst, rows, table = own_analyst(1), [], []
    for game, review in reviews_of(banded_games(files, games), cache):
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
    made = np.array([error is not None for _, error, _ in rows])
    weights = logistic_fit(np.array(table, float), made, ridge=0.01)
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
    for kind, fit in calibration.KIND_FITS.items():
        missed = tuple(unseen[phase][kind] for phase in PHASES)
        print(f'    "{kind}": KindFit({shares[kind]}, {missed}, {fit.factor}),')


@main.command()
@files_argument
@games_option
@cache_option
def factors(files: tuple[str, ...], games: int, cache: Path) -> None:
    """A Poisson regression of the errors made on those expected, by rating, site and kind."""
    ratings, knots, rows = calibration.RATINGS, np.eye(len(calibration.RATINGS)), []
    for _, review in reviews_of(banded_games(files, games), cache):
        for first, side in enumerate(("white", "black")):
            rating = to_lichess(review["ratings"][side], review["scale"])
            shares = [np.interp(rating, ratings, knot) for knot in knots]
            made = [error["kind"] for error in errors_by_ply(review)[first::2] if error]
            for kind in KINDS:
                expected = sum(risks.get(kind, [0])[0] for risks in review["risks"][first::2])
                terms = [*shares, review["scale"] == "chesscom", *(kind == k for k in KINDS)]
                rows.append((terms, made.count(kind), expected))
    terms, made, expected = (np.array(column, float) for column in zip(*rows, strict=True))
    fits, split = calibration.KIND_FITS, [len(ratings), len(ratings) + 1]
    old = [*calibration.RATING_FACTORS, calibration.CHESSCOM_FACTOR]
    old = np.log([*old, *(fits[kind].factor for kind in KINDS)])
    spreads = np.repeat([RATING_SPREAD, SITE_SPREAD, KIND_SPREAD], [len(ratings), 1, len(KINDS)])

    def loss(logs: np.ndarray) -> float:
        change = terms @ (logs - old)
        return expected @ np.exp(change) - made @ change + ((logs / spreads) ** 2).sum() / 2

    by_rating, (site,), by_kind = np.split(np.exp(minimize(loss, old).x).round(2), split)
    print(f"# {made.sum():,.0f} errors made, and {expected.sum():,.0f} expected")
    print(f"RATING_FACTORS = {tuple(by_rating.tolist())}\nCHESSCOM_FACTOR = {site}")
    for kind, factor in zip(KINDS, by_kind, strict=True):
        print(f'    "{kind}": KindFit({fits[kind].seen}, {fits[kind].unseen}, {factor}),')


def banded_games(files: tuple[str, ...], most: int) -> Iterator[chess.pgn.Game]:
    """Yield recent games of many people, and none of bullet, until every band has enough."""
    bands, players = Counter[tuple[str, int]](), Counter[str]()
    for entry in entries_of(files):
        facts, names = facts_of(entry.tags), [entry.tags["White"], entry.tags["Black"]]
        ratings, site = (facts.white_rating, facts.black_rating), people.scale_of(entry.tags)
        band = site, sum(ratings) // 2 // BAND * BAND
        is_usual = min(ratings) and facts.year >= 2018 and facts.speed >= BLITZ
        has_room = bands[band] < most and max(map(players.__getitem__, names)) < MOST_GAMES_A_PLAYER
        if is_usual and has_room and band[1] in BANDS.get(site, ()):
            bands[band] += 1
            players.update(names)
            yield entry.game()


if __name__ == "__main__":
    main()
