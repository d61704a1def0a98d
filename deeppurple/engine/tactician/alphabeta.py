"""Alpha-beta. A score at or past either bound says only that the truth lies that far or further."""

import numpy as np

from deeppurple.engine.tactician import pruning
from deeppurple.engine.tactician.evaluation import corrected, note_error, standing_of
from deeppurple.engine.tactician.memory import DECIDED, DEEPEST, MATE, Memory
from deeppurple.engine.tactician.ordering import (
    ALL,
    GAINING,
    arrival_of,
    begin,
    is_quiet,
    next_move,
    note_failure,
    note_success,
)
from deeppurple.engine.tactician.table import (
    CEILING,
    FLOOR,
    Known,
    best_guess,
    bound_of,
    recall,
    remember,
    settles,
)
from deeppurple.games.chess.exchange import gains_at_least
from deeppurple.games.chess.moves import passed, play
from deeppurple.games.chess.position import Position, checkers, insufficient_material, key
from deeppurple.games.chess.squares import NO_MOVE, origin_of, target_of
from deeppurple.games.chess.state import FIFTY_MOVES
from deeppurple.jit import helper, recursive


@recursive
def search(
    position: Position,
    alpha: int,
    beta: int,
    depth: int,
    ply: int,
    frames: np.ndarray,
    table: np.ndarray,
    memory: Memory,
) -> int:
    digest, in_check = key(position), checkers(position) != 0
    if _is_drawn(position, digest, in_check, ply, memory):
        return 0
    if depth <= 0 or ply >= DEEPEST:
        return _quiesce(position, alpha, beta, ply, frames, table, memory)
    memory["nodes"] += 1
    frame, known, is_main_line = frames[ply], recall(table, digest, ply), beta - alpha > 1
    if known.depth >= depth and not is_main_line and settles(known, alpha, beta):
        return known.score
    raw = known.standing if known.bound else standing_of(position, memory)
    standing = frame["standing"] = corrected(raw, position, memory)
    improving = not in_check and standing > frames[ply - 2]["standing"]

    if not (in_check or is_main_line):
        guess = best_guess(known, standing)
        if pruning.is_far_ahead(guess, beta, depth, improving):
            return (guess + beta) // 2
        if frames[ply - 1]["arrival"] and pruning.may_pass(position, guess, beta, depth):
            frame["arrival"], left = 0, pruning.depth_after_pass(guess, beta, depth)
            after = passed(position)
            if -search(after, -beta, 1 - beta, left, ply + 1, frames, table, memory) >= beta:
                return beta
    depth -= depth >= 4 and known.move == NO_MOVE  # Never seen, so probably of no importance.

    best, best_move, floor, tried = ply - MATE, known.move, alpha, 0
    begin(frame, known.move)
    while best < beta:
        move, urgency = next_move(position, ALL, ply, frames, memory)
        if move == NO_MOVE:
            break
        after, quiet = play(position, move), is_quiet(position, move)
        checks = checkers(after) != 0
        if best > -DECIDED:  # Until some move escapes mate, every one is tried.
            if quiet and pruning.has_tried_enough(tried, depth, improving):
                break
            calm = quiet and not (in_check or checks)
            if calm and pruning.is_futile(floor - standing, tried, depth):
                continue
            if pruning.gives_too_much(position, move, urgency, depth, checks):
                continue
        frame["arrival"] = arrival_of(position, move)
        left = depth - 1 + (checks and _deserves_extension(position, move, ply, memory))
        score = floor + 1
        if tried:  # Expected to be worse, which a narrow and shallow search shows cheaply.
            cut = pruning.reduction_of(urgency, tried, depth, improving + is_main_line + checks)
            score = -search(after, -floor - 1, -floor, left - cut, ply + 1, frames, table, memory)
            if score > floor and cut:
                score = -search(after, -floor - 1, -floor, left, ply + 1, frames, table, memory)
        if not tried or floor < score < beta:
            score = -search(after, -beta, -floor, left, ply + 1, frames, table, memory)
        if memory["halted"]:
            return 0
        best, tried = max(best, score), tried + 1
        if score > floor:
            floor, best_move = score, move
        if quiet and score >= beta:
            note_success(position, move, depth, ply, frames, memory)
        elif quiet:
            note_failure(frame, move)
    if not (tried or in_check):
        return 0
    bound = bound_of(best, alpha, beta)
    informative = bound & (FLOOR if best > standing else CEILING) and abs(best) < DECIDED
    if informative and not in_check and (bound == CEILING or is_quiet(position, best_move)):
        note_error(position, best - standing, depth, memory)
    remember(table, digest, ply, Known(best_move, best, raw, depth, bound))
    return best


@recursive
def _quiesce(
    position: Position,
    alpha: int,
    beta: int,
    ply: int,
    frames: np.ndarray,
    table: np.ndarray,
    memory: Memory,
) -> int:
    """The search of sound captures and ways out of check, among which the mover may also stop."""
    memory["nodes"] += 1
    digest, in_check = key(position), checkers(position) != 0
    known = recall(table, digest, ply)
    if settles(known, alpha, beta):
        return known.score
    raw = known.standing if known.bound else standing_of(position, memory)
    if ply >= DEEPEST:
        return raw
    best = ply - MATE if in_check else best_guess(known, corrected(raw, position, memory))
    best_move = known.move
    begin(frames[ply], NO_MOVE)
    while best < beta:
        move, _ = next_move(position, ALL if best < -DECIDED else GAINING, ply, frames, memory)
        if move == NO_MOVE or (best > -DECIDED and is_quiet(position, move)):
            break
        frames[ply]["arrival"], after = arrival_of(position, move), play(position, move)
        score = -_quiesce(after, -beta, -max(alpha, best), ply + 1, frames, table, memory)
        if score > best:
            best, best_move = score, move
    bound = FLOOR if best >= beta else CEILING
    remember(table, digest, ply, Known(best_move, best, raw, 0, bound))
    return best


@helper
def _is_drawn(position: Position, digest: int, in_check: bool, ply: int, memory: Memory) -> bool:
    """As in the tree, a first repetition counts. Notes the key for the plies below."""
    here = memory["root"] + ply
    memory["keys"][here] = digest
    for earlier in range(here - 4, max(here - position.halfmove_clock, 0) - 1, -2):
        if memory["keys"][earlier] == digest:
            return True
    timed_out = position.halfmove_clock >= FIFTY_MOVES + in_check  # A mate would come first.
    return timed_out or insufficient_material(position)


@helper
def _deserves_extension(position: Position, check: int, ply: int, memory: Memory) -> bool:
    safe = gains_at_least(position, origin_of(check), target_of(check), 0)
    return safe and ply < 2 * memory["depth"]
