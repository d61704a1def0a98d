"""What the net sees, and which of its outputs belongs to which action.

Both are from the mover's side: ranks are reversed for the second player, so that the mover always
walks north. Planes are (rank, file, plane), and a wall is marked on the square that names it.
"""

import functools
from typing import NamedTuple

import numpy as np

from deeppurple.games.quoridor.moves import fitting_walls, pawn_moves
from deeppurple.games.quoridor.paths import (
    UNREACHABLE,
    is_open,
    map_distances,
    nearer,
    with_wall,
)
from deeppurple.games.quoridor.position import (
    PLY,
    SIZE,
    QuoridorPosition,
    Side,
    Walls,
    any_wall,
    from_movers_side,
    goal_squares,
    load,
    path_length,
    take_wall,
)
from deeppurple.games.quoridor.squares import (
    ACTIONS,
    CORNERS_ACROSS,
    DIRECTIONS,
    EAST,
    FULL_SIZE,
    HORIZONTAL,
    SQUARES,
    VERTICAL,
    Squares,
    anchor,
    is_empty,
    only,
    reflected,
    take_first,
)
from deeppurple.jit import helper, kernel

ENCODER_VERSION = 1  # Rises whenever a plane changes its meaning.


class PlaneSpec(NamedTuple):
    name: str
    meaning: str
    cap: int = 1  # No value is higher.
    unit: int = 1  # The net divides by this.


_PER_PLAYER = (
    PlaneSpec("pawn", "where the pawn stands"),
    PlaneSpec("distance", "each square's steps to the goal", cap=40, unit=8),
    PlaneSpec("route", "the squares on any shortest path"),
    PlaneSpec("vertical detour", "the steps that a vertical wall here would add", cap=12, unit=2),
    PlaneSpec("horizontal detour", "the same for a horizontal wall", cap=12, unit=2),
    PlaneSpec("path length", "the pawn's steps to the goal, everywhere", cap=40, unit=8),
    PlaneSpec("walls left", "the walls in hand, everywhere", cap=10, unit=4),
    PlaneSpec("has walls", "whether any are in hand, everywhere"),
    PlaneSpec("lead", "by how many steps the path is the shorter, everywhere", cap=12, unit=2),
)
_SHARED = (
    *(
        PlaneSpec(f"open {way}", f"a pawn may step {way}")
        for way in ("north", "south", "east", "west")
    ),
    PlaneSpec("vertical fits", "a vertical wall here would overlap or cross none"),
    PlaneSpec("horizontal fits", "the same for a horizontal wall"),
    PlaneSpec("steps", "where the mover's pawn may go"),
)
PLANES = (
    *(plane._replace(name=f"our {plane.name}") for plane in _PER_PLAYER),
    *(plane._replace(name=f"their {plane.name}") for plane in _PER_PLAYER),
    *_SHARED,
)

_OURS, _THEIRS, _OPEN, _FITS, _STEPS = (
    [plane.name for plane in PLANES].index(name)
    for name in ("our pawn", "their pawn", "open north", "vertical fits", "steps")
)
_PAWN, _DISTANCE, _ROUTE, _DETOUR, _LENGTH, _WALLS_LEFT, _HAS_WALLS, _LEAD = (
    index for index, plane in enumerate(_PER_PLAYER) if plane.name != "horizontal detour"
)
_FURTHEST, _LONGEST_DETOUR, _WIDEST_LEAD = (PLANES[i].cap for i in (_DISTANCE, _DETOUR, _LEAD))


def encode(states: np.ndarray, mirror: np.ndarray | None = None) -> np.ndarray:
    """Encode states of one board size as (B, size, size, planes) uint8.

    Where `mirror`, (B,) bool, is set, files are reversed: the rules do not tell left from right.
    """
    size = states[0, SIZE]
    planes = np.zeros((len(states), size, size, len(PLANES)), np.uint8)
    mirror = np.zeros(len(states), bool) if mirror is None else mirror
    _encode(states, mirror, planes, np.empty(SQUARES, np.int64))
    return planes


def policy_indices(states: np.ndarray, mirror: np.ndarray | None = None) -> np.ndarray:
    """Return each action's index, (B, 209), in the policy for `encode(states, mirror)`."""
    mirrored = 0 if mirror is None else mirror.astype(np.intp)
    return policy_table(int(states[0, SIZE]))[states[:, PLY] % 2, mirrored]


