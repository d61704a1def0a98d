"""The statements that the coach can make about a board, and their sentences.

Nothing else puts a move or a piece into a reason, so a test that replays a claim also checks its
sentence. A claim whose line starts with the played move tells what that move allows. Any other
claim tells what it misses.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

import chess

from deeppurple.coach.review.material import after, cheapest_capture, victim
from deeppurple.coach.review.records import Claim, moves_of, names_of, numbered

# {move} is the key move, after any moves that lead to it, and {san} is that move alone. {line} is
# all of the claim's moves, and {0} and {1} are its pieces. {cost} and {result} are the material
# that changes hands. A {threat} is the moves that would follow a pass.
# {side} made the mistake, and {does} is "allows" or "misses".
SENTENCES = {
    "mate": "It {does} mate in {moves}: {line}.",
    "back-rank mate": "It {does} a back-rank mate in {moves}: {line}.",
    "long mate": "It {does} a forced mate, starting with {move}.",
    "ignored mate": "It ignores the threat of {move}.",
    "stalemate": "It is stalemate: {other} has no legal move, so the game is drawn.",
    "later stalemate": "It {does} a draw by stalemate: {line}.",
    "repetition": "It allows a draw, as the position comes up for the third time after {line}.",
    "dead draw": "After {line}, neither side has enough material to mate.",
    "perpetual check": "It {does} a draw by perpetual check, starting with {line}.",
    "hanging": "It hangs a piece: {move} takes {0}{cost}.",
    "hanging pawn": "It drops a pawn: {move} takes {0}{cost}.",
    "ignored threat": "It ignores the threat to {0}: {move} takes it{cost}.",
    "unguarded": "It takes a defender away from {0}: {move} takes it{cost}.",
    "exposed": "It opens a line to {0}: {move} takes it{cost}.",
    "bad trade": "It is a bad trade: {move} takes back{cost}.",
    "capture": "It {does} a capture: {move} takes {0}{cost}.",
    "recapture": "It does not take back: {move} takes {0}.",
    "fork": "It {does} a fork: {move} forks {0} and {1}{cost}.",
    "pin": "It {does} a pin: {move} pins {0} to {1}{cost}.",
    "pinned target": "It {does} {move}, which attacks {0} while it is pinned to {1}{cost}.",
    "pinned defender": "It {does} {move}, which works because {0} is pinned to {1}{cost}.",
    "skewer": "It {does} a skewer: {move} skewers {0} and {1}{cost}.",
    "discovered attack": "It {does} a discovered attack: {move} uncovers an attack on {0}{cost}.",
    "trap": "It {does} a trap: {move} leaves {0} with no safe square{cost}.",
    "removed defender": "It {does} a tactic: {move} removes {0}, which defends {1}{cost}.",
    "overloaded defender": "It {does} a tactic: {move} draws {0} away from defending {1}{cost}.",
    "mate threat": "It {does} {move}, which threatens mate{cost}.",
    "combination": "It {does} {line}{result}.",
    "promotion": "It {does} the promotion of {0}: {line}.",
    "passed pawn": "It {does} a dangerous passed pawn: {line}.",
    "pawn ending": "It leads to a pawn ending that {side} {outcome}: {line}.",
    "opposition": "It gives up the opposition, which {other} takes with {move}.",
    "took opposition": "It misses {move}, which takes the opposition.",
    "king attack": "It {does} an attack on the king: {line}.",
    "king shelter": "It weakens the king, by moving {0} from its shelter.",
    "lost castling": "It gives up castling, and leaves the king in the centre.",
    "development": "It leaves {0} undeveloped, where {move} brings it out.",
    "castling": "It leaves the king in the centre, where {move} takes it to safety.",
    "even trade": "It starts a trade that helps {other}: {move} takes back.",
    "wrong capturer": "It takes with the wrong piece: {move} takes with {0}.",
    "queen trade": "It {does} a trade of queens that suits {gainer}: {line}.",
    "exchange": "It {does} {move}, which trades off {0}.",
    "trade first": "It {does} a trade that prepares a capture: {line}.",
    "doubled pawns": "It {does} a trade that doubles {loser}'s pawns: {line}.",
    "sacrifice": "It {does} a strong sacrifice of {0}: {line}.",
    "unsound sacrifice": "It gives up {0}, and the idea does not pay: {move} takes it.",
    "displaced king": "It {does} a check that stops {loser} from castling: {line}.",
    "zugzwang": "It {does} a zugzwang: after {line}, {loser} would rather pass than move.",
    "winning threat": "It {does} {move}, which threatens {threat}, winning {spoils}.",
    "threat": "It {does} {move}, which threatens {threat}.",
    "unprevented": "It allows {move}, which the better move would have prevented.",
    "unhindered": "It allows {move}, which would not work after the better move.",
    "too late": "It puts off {san}, which is weaker after {reply}.",
    "attack": "It {does} {move}, which attacks {0}.",
    "tempo": "It {does} {move}, which gains time by attacking {0}.",
    "pawn break": "It {does} the pawn break {move}, against {0}.",
    "active king": "It leaves the king passive, where {move} brings it nearer to the pawns.",
    "open file": "It {does} {move}, which puts a rook on the open file.",
    "seventh rank": "It {does} {move}, which puts a rook on the seventh rank.",
    "outpost": "It {does} {move}, which brings a knight to a strong square.",
    "entry": "It leaves {square} to {other}, and {move} uses that square.",
    "pawn advance": "It {does} {move}, which advances a passed pawn.",
    "first check": "It {does} a useful check: {line}.",
    "lost time": "It loses time, as {0} does best to go back: {line}.",
    "reply": "The winning chances fall from {best} to {played} after {move}.",
    "end": "The winning chances fall from {best} to {played}.",
    "better": "Better was {san}.",
    "expected": "{side} probably expected {move},",
    "overlooked": "and overlooked {move}.",
}
_NUMBERS = {2: "two", 3: "three", 4: "four"}
_LOST = 0.3  # A pawn ending in which the mover's chances are below this is called lost.


def claim(
    type_: str,
    board: chess.Board,
    moves: Sequence[chess.Move],
    key: int = 0,
    squares: Iterable[chess.Square] = (),
    counted_from: int | None = None,
) -> Claim:
    """Make a claim about `moves[key]`, and about the pieces on `squares` just before it."""
    then, names = after(board, *moves[:key]), names_of(moves)
    return {
        "type": type_,
        "before": names[:key],
        "move": names[key],
        "then": names[key + 1 :],
        "pieces": [f"{then.piece_at(square)}{chess.square_name(square)}" for square in squares],
        "counted_from": counted_from,
    }


def line_of(claim: Claim) -> list[chess.Move]:
    return moves_of([*claim["before"], claim["move"], *claim["then"]])


def render(
    claims: Iterable[Claim], board: chess.Board, played: chess.Move, chances: tuple[float, float]
) -> str:
    """Write out the claims about `played`. `chances` are those after the best move and after it."""
    return " ".join(_sentence(claim, board, played, chances) for claim in claims)


def _sentence(
    claim: Claim, board: chess.Board, played: chess.Move, chances: tuple[float, float]
) -> str:
    line, key = line_of(claim), len(claim["before"])
    is_allowed = line[0] == played
    first = int(is_allowed and key > 0)  # The reader knows the played move.

    def written(start: int, stop: int | None = None) -> str:
        return numbered(after(board, *line[:start]), *line[start:stop])

    template, move = SENTENCES[claim["type"]], written(key, key + 1)
    if key > first and ": {move}" in template:
        move = f"after {written(first, key)}, {move}"
    elif key > first:
        move = written(first, key + 1)
    side, other = (chess.COLOR_NAMES[colour].title() for colour in (board.turn, not board.turn))
    result = cost = spoils = ""
    if (start := claim["counted_from"]) is not None:
        won, given = _trade(after(board, *line[:start]), line[start:], board.turn != is_allowed)
        spoils = f"{won} for {given}" if given else won
        result = f", and {side} {'loses' if is_allowed else 'wins'} {spoils}"
        cost = f"{result} after {written(key + 1)}" if claim["then"] else result
        if " takes " in template and not (given or claim["then"] or line[key].promotion):
            cost = " for nothing" if _is_free(board, line) else ""
    return template.format(
        *map(_named, claim["pieces"]),
        does="allows" if is_allowed else "misses",
        move=move,
        square=chess.square_name(line[key].to_square),
        san=after(board, *line[:key]).san(line[key]),
        line=written(first),
        reply=written(1, 2),
        threat=written(key + 2),
        spoils=spoils,
        moves=(len(line) - first + 1) // 2,
        cost=cost,
        result=result,
        side=side,
        other=other,
        gainer=other if is_allowed else side,
        loser=side if is_allowed else other,
        outcome="loses" if chances[1] < _LOST else "cannot win",
        best=f"{chances[0]:.0%}",
        played=f"{chances[1]:.0%}",
    )


def _is_free(board: chess.Board, line: list[chess.Move]) -> bool:
    """Return whether the last move is the line's only capture, and cannot be taken back."""
    others = (victim(after(board, *line[:ply]), move) for ply, move in enumerate(line[:-1]))
    return not (any(others) or cheapest_capture(after(board, *line), line[-1].to_square))


