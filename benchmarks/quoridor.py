"""Quoridor: the strength of a net, the speed of self-play, and how soon a run learnt.

    python benchmarks/quoridor.py [PART...] [--model DIR] [--rival DIR] [--games N] [--seconds S]

Prints one line of JSON for each part. Everything runs on one core. Games start from random
openings, each played from both seats. `openspiel` needs the open_spiel package. `rival`
runs only if named: it plays --model against --rival, at equal time.
"""

import argparse
import itertools
import json
import time
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from deeppurple.engine.agents import Agent, Baseline, Mcts, NetAlone, make_agent
from deeppurple.engine.quoridor import LEVELS, level_agent
from deeppurple.games.interface import Leaves
from deeppurple.games.quoridor.game import Quoridor
from deeppurple.games.quoridor.planes import encode
from deeppurple.games.quoridor.position import POSITION_SIZE
from deeppurple.games.quoridor.squares import VERTICAL
from deeppurple.inference.selfplay import SelfPlayNet, find_net, load_net
from deeppurple.inference.stages import selfplay_log
from deeppurple.limit import Limit
from deeppurple.mcts.evaluator import Evaluation, Indifferent
from deeppurple.measure.match.lockstep import Lockstep
from deeppurple.measure.match.runner import play_match
from deeppurple.measure.match.statistics import Sample, elo_of
from deeppurple.training.selfplay.games import SelfPlay, play_games, timed

PARTS = ("curve", "speed", "net", "greedy", "alphabeta", "openspiel", "levels", "rival")
GAME = Quoridor()
OPEN_SPIEL_SIMULATIONS = 5000


class PlanesOnly(Indifferent):
    """Encodes the planes, and then does without the net."""

    def evaluate(
        self, leaves: Leaves, value_rows: np.ndarray, policy_rows: np.ndarray
    ) -> Evaluation:
        if len(policy_rows):
            encode(leaves.states[policy_rows, :POSITION_SIZE])
        return super().evaluate(leaves, value_rows, policy_rows)


def speed(net: SelfPlayNet) -> dict[str, Any]:
    """CPU time of whole self-play games, over their simulations."""
    figures = {}
    for name, evaluator in {"null": Indifferent(), "planes": PlanesOnly(), "net": net}.items():
        play_games(net.game, evaluator, SelfPlay(games=2), 0)  # Loads the kernels.
        games, seconds = timed(partial(play_games, net.game, evaluator, SelfPlay(), 0))
        figures[name] = {
            "simulations": games.simulations,
            "microseconds_each": round(1e6 * seconds / games.simulations, 1),
        }
    return figures


def curve(folder: Path) -> dict[str, Any]:
    """For each curve, the first measurement from which it never again falls below 90%."""
    rows, figures = [row for row in selfplay_log(folder).rows if "elo" in row], {}
    for name in ("mcts_vs_greedy", "net_vs_greedy"):
        held = [row for at, row in enumerate(rows) if min(late[name] for late in rows[at:]) >= 0.9]
        keys = (name, "generation", "games", "seconds", "cpu_seconds")
        figures[name] = {key: held[0][key] for key in keys} if held else None
    return figures


class OpenSpielBot:
    """OpenSpiel's C++ MCTS, with the settings of its own example: UCT 2, one rollout, solver on."""

    def __init__(self, game: Quoridor) -> None:
        import pyspiel

        self.game, rollouts = game, pyspiel.RandomRolloutEvaluator(1, 0)
        options = {"board_size": game.size, "wall_count": game.walls}
        self.theirs = pyspiel.load_game("quoridor", options)
        settings = (2.0, OPEN_SPIEL_SIMULATIONS, 1000, True, 0, False)
        self.bot = pyspiel.MCTSBot(self.theirs, rollouts, *settings)

    def action_after(self, line: list[int]) -> int:
        state = self.theirs.new_initial_state()
        for action in line:
            legal = {self._our_action(state, theirs): theirs for theirs in state.legal_actions()}
            state.apply_action(legal[action])
        return self._our_action(state, self.bot.step(state))

    def _our_action(self, state: Any, action: int) -> int:
        """OpenSpiel counts ranks from the other side."""
        file, rank, *wall = state.action_to_string(action)
        rank = self.game.size + (not wall) - int(rank)
        return self.game.action_named(f"{file}{rank}{''.join(wall)}")


