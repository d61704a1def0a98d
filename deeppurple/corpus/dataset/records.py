"""A training position packed into 64 bytes. Planes are made from it batch by batch."""

import numpy as np

from deeppurple.corpus.games import BLACK_WON, UNFINISHED, WHITE_WON, Games
from deeppurple.games.bits import has, lowest
from deeppurple.games.chess.facts import NORMAL
from deeppurple.games.chess.moves import play
from deeppurple.games.chess.position import Position, load, store
from deeppurple.games.chess.see import material_lead
from deeppurple.games.chess.squares import WHITE
from deeppurple.games.chess.state import HISTORY, HISTORY_MOVES, extended_history
from deeppurple.jit import helper, kernel

RECORD = np.dtype(
    [
        ("boards", "<i8", 4),  # Three bitboards spell each square's kind; the last is ours.
        ("moves", "<i8"),  # The state's history word, above the 16 bits of the move played.
        ("castling", "u1"),  # A bit for each of _CORNERS.
        ("en_passant", "u1"),  # The square, or 0.
        ("halfmove_clock", "u1"),
        ("flags", "u1"),
        ("win", "u1"),  # The mover's chances, out of CERTAIN.
        ("loss", "u1"),
        ("swings", "i1", 2),  # Auxiliary targets: the mover's material gain in the plies to come.
        # Version 1 ended here. Zero means unknown in the rest; `games.chess.facts` has the codes.
        ("rating", "<u2"),  # The mover's.
        ("opponent_rating", "<u2"),
        ("year", "<u2"),
        ("ply", "<u2"),  # 1 for White's first move.
        ("venue", "u1"),
        ("speed", "u1"),
        ("termination", "u1"),
        ("increment", "u1"),
        ("clock", "<u4"),  # The mover's time after the move, in tenths of a second.
    ]
)
BLACK_TO_MOVE, TEACHES_MOVE, TEACHES_RESULT = 1, 2, 4
CERTAIN = 255
MATERIAL_TARGET_PLIES = (6, 24)
COMING_PLIES = HISTORY_MOVES + 1  # A record holds so many moves: its history, and its own.
_CORNERS = (0, 7, 56, 63)


def records_of(games: Games) -> np.ndarray:
    """Return one record for every ply."""
    records = np.zeros(len(games.moves), RECORD)
    _pack_games(games, records, np.empty(len(records) + 1, np.int64))
    return records


def records_of_states(states: np.ndarray, wdl: np.ndarray) -> np.ndarray:
    """Return records whose only target is the (N, 3) chances `wdl`."""
    records = np.zeros(len(states), RECORD)
    _pack_states(states, records)
    records["flags"] |= TEACHES_RESULT
    records["win"] = np.round(wdl[:, 0] * CERTAIN)
    records["loss"] = np.minimum(np.round(wdl[:, 2] * CERTAIN), CERTAIN - records["win"])
    return records


def states_of(records: np.ndarray) -> np.ndarray:
    """Return states with a position and a history, which is all that planes need."""
    states = np.empty((len(records), HISTORY + 1), np.int64)
    _unpack_records(records, states)
    return states


def moves_of(records: np.ndarray) -> np.ndarray:
    return records["moves"] & 0xFFFF


def starts_game(records: np.ndarray) -> np.ndarray:
    return records["moves"] >> 16 == 0


def earlier_turns(records: np.ndarray, rows: np.ndarray, count: int) -> np.ndarray:
    """Return the rows of each mover's last `count` turns, the latest first, padded with -1."""
    firsts = np.append(0, np.flatnonzero(starts_game(records)))
    turns = rows[:, None] - 2 * np.arange(1, count + 1)
    return np.where(turns >= firsts[np.searchsorted(firsts, rows, "right") - 1, None], turns, -1)


def wdl_of(records: np.ndarray) -> np.ndarray:
    win, loss = (records[field].astype(np.float32) / CERTAIN for field in ("win", "loss"))
    return np.stack([win, np.maximum(1 - win - loss, 0), loss], axis=1)


