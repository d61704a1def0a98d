import json
import os
import shutil
import subprocess
import sys
import time
from itertools import islice
from pathlib import Path

import chess
import chess.pgn
import pytest
from click.testing import CliRunner

from deeppurple.cli import deeppurple as commands
from deeppurple.engine.engine import Engine
from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.inference.model import checksum, open_model
from deeppurple.limit import Limit
from deeppurple.measure.match import openings, players
from deeppurple.measure.match.chess_referee import ChessReferee, by_agreement
from deeppurple.measure.match.config import EngineConfig
from deeppurple.measure.match.match import Match
from deeppurple.measure.match.record import stored_settings
from deeppurple.measure.match.statistics import Sprt
from deeppurple.places import SHIPPED_MODELS
from tests.pgn_support import read_pgn
from tests.support import COMMAND, assert_refused, random_game, run

STORED = Path(__file__).parents[2] / "fixtures" / "match-v1"
FAKE = f'"{sys.executable}" "{Path(__file__).with_name("fake_engine.py")}"'
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1"
SOON_OVER = "4k3/pppp4/8/8/8/8/4PPPP/R3K3 b - - 90 60"


def between(a, b, limit=None, sprt=None, swap=True, **settings):
    configs = (EngineConfig.parse(text, limit or Limit(nodes=16)) for text in (a, b))
    return Match(ChessReferee(*configs, **settings), sprt, swap)


def rook_ending(**settings):
    """The match that the stored fixture began."""
    return between("random", "random", ending="KR-K", swap=False, **settings)


def invoke(*arguments):
    words = ["match", *map(str, arguments)]
    return CliRunner().invoke(commands, words, catch_exceptions=False, standalone_mode=False).stdout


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
    assert [end.result() for end in outcomes] == [game.headers["Result"] for game in games]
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
    assert [(fault["player"], fault["kind"]) for fault in summary["faults"]] == [("B", kind)] * 2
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


def test_the_sprt_stops_the_match_after_a_whole_pair(tmp_path):
    match = between("random", f"{FAKE} silent", ending="KR-KR", sprt=Sprt(0, 200))
    summary = match.play(100, tmp_path)
    assert (summary["games"], summary["sprt"]["accepted"]) == (8, "H1")
    assert match.play(100, tmp_path) == summary


def test_a_short_book_is_extended_and_no_game_repeats(tmp_path):
    (book := tmp_path / "book.pgn").write_text("1. e4 e5 *\n\n1. e4 e5 *\n\n1. d4 d5 *\n")
    match = between("random", f"{FAKE} silent", book=book, swap=False)
    for games in (3, 6):
        match.play(games, tmp_path)
    lines = [[move.uci() for move in moves[:-1]] for _, moves in moves_in(tmp_path)]
    assert sorted(lines[:2]) == [["d2d4", "d7d5"], ["e2e4", "e7e5"]]
    assert all(line[:2] in lines[:2] for line in lines)
    assert len(set(map(tuple, lines))) == 6


def test_a_match_with_no_new_opening_ends_with_no_verdict(tmp_path, caplog):
    book = book_of(tmp_path, "4k3/8/8/8/8/8/8/R3K3 w - - 99 80")  # Any move draws.
    summary = between("random", "random", book=book, sprt=Sprt(0, 200)).play(100, tmp_path)
    assert (summary["games"], summary["sprt"]["accepted"]) == (2, None)
    assert summary["elo_interval"] == [None, None]
    assert "no opening is left" in caplog.text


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
    with subprocess.Popen([*COMMAND, *arguments, "--games", "9999"], stderr=subprocess.PIPE) as job:
        while b"Elo" not in job.stderr.readline():
            assert job.poll() is None
        time.sleep(0.03)
        job.kill()
    games = (tmp_path / "killed" / "match.jsonl").read_bytes().count(b"\n") + 2
    resumed = run(*arguments, "--games", games, "--concurrency", 2, "--json")
    assert json.loads(resumed.stdout)["games"] == games
    rook_ending().play(games, tmp_path / "whole")
    assert moves_in(tmp_path / "killed") == moves_in(tmp_path / "whole")
    assert_refused(run(*arguments, "--seed", 1), "other settings", "seed was 0, now 1")


