"""A position as an immutable value, and the questions asked of one."""

from typing import NamedTuple

import numpy as np

from deeppurple.games.bits import lowest, without_lowest
from deeppurple.games.quoridor.paths import Maze, distance, open_maze, with_wall
from deeppurple.games.quoridor.squares import (
    FULL_SIZE,
    HORIZONTAL,
    VERTICAL,
    Squares,
    holds,
    reflected,
    whole_rank,
)
from deeppurple.jit import helper


class Side(NamedTuple):
    pawn: int  # A square.
    goal: int  # A rank.
    walls: int  # How many are still in hand.


class Walls(NamedTuple):
    """Two sets of corners."""

    vertical: int
    horizontal: int


class QuoridorPosition(NamedTuple):
    size: int
    ply: int
    mover: Side
    rival: Side
    walls: Walls
    maze: Maze  # Follows from the size and the walls.


SIZE, PLY = 0, 1  # These two words are also read straight from a row.
POSITION_SIZE = 14


@helper
def load(row: np.ndarray) -> QuoridorPosition:
    return QuoridorPosition(
        row[SIZE],
        row[PLY],
        Side(row[2], row[3], row[4]),
        Side(row[5], row[6], row[7]),
        Walls(row[8], row[9]),
        Maze(Squares(row[10], row[11]), Squares(row[12], row[13])),
    )


@helper
def store(position: QuoridorPosition, row: np.ndarray) -> None:
    row[SIZE], row[PLY] = position.size, position.ply
    row[2], row[3], row[4] = position.mover
    row[5], row[6], row[7] = position.rival
    row[8], row[9] = position.walls
    (row[10], row[11]), (row[12], row[13]) = position.maze


@helper
def opening(size: int, walls: int) -> QuoridorPosition:
    first = Side(size // 2, size - 1, walls)
    second = Side((size - 1) * FULL_SIZE + size // 2, 0, walls)
    return QuoridorPosition(size, 0, first, second, Walls(0, 0), open_maze(size))


@helper
def including(walls: Walls, wall: int) -> Walls:
    if wall < HORIZONTAL:
        return Walls(walls.vertical | 1 << (wall - VERTICAL), walls.horizontal)
    return Walls(walls.vertical, walls.horizontal | 1 << (wall - HORIZONTAL))


@helper
def any_wall(walls: Walls) -> bool:
    return walls.vertical | walls.horizontal != 0


@helper
def take_wall(walls: Walls) -> tuple[int, Walls]:
    """Return the lowest wall as an action, and the remaining walls."""
    vertical, horizontal = walls
    if vertical:
        return VERTICAL + lowest(vertical), Walls(without_lowest(vertical), horizontal)
    return HORIZONTAL + lowest(horizontal), Walls(0, without_lowest(horizontal))


@helper
def play(position: QuoridorPosition, action: int) -> QuoridorPosition:
    size, ply, mover, rival, walls, maze = position
    if action < VERTICAL:
        return QuoridorPosition(
            size, ply + 1, rival, Side(action, mover.goal, mover.walls), walls, maze
        )
    mover = Side(mover.pawn, mover.goal, mover.walls - 1)
    return QuoridorPosition(
        size, ply + 1, rival, mover, including(walls, action), with_wall(maze, action)
    )


@helper
def goal_squares(player: Side) -> Squares:
    return whole_rank(player.goal, FULL_SIZE)


@helper
def path_length(maze: Maze, player: Side) -> int:
    return distance(maze, player.pawn, goal_squares(player))


@helper
def is_lost(position: QuoridorPosition) -> bool:
    """Return whether the last move reached the goal."""
    return holds(goal_squares(position.rival), position.rival.pawn)


@helper
def from_movers_side(position: QuoridorPosition, mirror: bool) -> QuoridorPosition:
    """Turn the position so that the mover walks north. `mirror` reverses the files too."""
    size, ply, mover, rival, remaining, _ = position
    flip = mover.goal == 0
    walls, maze = Walls(0, 0), open_maze(size)
    while any_wall(remaining):
        wall, remaining = take_wall(remaining)
        wall = reflected(wall, size, flip, mirror)
        walls, maze = including(walls, wall), with_wall(maze, wall)
    mover = Side(reflected(mover.pawn, size, flip, mirror), size - 1, mover.walls)
    rival = Side(reflected(rival.pawn, size, flip, mirror), 0, rival.walls)
    return QuoridorPosition(size, ply, mover, rival, walls, maze)
