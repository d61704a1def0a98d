"""A client for `deeppurple gui-server`, which needs only Python.

python examples/gui_client.py            play White, typing moves as e2e4 or e7e8q
python examples/gui_client.py --watch    watch the engine play itself
"""

import argparse
import socket
import sys

SQUARES = [file + rank for rank in "12345678" for file in "abcdefgh"]
PROMOTIONS = ["", "n", "b", "r", "q"]
RESULTS = {8001: "White won", 8002: "Black won", 8003: "Draw"}
HUMAN_AND_ENGINE, TWO_ENGINES, NEW_BOARD, REFUSED = 7001, 7002, 7400, 9999
ASK_TARGETS, END_OF_TARGETS = 7700, 7899


def send(link, command, origin=0, target=0):
    link.write(b"%04d%02d%02d" % (command, origin, target))
    link.flush()


def show_replies(link):
    """Print what the server says. True if the game goes on."""
    while len(digits := link.read(8)) == 8:
        command, origin, target = int(digits[:4]), int(digits[4:6]), int(digits[6:])
        if command < len(PROMOTIONS):
            print(SQUARES[origin] + SQUARES[target] + PROMOTIONS[command], flush=True)
        elif command == REFUSED:
            print(f"Refused, with reason {target}")
        elif command == END_OF_TARGETS:
            return True
        elif command in RESULTS:
            print(RESULTS[command])
            return False
    raise ConnectionError("the server hung up")


def play(link):
    print("Your move?", flush=True)
    for line in sys.stdin:
        move = line.strip().lower()
        try:
            send(link, PROMOTIONS.index(move[4:]), *map(SQUARES.index, (move[:2], move[2:4])))
        except ValueError:
            print("Type a move as e2e4 or e7e8q")
            continue
        # Messages are answered in order, so the end of this answer is the end of the move's.
        send(link, ASK_TARGETS)
        if not show_replies(link):
            return


def main():
    parser = argparse.ArgumentParser(description="A client for deeppurple gui-server.")
    parser.add_argument("--port", type=int, default=30005)
    parser.add_argument("--watch", action="store_true", help="watch the engine play itself")
    flags = parser.parse_args()
    try:
        with socket.create_connection(("127.0.0.1", flags.port)) as connection:
            link = connection.makefile("rwb")
            send(link, TWO_ENGINES if flags.watch else HUMAN_AND_ENGINE)
            send(link, NEW_BOARD)
            (show_replies if flags.watch else play)(link)
    except OSError as error:
        sys.exit(f"127.0.0.1:{flags.port}: {error}")


if __name__ == "__main__":
    main()
