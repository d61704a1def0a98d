import contextlib
import random
import re
import socket
import subprocess
import sys
import time
from pathlib import Path

import chess
import pytest

from deeppurple.cli import deeppurple
from deeppurple.frontends.gui_protocol.messages import Framer
from deeppurple.frontends.gui_protocol.server import MAX_CONNECTIONS, GuiServer
from deeppurple.frontends.gui_protocol.table import Table
from tests.support import COMMAND, assert_refused, run

ROOT = Path(__file__).parents[3]
RESULTS = {"1-0": "80010000", "0-1": "80020000", "1/2-1/2": "80030000"}
NO_TARGETS, END = "77003000", "78990000"  # g4 is empty at the start.


@pytest.fixture(scope="module")
def port(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    command = [*COMMAND, "gui-server", "--port", "0", "--simulations", "2"]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, cwd=folder, stdout=pipe, stderr=pipe, text=True) as server:
        try:
            line = next(line for line in server.stdout if line.startswith("Listening"))
            yield int(line.removeprefix("Listening on 127.0.0.1:"))
        finally:
            server.terminate()
        assert not {"Traceback", "Warning:"} & set(server.stderr.read().split())


class Client(contextlib.AbstractContextManager):
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=120)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.replies = self.socket.makefile("rb")

    def __exit__(self, *error):
        self.replies.close()
        self.socket.close()

    def send(self, text):
        self.socket.sendall(text.encode())

    def read(self):
        return self.replies.read(8).decode()

    def ask(self, text):
        """All the replies to `text`."""
        self.send(text + " 99999999")
        return list(iter(self.read, "99990002"))


def digits(move):
    move = chess.Move.from_uci(str(move))
    return f"{(move.promotion or 1) - 1:04}{move.from_square:02}{move.to_square:02}"


def push(board, message):
    board.push({digits(move): move for move in board.legal_moves}[message])


def result(board):
    drawn = board.is_repetition(3) or board.is_fifty_moves()
    return RESULTS.get(board.result(), RESULTS["1/2-1/2"] if drawn else None)


def watch(client):
    board = chess.Board()
    while not result(board):
        push(board, client.read())
    assert client.read() == result(board)


def converse(text, engine_moves=""):
    """The replies to `text` of a table whose engine follows a script."""
    script = iter(engine_moves.split())
    table = Table(lambda board: board.parse_uci(next(script)))
    frames = Framer().feed(text.encode())
    return " ".join(bytes(reply).decode() for frame in frames for reply in table.answer(frame))


def two_humans(moves):
    return "70030000 74000000 " + " ".join(map(digits, moves.split())) + " "


@pytest.mark.parametrize("colour", chess.COLORS)
def test_a_whole_game_in_split_messages(port, colour):
    board, chooser = chess.Board(), random.Random(colour)
    with Client(port) as client:
        client.send("70010000" + ("72010000" if colour else "72020000") + "74000000")
        while not result(board):
            if board.turn == colour:
                message = digits(chooser.choice(list(board.legal_moves)))
                client.send(message[: (cut := chooser.randrange(8))])
                time.sleep(0.002)
                client.send(message[cut:] + chooser.choice(("", "\r\n", " ")))
            else:
                message = client.read()
            push(board, message)
        assert client.read() == result(board)
        assert client.ask("00001228") == ["99990007"]


def test_two_engines_restart_and_outlast_the_clients_last_word(port):
    with Client(port) as client:
        client.send("7002000074000000")
        push(chess.Board(), client.read())
        client.send("99010000")
        client.socket.shutdown(socket.SHUT_WR)
        while client.read() not in ("99010000", *RESULTS.values(), ""):
            pass
        watch(client)
        assert client.read() == ""


def test_malformed_messages_cost_nothing(port):
    with Client(port) as client:
        replies = client.ask("hello\n0000e2e4 0000122\n-0001228٣٣٣٣00001228")
        assert replies[:-1] == ["99990001"] * 5
        board = chess.Board()
        board.push_san("e4")
        push(board, replies[-1])