def _trade(board: chess.Board, line: list[chess.Move], winner: chess.Color) -> tuple[str, str]:
    """Name what `winner` takes along the line and what they give, leaving out even trades."""
    board, taken = board.copy(stack=False), {side: Counter[int]() for side in chess.COLORS}
    for move in line:
        taken[board.turn].update(filter(None, [victim(board, move)]))
        if move.promotion:  # A promotion counts as winning the new piece for the pawn.
            taken[board.turn][move.promotion] += 1
            taken[not board.turn][chess.PAWN] += 1
        board.push(move)
    won, given = taken[winner] - taken[not winner], taken[not winner] - taken[winner]
    for minor, other in ((chess.KNIGHT, chess.BISHOP), (chess.BISHOP, chess.KNIGHT)):
        even = min(won[minor], given[other])
        won[minor] -= even
        given[other] -= even
    return _listed(+won), _listed(+given)


def _listed(pieces: Counter[int]) -> str:
    names = [
        f"{_NUMBERS.get(count, count)} {chess.piece_name(kind)}s"
        if count > 1
        else f"a {chess.piece_name(kind)}"
        for kind, count in sorted(pieces.items(), reverse=True)
    ]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _named(piece: str) -> str:
    name = chess.piece_name(chess.Piece.from_symbol(piece[0]).piece_type)
    return "the king" if name == "king" else f"the {name} on {piece[1:]}"
