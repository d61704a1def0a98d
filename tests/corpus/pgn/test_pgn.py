import json
import random

import chess
import pytest

from deeppurple.corpus import limits
from deeppurple.corpus.io import unpack
from deeppurple.corpus.pgn.reader import read_games
from deeppurple.errors import DataError
from tests.pgn_support import OPENING, archive, pgn, plain, read_pgn

MOVES = "e2e4 e7e5 g1f3 b8c6"
PROMOTING = "4k3/1P6/8/3pP3/8/8/8/R3K2R w KQ d6 0 30"
MATE = "1. f3 e5 2. g4 Qh4#"
STALEMATING = "7k/8/6K1/8/8/8/8/5Q2 w - - 0 1"
VARIANTS = ("Antichess", "Crazyhouse", "fischerandom")


def moves_of(game):
    return " ".join(move.uci() for move in game.mainline_moves())


@pytest.mark.parametrize(("folder", "least"), [("cases/pgn", 70), ("cases/reported", 15)])
def test_every_shared_case_gives_its_expected_games(shared, folder, least):
    cases = json.loads((shared / folder / "expected.json").read_bytes())
    assert len(cases) >= least
    for name, case in cases.items():
        games, skipped = read_pgn(shared / folder / name)
        found = [(game.board().fen(), moves_of(game), game.headers["Result"]) for game in games]
        wanted = [
            (chess.Board(game.get("fen", chess.STARTING_FEN)).fen(), game["moves"], game["result"])
            for game in case["games"]
        ]
        assert (found, len(skipped)) == (wanted, case["skipped"]), name


def test_wild_files_read_and_their_variants_are_named(shared):
    games, skipped = read_pgn(shared / "data/wild")
    assert len(games) == 640
    variants = {f"variant '{name}' is not standard chess" for name in VARIANTS}
    assert {game.cause for game in skipped} == {"no moves", "null move 'Z0'", *variants}


@pytest.mark.parametrize(
    "movetext",
    [
        "e4 e5 Nf3 Nc6",
        "1.e4 1...e5 2 . Nf3 2… Nc6",
        "1. e2e4 e7-e5 2. Ng1-f3 Nb8c6",
        "1. ♙e4 e5 2. ♘f3 ♞c6",
        "1.\xa0e4! e5?! 2. Nf3+ +/- Nc6$14 ±",
        "1. e4 {a) 0-1; (\n\n[%clk 0:01]} e5 ; 0-1 {\n% 0-1\n2. Nf3 Nc6",
        "1. e4 (1. d4 {)} (1. -- 0-1) d5) 1... e5 2. Nf3(2.f4)Nc6",
        "1. e4 (1. d4) 0... e5 2. Nf3 (2. f4) {so} 1. ... Nc6",
        "0. e4 e5 1. Nf3 Nc6",
        "0... {Intro} 1. e4 e5 2. Nf3 Nc6",
        "1. e4N e5 N 2. Nf3!TN Nc6N?! →",
        "1. e4 {a {b {c}} {d} e} e5 {:-{} 2. Nf3 {f} Nc6",
    ],
)
def test_dialects_give_the_same_game(movetext):
    games, skipped = read_pgn(pgn(f"{movetext} 1-0").encode())
    assert ([moves_of(game) for game in games], skipped) == ([MOVES], [])


@pytest.mark.parametrize(
    ("words", "move"),
    [
        ("b8=Q b8Q b8=q b8/Q b8(Q)+ b7b8q b8=♕", "b7b8q"),
        ("b8N b8=NN b8=N!N", "b7b8n"),
        ("Kf1N", "e1f1"),
        ("b8=B b8b b7b8b", "b7b8b"),
        ("O-O 0-0 o-o OO e1g1 e1h1 Ke1xh1 Kxh1 O-ON Ke1-g1 O\u2013O", "e1g1"),
        ("O-O-O 0-0-0+ e1c1 e1a1 Kxa1", "e1c1"),
        ("exd6 ed6 exd6e.p. exd6ep e5:d6 ed exd e:d+ ede.p.", "e5d6"),
    ],
)
def test_special_moves_in_every_spelling(words, move):
    text = "".join(pgn(f"30. {word} *", FEN=PROMOTING) for word in words.split())
    assert [moves_of(game) for game in read_pgn(text.encode()).games] == [move] * len(words.split())


def test_a_pawn_capture_may_name_only_its_two_files():
    games = [
        pgn("1. d4 d5 2. c4 e6 3. cd ed *"),
        pgn("1. a4 b5 2. ab c6 3. bc a6 4. cd+ *"),  # The last b of "ab" is no bishop.
        pgn("ab=N *", FEN="1r2k3/P7/8/8/8/8/8/4K3 w - - 0 1"),
    ]
    found = [moves_of(game).split()[-2:] for game in read_pgn("".join(games).encode()).games]
    assert found == [["c4d5", "e6d5"], ["a7a6", "c6d7"], ["a7b8n"]]