@pytest.mark.parametrize(
    ("record_bytes", "pgn_bytes", "zeros"), [(0, 0, 0), (40, 0, 0), (40, 0, 9), (None, 30, 9)]
)
def test_a_write_that_was_cut_short_is_mended(tmp_path, record_bytes, pgn_bytes, zeros):
    record, pgn = tmp_path / "match.jsonl", tmp_path / "games.pgn"
    rook_ending().play(1, tmp_path)
    first = {path: path.read_bytes() for path in (record, pgn)}
    summary, moves = rook_ending().play(2, tmp_path), moves_in(tmp_path)
    for path, written in ((record, record_bytes), (pgn, pgn_bytes)):
        second = path.read_bytes().removeprefix(first[path])
        path.write_bytes(first[path] + second[:written] + bytes(zeros))
    assert rook_ending().play(2, tmp_path) == summary == rook_ending().play(2, tmp_path)
    assert moves_in(tmp_path) == moves
    assert record.read_bytes().startswith(first[record])


def test_an_edited_pgn_is_refused_and_a_missing_one_is_written_again(tmp_path):
    rook_ending().play(2, tmp_path)
    written = (pgn := tmp_path / "games.pgn").read_bytes()
    pgn.write_bytes(written + b"1. e4 *")
    with pytest.raises(DataError, match=r"games\.pgn: has been edited"):
        rook_ending().play(3, tmp_path)
    assert pgn.rename(tmp_path / "mine.pgn").read_bytes() == written + b"1. e4 *"
    rook_ending().play(3, tmp_path)
    assert pgn.read_bytes().startswith(written) and len(games_in(tmp_path)) == 3


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'"format":3', b'"format":4', "newer"),
        (b'"points":0.5', b'"points":0.7', "line 2: corrupt.*points"),
        (b'"marks":""', b'"marks":"1"', "line 1: corrupt.*add up"),
        (b"Event", b"\xff", "line 2: corrupt"),
        (b"16 nodes", b"17 nodes", "other settings"),
    ],
)
def test_a_damaged_record_is_refused_and_left_alone(tmp_path, old, new, cause):
    rook_ending().play(1, tmp_path)
    damaged = (record := tmp_path / "match.jsonl").read_bytes().replace(old, new)
    record.write_bytes(damaged)
    with pytest.raises(DataError, match=cause):
        rook_ending().play(2, tmp_path)
    assert record.read_bytes() == damaged


def test_only_overwrite_replaces_a_match_and_nothing_replaces_its_book(tmp_path):
    flags = ["random", "random", "--nodes", 1, "--out", tmp_path, "--json"]
    invoke(*flags, "--ending", "KR-K", "--games", 2)
    with pytest.raises(DataError, match="also an input"):
        invoke(*flags, "--book", tmp_path / "games.pgn", "--overwrite")
    with pytest.raises(DataError, match="--overwrite"):
        invoke(*flags, "--ending", "KQ-K", "--games", 1)
    assert len(games_in(tmp_path)) == 2
    summary = json.loads(invoke(*flags, "--ending", "KQ-K", "--games", 1, "--overwrite"))
    assert (summary["games"], summary["elo_interval"]) == (1, [None, None])
    assert len(games_in(tmp_path)) == 1


OLD_PGNS = {  # How the file was changed, and whether the new one can begin with all its bytes.
    "untouched": (lambda pgn: pgn, True),
    "annotated": (lambda pgn: pgn.replace(b"1. Re7", "1. Re7 {Caf\xe9}".encode()).strip(), True),
    "crlf": (lambda pgn: pgn.replace(b"\n", b"\r\n"), True),
    "cp1252": (lambda pgn: pgn.replace(b"1. Re7", b"1. Re7 {Caf\xe9}"), False),
    "cut in a third game": (lambda pgn: pgn + pgn[:60], False),
}


