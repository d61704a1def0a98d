"""A position's legal moves and some facts of each, as extra planes for a policy net's head.

These planes are a table, not a board: each of the 64 places holds one move. The first two planes
give its origin and target, from the mover's side, and the others give FACTS. A place with no move
holds zeros. Trained nets depend on the exact values, so a change needs a new encoder version.
"""

import numpy as np

from deeppurple.games.bits import count, has, lowest
from deeppurple.games.chess.attacks import group_attacks, piece_attacks
from deeppurple.games.chess.features.planes import Plane
from deeppurple.games.chess.moves import is_capture, legal_moves, play
from deeppurple.games.chess.position import (
    Position,
    attackers,
    checkers,
    kind_at,
    load,
    mirrored,
    pieces,
)
from deeppurple.games.chess.see import VALUES, hanging, material_lead, see_at_least
from deeppurple.games.chess.squares import (
    BLACK,
    EVERYWHERE,
    KING,
    MIRROR_MOVE,
    NO_MOVE,
    NO_PIECE,
    PAWN,
    POLICY_SIZE,
    QUEEN,
    WHITE,
    origin_of,
    promotion_of,
    target_of,
)
from deeppurple.games.chess.state import CAPTURED, HISTORY, earlier_move
from deeppurple.jit import helper, kernel

LISTED_MOVES = 64
FACT_ZERO, FACT_UNIT = 128, 32  # A fact from -4 to 4 is stored as FACT_ZERO + FACT_UNIT * fact.

_KINDS = ("pawn", "knight", "bishop", "rook", "queen", "king")
# A piece's *worth* is half the square root of its value in pawns.
_OF_THE_MOVE = (
    *(Plane(kind, f"1 if a {kind} moves") for kind in _KINDS),
    Plane("capture", "1 for a capture"),
    Plane("victim", "the worth of the piece on the target"),
    Plane("wins", "1 if it gains material by static exchange"),
    Plane("loses", "1 if it loses material by static exchange"),
    Plane("loses_much", "1 if it loses more than a pawn"),
    Plane("castling", "1 for castling"),
    Plane("promotion", "1 for a promotion"),
    Plane("advance", "the ranks that it goes forwards / 3"),
    Plane("length", "its length in king's steps / 4 - 0.5"),
    Plane("king_distance", "the steps from the target to their king / 4 - 1"),
    Plane("away_from_their_king", "the steps that it adds to the distance from their king / 2"),
    Plane("away_from_our_king", "the same for our king"),
)
_OF_THE_PIECE = (
    Plane("mobility_before", "the unguarded squares that the piece attacks, but for our own / 4"),
    Plane("mobility_after", "the same after the move"),
    Plane("attacks_before", "the enemies that the piece attacks / 2"),
    Plane("attacks_after", "the same after the move"),
    Plane("defends_before", "the friends that the piece defends / 2"),
    Plane("defends_after", "the same after the move"),
    Plane("x_ray", "1 if it then attacks a rook, queen or king through one piece"),
    Plane("defenders", "our pieces that then defend it / 2"),
    Plane("attackers", "their pieces that then attack it / 2"),
)
_OF_THE_HISTORY = (
    Plane("after_capture", "1 if their last move captured"),
    Plane("takes_last_mover", "1 if it takes the piece that they moved last"),
    Plane("near_last_mover", "1 - the steps from the target to that piece / 4"),
    Plane("attacks_last_mover", "1 if it then attacks that piece"),
    Plane("flees_last_mover", "1 if that piece attacks the origin"),
    Plane("parries_last_mover", "1 if it newly defends a friend that that piece attacks"),
    Plane("same_piece", "1 if our last move was with the same piece"),
)
_OF_THE_POSITION = (
    Plane("check", "1 if it gives check"),
    Plane("hanging_before", "the worth of our best piece that hangs"),
    Plane("hanging_after", "the same after the move, but for the piece that moved"),
    Plane("more_hanging", "how many more of those there are"),
    Plane("prey_before", "the worth of their best piece that hangs"),
    Plane("new_prey", "the worth of their best piece that hangs only after the move"),
    Plane("our_space", "the squares that we attack, but for our own: how many more / 4"),
    Plane("their_space", "the same for them"),
    Plane("more_loose", "our undefended pieces: how many more / 2"),
    Plane("more_attacked", "our attacked pieces: how many more / 2"),
    Plane("lead", "our lead in pawns / 4, from -2 to 2"),
    Plane("phase", "the pieces on the board, but for pawns / 8 - 1"),
)
FACTS = (*_OF_THE_MOVE, *_OF_THE_PIECE, *_OF_THE_HISTORY, *_OF_THE_POSITION)
MOVE_PLANES = (
    Plane("listed_origin", "the move's origin, from 0 to 63"),
    Plane("listed_target", "its target"),
    *(Plane(f"listed_{name}", meaning) for name, meaning in FACTS),
)
_PIECE = len(_OF_THE_MOVE)
_HISTORY = _PIECE + len(_OF_THE_PIECE)
_POSITION = _HISTORY + len(_OF_THE_HISTORY)
_WORTH = np.sqrt(VALUES) / 2


