import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from itertools import islice
from pathlib import Path

import chess
import chess.pgn
import pytest

from deeppurple.engine.engine import Engine
from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.inference.nets import load_nets
from deeppurple.limit import Limit
from deeppurple.measure.match import openings, players
from deeppurple.measure.match.chess_match import ChessMatch, _new_folder
from deeppurple.measure.match.chess_referee import by_agreement
from deeppurple.measure.match.config import EngineConfig
from deeppurple.measure.match.model_player import checksum
from deeppurple.measure.match.record import MatchRecord
from deeppurple.measure.match.statistics import Sprt
from tests.pgn_support import read_pgn
from tests.support import COMMAND, assert_refused, random_game, run

STORED = Path(__file__).parents[2] / "fixtures" / "match-v1"
FAKE = f'"{sys.executable}" "{Path(__file__).with_name("fake_engine.py")}"'
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
SOON_OVER = "4k3/pppp4/8/8/8/8/4PPPP/R3K3 b - - 90 60"


def between(a, b, limit=None, **settings):
    return ChessMatch(
        *(EngineConfig.parse(text, limit or Limit(nodes=16)) for text in (a, b)), **settings
    )


def book_of(folder, *fens):
    (folder / "book.epd").write_text("\n".join(fens))
    return folder / "book.epd"


def games_in(folder):
    with (folder / "games.pgn").open(encoding="utf-8") as pgn:
        return list(iter(lambda: chess.pgn.read_game(pgn), None))


def moves_in(folder):
    return [(game.board().fen(), list(game.mainline_moves())) for game in games_in(folder)]


def test_each_opening_is_played_with_both_colours(tmp_path):
    summary = between("random,name=one", "random,name=two").play(4, tmp_path)
    games = games_in(tmp_path)
    assert [game.headers["White"] for game in games] == ["one", "two", "one", "two"]
    starts = [list(islice(game.mainline_moves(), 8)) for game in games]
    assert starts[0] == starts[1] != starts[2] == starts[3]
    outcomes = [game.end().board().outcome(claim_draw=True) for game in games]
    assert [one.result() for one in outcomes] == [game.headers["Result"] for game in games]
    assert summary["draws"] == sum(outcome.winner is None for outcome in outcomes)


def test_points_go_to_the_player_who_mates(tmp_path):
    book = book_of(tmp_path, MATE_IN_ONE, chess.Board(MATE_IN_ONE).mirror().fen())
    match = between("fast,hash=4", "random", Limit(nodes=200), book=book, swap=False)
    summary = match.play(2, tmp_path)
    assert (summary["wins"], summary["longest_win"], summary["elo"]) == (2, 1, None)
    assert summary["elo_interval"][0] < 0 and summary["elo_interval"][1] is None
    assert sorted(game.headers["Result"] for game in games_in(tmp_path)) == ["0-1", "1-0"]


@pytest.mark.parametrize(
    ("habit", "kind"),
    [
        ("crash", "crash"),
        ("hang,seconds=0.01", "hang"),
        ("slow,clock=0.1", "time loss"),
        ("illegal", "illegal move"),
        ("silent", "illegal move"),
        ("null", "illegal move"),
    ],
)
def test_a_fault_loses_the_game_and_the_match_goes_on(tmp_path, monkeypatch, habit, kind):
    if kind == "hang":
        monkeypatch.setattr(players, "GRACE_SECONDS", 0)
    book = book_of(tmp_path, chess.STARTING_FEN)
    summary = between("random", f"{FAKE} {habit}", book=book).play(2, tmp_path)
    assert (summary["wins"], summary["endings"]) == (2, {kind: 2})
    assert [(one["player"], one["kind"]) for one in summary["faults"]] == [("B", kind)] * 2
    assert games_in(tmp_path)[1].headers["Fault"].startswith(f"white, {kind}")


def test_our_own_engine_is_judged_like_any_other(tmp_path, monkeypatch):
    monkeypatch.setattr("deeppurple.Engine.analyse", lambda *_, **__: 1 / 0)
    summary = between("fast,hash=4", "random", ending="KQ-K", swap=False).play(1, tmp_path)
    assert summary["losses"] == 1
    assert summary["faults"][0]["detail"] == "crash: division by zero"


def test_a_bare_king_cannot_win_on_time(tmp_path):
    match = between(f"{FAKE} slow,clock=0.1", "random", ending="KQ-K", swap=False)
    summary = match.play(1, tmp_path)
    assert (summary["draws"], summary["endings"]) == (1, {"time loss": 1})