@pytest.mark.parametrize("change", OLD_PGNS)
def test_a_match_of_an_older_format_goes_on_and_loses_nothing(tmp_path, change):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    edit, is_kept_in_place = OLD_PGNS[change]
    (tmp_path / "games.pgn").write_bytes(before := edit((STORED / "games.pgn").read_bytes()))
    for games in (3, 4):
        summary = rook_ending().play(games, tmp_path)
    assert summary["results"].startswith("==") and summary["mean_plies"] is None
    assert [game.headers["Round"] for game in games_in(tmp_path)] == ["1", "2", "3", "4"]
    kept = tmp_path / ("games.pgn" if is_kept_in_place else "games-before-upgrade.pgn")
    assert kept.read_bytes().startswith(before)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"marks": "', '"marks": "1', "add up"),
        ('"faults": []', '"faults": 3', "faults"),
        ("16 nodes", "17 nodes", "other settings"),
    ],
)
def test_a_refused_old_match_is_not_migrated(tmp_path, old, new, cause):
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    (tmp_path / "match.json").write_text((STORED / "match.json").read_text().replace(old, new))
    with pytest.raises(DataError, match=cause):
        rook_ending().play(3, tmp_path)
    assert not (tmp_path / "match.jsonl").exists()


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
    reply = EngineConfig.parse(f"fast,hash=4,{options}", limit).start().analyse(board, limit)
    assert (
        (reply.move, reply.lines[0].centipawns)
        == (changed.move, changed.centipawns)
        != (usual.move, usual.centipawns)
    )


def test_a_rated_player_moves_as_the_engine_does_at_that_rating():
    boards, limit = [random_game(seed, 10) for seed in range(6)], Limit(nodes=100)
    player = EngineConfig.parse("fast,hash=4,rating=600", limit).start()
    engine = Engine(megabytes=4, rating=600, seed=0)
    engine.new_game(0)
    player.new_game(0)
    moves = [player.play(board, limit) for board in boards]
    assert moves == [engine.play(board, limit) for board in boards]
    assert moves != [Engine(megabytes=4).play(board, limit) for board in boards]


def test_a_game_does_not_depend_on_the_games_before_it(tmp_path):
    match = between("fast,hash=4", "fast,hash=4", Limit(nodes=300), ending="KRP-KR")
    match.play(2, tmp_path / "whole")
    for games in (1, 2):
        match.play(games, tmp_path / "resumed")
    assert moves_in(tmp_path / "whole") == moves_in(tmp_path / "resumed")


def test_the_report_and_the_games_name_borrowed_nets(tmp_path):
    mine = shutil.copytree(SHIPPED_MODELS / "fast" / "policy", tmp_path / "mine" / "policy").parent
    flags = ["--nodes", 4, "--games", 2, "--book", book_of(tmp_path, SOON_OVER), "--out", tmp_path]
    report = invoke(f"{mine},hash=4", "fast,hash=4", *flags)
    assert "hash=4 (borrows value from fast)\nB        fast,hash=4\n" in report
    tags = [
        [tag for tag in game.headers.items() if "Borr" in tag[0]] for game in games_in(tmp_path)
    ]
    assert tags == [[(f"{side}BorrowedNets", "value from fast")] for side in ("Black", "White")]


def test_a_rated_match_notices_other_human_nets(tmp_path):
    match = between("fast,hash=4,rating=900", "random", book=book_of(tmp_path, SOON_OVER))
    assert match.play(1, tmp_path)["borrowed"] == {"A": "every net from human"}
    ours, record = checksum(open_model("human").folder("policy")), tmp_path / "match.jsonl"
    record.write_text(record.read_text().replace(ours, "0" * len(ours)))
    with pytest.raises(DataError, match="A's human nets was 000"):
        match.play(2, tmp_path)