@helper
def distinct_moves(position: Position, moves: np.ndarray) -> int:
    """List the legal moves but under-promotions, which share the queen's output. Return how many.

    If they are too many to describe, the captures and checks come first, then other safe moves.
    """
    found = 0
    for move in moves[: legal_moves(position, EVERYWHERE, EVERYWHERE, moves)]:
        if promotion_of(move) in (NO_PIECE, QUEEN):
            moves[found] = move
            found += 1
    if found > LISTED_MOVES:
        placed = 0
        for urgency in (2, 1):
            for index in range(placed, found):
                if _urgency(position, moves[index]) == urgency:
                    moves[placed], moves[index] = moves[index], moves[placed]
                    placed += 1
    return found


@helper
def _urgency(position: Position, move: int) -> int:
    if is_capture(position, move) or promotion_of(move) or checkers(play(position, move)):
        return 2
    return int(see_at_least(position, origin_of(move), target_of(move), 0))


@kernel
def list_moves(
    states: np.ndarray, history: bool, planes: np.ndarray, moves: np.ndarray, facts: np.ndarray
) -> None:
    """Fill the last MOVE_PLANES of (N, 64, planes). `moves` and `facts` are scratch space."""
    first = planes.shape[2] - len(facts) - 2
    for row in range(len(states)):
        position, past = load(states[row]), states[row, HISTORY] * history
        listed = min(distinct_moves(position, moves), LISTED_MOVES)
        flip = MIRROR_MOVE * position.turn
        if position.turn == BLACK:
            position = mirrored(position)
        before = _survey(position, position.ours, position.theirs)
        planes[row, listed:, first:] = 0
        for place in range(listed):
            move, entry = moves[place] ^ flip, planes[row, place, first:]
            _describe(position, before, move, past, flip, facts)
            entry[0], entry[1] = origin_of(move), target_of(move)
            for index in range(len(facts)):
                byte = np.float32(FACT_ZERO + 0.5) + np.float32(FACT_UNIT) * facts[index]
                entry[2 + index] = min(max(np.int32(byte), 0), 255)


# From here on the mover is White.
Survey = tuple[int, int, int, int]


@helper
def _survey(position: Position, white: int, black: int) -> Survey:
    """Return the squares that White attacks, those that Black does, and what hangs of each."""
    by_white = by_black = 0
    for kind in range(PAWN, KING + 1):
        by_white |= group_attacks(kind, WHITE, pieces(position, kind) & white, white | black)[0]
        by_black |= group_attacks(kind, BLACK, pieces(position, kind) & black, white | black)[0]
    hung = hanging(position, white & by_black & ~position.kings, black)
    return by_white, by_black, hung, hanging(position, black & by_white & ~position.kings, white)


@helper
def _describe(
    position: Position, before: Survey, move: int, past: int, flip: int, facts: np.ndarray
) -> None:
    origin, target = origin_of(move), target_of(move)
    kind, played = kind_at(position, origin), play(position, move)
    white, black = played.theirs, played.ours
    after = _survey(played, white, black)
    old = piece_attacks(kind, WHITE, origin, position.ours | position.theirs)
    new = piece_attacks(kind, WHITE, target, white | black)
    facts[:] = 0
    _describe_move(position, move, facts)

    own = facts[_PIECE:]
    own[0], own[1] = (
        count(old & ~position.ours & ~before[1]) / 4,
        count(new & ~white & ~after[1]) / 4,
    )
    own[2], own[3] = count(old & position.theirs) / 2, count(new & black) / 2
    own[4], own[5] = count(old & position.ours) / 2, count(new & white) / 2
    through = piece_attacks(kind, WHITE, target, (white | black) & ~new) & ~new
    own[6] = through & black & (played.rooks | played.queens | played.kings) != 0
    around = attackers(played, target, white | black)
    own[7], own[8] = count(around & white) / 2, count(around & black) / 2

    _describe_history(position, move, past, flip, old, new, facts[_HISTORY:])
    _describe_change(position, before, played, after, target, facts[_POSITION:])


