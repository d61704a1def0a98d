"""How long a new user waits, with a local stand-in for Lichess that sends 20 games a second.

python -m benchmarks.accounts games.pgn NAME     from the command to the report of the latest 20
"""

import os
import resource
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

import click

from deeppurple.coach.accounts.lichess import LichessFeed
from deeppurple.coach.accounts.sync import FIRST_GAMES
from deeppurple.coach.store.database import DATA_VARIABLE
from deeppurple.coach.store.importing import Skips, good_entries, names_in
from deeppurple.corpus.pgn.writer import pgn_text

GAMES_A_SECOND = 20


def stand_in(texts: list[str]) -> HTTPServer:
    class Export(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            self.send_response(200)
            self.end_headers()
            most = int(dict(parse_qsl(urlsplit(self.path).query)).get("max", len(texts)))
            with suppress(ConnectionError):
                for text in texts[:most]:
                    time.sleep(1 / GAMES_A_SECOND)
                    self.wfile.write(f"{text}\n\n\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    return HTTPServer(("127.0.0.1", 0), Export)


@click.command()
@click.argument("file")
@click.argument("name")
def main(file: str, name: str) -> None:
    entries = (entry for entry in good_entries(file, file, Skips()) if name in names_in(entry))
    latest = reversed(deque(entries, FIRST_GAMES))
    games = [entry.game(annotated=True) for entry in latest]
    with stand_in(list(map(pgn_text, games))) as server, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        command = [sys.executable, "-m", "deeppurple", "review", "--lichess", name]
        start = time.monotonic()
        subprocess.run(
            [*command, f"--latest={FIRST_GAMES}"],
            env=os.environ | {DATA_VARIABLE: folder, LichessFeed.url_variable: url},
            stdout=subprocess.DEVNULL,
            check=True,
        )
        seconds, usage = time.monotonic() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
    plies, cpu = sum(game.end().ply() for game in games), usage.ru_utime + usage.ru_stime
    click.echo(f"{len(games)} games, {plies:,} plies: {seconds:.1f} s, and {cpu:.1f} s of CPU")


if __name__ == "__main__":
    main()
