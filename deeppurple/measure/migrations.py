"""Opens what older versions stored.

Formats 1 and 2 of a match kept running totals in match.json, and the games in games.pgn alone.
Their users were allowed to edit that PGN.
"""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from deeppurple.files import read_record, write_bytes
from deeppurple.limit import Limit
from deeppurple.measure.match.config import EngineConfig, time_control_text
from deeppurple.measure.match.runner import Forfeit, Settings

OLD_RECORD = "match.json"
_GAMES, _ORIGINAL_GAMES = "games.pgn", "games-before-upgrade.pgn"
_GAME_START = b'[Event "DeepPurple match"]'

_log = logging.getLogger(__name__)


@dataclass
class _OldMatch:
    format: int
    settings: Settings
    marks: str
    endings: dict[str, int]
    faults: list[Forfeit]
    longest_win: int
    pgn_bytes: int  # The size of games.pgn after the last game that was counted.


def match_header(folder: Path, settings_now: Settings) -> dict[str, object]:
    """Return the fields of a record's header for the old match in a folder."""
    old = read_record(folder / OLD_RECORD, _OldMatch, 2)
    # Format 1 did not note the human nets, and its models counted simulations as nodes.
    settings = {name: value for name, value in settings_now.items() if name.endswith("human nets")}
    settings |= {"game": "chess", **old.settings}
    for label in "AB":
        if old.format == 1 and str(settings.get(f"{label}'s version")).startswith("nets "):
            pace = str(settings.get(f"{label}'s pace"))
            settings[f"{label}'s pace"] = pace.replace("nodes", "simulations")
    content = _old_games(folder)
    uncounted = content[old.pgn_bytes :].rstrip(b"\0")
    if _GAME_START.startswith(uncounted[: len(_GAME_START)]):
        content = content[: old.pgn_bytes]
    text = content.decode(errors="replace")
    if text and not text.endswith(("\n\n", "\n\r\n")):
        text += "\n\n"
    return {"settings": settings, "standings": vars(old) | {"plies": None}, "text": text}


def replace_match(folder: Path, record: Path, header: bytes, text: bytes) -> None:
    """Write the new record, and keep the old PGN unless `text` has every byte of it."""
    if not text.startswith(content := _old_games(folder)):
        write_bytes(folder / _ORIGINAL_GAMES, content)
        write_bytes(folder / _GAMES, text)
        _log.info(f"{folder / _GAMES}, as it stood, is kept in {_ORIGINAL_GAMES}.")
    write_bytes(record, header)
    (folder / OLD_RECORD).unlink()


def player_as_begun(config: EngineConfig, pace_then: object) -> EngineConfig:
    """In version 1.0, `--nodes` counted a model's simulations, so its matches go on that way."""
    limit_then = Limit(simulations=config.limit.nodes)
    if not config.limit.nodes or pace_then != time_control_text(limit_then):
        return config
    _log.info(f"{config.name} goes on as it began, with {pace_then}.")
    return replace(config, limit=limit_then)


def _old_games(folder: Path) -> bytes:
    return (folder / _GAMES).read_bytes() if (folder / _GAMES).exists() else b""
