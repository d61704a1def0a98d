"""The models and logs on disk, by name. A request picks from these lists; it never gives a path."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from chess.syzygy import Tablebase

from deeppurple.engine.book import Book
from deeppurple.errors import DeepPurpleError
from deeppurple.games.registry import find_game
from deeppurple.inference.card import CARD, METRICS, Card, LikenessCard, open_card
from deeppurple.inference.model import FAST, ROLES, SHIPPED, Model, open_model
from deeppurple.inference.selfplay import SelfPlayNet, load_net
from deeppurple.places import RUNS, SHIPPED_MODELS

_FOLDER_DEPTH = 3
_MODELS_KEPT = 8

Stamp = tuple[int, int] | None


@dataclass(frozen=True)
class Catalog:
    """It looks at the disk on every call, so a net is on offer as soon as its fit ends."""

    runs: Path = RUNS
    model: str | None = None  # The chess model to offer first: a shipped name or any folder.
    book: Book | None = None
    tables: Tablebase | None = None

    def chess_models(self) -> dict[str, str | Path]:
        """The default comes first: `model`, or else `fast`."""
        models: dict[str, str | Path] = {name: name for name in SHIPPED}
        models |= {name: folder for name, folder, _ in self._own_chess_nets()}
        if self.model:
            models[self.model] = self.model
        first = self.model or FAST
        return {first: models[first]} | models

    def likenesses(self) -> dict[str, LikenessCard]:
        """The models that `train --player` made: whom each is like, and their rating if known."""
        return {
            name: card["likeness"] | {"player": card["likeness"].get("player") or name}
            for name, _, card in self._own_chess_nets()
            if "likeness" in card
        }

    def quoridor_models(self) -> dict[str, tuple[Path, object]]:
        """Each net's folder and the size of its board; the user's own come first."""
        return {
            _name(label, root, folder): (folder, card["board"].get("size"))
            for label, root in self._roots()
            for folder, card in _cards(root, "quoridor")
            if "board" in card
        }

    def logs(self) -> dict[str, Path]:
        return {
            _name(label, root, folder): folder
            for label, root in self._roots()
            for folder in _folders_with(METRICS, root)
        }

    def _own_chess_nets(self) -> Iterator[tuple[str, Path, Card]]:
        """The name and folder of the model that each net is part of, and the net's card."""
        for folder, card in _cards(self.runs, "chess"):
            model = folder.parent if folder.name in ROLES and folder != self.runs else folder
            yield _name("runs", self.runs, model), model, card

    def _roots(self) -> tuple[tuple[str, Path], ...]:
        return ("runs", self.runs), ("", SHIPPED_MODELS)


def chess_model(model: str | Path) -> Model:
    """Open a model, or return the one opened earlier if none of its nets has changed since."""
    folders = open_model(model).folders.values()
    return _chess_model(model, tuple(stamp(folder / CARD) for folder in folders))


def selfplay_net(game: str, folder: Path) -> SelfPlayNet:
    """Load the net of a self-play game, or return the one loaded earlier if it has not changed."""
    return _selfplay_net(game, folder, stamp(folder / CARD))


def stamp(path: Path) -> Stamp:
    """Return when a file was written, in nanoseconds, and its size."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@functools.lru_cache(_MODELS_KEPT)
def _chess_model(model: str | Path, _: tuple[Stamp, ...]) -> Model:
    return open_model(model).load()


@functools.lru_cache(_MODELS_KEPT)
def _selfplay_net(game: str, folder: Path, _: Stamp) -> SelfPlayNet:
    return load_net(folder, find_game(game))


def _name(label: str, root: Path, folder: Path) -> str:
    return (label / folder.relative_to(root)).as_posix()


def _folders_with(name: str, root: Path) -> list[Path]:
    patterns = ("*/" * depth + name for depth in range(_FOLDER_DEPTH + 1))
    return sorted(path.parent for pattern in patterns for path in root.glob(pattern))


def _cards(root: Path, game: str) -> Iterator[tuple[Path, Card]]:
    for folder in _folders_with(CARD, root):
        try:
            card = open_card(folder)
        except DeepPurpleError:
            continue  # One broken folder must not hide the others.
        if card.get("game") == game:
            yield folder, card
