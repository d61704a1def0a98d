import configparser
import io
import queue
import shutil
import struct
import subprocess
import sys
import threading
from pathlib import Path

import chess
import chess.engine
import chess.polyglot
import pytest
from chess.engine import Limit

from deeppurple import Engine
from deeppurple.frontends.uci.go import read_go
from deeppurple.frontends.uci.options import UciSettings
from deeppurple.frontends.uci.position import GuiPosition
from deeppurple.frontends.uci.session import UciSession
from deeppurple.places import SHIPPED_MODELS
from tests.support import COMMAND, assert_refused, random_game, run

PATIENCE = 300  # Seconds: the first start compiles.
MATE_IN_ONE = "6k1/5ppp/8/8/8/8/8/K3R3 w - - 0 1"
FEW = Limit(nodes=20)


class Wire:
    """The engine as a process, line by line."""

    def __init__(self):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*COMMAND, "uci"], stdin=pipe, stdout=pipe)
        self.lines = queue.Queue()
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self):
        for line in self.process.stdout:
            self.lines.put(line.decode().strip())

    def ask(self, *commands, until="readyok"):
        for command in commands:
            self.process.stdin.write(command.encode(errors="surrogateescape") + b"\r\n")
        self.process.stdin.flush()
        lines = [self.lines.get(timeout=PATIENCE)]
        while not lines[-1].startswith(until):
            lines.append(self.lines.get(timeout=PATIENCE))
        return lines

    def bestmove(self, *commands):
        return self.ask(*commands, until="bestmove")[-1].split()[1]


@pytest.fixture(scope="module")
def wire():
    wire = Wire()
    wire.ask("isready")
    yield wire
    wire.process.stdin.close()
    assert wire.process.wait(PATIENCE) == 0


@pytest.fixture(scope="module")
def engine():
    with chess.engine.SimpleEngine.popen_uci([*COMMAND, "uci"], timeout=PATIENCE) as engine:
        yield engine
        engine.quit()


def test_the_executable_says_uciok_before_any_heavy_import():
    setup = configparser.ConfigParser()
    setup.read(Path(__file__).parents[3] / "setup.cfg")
    scripts = setup["options.entry_points"]["console_scripts"]
    module, function = scripts.split("deeppurple-uci = ")[1].split()[0].split(":")
    program = [sys.executable, "-X", "importtime", "-c", f"import {module}; {module}.{function}()"]
    finished = subprocess.run(program, input="\ufeffuci\n".encode(), capture_output=True)
    assert (finished.returncode, finished.stdout.split()[-1]) == (0, b"uciok")
    imported = {line.split("|")[-1].strip() for line in finished.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "numba", "chess", "onnxruntime", "tensorflow"}


@pytest.mark.parametrize("ending", ["", "quit\nisready\n"])
def test_quit_and_end_of_input_end_a_search(ending):
    finished = run("uci", stdin="position startpos\ngo infinite\n" + ending)
    *infos, last = finished.stdout.splitlines()
    assert finished.returncode == 0
    assert all(line.startswith("info depth") for line in infos)
    assert chess.Board().parse_uci(last.split()[1])


def test_a_missing_model_is_refused(tmp_path):
    assert_refused(run("uci", "--model", tmp_path / "nowhere"), "nowhere")


@pytest.mark.parametrize(
    ("fen", "move"),
    [
        ("6nb/5Ppk/7p/7P/8/8/8/K7 w - - 0 1", "f7f8n"),
        ("k7/8/8/8/7p/7P/5pPK/6NB b - - 0 1", "f2f1n"),
    ],
)
def test_under_promotion(engine, fen, move):
    result = engine.play(chess.Board(fen), Limit(nodes=2000), info=chess.engine.INFO_ALL)
    assert result.move.uci() == move
    assert result.info["score"].relative == chess.engine.Mate(1)


