"""Races whose result is certain.

Comparing path lengths is not enough, since pawns that meet can jump and block. But take a
runner whose chaser has no walls left and is further than the runner from each of the runner's
nearest goal squares. Every step keeps that so: the chaser never stands in the way, and never
stands next to the runner on its own turn, so it cannot jump. Nor can the runner finish sooner:
it would have to waste a move for each jump that it gained. Both the result and its distance are
exact, however many walls the runner holds.
"""

from deeppurple.games.interface import LOSS, UNDECIDED, WIN
from deeppurple.games.quoridor.paths import Maze, within
from deeppurple.games.quoridor.position import QuoridorPosition, Side, goal_squares, path_length
from deeppurple.games.quoridor.squares import common, is_empty
from deeppurple.jit import helper


@helper
def race(position: QuoridorPosition) -> tuple[int, int]:
    """Return the outcome for the mover, or UNDECIDED, and the plies until the game ends."""
    maze, mover, rival = position.maze, position.mover, position.rival
    if mover.walls and rival.walls:
        return UNDECIDED, 0
    ours, theirs = path_length(maze, mover), path_length(maze, rival)
    if ours <= theirs and _escapes(maze, mover, ours, rival, ours):
        return WIN, 2 * ours - 1
    if theirs < ours and _escapes(maze, rival, theirs, mover, theirs + 1):
        return LOSS, 2 * theirs
    return UNDECIDED, 0


@helper
def _escapes(maze: Maze, runner: Side, steps: int, chaser: Side, reach: int) -> bool:
    if chaser.walls:
        return False
    finishes = common(within(maze, runner.pawn, steps), goal_squares(runner))
    return is_empty(common(finishes, within(maze, chaser.pawn, reach)))