def test_a_model_goes_on_by_simulations_in_a_match_of_version_1(tmp_path):
    old = json.loads((STORED / "match.json").read_text())
    version = EngineConfig.parse("fast,hash=4", Limit(nodes=16)).start().identity
    old["settings"] |= {"A": "fast,hash=4", "A's version": version}
    (tmp_path / "match.json").write_text(json.dumps(old))
    for games in (3, 4):
        flags = ["--nodes", 16, "--ending", "KR-K", "--games", games, "--out", tmp_path]
        assert f"Games    {games} in" in invoke("fast,hash=4", "random", *flags)
    assert stored_settings(tmp_path)["A's pace"] == "16 simulations a move"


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
    with pytest.raises(DataError, match="already exists"):
        between("random", "random", ending="KR-K").play(1, tmp_path)
    assert (tmp_path / "games.pgn").read_text() == "1. e4 *"


def test_names_stay_text_in_the_pgn(tmp_path):
    name = 'a "b"] \\ {é'
    between(f"random,name={name}", "random", ending="KR-K").play(1, tmp_path)
    assert read_pgn(tmp_path / "games.pgn").games[0].headers["White"] == name


def test_a_pgn_book_is_cut_short_and_finished_games_are_dropped(tmp_path):
    long = "1. a3 a6 2. b3 b6 3. c3 c6 4. d3 d6 5. e3 e6 6. f3 f6 7. g3 g6 8. h3 h6 9. a4 *"
    (tmp_path / "book.txt").write_text(f"{long}\n\n1. f3 e5 2. g4 Qh4# 0-1\n\n1. e4 e4 *\n")
    boards = openings.from_book(tmp_path / "book.txt", 0).boards
    assert [board.peek().uci() for board in boards] == ["h7h6"]


def test_a_pgn_book_may_hold_bare_positions_and_lines_with_no_result(tmp_path):
    (tmp_path / "book.pgn").write_text(f'[FEN "{SOON_OVER}"]\n\n*\n\n[Event "?"]\n\n1. e4 e5\n')
    boards = openings.from_book(tmp_path / "book.pgn", 0).boards
    assert sorted(board.ply() for board in boards) == [2, chess.Board(SOON_OVER).ply()]


def test_a_bad_book_line_is_named(tmp_path):
    with pytest.raises(DataError, match=r"book\.epd, line 2: .*no king"):
        openings.from_book(book_of(tmp_path, MATE_IN_ONE, "8/8/8/8/8/8/8/K7 w - -"), 0)


def test_endings_are_seeded_legal_and_different():
    boards, again = (list(islice(openings.from_material("KQ-KP", 3).boards, 30)) for _ in "ab")
    assert boards == again and len({board.fen() for board in boards}) == 30
    for board in boards:
        assert board.is_valid() and board.turn == chess.WHITE
        assert sorted(map(str, board.piece_map().values())) == list("KQkp")
    with pytest.raises(DeepPurpleError, match="KQ-K"):
        openings.from_material("queen", 0)


def test_each_match_gets_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = [Path(rook_ending().play(1)["games_file"]) for _ in range(2)]
    assert [path.parent.name for path in files] == ["001", "002"]


def test_the_command_plays_stockfish(tmp_path):
    if not (stockfish := shutil.which("stockfish") or shutil.which("/usr/games/stockfish")):
        pytest.skip("needs Stockfish")
    flags = ["--nodes", 2000, "--games", 2, "--adjudicate", "--ending", "KQQ-K"]
    finished = run("match", stockfish, f"{stockfish},UCI_Elo=1500", *flags, cwd=tmp_path)
    assert "+2 =0 -0, 100.0%, Elo at least" in finished.stdout
    assert "Faults   none" in finished.stdout
    assert len(games_in(tmp_path / "runs" / "matches" / "001")) == 2
