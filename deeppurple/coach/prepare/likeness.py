"""Training a player's likeness: `deeppurple.train`, in a process that can be stopped."""

import multiprocessing
import signal
import zlib
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from threading import Thread
from typing import Any

import deeppurple
from deeppurple.coach.export import file_name
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.games import own_games
from deeppurple.coach.store.players import Person
from deeppurple.corpus.pgn.filters import Filters
from deeppurple.corpus.pgn.writer import pgn_text
from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.files import write_bytes
from deeppurple.inference.card import Card
from deeppurple.text import printable

LEAST_GAMES = 30  # With fewer, there may be none held out to measure the likeness on.
_GAMES = "games.pgn"


def likeness_folder(runs: Path, name: str) -> Path:
    """Names that lose something in a file name get a checksum, so that no two share a folder."""
    plain = file_name(name)
    checksum = "" if plain == name.lower() else f"-{zlib.crc32(ascii(name).encode()):08x}"
    return runs / f"likeness-{plain}{checksum}"


def describe_gain(card: Card) -> str:
    """How much better a likeness predicts its player than the human model did."""
    metrics = card["figures"]
    text = (
        "Top-1 on {games:,} unseen game{s} ({positions:,} moves): {top1_before:.1%} before, "
        "{top1:.1%} after; gain {top1_gain:+.1%}"
    ).format(**metrics, s="s" * (metrics["games"] > 1))
    margin = metrics["top1_gain_margin"]
    return text if margin is None else f"{text} +/- {margin:.1%} (95%)"


class LikenessTraining:
    """A process of its own keeps TensorFlow out of the server, and gives its memory back.

    `message` is the latest that it has sent: its progress, and then its gain or its error.
    """

    def __init__(self, store: Store, player: Person, runs: Path, minutes: float | None) -> None:
        self.name, self.folder = player.name, likeness_folder(runs, player.name)
        self.state, self.message, self._was_stopped = "running", "Starting.", False
        _write_games(store, player, self.folder / _GAMES)
        context = multiprocessing.get_context("spawn")
        receiver, sender = context.Pipe(duplex=False)
        arguments = (sender, self.folder, printable(player.name, " "), minutes or None)
        self._process = context.Process(target=train_likeness, args=arguments, daemon=True)
        with sender:
            self._process.start()
        self._listener = Thread(target=self._listen, args=(receiver,), daemon=True)
        self._listener.start()

    def _listen(self, receiver: Connection) -> None:
        outcome = "running"
        with receiver, suppress(EOFError, OSError):
            while True:
                outcome, self.message = receiver.recv()
        self._process.join()
        if outcome == "running" and self._was_stopped:
            outcome, self.message = "stopped", ""
        elif outcome == "running":
            outcome, self.message = "failed", f"training ended with status {self._process.exitcode}"
        self.state = outcome

    def stop(self) -> None:
        self._was_stopped = True
        self._process.terminate()
        self._listener.join()


def train_likeness(sender: Connection, folder: Path, name: str, minutes: float | None) -> None:
    """The child process. It sends pairs of a state and a message.

    The coach lies below `training` in the layers, so it goes through the public API, which
    imports `training` only here in the child.
    """

    def report(progress: Any) -> None:
        doing = "Reading their games" if progress.stage == "preprocess" else "Learning their moves"
        sender.send(("running", f"{doing}: {progress.share:.0%}"))

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the server, which stops this.
    flags = {"minutes": minutes, "filters": Filters(player=name), "overwrite": True}
    try:
        result = deeppurple.train([folder / _GAMES], folder, progress=report, **flags)
    except (DeepPurpleError, OSError, ImportError) as error:
        sender.send(("failed", str(error)))
    else:
        sender.send(("done", describe_gain(result.cards["policy"])))


def _write_games(store: Store, player: Person, path: Path) -> None:
    """Use one spelling of the name, and no opponent's, so that no namesake is taken for them."""
    texts = []
    for stored, side in own_games(store, player):
        game = stored.game()
        game.headers["White"], game.headers["Black"] = (player.name, "?")[:: 1 if side else -1]
        texts.append(pgn_text(game) + "\n\n")
    if len(texts) < LEAST_GAMES:
        raise DataError(
            f"a likeness needs at least {LEAST_GAMES} games, and {player.name} has {len(texts)}"
        )
    path.parent.mkdir(parents=True, exist_ok=True)
    write_bytes(path, "".join(texts).encode())
