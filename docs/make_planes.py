"""Writes planes.md from the table that the encoder follows.

python docs/make_planes.py
"""

from pathlib import Path

from deeppurple.games.chess.features.conditions import CONDITION_PLANES
from deeppurple.games.chess.features.move_list import MOVE_PLANES
from deeppurple.games.chess.features.planes import PAPER, RICH, Plane

PAGE = """# Planes

`Board2Array` gives a uint8 array of 0 and 1, indexed `[rank, file, plane]`.
`python docs/make_planes.py` writes this page from the encoder's own table.

## rich

The default. It is seen from the mover's side: for Black, ranks are mirrored. A move is *safe* if
it loses nothing by static exchange. A piece's *prey* is any enemy but the king that is worth more
than it, or undefended. The last moves come from a board's move stack; a policy net is trained
without them one time in ten, so a bare FEN works, and a value net never sees them.

{rich}

## rated

The rich planes, and then these, which say [who is playing](human.md#the-model). Each holds
one number from -2 to 2 on all its squares, as `128 + 64 * number`.
Whatever is unknown is 0.

{rated}

## The list of moves

`Board2Array(planes, moves=True)` puts these after the rich or the rated planes.
A policy net takes them if its card's `encoder.moves` is true. They are a table and not a
board: each of the 64 places holds one legal move, and a place with no move holds zeros. Promotions
to any piece count as one move. Of more than 64 moves, the quiet ones that lose material are left
out first, and the net finds those very unlikely.

After the two squares, each plane holds a number from -4 to 4, as `128 + 32 * number`. A piece's
*worth* is half the square root of its value in pawns.

{moves}

## paper

The planes of the DeepPurple paper, with White at the bottom.

{paper}
"""


def table(planes: tuple[Plane, ...], first: int = 0, heading: str = "Set on") -> str:
    rows = [f"| {at} | `{name}` | {meaning} |" for at, (name, meaning) in enumerate(planes, first)]
    return "\n".join([f"| | Name | {heading} |", "|---|---|---|", *rows])


def page() -> str:
    rated = table(CONDITION_PLANES, len(RICH), "Holds")
    moves = table(MOVE_PLANES, 0, "Holds")
    return PAGE.format(rich=table(RICH), rated=rated, moves=moves, paper=table(PAPER))


if __name__ == "__main__":
    Path(__file__).with_name("planes.md").write_text(page(), encoding="utf-8")
