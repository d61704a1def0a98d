"""Signs by which the rated player's games can be told from people's.

python -m benchmarks.human_signs --help
"""

import collections
import itertools
import math
import statistics
from collections.abc import Iterable, Iterator

import chess
import chess.engine
import click
import numpy as np
from scipy import special, stats

from benchmarks.human import games_in, logistic_fit, play, with_margin
from benchmarks.referee import LICHESS_LOGITS_A_CENTIPAWN
from deeppurple.coach.review.kinds import PHASES, phase_of
from deeppurple.corpus.dataset.records import records_of, states_of
from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.corpus.shards.lines import fen_of
from deeppurple.engine.human.lookahead import chances_of
from deeppurple.engine.human.model import HumanModel
from deeppurple.engine.human.player import RatedPlayer
from deeppurple.games.chess.boards import move_from_action
from deeppurple.games.chess.facts import BLITZ, CHESSCOM, NORMAL
from deeppurple.games.chess.outcome import outcome_of
from deeppurple.games.chess.ratings import to_lichess
from deeppurple.limit import Limit

JUDGE = chess.engine.Limit(depth=8)
BLUNDER = 0.10  # Of win chance.
LEAST_PLIES = 10  # Shorter games are not in our archives.
FOLDS = 10
RATINGS = 1100, 1500, 1900
ENDING_BANDS = (0, 1000, 1200, 1400, 1600, 1900, 3000)  # Their edges, on Lichess's scale.

Game = tuple[chess.Board, float]  # The last position with its moves, and White's score.
Statistics = dict[str, float]


@click.group(help=__doc__)
def main() -> None:
    pass


def peoples_games(path: str, rating: int) -> Iterator[Game]:
    """Yield the games within 100 points of `rating`, but for those that a clock decided."""
    for game in games_in(path, lambda tags: is_near(tags, rating)):
        yield game.end().board(), {"1-0": 1, "0-1": 0}.get(game.headers["Result"], 0.5)


def is_near(tags: chess.pgn.Headers, rating: int) -> bool:
    facts = facts_of(tags)
    is_close = abs(facts.white_rating + facts.black_rating - 2 * rating) < 200
    return is_close and facts.termination <= NORMAL and facts.speed >= BLITZ


def own_games(player: RatedPlayer) -> Iterator[Game]:
    while True:
        if (game := play(player, player))[0].ply() >= LEAST_PLIES:
            yield game


def statistics_of(game: Game, judge: chess.engine.SimpleEngine) -> Statistics:
    """Each position is searched once, and a move is judged by the position that it leads to."""
    (end, score), chances, phases = game, [], []
    board, counts = end.root(), collections.Counter[str]()
    for move in [*end.move_stack, None]:
        view = judge.analyse(board, JUDGE, game=end)["score"].relative.score(mate_score=3000)
        chances.append(1 / (1 + math.exp(-LICHESS_LOGITS_A_CENTIPAWN * view)))
        if move:
            phases.append(phase_of(board))
            counts["captures"] += board.is_capture(move)
            counts["pawn moves"] += board.piece_type_at(move.from_square) == chess.PAWN
            earlier = board.move_stack[-2] if board.ply() >= 2 else move
            counts["moves back"] += move == chess.Move(earlier.to_square, earlier.from_square)
            board.push(move)
            counts["checks"] += board.is_check()
            counts["repetitions"] += board.is_repetition(2)
    losses, plies = (np.add(chances[:-1], chances[1:]) - 1).clip(0), len(phases)
    return {
        "log plies": math.log(plies),
        "plies": plies,
        "mate": end.is_checkmate(),
        "stalemate": end.is_stalemate(),
        "draw": score == 0.5,
        "ends by a rule": outcome_of(end) is not None,
        "pieces left": end.occupied.bit_count(),
        "last margin": abs(chances[-1] - 0.5),
        "decided plies": np.mean(np.abs(np.subtract(chances, 0.5)) > 0.4),
        "blunders": (losses >= BLUNDER).sum(),
        "largest loss": losses.max(),
        "exact moves": (losses < 0.01).mean(),
        **{name: count / plies for name, count in counts.items()},
        **{
            f"loss in the {phase}": losses[np.equal(phases, phase)].sum()
            / (phases.count(phase) + 1)
            for phase in PHASES
        },
    }