def test_a_bad_game_is_named_with_its_move_and_players():
    text = pgn(f"{OPENING} 3. Bb5 Bc4 4. a3 1-0", White="Rook, M", Black="Tern")
    text += pgn("1. O-O Kd7 2. Ke3 *", FEN=PROMOTING) + pgn(Result="0-1", White="Ann")
    assert [*map(str, read_pgn(text.encode(), "club.pgn").skipped)] == [
        "club.pgn, line 5: illegal move 'Bc4' at move 3 (Rook, M - Tern)",
        "club.pgn, line 10: illegal move 'Ke3' at move 2",
        "club.pgn, line 16: result '1-0' contradicts the Result tag (Ann - ?)",
    ]


BAD_GAMES = {
    "ambiguous move 'cd'": pgn("cd *", FEN="4k3/8/3p4/2P5/3p4/2P5/8/4K3 w - - 0 1"),
    "illegal move 'ed'": pgn("1. e4 e5 2. ed *"),
    "unreadable move 'ec'": pgn("1. e4 c5 2. ec *"),
    "illegal move 'Bc5'": pgn("1. e4 e5 2. Bc5 1-0"),
    "illegal move 'b8'": pgn("b8 *", FEN=PROMOTING),
    "illegal move 'Kg1'": pgn("Kg1 *", FEN=PROMOTING),
    "illegal move 'd5'": pgn("1. e4 d5 2. d5 *"),
    "ambiguous move 'Nd2'": pgn("1. Nf3 a6 2. d4 a5 3. Nd2 1-0"),
    "unreadable move 'Sf3'": pgn("1. e4 e5 2. Sf3 1-0"),
    "unreadable move 'e4+++": pgn(f"1. e4{'+' * 40}x 1-0"),
    "null move '--'": pgn("1. e4 -- 2. d4 1-0"),
    "move number '3.'": pgn("1. e4 e5 3. Nf3 1-0"),
    "move number '2...'": pgn("1. e4 e5 2... Nf3 1-0"),
    "move number '9.'": pgn("9. e4 e5 10. Nf3 1-0"),
    "no moves": pgn("1-0"),
    "stops without a result": pgn(OPENING),
    "contradicts the Result tag": pgn(Result="0-1"),
    "comment is never closed": pgn("1. e4 {oh e5 1-0"),
    "variation is never closed": pgn("1. e4 (1. d4 e5 1-0"),
    "unmatched ')'": pgn("1. e4 ) e5 1-0"),
    "variant 'Atomic'": '[Event "x"]\n[Variant "Atomic\n' + f"{OPENING} 1-0\n",
    "variant 'Chess960'": "[Variant Chess960]\n" + pgn(Variant="Standard"),
    "variant 'Antichess'": "[Variant=Antichess]\n" + pgn(),
    "move number '5.'": pgn("0. e4 e5 5. Nf3 1-0"),
    "variant 'Шведки'": pgn(Variant="Шведки"),
    "malformed tag '[F?N": f'[Event "x"]\n[F?N "{PROMOTING}"]\n{OPENING} 1-0\n',
    "tag 'fen": pgn(FEN=PROMOTING, fen=chess.STARTING_FEN),
    "contradicts an earlier one": pgn(Result="0-1", result="1-0"),
    "contradicts the mate": pgn(f"{MATE} 1-0"),
    "the mate on the board": pgn(f"{MATE} *", Result="1/2-1/2"),
    "contradicts the stalemate": pgn("Qf7 1-0", FEN=STALEMATING),
    "result '0-0': both": pgn("1. e4 0-0"),
    "both players forfeited": pgn("0-0 {no show}", FEN=PROMOTING, Result="0-0"),
    "result '0 - 0'": pgn("1. e4 0 - 0", Result="1-0"),
    "illegal move 'Kh1'": pgn("Kh1 *", FEN=PROMOTING),
    "illegal move 'e1h1'": pgn("e1h1 *", FEN=PROMOTING.replace("KQ", "Q")),
    "illegal move 'Be7'": pgn("1. e4 Be71-0"),
    "unreadable move 'White'": pgn("1. e4 e5 White resigns 1-0", Result="1-0"),
    "unreadable move 'resigns'": pgn("1. e4 resigns e5 1-0", Result="1-0"),
    "unreadable move 'resigned'": pgn("1. e4 resigned 1/2-1/2", Result="1/2-1/2"),
    "unreadable move 'N'": pgn("1. N f3 1-0"),
    "unreadable move 'e4*'": pgn("1. e4* e5 1-0"),
    "unreadable move '[White'": pgn("1. e4\n[White is better]\ne5 1-0", Result="1-0"),
    "move number '1.'": pgn("1. e4 e5 1. Nf3 1-0"),
    "result '0 - 1' contradicts": pgn("1. e4 0 - 1", Result="1 - 0"),
    "malformed FEN": pgn(FEN="8/8 w"),
    "impossible position": pgn(FEN="8/8/8/8/8/8/4P3/4K3 w - - 0 1"),
    "variant 'Horde'": pgn(variant="Horde"),
    "tag is longer": pgn(Site="x" * limits.MAX_TAG_BYTES),
    "more than 256 tags": pgn(**{f"Tag{n}": n for n in range(limits.MAX_TAGS)}),
    "comment is longer": pgn(f"1. e4 {{{'x' * limits.MAX_COMMENT_BYTES}}} 1-0"),
    "nest more than 100": pgn(f"1. e4 {'(' * 1_000_000} 1-0"),
    "more than 20,000 plies": pgn("Nf3 Nf6 Ng1 Ng8 " * 5001 + "*"),
    "counter overflows": pgn("Kd1 Kd8 *", FEN="4k3/8/8/8/8/8/8/4K3 w - - 99999 1"),
    "game is longer": pgn("1. e4" + " {}" * limits.MAX_GAME_BYTES + " 1-0"),
}


