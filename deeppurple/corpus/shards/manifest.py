"""The names of the files in a folder of shards, and the manifest that describes them."""

import re
from collections import Counter
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any

from msgspec import UNSET, Meta, UnsetType

from deeppurple.files import read_record

FORMAT = 1
MANIFEST = "manifest.json"
SKIP_LIST = "skipped.jsonl"
STAGING = ".unfinished"  # The folder in which a run builds its output.
SHARD_NAME = re.compile(r"^(train|valid)-\d{5,}\.txt(\.zst)?$")


@dataclass(frozen=True)
class ShardFile:
    name: Annotated[str, Meta(pattern=SHARD_NAME.pattern)]
    games: int
    positions: int
    bytes: int
    checksum: int | None  # The one in the header of its index.


@dataclass(frozen=True, kw_only=True)
class GameCounts:
    """What became of the games in the input."""

    games: int
    positions: int
    skipped: int  # Games that could not be read.
    filtered: int  # Games that a filter on tags left out.
    filtered_by: dict[str, int] = field(default_factory=dict)  # The same games, by cause.
    duplicates: int
    valid_games: int
    valid_positions: int
    spellings: dict[str, int]  # The names taken for the `player` filter, with their games.
    excluded: dict[str, int]  # The names taken for the `exclude_players` filter.


@dataclass(frozen=True, kw_only=True)
class Manifest(GameCounts):
    format: int = FORMAT
    inputs: list[str]
    filters: dict[str, Any]  # Only the filters that were on.
    valid_share: float
    shards: list[ShardFile]
    appended: list[dict[str, Any]] | UnsetType = UNSET

    def followed_by(self, new: "Manifest") -> "Manifest":
        """Return the manifest after an append. `filters` stay those of the first run."""
        totals: dict[str, Any] = {}
        for name in (*(count.name for count in fields(GameCounts)), "inputs", "shards"):
            old, more = getattr(self, name), getattr(new, name)
            totals[name] = dict(Counter(old) + Counter(more)) if type(old) is dict else old + more
        run = {"inputs": new.inputs, "filters": new.filters, "games": new.games}
        return replace(self, **totals, appended=[*(self.appended or []), run])


def read_manifest(folder: Path) -> Manifest:
    return read_record(folder / MANIFEST, Manifest, FORMAT)


def shards_in(folder: Path) -> list[Path]:
    """Return the files that are named as our shards are, whether or not a manifest lists them."""
    return sorted(path for path in folder.iterdir() if SHARD_NAME.match(path.name))