@pytest.mark.parametrize("habit", ["drowsy,clock=1.4+1", "loose"])
def test_slow_starts_and_loose_talk_cost_nothing(tmp_path, habit):
    book = book_of(tmp_path, SOON_OVER.replace(" 90 ", " 99 "))
    summary = between(f"{FAKE} {habit}", "random", book=book).play(1, tmp_path)
    assert (summary["games"], summary["faults"]) == (1, [])


def test_options_reach_the_engine(tmp_path):
    text = f'{FAKE} note "{tmp_path / "notes"}", skill level=7,UCI_Elo=1200'
    EngineConfig.parse(text, Limit(nodes=1)).start().close()
    assert sorted((tmp_path / "notes").read_text().splitlines()) == [
        "setoption name Skill Level value 7",
        "setoption name UCI_Elo value 1200",
        "setoption name UCI_LimitStrength value true",
    ]


@pytest.mark.parametrize(
    ("player", "cause"),
    [
        ("no-such-engine", "not a model folder"),
        (f'"{sys.executable}" -c pass', "does not start"),
        (f"{FAKE} plain,UCI_Elo=9000", "2000"),
        (f"{FAKE} plain,Hash=1", "no option 'hash'"),
        (f"{FAKE} plain,UCI_LimitStrength=no", "true or false"),
        ("fast,threads=0", "threads must be"),
        ("fast,level=god", "no level"),
        ("fast,rating=100", "rating must be from 600"),
        ("fast,rating=900,level=club", "only one"),
        ("fast,lmr_bass=9", "such as lmr_base"),
        ("fast,search=deep", "no search"),
        ("fast,colour=red", "no option"),
        ("random,clock=soon", "10.0.1"),
        ("random,nodes=1,seconds=1", "only one"),
    ],
    ids=range(14),
)
def test_a_bad_player_is_refused_before_anything_is_written(tmp_path, player, cause):
    with pytest.raises(DeepPurpleError, match=cause):
        between("random", player, ending="KQ-K").play(2, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_the_sprt_stops_the_match_after_a_whole_pair(tmp_path, caplog):
    book = book_of(tmp_path, chess.STARTING_FEN)
    match = between("random", f"{FAKE} silent", book=book, sprt=Sprt(0, 200))
    summary = match.play(100, tmp_path)
    assert (summary["games"], summary["sprt"]["accepted"]) == (8, "H1")
    assert "its 1 openings will repeat" in caplog.text
    assert match.play(100, tmp_path) == summary


def test_adjudication_needs_both_sides_to_agree():
    late, early = chess.Board(SOON_OVER), chess.Board()
    assert by_agreement(early, [600] * 6).winner is chess.WHITE
    assert by_agreement(early, [0] + [-600] * 6).winner is chess.BLACK
    assert by_agreement(late, [5] * 16).winner is None
    for scores in ([600] * 5, [600, -600] * 9, [600, None] * 9, [600, 100] * 9, [5] * 15):
        assert by_agreement(late, scores) is None
    assert by_agreement(early, [5] * 16) is None


def test_a_killed_match_resumes_to_the_same_games(tmp_path):
    arguments = ["match", "random", "random", "--nodes", "16", "--ending", "KR-K"]
    arguments += ["--out", str(tmp_path / "killed")]
    with subprocess.Popen([*COMMAND, *arguments, "--games", "9999"], stderr=subprocess.PIPE) as one:
        while b"Elo" not in one.stderr.readline():
            assert one.poll() is None
        time.sleep(0.03)
        one.kill()
    with (tmp_path / "killed" / "games.pgn").open("a") as pgn:
        pgn.write('[Event "DeepPurple ma')
    games = len(MatchRecord.load(tmp_path / "killed").marks) + 3
    resumed = run(*arguments, "--games", games, "--concurrency", 2, "--json")
    assert json.loads(resumed.stdout)["games"] == games
    between("random", "random", ending="KR-K", swap=False).play(games, tmp_path / "whole")
    assert moves_in(tmp_path / "killed") == moves_in(tmp_path / "whole")
    assert_refused(run(*arguments, "--seed", 1), "other settings", "seed was 0, now 1")


def test_a_stored_match_goes_on(tmp_path):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    before = (tmp_path / "games.pgn").read_bytes()
    assert between("random", "random", ending="KR-K", swap=False).play(3, tmp_path)["games"] == 3
    assert (tmp_path / "games.pgn").read_bytes().startswith(before)
    assert len(games_in(tmp_path)) == 3


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("match.json", '"format": 1', '"format": 3', "newer"),
        ("match.json", '"marks": "', '"marks": "1', "corrupt"),
        ("match.json", '"faults": []', '"faults": 3', "corrupt"),
        ("match.json", "16 nodes", "17 nodes", "other settings"),
        ("games.pgn", "[Event", "", "lost games"),
    ],
)
def test_a_changed_folder_is_refused(tmp_path, file, old, new, cause):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / file).write_bytes((STORED / file).read_bytes().replace(old.encode(), new.encode()))
    with pytest.raises(DataError, match=cause):
        between("random", "random", ending="KR-K", swap=False).play(3, tmp_path)