def test_info_of_several_lines(engine):
    infos = engine.analyse(chess.Board(), Limit(nodes=8000), multipv=3, game=object())
    assert [info["multipv"] for info in infos] == [1, 2, 3]
    assert len({info["pv"][0] for info in infos}) == 3
    for info in infos:
        assert {"depth", "seldepth", "nps", "time", "score", "hashfull"} <= set(info)
        assert (info["nodes"] // 100, info["wdl"].relative.total()) == (80, 1000)
    assert "wdl" not in engine.analyse(chess.Board(), FEW, options={"UCI_ShowWDL": False})


@pytest.mark.parametrize(
    "limit",
    [
        Limit(time=0.02),
        Limit(depth=2),
        Limit(nodes=1),
        Limit(white_clock=0.3, black_clock=9999, white_inc=0.01, remaining_moves=5),
    ],
)
def test_each_limit_ends_in_a_legal_move(engine, limit):
    assert engine.play(chess.Board(), limit).move in chess.Board().legal_moves


def test_mate_and_searchmoves(engine):
    board = chess.Board(MATE_IN_ONE)
    assert engine.play(board, Limit(mate=1)).move.uci() == "e1e8"
    others = [chess.Move.from_uci("a1a2"), chess.Move.from_uci("e1e2")]
    assert engine.play(board, FEW, root_moves=others).move in others


def test_lichess_bots_options_with_pondering(engine):
    options = {"Move Overhead": 100, "Threads": 4, "Hash": 512, "SyzygyPath": "./syzygy/"}
    board, game = chess.Board(), object()
    limit = Limit(white_clock=0.5, black_clock=0.5, nodes=60)
    for expected in (True, False, True, True):
        result = engine.play(board, limit, ponder=True, game=game, options=options)
        board.push(result.move)
        surprises = (move for move in board.legal_moves if move != result.ponder)
        board.push(result.ponder if expected and result.ponder else next(surprises))
    assert engine.play(board, limit, game=game).move in board.legal_moves  # Ends the pondering.


def test_limited_strength_thinks_less_and_varies(engine):
    weak = {"UCI_LimitStrength": True, "UCI_Elo": engine.options["UCI_Elo"].min}
    results = [
        engine.play(chess.Board(), Limit(time=60), options=weak, info=chess.engine.INFO_ALL)
        for _ in range(25)
    ]
    assert all(result.info["nodes"] < 10 for result in results)
    assert len({result.move for result in results}) > 1
    assert all(result.info["pv"][0] == result.move for result in results)


def test_at_a_rating_the_last_of_several_lines_is_the_move_played(wire):
    wire.ask("setoption name Rating value 900", "setoption name MultiPV value 3", "isready")
    for _ in range(8):
        *_, info, answer = wire.ask("position startpos", "go movetime 900", until="bestmove")
        assert info.split(" pv ")[1].split()[0] == answer.split()[1]
    wire.ask("setoption name Rating value 0", "setoption name MultiPV value 1", "isready")


def test_a_rating_plays_as_people_of_it_do_and_zero_is_off(engine):
    def replies(rating):
        board, options = chess.Board(), {"Rating": rating, "Human Time": True}
        board.push_san("e4")
        return [engine.play(board, Limit(time=0.01), options=options).move.uci() for _ in range(80)]

    weak, strong = replies(1), replies(2400)
    assert weak.count("c7c5") < strong.count("c7c5")
    assert engine.analyse(chess.Board(), FEW, options={"Rating": 0})["nodes"]


def test_opening_variety(engine):
    def first_moves(variety):
        options = {"Opening Variety": variety}
        plays = (engine.play(chess.Board(), FEW, game=object(), options=options) for _ in range(25))
        return {result.move for result in plays}

    assert len(first_moves(0)) == 1 < len(first_moves(50))


@pytest.mark.parametrize(
    "go", ["wtime 0 btime 0", "wtime -50 btime 9 winc -1", "movetime 0", "nodes 0", "btime 5"]
)
def test_no_time_still_gives_a_move(wire, go):
    assert chess.Board().parse_uci(wire.bestmove("position startpos", f"go {go}"))


@pytest.mark.parametrize(
    ("go", "release"), [("infinite", "stop"), ("ponder", "stop"), ("ponder wtime 99", "ponderhit")]
)
def test_a_proven_result_is_held_back(wire, go, release):
    wire.ask(f"position fen {MATE_IN_ONE}", f"go {go}", until="info depth")
    assert not any(line.startswith("bestmove") for line in wire.ask("isready", "isready"))
    assert not any(line.startswith("bestmove") for line in wire.ask())
    assert wire.bestmove(release) == "e1e8"


def test_a_search_is_undisturbed_by_other_commands(wire):
    others = ("position startpos moves e2e4", "setoption name Hash value 16", "ucinewgame", "what")
    lines = wire.ask("position startpos", "go infinite", *others, "ponderhit", "isready")
    assert not any(line.startswith("bestmove") for line in lines)
    assert chess.Board().parse_uci(wire.bestmove("stop"))
    assert wire.bestmove("go nodes 9")[1] in "78"
    assert wire.ask("stop", "ponderhit", "isready") == ["readyok"]


@pytest.mark.parametrize(
    ("fen", "score"),
    [("R5k1/5ppp/8/8/8/8/8/K7 b - - 0 1", "mate 0"), ("k7/8/1Q6/8/8/8/8/K7 b - - 0 1", "cp 0")],
)
def test_no_move(wire, fen, score):
    lines = wire.ask(f"position fen {fen}", "go depth 3", until="bestmove")
    assert lines == [f"info depth 0 score {score}", "bestmove (none)"]


def test_a_drawn_root_still_gets_a_move(wire):
    board = chess.Board()
    for move in ["g1f3", "g8f6", "f3g1", "f6g8"] * 3:
        board.push_uci(move)
        moves = " ".join(map(str, board.move_stack))
        assert board.parse_uci(wire.bestmove(f"position startpos moves {moves}", "go nodes 30"))
    for fen in ("k7/8/8/8/8/8/8/KR6 w - - 120 99", "k7/8/8/8/8/8/8/K7 w - - 0 1"):
        assert chess.Board(fen).parse_uci(wire.bestmove(f"position fen {fen}", "go nodes 30"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello \x1b[2J\udcff", "unknown command"),
        ("setoption", "expected name"),
        ("setoption name Contempt value 1", "no option 'Contempt'"),
        ("setoption name hash value lots", "from 1 to"),
        ("setoption name Threads value 0", "from 1 to"),
        ("setoption name Search value both", "one of auto, mcts, alphabeta"),
        ("setoption name lmr_divisor value 0", "from 150 to"),
        ("setoption name Ponder value perhaps", "true or false"),
        ("setoption name SyzygyPath value no tables", "no tables"),
        pytest.param("x" * 300_000, "longer than", id="long"),
    ],
)
def test_bad_input_is_named_and_changes_nothing(wire, line, cause):
    remark, _ = wire.ask(f"position fen {MATE_IN_ONE}", line, "isready")
    assert remark.startswith("info string ") and remark.isprintable() and cause in remark
    assert wire.bestmove("go mate 1") == "e1e8"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("position", "expected startpos"),
        ("position startpos e2e4", "expected startpos"),
        ("position startpos moves e2e4 e2e4", "illegal move 'e2e4'"),
        (f"position fen {MATE_IN_ONE} moves a1a2 g8h8 a2a4", "illegal move 'a2a4'"),
        ("position fen 8/8 w", "bad FEN"),
        ("position fen 8/8/8/8/8/8/8/8 w - - 0 1", "no king"),
    ],
)
def test_a_refused_position_gets_no_move_from_the_old_one(wire, line, cause):
    remark, _ = wire.ask(f"position fen {MATE_IN_ONE}", line, "isready")
    assert remark.startswith("info string ") and cause in remark
    assert wire.bestmove("go mate 1") == wire.bestmove("go infinite", "stop") == "0000"
    assert wire.bestmove(f"position fen {MATE_IN_ONE}", "go mate 1") == "e1e8"


