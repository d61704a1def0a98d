"""Flood fills on bitboards, which find where a pawn can walk. They ignore the other pawn."""

from typing import NamedTuple

import numpy as np

from deeppurple.games.quoridor.squares import (
    EAST,
    FULL_SIZE,
    HORIZONTAL,
    LOW_SQUARES,
    NORTH,
    SQUARES,
    Squares,
    anchor,
    common,
    holds,
    in_rank,
    is_empty,
    only,
    take_first,
    union,
    whole_rank,
    without,
)
from deeppurple.jit import helper

UNREACHABLE = SQUARES  # Longer than any path.

_LOW_WORD = (1 << LOW_SQUARES) - 1
_SEVENTH_RANK = LOW_SQUARES - FULL_SIZE


class Maze(NamedTuple):
    """The squares that are open to the north, and to the east."""

    north: Squares
    east: Squares


@helper
def open_maze(size: int) -> Maze:
    north = east = Squares(0, 0)
    for rank in range(size):
        east = union(east, whole_rank(rank, size - 1))
        if rank < size - 1:
            north = union(north, whole_rank(rank, size))
    return Maze(north, east)


@helper
def with_wall(maze: Maze, wall: int) -> Maze:
    square = anchor(wall)
    if wall >= HORIZONTAL:
        return Maze(without(maze.north, in_rank(0b11, square)), maze.east)
    return Maze(maze.north, without(maze.east, union(only(square), only(square + NORTH))))


@helper
def is_open(maze: Maze, square: int, direction: int) -> bool:
    nearer_a1 = min(square, square + direction)
    return nearer_a1 >= 0 and holds(maze.east if abs(direction) == EAST else maze.north, nearer_a1)


@helper
def spread(maze: Maze, squares: Squares) -> Squares:
    """Return `squares`, with every square that lies one step from them."""
    low, high = squares
    rising = common(squares, maze.north)
    up = Squares(
        rising.low << NORTH & _LOW_WORD, rising.high << NORTH | rising.low >> _SEVENTH_RANK
    )
    down = common(Squares(low >> NORTH | high << _SEVENTH_RANK, high >> NORTH), maze.north)
    right = Squares((low & maze.east.low) << EAST, (high & maze.east.high) << EAST)
    left = common(Squares(low >> EAST, high >> EAST), maze.east)
    return union(union(squares, union(up, down)), union(right, left))


@helper
def within(maze: Maze, square: int, steps: int) -> Squares:
    reached = only(square)
    for _ in range(steps):
        reached = spread(maze, reached)
    return reached


@helper
def distance(maze: Maze, square: int, goal: Squares) -> int:
    reached, steps = only(square), 0
    while is_empty(common(reached, goal)):
        wider = spread(maze, reached)
        if is_empty(without(wider, reached)):
            return UNREACHABLE
        reached, steps = wider, steps + 1
    return steps


@helper
def map_distances(maze: Maze, goal: Squares, distances: np.ndarray) -> None:
    """Fill `distances`, (81,), with each square's steps to `goal`."""
    distances[:] = UNREACHABLE
    reached, fresh, steps = goal, goal, 0
    while not is_empty(fresh):
        while not is_empty(fresh):
            square, fresh = take_first(fresh)
            distances[square] = steps
        fresh = without(spread(maze, reached), reached)
        reached, steps = union(reached, fresh), steps + 1


@helper
def nearer(maze: Maze, squares: Squares, distances: np.ndarray, steps: int) -> Squares:
    """Return the neighbours of `squares` whose entry in `distances` equals `steps`."""
    found = candidates = without(spread(maze, squares), squares)
    while not is_empty(candidates):
        square, candidates = take_first(candidates)
        if distances[square] != steps:
            found = without(found, only(square))
    return found