def report(rating: int, theirs: list[Statistics], ours: list[Statistics]) -> None:
    """Print a logistic regression's cross-validated AUC, and the statistics that differ most."""
    names, labels = list(theirs[0]), np.repeat([0, 1], [len(theirs), len(ours)])
    table = np.array([[game[name] for name in names] for game in theirs + ours], float)
    scaled = (table - table.mean(0)) / (table.std(0) + 1e-9)
    inputs, guesses = np.column_stack([np.ones(len(table)), scaled]), np.empty(len(table))
    for fold in range(FOLDS):
        unseen = np.arange(len(table)) % FOLDS == fold
        guesses[unseen] = inputs[unseen] @ logistic_fit(inputs[~unseen], labels[~unseen], 5.0)
    margin = 1.96 * math.sqrt((len(table) + 1) / (12 * len(theirs) * len(ours)))
    sizes = f"{len(theirs)} games of people and {len(ours)} of the player"
    print(f"{rating}: AUC {auc(guesses, labels):.2f} ± {margin:.2f}, on {sizes}")
    alone = {name: auc(column, labels) for name, column in zip(names, table.T, strict=True)}
    clearest = sorted(names, key=lambda name: -abs(alone[name] - 0.5))[:6]
    for name in dict.fromkeys(["blunders", "plies", "mate", "draw", *clearest]):
        means = (with_margin([float(game[name]) for game in games]) for games in (theirs, ours))
        print("  {:24} people {:15} player {:15} AUC {:.2f}".format(name, *means, alone[name]))


def auc(scores: np.ndarray, labels: np.ndarray) -> float:
    ours, theirs = scores[labels == 1], scores[labels == 0]
    return stats.mannwhitneyu(ours, theirs).statistic / len(ours) / len(theirs)


@main.command()
@click.argument("file")
@click.option("--games", default=150, help="Of people and of the player, at each rating.")
@click.option("--seed", default=0)
def classifier(file: str, games: int, seed: int) -> None:
    """How well statistics of whole games tell FILE's games from the player's against itself.

    An AUC of 0.5 means not at all. Stockfish measures the errors.
    """
    human = HumanModel()
    with chess.engine.SimpleEngine.popen_uci("stockfish") as judge:
        judge.configure({"Hash": 1})
        for rating in RATINGS:
            sources = (
                peoples_games(file, rating),
                own_games(RatedPlayer(human, rating, seed + rating)),
            )
            theirs, ours = (
                [statistics_of(game, judge) for game in itertools.islice(source, games)]
                for source in sources
            )
            report(rating, theirs, ours)


def bare_kings(files: Iterable[str]) -> Iterator[tuple[str, int, chess.Board]]:
    """Yield the piece, its owner's Lichess rating and the rest of the game, for each game in which
    a lone queen or rook met a bare king, and which was played out. Bullet is left out."""
    for games in read_games(list(files)):
        records = records_of(games)
        boards = records["boards"].view(np.uint64)
        occupied = boards[:, 0] | boards[:, 1] | boards[:, 2]
        has_heavy = np.bitwise_count(boards[:, 2]) == 3  # This bitboard has both kings too.
        is_ours = (np.bitwise_count(occupied) == 3) & (np.bitwise_count(boards[:, 3]) == 2)
        is_slow = (records["speed"] == 0) | (records["speed"] >= BLITZ)
        rows = np.flatnonzero(has_heavy & is_ours & is_slow & (records["rating"] > 0))
        numbers, firsts = np.unique(
            np.searchsorted(games.offsets, rows, "right"), return_index=True
        )
        for row, end in zip(rows[firsts], games.offsets[numbers], strict=True):
            board = chess.Board(fen_of(states_of(records[row : row + 1])[0]))
            piece = "queen" if board.queens else "rook"
            for action in games.moves[row:end]:
                board.push(move_from_action(action))
            if outcome_of(board):
                site = "chesscom" if records["venue"][row] == CHESSCOM else "lichess"
                yield piece, to_lichess(int(records["rating"][row]), site), board


