import chess
import pytest

from deeppurple.coach.review.motifs import material_gain, motifs
from tests.support import board_after


def position(fen, line, before=""):
    board = board_after(before, fen)
    end = board.copy()
    return board, [end.push_san(san) for san in line.split()]


def mirrored(board, moves):
    flipped = [chess.Move(move.from_square ^ 56, move.to_square ^ 56) for move in moves]
    return board.mirror(), flipped


@pytest.mark.parametrize(
    ("fen", "line", "name", "text"),
    [
        ("4k3/8/8/3n4/8/8/8/3RK3 w", "Rxd5", "hanging", "Rxd5 takes the knight on d5 for nothing"),
        ("4k3/8/2p5/3q4/4P3/8/8/4K3 w", "exd5 cxd5", "en prise", "queen on d5 with a lesser piece"),
        ("r3k3/8/8/3N4/8/8/8/4K3 w", "Nc7+ Kd7 Nxa8", "fork", "the king and the rook on a8"),
        ("4k3/8/2n1b3/8/3P4/2N5/8/3RK3 w", "d5 Bxd5 Nxd5", None, ""),
        ("4k3/8/2r1n3/8/3P4/8/8/3RK3 w", "d5 Rc2 dxe6", "fork", "rook on c6 and the knight on e6"),
        ("4k3/8/3p4/4n3/8/8/5P2/4RK2 w", "f4 Kd7 fxe5 dxe5", "pin", "e5 is pinned to the king"),
        ("4k3/4n3/8/3b4/8/8/8/3QRK2 w", "Qxd5 Kf8", "hanging pin", "for nothing"),
        ("q7/8/8/3k4/8/8/8/3BK3 w", "Bf3+ Kd6 Bxa8", "skewer", "the king and the queen on a8"),
        ("6k1/3q4/8/8/8/3B4/8/3RK3 w", "Bh7+ Kxh7 Rxd7+", "discovered attack", "queen on d7"),
        (chess.STARTING_FEN, "e4 e5 Nf3 Nc6 Bb5 a6", None, ""),
    ],
)
def test_a_motif_is_named_for_either_colour(fen, line, name, text):
    board, moves = position(fen, line)
    found = motifs(board, moves)
    assert " ".join(motif.name for motif in found) == (name or "")
    assert text in (found[0].text if found else "")
    assert [motif.name for motif in motifs(*mirrored(board, moves))] == [one.name for one in found]


def test_a_recapture_takes_no_hanging_piece():
    fen = "3rk3/8/8/3n4/8/2N5/8/4K3 w"
    assert motifs(*position(fen, "Rxd5", before="Nxd5")) == []
    queen_for_knight = "3rk3/8/8/3n4/8/8/8/3QK3 w"
    assert motifs(*position(queen_for_knight, "Rxd5", before="Qxd5"))[0].name == "hanging"


@pytest.mark.parametrize(("line", "gain"), [("Rxd5", 0), ("Rxd5 cxd5", -2), ("Ke2 Nf4+", 0)])
def test_material_is_not_counted_in_the_middle_of_an_exchange(line, gain):
    assert material_gain(*position("4k3/8/2p5/3n4/8/8/8/3RK3 w", line)) == gain