@functools.cache
def policy_table(size: int) -> np.ndarray:
    """Return the policy index for each [seat, mirrored, action], or 0 if it is off the board.

    The policy lists the pawn's squares, then the vertical walls, then the horizontal walls.
    """
    squares = [FULL_SIZE * rank + file for rank, file in np.ndindex(size, size)]
    corners = [CORNERS_ACROSS * rank + file for rank, file in np.ndindex(size - 1, size - 1)]
    actions = squares + [first + corner for first in (VERTICAL, HORIZONTAL) for corner in corners]
    table = np.zeros((2, 2, ACTIONS), np.int16)
    for seat, mirrored in np.ndindex(2, 2):
        seen = [reflected(action, size, bool(seat), bool(mirrored)) for action in actions]
        table[seat, mirrored, seen] = np.arange(len(actions))
    return table


@kernel
def _encode(states: np.ndarray, mirror: np.ndarray, out: np.ndarray, scratch: np.ndarray) -> None:
    for row in range(len(states)):
        position = from_movers_side(load(states[row]), mirror[row])
        mover, rival = position.mover, position.rival
        lead = path_length(position.maze, rival) - path_length(position.maze, mover)
        _draw_board(position, out[row])
        _draw_player(position, mover, lead, out[row], _OURS, scratch)
        _draw_player(position, rival, -lead, out[row], _THEIRS, scratch)


@helper
def _draw_board(position: QuoridorPosition, planes: np.ndarray) -> None:
    for rank in range(position.size):
        for file in range(position.size):
            for way in range(len(DIRECTIONS)):
                square = rank * FULL_SIZE + file
                planes[rank, file, _OPEN + way] = is_open(position.maze, square, DIRECTIONS[way])
    fitting = fitting_walls(position)
    while any_wall(fitting):
        wall, fitting = take_wall(fitting)
        _mark_wall(planes, _FITS, wall, 1)
    _mark_squares(planes, _STEPS, pawn_moves(position))


@helper
def _draw_player(
    position: QuoridorPosition,
    player: Side,
    lead: int,
    planes: np.ndarray,
    first: int,
    distances: np.ndarray,
) -> None:
    map_distances(position.maze, goal_squares(player), distances)
    length = distances[player.pawn]
    for rank in range(position.size):
        for file in range(position.size):
            values = planes[rank, file]
            values[first + _DISTANCE] = min(distances[rank * FULL_SIZE + file], _FURTHEST)
            values[first + _LENGTH] = min(length, _FURTHEST)
            values[first + _WALLS_LEFT] = player.walls
            values[first + _HAS_WALLS] = player.walls > 0
            values[first + _LEAD] = min(max(lead, 0), _WIDEST_LEAD)
    route = only(player.pawn)
    _mark_squares(planes, first + _PAWN, route)
    for steps in range(length - 1, -1, -1):
        route = nearer(position.maze, route, distances, steps)
        _mark_squares(planes, first + _ROUTE, route)
    obstacles = _obstacles(position, player, distances)
    while any_wall(obstacles):
        wall, obstacles = take_wall(obstacles)
        longer = path_length(with_wall(position.maze, wall), player)
        if longer != UNREACHABLE:
            _mark_wall(planes, first + _DETOUR, wall, min(longer - length, _LONGEST_DETOUR))


@helper
def _obstacles(position: QuoridorPosition, player: Side, distances: np.ndarray) -> Walls:
    """Return the walls that fit across one shortest path. No other wall can force a detour."""
    vertical = horizontal = 0
    square = player.pawn
    for steps in range(distances[square] - 1, -1, -1):
        following, _ = take_first(nearer(position.maze, only(square), distances, steps))
        rank, file = divmod(min(square, following), FULL_SIZE)
        if abs(following - square) == EAST:
            vertical |= _corner(rank, file) | _corner(rank - 1, file)
        else:
            horizontal |= _corner(rank, file) | _corner(rank, file - 1)
        square = following
    fitting = fitting_walls(position)
    return Walls(vertical & fitting.vertical, horizontal & fitting.horizontal)


@helper
def _corner(rank: int, file: int) -> int:
    on_board = 0 <= rank < CORNERS_ACROSS and 0 <= file < CORNERS_ACROSS
    return 1 << (rank * CORNERS_ACROSS + file) if on_board else 0


@helper
def _mark_squares(planes: np.ndarray, plane: int, squares: Squares) -> None:
    while not is_empty(squares):
        square, squares = take_first(squares)
        planes[square // FULL_SIZE, square % FULL_SIZE, plane] = 1


@helper
def _mark_wall(planes: np.ndarray, vertical_plane: int, wall: int, value: int) -> None:
    rank, file = divmod(anchor(wall), FULL_SIZE)
    planes[rank, file, vertical_plane + (wall >= HORIZONTAL)] = value