class AgainstOpenSpiel(Lockstep):
    """OpenSpiel cannot read our states, so it is told the moves that were played."""

    def choose(
        self, agent: Agent, states: np.ndarray, lines: list[list[int]], random: np.random.Generator
    ) -> Sequence[int]:
        if isinstance(agent, OpenSpielBot):
            return [agent.action_after(line) for line in lines]
        return super().choose(agent, states, lines, random)


def result(referee: Lockstep, games: int) -> dict[str, Any]:
    """Play a match. Return its counts, and the first player's Elo with its 95% interval."""
    points = [game.points for game in play_match(referee, games)]
    sample = Sample.of(points)
    counts = {"wins": points.count(1), "draws": points.count(0.5), "losses": points.count(0)}
    return counts | {
        "elo": [round(elo_of(score), 0) for score in (sample.mean, *sample.interval())]
    }


def runner_actions(state: np.ndarray) -> np.ndarray:
    """A stand-in for a newcomer: it walks the shortest way, and never builds a wall."""
    actions, scores = GAME.greedy_scores(state)
    steps = actions < VERTICAL
    return actions[steps & (scores == scores[steps].max())]


def levels(net: SelfPlayNet, games: int | None) -> dict[str, Any]:
    """Each level's lead over the one below, in Elo, with its 95% interval."""
    agents = {level.number: level_agent(level.number, net) for level in LEVELS}
    runner = Lockstep(net.game, Baseline(runner_actions), agents[1])
    figures: dict[str, Any] = {"runner against 1": result(runner, games or 400)}
    for lower, upper in itertools.pairwise(LEVELS):
        count = games or (100 if upper.simulations else 600)
        match = Lockstep(net.game, agents[upper.number], agents[lower.number], batch=count)
        figures[f"{upper.number} against {lower.number}"] = result(match, count)
    return figures


def measure(part: str, options: argparse.Namespace) -> dict[str, Any]:
    folder, games = find_net(GAME, options.model), options.games
    net, on_the_clock = load_net(folder, GAME), Limit(seconds=options.seconds)
    if part == "curve":
        return curve(folder)
    if part == "speed":
        return speed(net)
    if part == "levels":
        return levels(net, games)
    agent, usual_games = {
        "net": (NetAlone(net), 400),
        "greedy": (Mcts(net), 100),
        "alphabeta": (Mcts(net, on_the_clock), 100),
        "openspiel": (Mcts(net, on_the_clock), 20),
        "rival": (Mcts(net, on_the_clock), 200),
    }[part]
    if part == "openspiel":
        return result(
            AgainstOpenSpiel(net.game, agent, OpenSpielBot(net.game)), games or usual_games
        )
    if part == "rival":
        rival = Mcts(load_net(find_net(GAME, options.rival), GAME), on_the_clock)
    else:
        rival = make_agent("greedy" if part == "net" else part, net.game)
    return result(Lockstep(net.game, agent, rival), games or usual_games)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--model", default="quoridor")
    parser.add_argument("--rival", default="quoridor")
    parser.add_argument("--seconds", type=float, default=0.2, help="a move, in the timed matches")
    parser.add_argument("--games", type=int, help="instead of each match's usual number")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"no part {unknown.pop()!r}")
    for part in options.parts or PARTS[:-1]:
        wall, cpu = time.perf_counter(), time.process_time()
        figures = measure(part, options)
        spent = {"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu}
        spent = {name: round(seconds, 1) for name, seconds in spent.items()}
        print(json.dumps({"part": part, **figures, **spent}), flush=True)


if __name__ == "__main__":
    main()