def test_extra_material_is_played(wire):
    board = chess.Board("rnbqkbnr/pppppppp/8/8/3QQ3/8/PPPPPPPP/RNBQKBNR b KQkq - 0 1")
    assert board.parse_uci(wire.bestmove(f"position fen {board.fen()}", "go nodes 500"))


def test_a_new_game_repeats_a_search_until_an_option_changes_it(wire):
    def nodes(*options):
        sent = [f"setoption name {name} value {value}" for name, value in options]
        words = wire.ask(*sent, "ucinewgame", "position startpos", "go depth 8", until="best")[-2]
        return int(words.split(" nodes ")[1].split()[0])

    usual = nodes()
    assert nodes() == usual != nodes(("lmr_base", 0))
    assert nodes(("lmr_base", 80)) == usual == nodes(("Search", "AlphaBeta"))
    assert wire.ask("setoption name Search value MCTS", "go nodes 40", until="best")[-2].count(
        " nodes 40 "
    )
    assert nodes(("Search", "auto")) == usual


def test_parameters_are_declared_only_on_request():
    declared = [run("uci", *flag, stdin="uci\n").stdout for flag in ((), ["--tunable"])]
    assert ["name lmr_base type spin default 80" in text for text in declared] == [False, True]


def test_model_folder_with_spaces_in_its_name(wire, tmp_path):
    folder = tmp_path / "my  value nets é"
    lines = wire.ask(f"setoption name MODEL value {folder}", "isready")
    assert f"{folder}: no such folder" in lines[0]
    assert wire.bestmove("position startpos", "go nodes 9") == "0000"  # No other model stands in.
    shutil.copytree(SHIPPED_MODELS / "fast", folder)
    quoted = f'setoption name model value "{folder / "policy"}"'
    *_, remark, _ = wire.ask(quoted, "setoption name move  OVERHEAD value 30", "isready")
    assert remark.endswith("borrows its value from fast")
    assert chess.Board().parse_uci(wire.bestmove("go nodes 9"))
    assert not any(
        "Model" in line for line in wire.ask("setoption name Model value fast", "isready")
    )


