"""Replays a reason with python-chess alone: its typed claims, and the words made from them."""

import re

import chess

WORTH = {"pawn": 1, "knight": 3, "bishop": 3, "rook": 5, "queen": 9, "king": 0}
COUNTS = {"a": 1, "two": 2, "three": 3, "four": 4}
SAN = r"(?:O-O-O|O-O|[KQRBN]?[a-h]?[1-8]?x?[a-h][1-8](?:=[QRBN])?)[+#]?"
WORDS = re.compile(
    rf"(?P<number>\d+)(?P<dots>\.\.\.|\.) (?P<san>{SAN})(?: (?P<reply>{SAN})(?!\w))?"
    r"|the (?P<piece>pawn|knight|bishop|rook|queen) on (?P<square>[a-h][1-8])"
)
TRADE = re.compile(
    r"(White|Black) (wins|loses) ((?:a|two|three|four) .*?)(?: for (.*?))?(?: after|\.)"
)


def check_reason(fen, played, claims, why):
    """Raise AssertionError unless everything that is claimed or written holds on the board."""
    start = chess.Board(fen)
    sentences = re.split(
        r"(?<=[^\d.]\.) (?=[A-Z][a-z]+ [a-z])|(?<=[a-h][1-8]\.) |(?<=,) (?=and over)", why
    )
    assert len(sentences) == len(claims), sentences
    for claim, sentence in zip(claims, sentences, strict=True):
        boards = replayed(start, [*claim["before"], claim["move"], *claim["then"]])
        before = boards[len(claim["before"])]
        squares = [chess.parse_square(piece[1:]) for piece in claim["pieces"]]
        assert [str(before.piece_at(square)) for square in squares] == [
            piece[0] for piece in claim["pieces"]
        ]
        move, after = chess.Move.from_uci(claim["move"]), boards[len(claim["before"]) + 1]
        assert HOLDS[claim["type"]](Scene(boards, before, move, after, squares)), claim["type"]
        check_words(sentence, boards, played, claim)
        if claim["type"] in ("unprevented", "unhindered"):
            otherwise = replayed(start, [claims[-1]["move"]])[-1]
            assert otherwise.is_legal(move) == (claim["type"] == "unhindered")


def replayed(board, names):
    boards = [board]
    for name in names:
        boards.append(boards[-1].copy())
        boards[-1].push_uci(name)  # It refuses an illegal move.
    return boards


def check_words(sentence, boards, played, claim):
    """Read the sentence as a player would: its moves must follow on from the diagram."""
    words = list(WORDS.finditer(sentence))
    board, first = boards[0].copy(), next((word for word in words if word["san"]), None)
    seen = [board.copy()]
    if first and (first["dots"] == ".") != board.turn:
        board.push_uci(played)
        seen.append(board.copy())
    for word in words:
        if word["san"]:
            if sentence[: word.start()].endswith("which threatens "):
                board = passed(board)
            assert (int(word["number"]), word["dots"] == ".") == (board.fullmove_number, board.turn)
            for san in filter(None, (word["san"], word["reply"])):
                assert board.san(board.parse_san(san)) == san
                board.push_san(san)
                seen.append(board.copy())
    for word in filter(lambda word: word["piece"], words):
        kind, square = chess.PIECE_NAMES.index(word["piece"]), chess.parse_square(word["square"])
        assert any(position.piece_type_at(square) == kind for position in seen), word[0]
    if better := re.match(rf"Better was ({SAN})\.", sentence):
        assert boards[0].parse_san(better[1]).uci() == claim["move"] != played
    if "for nothing" in sentence:
        assert boards[0].occupied.bit_count() - board.occupied.bit_count() == 1
        assert all(reply.to_square != board.peek().to_square for reply in board.legal_moves)
    if trade := TRADE.search(sentence):
        winner = (trade[1] == "White") == (trade[2] == "wins")
        gain = balance(board, winner) - balance(boards[claim["counted_from"]], winner)
        assert gain == worth_of(trade[3]) - worth_of(trade[4] or "") > 0
    if spoils := re.search(r"winning (a.*?|two.*?|three.*?)(?: for (.*?))?\.$", sentence):
        start = boards[claim["counted_from"]]
        gain = balance(board, start.turn) - balance(start, start.turn)
        assert gain == worth_of(spoils[1]) - worth_of(spoils[2] or "") > 0
    if delayed := re.match(rf"It puts off ({SAN}),", sentence):
        assert boards[0].is_legal(move := boards[2].parse_san(delayed[1]))
        assert move.uci() == claim["move"]
    if mate := re.search(r"mate in (\d)", sentence):
        assert board.is_checkmate()
        assert int(mate[1]) == (len(claim["then"]) + 2) // 2


def balance(board, side):
    return sum(
        WORTH[chess.piece_name(piece.piece_type)] * (1 if piece.color == side else -1)
        for piece in board.piece_map().values()
    )