EDITS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "annotated": lambda text: text.replace("1. Re7", "1. Re7 $1 {Caf\xe9, 1-0} (1. Ra2+ Kb5)"),
    "no comments": lambda text: text.replace("{ 0.000s }", "").strip(),
    "a game added": lambda text: text + '[Event "mine"]\n\n1. e4 *',
    "one with no result": lambda text: text + '[Event "mine"]\n\n1. e4',
    "a last word": lambda text: '[Event "mine"]\n\n1. e4 *\n\n' + text.strip() + " {Phew}",
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_pgn_keeps_every_byte_and_grows(tmp_path, edit):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    edited = EDITS[edit]((STORED / "games.pgn").read_text()).encode()
    (tmp_path / "games.pgn").write_bytes(edited)
    for games in (3, 4):
        between("random", "random", ending="KR-K", swap=False).play(games, tmp_path)
    content = (tmp_path / "games.pgn").read_bytes()
    assert content.startswith(edited)
    assert content.count(b"\r") == (content.count(b"\n") if edit == "crlf" else 0)
    rounds = [game.headers["Round"] for game in games_in(tmp_path)]
    assert [one for one in rounds if one != "?"] == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("written", "added"),
    [(1, b""), (5, b""), (30, b""), (300, b""), (None, b""), (None, b'[Event "mine"]\n\n1. e4 *')],
)
def test_a_game_that_was_never_counted_is_set_aside_and_played_again(tmp_path, written, added):
    match = between("random", "random", ending="KR-K", swap=False)
    match.play(1, tmp_path)
    record, first = ((tmp_path / name).read_bytes() for name in ("match.json", "games.pgn"))
    match.play(2, tmp_path)
    moves, second = moves_in(tmp_path), (tmp_path / "games.pgn").read_bytes()[len(first) :]
    (tmp_path / "match.json").write_bytes(record)
    (tmp_path / "games.pgn").write_bytes(first + second[:written] + added)
    match.play(2, tmp_path)
    mine = [(chess.STARTING_FEN, [chess.Move.from_uci("e2e4")])] if added else []
    assert moves_in(tmp_path) == [moves[0], *mine, moves[1]]
    assert (tmp_path / "set-aside.pgn").read_bytes().strip() == second[:written].strip()


@pytest.mark.parametrize(
    ("options", "limit", "same_as"),
    [
        ("search=alphabeta,late_move_count=1", Limit(nodes=20_000), {"search": "alphabeta"}),
        ("search=MCTS,exploration=300", Limit(nodes=60), {"search": "mcts"}),
        ("exploration=300", Limit(simulations=60), {"search": "mcts"}),
    ],
)
def test_a_models_options_reach_its_engine(options, limit, same_as):
    board, engine = random_game(1, 14), Engine(megabytes=4, **same_as)
    usual = engine.analyse(board, limit).lines[0]
    name, value = options.split(",")[-1].split("=")
    engine.parameters[name] = int(value)
    engine.new_game()
    changed = engine.analyse(board, limit).lines[0]
    reply = EngineConfig.parse(f"fast,hash=4,{options}", limit).start().think(board, limit)
    assert reply[:2] == (changed.move, changed.centipawns) != (usual.move, usual.centipawns)


def test_a_rated_player_moves_as_the_engine_does_at_that_rating():
    boards, limit = [random_game(seed, 10) for seed in range(6)], Limit(nodes=100)
    player = EngineConfig.parse("fast,hash=4,rating=600", limit).start()
    engine = Engine(megabytes=4, rating=600, seed=0)
    engine.warm_up()
    moves = [player.think(board, limit).move for board in boards]
    assert moves == [engine.play(board, limit) for board in boards]
    assert moves != [Engine(megabytes=4).play(board, limit) for board in boards]


def test_a_rated_match_notices_other_human_nets(tmp_path):
    match = between("fast,hash=4,rating=900", "random", book=book_of(tmp_path, SOON_OVER))
    match.play(1, tmp_path)
    ours, record = checksum(load_nets("human").policy), tmp_path / "match.json"
    record.write_text(record.read_text().replace(ours, "0" * len(ours)))
    with pytest.raises(DataError, match="A's human nets was 000"):
        match.play(2, tmp_path)