def test_a_chesscom_rating_is_played_on_its_own_scale(engine):
    def sicilians(site):
        board, options = chess.Board(), {"Rating": 1000, "Rating Site": site}
        board.push_san("e4")
        infos = engine.analyse(board, FEW, multipv=20, options=options)
        return next(info["wdl"] for info in infos if info["pv"][0].uci() == "c7c5")

    assert sicilians("lichess") == sicilians("lichess") != sicilians("chesscom")


def test_real_tables_leave_the_search_outside_them_as_it_was(engine, shared):
    options = {"SyzygyPath": str(shared / "data/syzygy")}
    mate = chess.Board("6k1/5ppp/8/8/8/8/8/R3K2N w - - 0 1")
    assert mate.san(engine.play(mate, Limit(depth=6), options=options).move) == "Ra8#"
    drawn = chess.Board("8/8/8/8/8/k7/P7/K7 w - - 0 1")
    assert engine.analyse(drawn, FEW, options=options)["wdl"].relative.draws == 1000


def test_a_failed_search_is_reported_and_no_move_is_made_up(monkeypatch):
    monkeypatch.setattr(Engine, "analyse", lambda *_, **__: 1 / 0)
    sink = io.BytesIO()
    UciSession(sink, UciSettings(megabytes=8)).run(io.BytesIO(b"position startpos\ngo nodes 9\n"))
    remark, answer = sink.getvalue().decode().splitlines()
    assert remark.startswith("info string error: the search failed: ZeroDivisionError")
    assert answer == "bestmove 0000"


def test_go_is_read_for_the_side_to_move():
    board, complaints = random_game(0, 1), []
    words = "searchmoves e7e5 e2e4 wtime 1 btime 2000 winc 3 binc 40 movestogo 5 nodes x".split()  # noqa: SIM905
    go = read_go(words, board, complaints.append)
    assert (go.limit.clock, go.limit.increment, go.limit.moves_to_go) == (2, 0.04, 5)
    assert go.only == [chess.Move.from_uci("e7e5")]
    assert "'e2e4'" in complaints[0] and "nodes needs a number" in complaints[0]


def test_only_new_moves_are_parsed(monkeypatch):
    game, position, parsed = random_game(1, 100), GuiPosition(), []
    words = ["startpos", "moves", *map(str, game.move_stack)]
    position.set(words[:-2])
    parse = chess.Board.parse_uci
    monkeypatch.setattr(chess.Board, "parse_uci", lambda *a: parsed.append(a[1]) or parse(*a))
    position.set(words)
    assert (parsed, position.board.move_stack) == (words[-2:], game.move_stack)


def test_the_book_is_played_but_not_in_analysis(wire, tmp_path):
    key, a2a3 = chess.polyglot.zobrist_hash(chess.Board()), chess.A2 << 6 | chess.A3
    (book := tmp_path / "my book.bin").write_bytes(struct.pack(">QHHI", key, a2a3, 1, 0))
    start, go = "position startpos", "go nodes 2000"
    assert wire.bestmove(f"setoption name BookFile value {book}", start, go) != "a2a3"
    assert wire.bestmove("setoption name OwnBook value true", go) == "a2a3"
    assert "bestmove a2a3" not in wire.ask("go ponder wtime 1000", "isready")
    assert wire.bestmove("ponderhit") == "a2a3"
    assert "info string book move" not in wire.ask("go infinite", "stop", until="bestmove")
    assert wire.bestmove(f"{go} searchmoves h2h3") == "h2h3"
    assert wire.bestmove(f"{start} moves g1f3 g8f6 f3g1 f6g8", go) != "a2a3"
    said = wire.ask(f"setoption name BookFile value {tmp_path / 'absent.bin'}", "isready")
    assert "playing without a book" in said[0]
    assert wire.bestmove(start, go, "setoption name OwnBook value false") != "a2a3"