def worth_of(text):
    found = re.findall(r"(a|two|three|four) (pawn|knight|bishop|rook|queen)", text)
    return sum(COUNTS[count] * WORTH[name] for count, name in found)


class Scene:
    """A claim's key move, with the boards around it and the squares of the claim's pieces."""

    def __init__(self, boards, before, move, after, squares):
        self.start, self.end, self.boards = boards[0], boards[-1], boards
        self.before, self.move, self.after, self.squares = before, move, after, squares
        self.mover = before.piece_type_at(move.from_square)
        self.rank_reached = 1 + (move.to_square if before.turn else 63 - move.to_square) // 8

    def attacks(self, *squares):
        return all(square in self.after.attacks(self.move.to_square) for square in squares)

    def takes(self):
        return self.before.is_capture(self.move) and (
            self.move.to_square == self.squares[0] or self.before.is_en_passant(self.move)
        )

    def lines_up(self, attackers):
        """Whether one of the attackers would hit the second piece but for the first."""
        front, back = self.squares
        board = self.after.copy()
        board.remove_piece_at(front)
        return any(
            front in self.after.attacks(square)
            and back in board.attacks(square) & ~self.after.attacks(square)
            for square in attackers
        )

    def is_pinned(self):
        return self.lines_up(chess.SquareSet(self.after.occupied_co[self.before.turn]))

    def was_possible(self):
        """Whether the key move could have been played had the mover passed."""
        board = passed(self.start)
        return board.is_legal(self.move) and replayed(board, [self.move.uci()])[-1]

    def guards(self):
        guard, ward = self.squares
        return ward in self.before.attacks(guard)

    def has_no_safe_square(self):
        (square,) = self.squares
        flights = (move for move in self.after.legal_moves if move.from_square == square)
        ends = (replayed(self.after, [move.uci()])[-1] for move in flights)
        return self.attacks(square) and all(
            end.is_attacked_by(end.turn, end.peek().to_square) for end in ends
        )

    def checks(self):
        return sum(board.is_check() for board in self.boards[1:] if board.turn != self.before.turn)

    def faces_king(self):
        white, black = (self.after.king(side) for side in chess.COLORS)
        steps = sorted(abs(of(white) - of(black)) for of in (chess.square_file, chess.square_rank))
        return self.mover == chess.KING and steps == [0, 2]

    def promotes(self):
        square = self.squares[0]
        for move in self.end.move_stack[len(self.before.move_stack) :: 2]:
            square = move.to_square if move.from_square == square else square
        return self.end.peek().promotion or square in chess.SquareSet(chess.BB_BACKRANKS)

    def has_runner(self, ranks_left=2):
        square, side = self.end.peek().to_square, self.before.turn
        ahead = range(square + 8, 64, 8) if side else range(square - 8, -1, -8)
        pawns = self.end.pieces(chess.PAWN, not side)
        stoppers = [p for p in pawns for s in ahead if p // 8 == s // 8 and abs(p - s) <= 1]
        return (
            self.end.piece_type_at(square) == chess.PAWN
            and len(ahead) <= ranks_left
            and not stoppers
        )


def passed(board):
    assert not board.is_check()
    board = board.copy()
    board.push(chess.Move.null())
    return board


def file_of(square):
    return chess.BB_FILES[chess.square_file(square)]


def can_mate(board):
    return any(replayed(board, [move.uci()])[-1].is_checkmate() for move in board.legal_moves)


def is_on_first_rank(board, square, side):
    return chess.square_rank(square) == (0 if side else 7) and board.color_at(square) is not None


def always(scene):
    """The claim says no more than that its moves are legal, and what its words add."""
    return True


HOLDS = {
    "mate": lambda s: s.end.is_checkmate(),
    "back-rank mate": lambda s: (
        s.end.is_checkmate()
        and all(
            any(is_on_first_rank(s.end, square, s.end.turn) for square in squares)
            for squares in ([s.end.king(s.end.turn)], s.end.checkers())
        )
    ),
    "ignored mate": lambda s: s.after.is_checkmate() and s.was_possible().is_checkmate(),
    "stalemate": lambda s: s.after.is_stalemate(),
    "later stalemate": lambda s: s.end.is_stalemate(),
    "dead draw": lambda s: s.end.is_insufficient_material(),
    "perpetual check": lambda s: s.checks() >= 3,
    "hanging": lambda s: s.takes() and s.before.piece_type_at(s.squares[0]) != chess.PAWN,
    "hanging pawn": lambda s: s.takes() and s.before.piece_type_at(s.squares[0]) == chess.PAWN,
    "ignored threat": lambda s: s.takes() and s.was_possible() and s.start.piece_at(s.squares[0]),
    "unguarded": lambda s: (
        s.takes() and s.squares[0] in s.start.attacks(s.before.peek().from_square)
    ),
    "exposed": lambda s: s.takes() and s.squares[0] not in s.start.attacks(s.move.from_square),
    "bad trade": lambda s: s.takes() and s.start.is_capture(s.before.peek()),
    "capture": Scene.takes,
    "recapture": Scene.takes,
    "fork": lambda s: s.attacks(*s.squares),
    "pin": lambda s: s.lines_up([s.move.to_square]),
    "skewer": lambda s: s.lines_up([s.move.to_square]),
    "pinned target": lambda s: s.attacks(s.squares[0]) and s.is_pinned(),
    "pinned defender": lambda s: (
        s.is_pinned() and s.move.to_square in s.after.attacks(s.squares[0])
    ),
    "discovered attack": lambda s: (
        s.after.attackers(s.before.turn, s.squares[0])
        - s.before.attackers(s.before.turn, s.squares[0])
        - chess.SquareSet([s.move.to_square])
    ),
    "trap": Scene.has_no_safe_square,
    "removed defender": lambda s: s.takes() and s.guards(),
    "overloaded defender": lambda s: (
        s.guards() and s.move.to_square in s.after.attacks(s.squares[0])
    ),
    "mate threat": lambda s: can_mate(passed(s.after)),
    "promotion": Scene.promotes,
    "passed pawn": Scene.has_runner,
    "pawn ending": lambda s: s.end.occupied == s.end.pawns | s.end.kings,
    "opposition": Scene.faces_king,
    "took opposition": Scene.faces_king,
    "king attack": lambda s: s.checks() >= 2,
    "king shelter": lambda s: (
        s.mover == chess.PAWN
        and chess.square_distance(s.move.from_square, s.before.king(s.before.turn)) == 1
    ),
    "lost castling": lambda s: (
        s.before.has_castling_rights(s.before.turn)
        and not s.after.has_castling_rights(s.before.turn)
        and not s.before.is_castling(s.move)
    ),
    "development": lambda s: (
        s.mover in (chess.KNIGHT, chess.BISHOP)
        and is_on_first_rank(s.before, s.move.from_square, s.before.turn)
    ),
    "castling": lambda s: s.before.is_castling(s.move),
    "even trade": lambda s: (
        s.start.is_capture(s.before.peek()) and s.move.to_square == s.before.peek().to_square
    ),
    "wrong capturer": lambda s: s.before.is_capture(s.move) and s.squares == [s.move.from_square],
    "attack": lambda s: s.after.is_attacked_by(s.before.turn, s.squares[0]),
    "pawn break": lambda s: s.mover == chess.PAWN and s.attacks(*s.squares),
    "active king": lambda s: s.mover == chess.KING,
    "open file": lambda s: s.mover == chess.ROOK and not s.after.pawns & file_of(s.move.to_square),
    "seventh rank": lambda s: s.mover == chess.ROOK and s.rank_reached == 7,
    "outpost": lambda s: s.mover == chess.KNIGHT and s.rank_reached >= 5,
    "entry": lambda s: not s.before.is_capture(s.move),
    "pawn advance": lambda s: s.has_runner(ranks_left=5),
    "first check": lambda s: s.after.is_check(),
    "lost time": lambda s: s.squares == [s.move.from_square] == [s.end.move_stack[0].to_square],
    "tempo": lambda s: s.after.is_attacked_by(s.before.turn, s.squares[0]),
    "exchange": lambda s: s.takes() and s.after.is_attacked_by(s.after.turn, s.move.to_square),
    "trade first": lambda s: (
        s.takes() and s.after.occupied.bit_count() - 2 == len(s.end.piece_map())
    ),
    "doubled pawns": lambda s: (
        s.takes()
        and s.end.piece_type_at(s.squares[0]) == chess.PAWN
        and len(s.end.pieces(chess.PAWN, s.after.turn) & file_of(s.squares[0])) > 1
    ),
    "sacrifice": lambda s: (
        s.squares == [s.move.from_square]
        and s.after.is_attacked_by(s.after.turn, s.move.to_square)
        and balance(s.boards[len(s.after.move_stack) + 1], s.before.turn)
        < balance(s.before, s.before.turn)
    ),
    "unsound sacrifice": lambda s: s.takes() and s.squares == [s.before.peek().to_square],
    "displaced king": lambda s: (
        s.after.is_check()
        and s.before.has_castling_rights(s.after.turn)
        and not s.end.has_castling_rights(s.after.turn)
    ),
    "zugzwang": lambda s: s.end.turn != s.before.turn and not s.end.is_check(),
    "winning threat": lambda s: not s.after.is_check(),
    "threat": lambda s: not s.after.is_check() and s.end.turn == s.after.turn,
    "too late": lambda s: s.start.is_legal(s.move),
    "queen trade": lambda s: s.start.queens.bit_count() - s.end.queens.bit_count() == 2,
    **dict.fromkeys(("long mate", "repetition", "combination", "reply", "end"), always),
    **dict.fromkeys(("unprevented", "unhindered"), always),
    **dict.fromkeys(("better", "expected", "overlooked"), always),
}