def test_a_model_goes_on_by_simulations_in_a_match_of_version_1(tmp_path):
    match = between("fast,hash=4", "random", Limit(simulations=8), ending="KQ-K", swap=False)
    match = replace(match, b=replace(match.b, limit=Limit(nodes=8)))
    match.play(1, tmp_path)
    text = (tmp_path / "match.json").read_text().replace("simulations", "nodes")
    (tmp_path / "match.json").write_text(text.replace('"format": 2', '"format": 1'))
    between("fast,hash=4", "random", Limit(nodes=8), ending="KQ-K", swap=False).play(2, tmp_path)
    record = MatchRecord.load(tmp_path)
    assert (len(record.marks), record.settings["A's pace"]) == (2, "8 simulations a move")


@pytest.mark.skipif(os.name == "nt", reason="needs a shell script")
def test_the_matchs_folder_does_not_hide_an_engine_of_its_name(tmp_path, monkeypatch):
    (script := tmp_path / "bin" / "fake").parent.mkdir()
    script.write_text(f"#!/bin/sh\nexec {FAKE} silent")
    script.chmod(0o755)
    monkeypatch.setenv("PATH", str(script.parent))
    monkeypatch.chdir(tmp_path)
    for games in (1, 2):
        assert between("random", "fake", ending="KR-KR").play(games, Path("fake"))["wins"] == games


def test_a_pgn_that_no_match_wrote_is_left_alone(tmp_path):
    (tmp_path / "games.pgn").write_text("1. e4 *")
    with pytest.raises(DataError, match="another --out"):
        between("random", "random", ending="KR-K").play(1, tmp_path)
    assert (tmp_path / "games.pgn").read_text() == "1. e4 *"


def test_names_stay_text_in_the_pgn(tmp_path):
    name = 'a "b"] \\ {é'
    between(f"random,name={name}", "random", ending="KR-K").play(1, tmp_path)
    assert read_pgn(tmp_path / "games.pgn").games[0].headers["White"] == name


def test_a_pgn_book_is_cut_short_and_finished_games_are_dropped(tmp_path):
    long = "1. a3 a6 2. b3 b6 3. c3 c6 4. d3 d6 5. e3 e6 6. f3 f6 7. g3 g6 8. h3 h6 9. a4 *"
    (tmp_path / "book.txt").write_text(f"{long}\n\n1. f3 e5 2. g4 Qh4# 0-1\n\n1. e4 e4 *\n")
    boards = islice(openings.from_book(tmp_path / "book.txt", 0, 1).boards, 3)
    assert [board.peek().uci() for board in boards] == ["h7h6"] * 3


def test_a_pgn_book_may_hold_bare_positions_and_lines_with_no_result(tmp_path):
    (tmp_path / "book.pgn").write_text(f'[FEN "{SOON_OVER}"]\n\n*\n\n[Event "?"]\n\n1. e4 e5\n')
    boards = islice(openings.from_book(tmp_path / "book.pgn", 0, 2).boards, 2)
    assert sorted(board.ply() for board in boards) == [2, chess.Board(SOON_OVER).ply()]


def test_a_bad_book_line_is_named(tmp_path):
    with pytest.raises(DataError, match=r"book\.epd, line 2: .*no king"):
        openings.from_book(book_of(tmp_path, MATE_IN_ONE, "8/8/8/8/8/8/8/K7 w - -"), 0, 1)


def test_endings_are_seeded_legal_and_different():
    boards, again = (list(islice(openings.from_material("KQ-KP", 3).boards, 30)) for _ in "ab")
    assert boards == again and len({board.fen() for board in boards}) == 30
    for board in boards:
        assert board.is_valid() and board.turn == chess.WHITE
        assert sorted(map(str, board.piece_map().values())) == list("KQkp")
    with pytest.raises(DeepPurpleError, match="KQ-K"):
        openings.from_material("queen", 0)


def test_matches_begun_together_get_a_folder_each(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert [_new_folder().name for _ in range(3)] == ["001", "002", "003"]


def test_the_command_plays_stockfish(tmp_path):
    if not (stockfish := shutil.which("stockfish") or shutil.which("/usr/games/stockfish")):
        pytest.skip("needs Stockfish")
    flags = ["--nodes", 2000, "--games", 2, "--adjudicate", "--ending", "KQQ-K"]
    finished = run("match", stockfish, f"{stockfish},UCI_Elo=1500", *flags, cwd=tmp_path)
    assert "+2 =0 -0, 100.0%, Elo at least" in finished.stdout
    assert "Faults   none" in finished.stdout
    assert len(games_in(tmp_path / "runs" / "matches" / "001")) == 2