@helper
def _describe_move(position: Position, move: int, facts: np.ndarray) -> None:
    origin, target = origin_of(move), target_of(move)
    kind, victim = kind_at(position, origin), kind_at(position, target)
    ours, theirs = lowest(position.kings & position.ours), lowest(position.kings & position.theirs)
    is_safe = see_at_least(position, origin, target, 0)
    facts[kind - PAWN] = 1
    facts[6], facts[7] = is_capture(position, move), _WORTH[victim]
    facts[8] = is_safe and victim != NO_PIECE and see_at_least(position, origin, target, 1)
    facts[9] = not is_safe
    facts[10] = not is_safe and not see_at_least(position, origin, target, -1)
    facts[11] = kind == KING and _steps(origin, target) == 2
    facts[12] = move >= POLICY_SIZE
    facts[13] = (target // 8 - origin // 8) / 3
    facts[14] = _steps(origin, target) / 4 - 0.5
    facts[15] = _steps(target, theirs) / 4 - 1
    facts[16] = (_steps(target, theirs) - _steps(origin, theirs)) / 2
    facts[17] = (_steps(target, ours) - _steps(origin, ours)) / 2


@helper
def _describe_history(
    position: Position, move: int, past: int, flip: int, old: int, new: int, facts: np.ndarray
) -> None:
    """`old` and `new` are the squares that the piece attacks before and after the move."""
    theirs, ours = earlier_move(past, 0), earlier_move(past, 1)
    if theirs != NO_MOVE:
        last, occupied = target_of(theirs ^ flip), position.ours | position.theirs
        threatened = piece_attacks(kind_at(position, last), BLACK, last, occupied)
        facts[0], facts[1] = past & CAPTURED != 0, target_of(move) == last
        facts[2] = 1 - _steps(target_of(move), last) / 4
        facts[3], facts[4] = has(new, last), has(threatened, origin_of(move))
        facts[5] = new & ~old & threatened & position.ours & ~(1 << origin_of(move)) != 0
    facts[6] = ours != NO_MOVE and target_of(ours ^ flip) == origin_of(move)


@helper
def _describe_change(
    position: Position,
    before: Survey,
    played: Position,
    after: Survey,
    target: int,
    facts: np.ndarray,
) -> None:
    ours_before, theirs_before, hung_before, prey_before = before
    ours, theirs, hung, prey = after
    white, black, hung = played.theirs, played.ours, hung & ~(1 << target)
    loose_before = position.ours & ~position.kings & ~ours_before
    facts[0] = ours & played.kings & black != 0
    facts[1], facts[2] = _best_worth(position, hung_before), _best_worth(played, hung)
    facts[3] = count(hung) - count(hung_before)
    facts[4], facts[5] = (
        _best_worth(position, prey_before),
        _best_worth(played, prey & ~prey_before),
    )
    facts[6] = (count(ours & ~white) - count(ours_before & ~position.ours)) / 4
    facts[7] = (count(theirs & ~black) - count(theirs_before & ~position.theirs)) / 4
    facts[8] = (count(white & ~played.kings & ~ours) - count(loose_before)) / 2
    facts[9] = (count(white & theirs) - count(position.ours & theirs_before)) / 2
    facts[10] = min(max(material_lead(position) / 4, -2), 2)
    facts[11] = count((position.ours | position.theirs) & ~position.pawns) / 8 - 1


@helper
def _best_worth(position: Position, squares: int) -> float:
    for kind in range(QUEEN, NO_PIECE, -1):
        if squares & pieces(position, kind):
            return _WORTH[kind]
    return 0.0


@helper
def _steps(start: int, end: int) -> int:
    """Return how many moves a king needs between two squares."""
    return max(abs(start % 8 - end % 8), abs(start // 8 - end // 8))
