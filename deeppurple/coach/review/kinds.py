"""The phases of a game, and the kinds of mistake with their titles and advice."""

from typing import NamedTuple

import chess

OPENING, MIDDLEGAME, ENDING = PHASES = ("opening", "middlegame", "ending")


class Kind(NamedTuple):
    title: str
    advice: str


KINDS = {
    (HUNG_PIECE := "hung piece"): Kind(
        "Hanging pieces", "Before you move, ask what your move leaves undefended or attacked."
    ),
    (IGNORED_THREAT := "ignored threat"): Kind(
        "Ignoring threats", "After each of their moves, ask what it attacks."
    ),
    (LOST_PAWN := "lost pawn"): Kind(
        "Dropping pawns", "Count the attackers and defenders of your pawns as well as your pieces."
    ),
    (BAD_TRADE := "bad trade"): Kind(
        "Bad trades", "Before you capture, play the exchange to its end and see who is better off."
    ),
    (TRAPPED_PIECE := "trapped piece"): Kind(
        "Getting pieces trapped", "Check that each piece has a safe square to go to if attacked."
    ),
    "allowed fork": Kind(
        "Allowing forks", "Keep your pieces defended, and look at their checks and knight jumps."
    ),
    "allowed pin": Kind(
        "Allowing pins", "Take care with a piece in front of your king or queen on an open line."
    ),
    "allowed skewer": Kind(
        "Allowing skewers", "Keep your king, queen and rooks off the same open line."
    ),
    "allowed discovered attack": Kind(
        "Allowing discovered attacks",
        "Notice what their queen, rooks and bishops aim at from behind.",
    ),
    "allowed tactic": Kind(
        "Allowing other tactics",
        "Before you move, look at every check, capture and threat that they will have.",
    ),
    (ALLOWED_MATE := "allowed mate"): Kind(
        "Allowing mate", "Before you move, look at every check that they will have."
    ),
    (ALLOWED_DRAW := "allowed draw"): Kind(
        "Allowing stalemate or repetition",
        "When you are winning, leave their king a move, and keep yours safe from checks.",
    ),
    (MISSED_CAPTURE := "missed capture"): Kind(
        "Missing captures", "After each of their moves, look at every capture that you have."
    ),
    "missed fork": Kind(
        "Missing forks", "Look for a square from which one piece attacks two of theirs."
    ),
    "missed pin": Kind(
        "Missing pins", "A pinned piece is a poor defender and a good target: attack it again."
    ),
    "missed skewer": Kind(
        "Missing skewers", "When two of their pieces share a line, try attacking the bigger one."
    ),
    "missed discovered attack": Kind(
        "Missing discovered attacks",
        "Try every move of a piece that stands in front of your queen, rook or bishop.",
    ),
    "missed tactic": Kind(
        "Missing other tactics", "Look at every check, capture and threat before a quiet move."
    ),
    (MISSED_MATE := "missed mate"): Kind(
        "Missing mates", "When their king has few squares, try every check first."
    ),
    (PASSED_PAWN := "passed pawn"): Kind(
        "Passed pawns", "Count the moves that each passed pawn needs, and who can stop it."
    ),
    (SPOILED_ENDING := "spoiled ending"): Kind(
        "Endgame technique", "Use your king, and work out a pawn ending before you trade into it."
    ),
    (WEAKENED_KING := "weakened king"): Kind(
        "King safety", "While queens are on, keep pawns and defenders in front of your king."
    ),
    (SLOW_DEVELOPMENT := "slow development"): Kind(
        "Slow development", "Bring out your knights and bishops and castle before anything else."
    ),
    (POSITIONAL := "positional error"): Kind(
        "Other mistakes", "Compare two or three moves, each with their best reply, before you play."
    ),
}


def phase_of(board: chess.Board) -> str:
    pieces = (board.occupied & ~board.pawns & ~board.kings).bit_count()
    if pieces <= 6:
        return ENDING
    return OPENING if board.fullmove_number <= 10 and pieces > 10 else MIDDLEGAME