@kernel
def _pack_games(games: Games, records: np.ndarray, leads: np.ndarray) -> None:
    for game in range(len(games.results)):
        first, end = games.offsets[game], games.offsets[game + 1]
        position, history, result = load(games.starts[game]), 0, games.results[game]
        for ply in range(first, end):
            record, move = records[ply], games.moves[ply] + 0
            _pack(position, record)
            record["moves"] = history << 16 | move
            if has(games.learn[game] + 0, position.turn):
                record["flags"] |= TEACHES_MOVE
            _pack_facts(games.facts[game], position, record)
            record["clock"] = games.clocks[ply]
            # A game that the clock or a lost connection decided says little of its positions.
            if result != UNFINISHED and record["termination"] <= NORMAL:
                record["flags"] |= TEACHES_RESULT
            if result in (WHITE_WON, BLACK_WON):
                won = (result == WHITE_WON) == (position.turn == WHITE)
                record["win"], record["loss"] = CERTAIN * won, CERTAIN * (not won)
            leads[ply] = material_lead(position)
            history = extended_history(history, position, move)
            position = play(position, move)
        leads[end] = material_lead(position)
        _set_material_targets(records[first:end], leads[first : end + 1])


@helper
def _pack_facts(facts: np.ndarray, position: Position, record: np.ndarray) -> None:
    white, black = facts["white_rating"], facts["black_rating"]
    record["rating"] = white if position.turn == WHITE else black
    record["opponent_rating"] = black if position.turn == WHITE else white
    record["year"], record["venue"], record["speed"] = facts["year"], facts["venue"], facts["speed"]
    record["termination"], record["increment"] = facts["termination"], min(facts["increment"], 255)
    record["ply"] = min(2 * position.fullmove_number - 1 + position.turn, 0xFFFF)


@helper
def _set_material_targets(records: np.ndarray, leads: np.ndarray) -> None:
    for ply in range(len(records)):
        for index, plies in enumerate(MATERIAL_TARGET_PLIES):
            later = min(ply + plies, len(records))
            lead_later = leads[later] if (later - ply) % 2 == 0 else -leads[later]
            records[ply]["swings"][index] = lead_later - leads[ply]


@kernel
def _pack_states(states: np.ndarray, records: np.ndarray) -> None:
    for row in range(len(states)):
        _pack(load(states[row]), records[row])


@helper
def _pack(position: Position, record: np.ndarray) -> None:
    record["boards"][0] = position.pawns | position.bishops | position.queens
    record["boards"][1] = position.knights | position.bishops | position.kings
    record["boards"][2] = position.rooks | position.queens | position.kings
    record["boards"][3] = position.ours
    for right, corner in enumerate(_CORNERS):
        record["castling"] |= has(position.castling, corner) << right
    record["en_passant"] = lowest(position.en_passant) if position.en_passant else 0
    record["halfmove_clock"] = min(position.halfmove_clock, 255)
    record["flags"] = position.turn


@kernel
def _unpack_records(records: np.ndarray, states: np.ndarray) -> None:
    for row in range(len(records)):
        store(_unpack(records[row]), states[row])
        states[row, HISTORY] = records[row]["moves"] >> 16


@helper
def _unpack(record: np.ndarray) -> Position:
    boards = record["boards"]
    first, second, third, ours = boards[0], boards[1], boards[2], boards[3]
    castling = 0
    for right, corner in enumerate(_CORNERS):
        castling |= has(record["castling"] + 0, right) << corner
    return Position(
        pawns=first & ~second & ~third,
        knights=second & ~first & ~third,
        bishops=first & second,
        rooks=third & ~first & ~second,
        queens=first & third,
        kings=second & third,
        ours=ours,
        theirs=(first | second | third) & ~ours,
        castling=castling,
        en_passant=1 << record["en_passant"] & ~1,
        turn=record["flags"] & BLACK_TO_MOVE,
        halfmove_clock=record["halfmove_clock"] + 0,
        fullmove_number=1,
    )