def test_dropped_connections_free_their_seats_and_spare_the_rest(port):
    def seated(stack):
        for _ in range(600):
            client = stack.enter_context(Client(port))
            with contextlib.suppress(ConnectionError):
                client.send(NO_TARGETS)
                if client.read() == END:
                    return client
            time.sleep(0.05)
        pytest.fail("no seat came free")

    with contextlib.ExitStack() as stack:
        stayer, *leavers = (seated(stack) for _ in range(MAX_CONNECTIONS))
        assert stack.enter_context(Client(port)).read() == "99990009"
        stayer.send("0000")
        for leaver, last in zip(leavers, ["7002000074000000", "00001228", "000", ""], strict=False):
            leaver.send(last)
            leaver.__exit__()
        for _ in range(4):
            seated(stack)
        assert stayer.ask("1228")[0].startswith("0000")


def test_a_port_in_use_is_named(port, tmp_path):
    assert_refused(run("gui-server", "--port", port, cwd=tmp_path), "cannot listen", port)


def test_listening_beyond_this_computer_is_warned_of(monkeypatch, capsys):
    monkeypatch.setattr(GuiServer, "server_activate", lambda _: None)  # It never takes a client.
    monkeypatch.setattr(GuiServer, "serve_forever", lambda _: None)
    deeppurple.main(["gui-server", "--host", "0.0.0.0", "--port", "0"], standalone_mode=False)
    assert "no password" in capsys.readouterr().err


def test_the_example_client(port):
    def client(typed, *flags):
        command = [sys.executable, ROOT / "examples" / "gui_client.py", "--port", str(port), *flags]
        finished = subprocess.run(command, input=typed, capture_output=True, text=True, check=True)
        return finished.stdout.splitlines()

    _, advice, refusal, reply = client("what\ne2e5\ne2e4\n")
    assert "e2e4" in advice and refusal.endswith("4") and reply[1] in "78"
    assert client("", "--watch")[-1] in ("White won", "Black won", "Draw")


def test_the_exchange_in_the_docs():
    page = (ROOT / "docs" / "gui-protocol.md").read_text(encoding="utf-8")
    sent, replies = (" ".join(re.findall(rf"^{way} (\d{{8}})", page, re.M)) for way in "><")
    assert replies and converse(sent, "e7e5 e7e5 d8h4") == replies


@pytest.mark.parametrize(
    ("text", "replies"),
    [
        ("12340000 80010000 00050000 78001228", "99990002 " * 4),
        ("00006400 00000064 77006400 77001201 74000001", "99990003 " * 5),
        ("00001236 00005236 00041228 00000000", "99990004 " * 4),
        ("99000000", "99990008"),
        ("70020000 74000000 00001228 99000000 74000000", "99990006 99990008 74000000"),
        ("70020000 99010000 00001236", "99990004"),
        (two_humans("e2e4") + "99000000", "99001228"),
        (two_humans("g1f3 g8f6 f3g1 f6g8 " * 2) + "77000600", "80030000 78990000"),
        (two_humans("e2e4 e7e5 g1f3 a7a6 f1c4 a6a5 e1h1 e1g1"), "99990004"),
        (
            two_humans("a2a4 b7b5 a4b5 h7h6 b5b6 h6h5 b6a7 h5h4")
            + "77004800 00004857 00014857 00005547 00005657 99000000 99000000",
            "78004857 78990000 99990005 99990004 99005657 99004857",
        ),
    ],
)
def test_replies(text, replies):
    assert converse(text) == replies.strip()


def test_undo_with_black_keeps_the_engines_first_move():
    text = "72020000 74000000 99000000 00005236 00005931 99000000 99000000"
    replies = "00001321 99990008 00001430 80020000 99005931 99001430 99005236"
    assert converse(text, "f2f3 g2g4") == replies