@pytest.mark.parametrize("cause", BAD_GAMES)
def test_a_bad_game_is_listed_and_spares_its_neighbours(cause):
    games, skipped = read_pgn((pgn() + BAD_GAMES[cause] + pgn()).encode(), "club.pgn")
    assert [moves_of(game) for game in games] == [MOVES, MOVES]
    (bad,) = skipped
    assert cause in bad.cause
    assert bad.file == "club.pgn"
    assert 5 <= bad.line < 5 + BAD_GAMES[cause].count("\n")


@pytest.mark.parametrize(
    ("movetext", "tag", "result"),
    [
        *(
            (f"{OPENING}{end}", "?", "1-0")
            for end in ("1-0", "!1:0", " $141-0", " 1 - 0", "1 -0", " 1\n-\n0")
        ),
        *((f"{OPENING}{end}", "*", "1/2-1/2") for end in ("1/2-1/2", "½-½", " 1/2 - 1/2", "1/2")),
        *((f"{OPENING}{end}", "?", "1-0") for end in (" 1-0.", "1-0.", " 1 - 0.")),
        *(
            (f"{OPENING} {end}", "?", "0-1")
            for end in ("resigns 0-1", "3. Resigns. {at last} 0-1", "White resigned.")
        ),
        (f"{OPENING} resigns", "0-1", "0-1"),
        (f"{OPENING} 1/2-1/2.", "", "1/2-1/2"),
        (f"{OPENING} 0.5-0.5", "", "1/2-1/2"),
        (f"{OPENING}*", "?", "*"),
        (f"{OPENING} *", "0-1", "0-1"),
        (f"{OPENING} (0-1)", "0 - 1", "0-1"),
        (OPENING, "*", "*"),
        (f"{MATE}0-1", "*", "0-1"),
        (f"{MATE} *", "*", "0-1"),
        (MATE, "?", "0-1"),
    ],
)
def test_a_result_may_be_glued_spaced_or_in_one_place_only(movetext, tag, result):
    (game, _), skipped = read_pgn((pgn(movetext, Result=tag) + pgn()).encode())
    assert (game.end().ply(), game.headers["Result"], skipped) == (4, result, [])


def test_a_game_that_may_have_been_cut_short_is_not_given_the_result_of_its_tag():
    game = pgn("1. e4 e5", Result="1-0").strip()
    for rest in ("", pgn(), '\n[Annotator "x"]\n2. Nf3 1-0'):
        assert read_pgn(f"{game} {rest}".encode()).skipped[0].cause.endswith("without a result")


SET_UP = f'[FEN "{PROMOTING}"]'


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\n\n", " "])
@pytest.mark.parametrize(
    "tags",
    [
        f'[Event "a"]|{SET_UP}|[ECO "?"]|[ECO "A00"]|[White "Ann"]',
        f'[Event "a"]|[Result "*"]|{SET_UP}|{SET_UP}|[Result "*"]|[White "Ann"]',
        f"[Event a]|[Round]|[FEN {PROMOTING}]|[White Ann ]",
        f'[Event "a [b]]|{SET_UP}|[Round 1"]|[White "Ann]',
        f'[Event "a"|{SET_UP[:-1]}|[White "Ann"|[Round "1"]',
        f"[White “Ann”]|[Event 'a']|[FEN: \"{PROMOTING}\"]",
        f'{SET_UP}|[White "Ann"]|[White Elo "1500"]',
    ],
)
def test_repeated_and_damaged_tags_keep_the_game_and_its_position(tags, line_end):
    text = pgn() + tags.replace("|", line_end) + "\n\n30. O-O 1-0\n\n" + pgn()
    (_, game, _), skipped = read_pgn(text.encode())
    assert (game.board().fen(), game.headers["White"], skipped) == (PROMOTING, "Ann", [])