@main.command()
@click.argument("files", nargs=-1, required=True)
@click.option("--games", default=100, help="Of the player, for each piece and band.")
@click.option("--seed", default=0)
def endings(files: list[str], games: int, seed: int) -> None:
    """How often a queen or a rook mates a bare king: in FILES, and from the same positions when
    the player has both sides, at the same ratings."""
    human, found, random = HumanModel(), list(bare_kings(files)), np.random.default_rng(seed)
    for piece, (low, high) in itertools.product(
        ("queen", "rook"), itertools.pairwise(ENDING_BANDS)
    ):
        theirs = [game[1:] for game in found if game[0] == piece and low <= game[1] < high]
        ours = []
        for index in random.integers(len(theirs), size=games):
            rating, board = theirs[index][0], theirs[index][1].root()
            player = RatedPlayer(human, min(max(rating, 600), 2400), random)
            while not outcome_of(board):
                board.push(player.choose(board).move)
            ours.append(board)
        people = _endings_text([board for _, board in theirs])
        print(
            f"{piece} {low}-{high - 1}: people {people}; player {_endings_text(ours)}", flush=True
        )


def _endings_text(boards: list[chess.Board]) -> str:
    mates = [board.is_checkmate() for board in boards]
    stalemates = statistics.mean(board.is_stalemate() for board in boards)
    return f"mate {with_margin(mates)}, stalemate {stalemates:.2f}, of {len(boards)}"


def losses_in(
    player: RatedPlayer, board: chess.Board, limit: Limit
) -> tuple[dict[chess.Move, float], float]:
    """Return how much of its expected score each move loses by our search, and how much the
    player's choice loses on average."""
    chosen = player.choose(board, limit=limit)
    scores = chances_of(np.array([chosen.searched[move] for move in chosen.probabilities]))
    logits, losses = (
        np.log(np.array([*chosen.probabilities.values()]) + 1e-30),
        scores.max() - scores,
    )
    usual = special.softmax(player.calibrated(logits, scores, limit)) @ losses
    return dict(zip(chosen.probabilities, losses.tolist(), strict=True)), float(usual)


@main.command()
@click.argument("file")
@click.option("--games", default=300, help="At each rating.")
def errors(file: str, games: int) -> None:
    """What a move loses, in points of expected score: people's moves in FILE, and the player's in
    the same positions. Every seventh ply counts, from move 6 to move 40."""
    human = HumanModel()
    for rating in RATINGS:
        player, theirs, ours = RatedPlayer(human, rating), [], []
        for end, _ in itertools.islice(peoples_games(file, rating), games):
            board = end.root()
            for move in end.move_stack[:80]:
                if board.ply() >= LEAST_PLIES and board.ply() % 7 == 3:
                    losses, usual = losses_in(player, board, Limit())
                    theirs.append(100 * losses[move])
                    ours.append(100 * usual)
                board.push(move)
        more = with_margin(np.subtract(ours, theirs).tolist())
        print(
            f"{rating}: people {np.mean(theirs):.2f}, the player {more} more, in {len(ours)} moves"
        )


@main.command()
@click.argument("file")
@click.option("--games", default=150)
def pressure(file: str, games: int) -> None:
    """What a 1500's move loses, in points of expected score, as its clock runs down. The
    positions are at move 16 of FILE's games."""
    player, boards = RatedPlayer(HumanModel(), 1500), []
    for end, _ in itertools.islice(peoples_games(file, 1500), games):
        if len(end.move_stack) > 31:
            boards.append(board := end.root())
            for move in end.move_stack[: 30 + len(boards) % 2]:
                board.push(move)
    clocks = 600, 200, 45, 5
    losses = [
        [losses_in(player, board, Limit(clock=clock))[1] for board in boards] for clock in clocks
    ]
    for clock, row in zip(clocks, 100 * np.array(losses), strict=True):
        more = with_margin((row - 100 * np.array(losses[0])).tolist())
        print(f"{clock} s: {row.mean():.2f}, which is {more} more, in {len(row)} positions")


if __name__ == "__main__":
    main()