@pytest.mark.parametrize(
    "tags",
    [
        '[Event "b"]',
        '[White "Bob"]',
        '[FEN ""]',
        '[Event "b"]\n[White "Ann"]',
        '[ECO "?"]\n\n[ECO "A00"]',
        f'[Event "a"]\n[White "Ann"]\n{SET_UP}',
        '[Site "a long\nname"]',
        'a stray line\n[Site "x"]',
        '[Site "x"] a remark\n[Round "1"]',
    ],
)
def test_nothing_among_the_tags_hides_an_earlier_fen(tags):
    text = f'[Event "a"]\n[White "Ann"]\n{SET_UP}\n{tags}\n\n30. O-O 1-0\n'
    (game,), skipped = read_pgn(text.encode())
    assert (moves_of(game), skipped) == ("e1g1", [])


@pytest.mark.parametrize("gap", ["\n", "\n\n", '\n\n[ECO "C44"]\n', "\nCancelled\n\n"])
def test_a_game_of_tags_alone_lends_none_to_the_next(gap):
    text = f'[Event "Test"]\n[White "Ann"]\n{SET_UP}{gap}' + pgn(White="Bob")
    (game,), (bad,) = read_pgn(text.encode())
    assert (moves_of(game), bad.cause) == (MOVES, "no moves")


@pytest.mark.parametrize(
    "name", ["Regular", "fromPosition", "from_position", "Standard Chess", "-"]
)
def test_other_names_for_standard_chess(name):
    (game,) = read_pgn(pgn(Variant=name).encode()).games
    assert game.end().board().fullmove_number == 3


def test_prose_between_games_is_not_a_skipped_game():
    prose = "Round 2 (Tuesday {\n-----\n1. Club A 7/9\n[see the notes]\n{e4}\n"
    text = prose + pgn() + prose + f"{OPENING} 0-1\n" + prose
    games, skipped = read_pgn(text.encode())
    assert ([game.headers["Result"] for game in games], skipped) == (["1-0", "0-1"], [])


def test_a_set_up_game_may_number_its_moves_from_anywhere():
    assert len(read_pgn(pgn("1. O-O Kd7 2. Kh1 *", FEN=PROMOTING).encode()).games) == 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "cp1252", "utf-16", "utf-16-be", "utf-32"])
def test_tags_and_results_survive_any_encoding(encoding):
    text = pgn(f"{OPENING} ½\u2013½", white="Möller, Zoë", Site=r"The \"A\" \\ " '"B" hall')
    (game,) = read_pgn(text.encode(encoding)).games
    assert game.headers["White"] == "Möller, Zoë"
    assert game.headers["Site"] == 'The "A" \\ "B" hall'
    assert game.headers["Result"] == "1/2-1/2"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_where_the_text_is_cut_changes_nothing(monkeypatch, line_end):
    parts = [text for text in BAD_GAMES.values() if len(text) < 500]
    parts += [pgn(OPENING, Result="1-0")] * 30
    parts += [archive([seed]) for seed in range(20)] + [f"{OPENING} 1/2-1/2 "] * 20
    parts += ['[FEN "8/8 w"]\n% 1-0\n' + pgn(), '[Variant "X"] ; 1-0\n' + pgn(), "Notes\n"] * 5
    random.Random(0).shuffle(parts)
    text = "".join(parts).replace("\n", line_end).encode()

    def read():
        games, skipped = read_pgn(text)
        return [(dict(game.headers), moves_of(game)) for game in games], skipped

    whole = read()
    assert min(map(len, whole)) > 20
    for size in (17, 101, 333):
        monkeypatch.setattr(unpack, "BLOCK_BYTES", size)
        assert read() == whole


def test_more_games_than_one_scan_holds(tmp_path):
    (tmp_path / "many.pgn").write_text("e4 *\n" * 10_000)
    assert sum(len(games.results) for games in read_games([tmp_path])) == 10_000


def test_read_games_warns_once_and_refuses_an_input_with_none(tmp_path, caplog):
    path = tmp_path / "games.pgn"
    path.write_text(pgn("1. e5 *") * 2 + pgn())
    assert plain(read_games([path])) == [(chess.STARTING_FEN, MOVES, "1-0", 3)]
    assert caplog.messages == [
        "Skipped 2 of 3 games. First: games.pgn, line 3: illegal move 'e5' at move 1"
    ]
    path.write_text(pgn("1. e5 *"))
    with pytest.raises(DataError, match=r"no usable game.*line 3: illegal move"):
        list(read_games([path]))
