"""What the store reads from a game's tags: when, where and how fast it was played, how it ended,
and whether two records are of one game."""

import hashlib
import re
from collections.abc import Iterable, Mapping

import chess

from deeppurple.corpus.pgn.facts import facts_of
from deeppurple.corpus.pgn.names import matches
from deeppurple.corpus.pgn.tags import date_range
from deeppurple.games.chess import facts
from deeppurple.games.chess.outcome import outcome_of

Tags = Mapping[str, str]

LICHESS, CHESSCOM, OVER_THE_BOARD = "lichess", "chesscom", "otb"
_SPEED_NAMES = {"unknown": "", "ultrabullet": "bullet", "correspondence": "daily"}
_BOARD_ENDINGS = {
    chess.Termination.CHECKMATE: "checkmate",
    chess.Termination.STALEMATE: "stalemate",
    chess.Termination.INSUFFICIENT_MATERIAL: "insufficient material",
    chess.Termination.FIFTY_MOVES: "the fifty-move rule",
    chess.Termination.SEVENTYFIVE_MOVES: "the fifty-move rule",
    chess.Termination.THREEFOLD_REPETITION: "repetition",
    chess.Termination.FIVEFOLD_REPETITION: "repetition",
}
_SIDES, _EXACT = ("White", "Black"), ("Round", "UTCTime")
_TIME = re.compile(r"(\d\d?):(\d\d)(?::(\d\d))?")
_LICHESS_LINK = re.compile(
    r"lichess\.org/(?!training)(\w{8})(?:\w{4})?(?:/white|/black)?(?:$|[#?])"
)
_CHESSCOM_LINK = re.compile(r"chess\.com/\S*game\S*?[/=](\d+)")


def is_known(value: str | None) -> bool:
    """Return whether a tag says anything. PGN writes ?, - or ????.??.?? where it does not."""
    return bool(value and value.strip("?.-:* "))


def first_known(tags: Tags, *names: str) -> str | None:
    return next((tags[name] for name in names if is_known(tags.get(name))), None)


def time_played(tags: Tags, ended: bool = False) -> str:
    """Return when the game began or `ended`, as YYYY.MM.DD.hh.mm.ss with zeros where unknown."""
    date = first_known(tags, *["EndDate"] * ended, "UTCDate", "Date")
    time = first_known(tags, *["EndTime"] * ended, "UTCTime", "StartTime", "Time", "EndTime")
    parts = [0] * 6
    if days := date_range(date or ""):
        # A date such as 01/02/2024 has two readings; only the parts that they share are known.
        for place, (first, last) in enumerate(zip(*days, strict=True)):
            if first != last:
                break
            parts[place] = first
    if parts[2] and (clock := _TIME.match(time or "")):
        parts[3:] = map(int, clock.groups("0"))
    return "{:04}.{:02}.{:02}.{:02}.{:02}.{:02}".format(*parts)


def speed_of(tags: Tags) -> str:
    """Return bullet, blitz, rapid, classical or daily; or an empty string if it is not known."""
    name = facts.SPEEDS[facts_of(tags).speed]
    return _SPEED_NAMES.get(name, name)


def ending_of(tags: Tags, end: chess.Board) -> str:
    """Return how a finished game ended, such as checkmate or time; or an empty string."""
    result, outcome = tags["Result"], outcome_of(end)
    if outcome and outcome.result() == result:
        return _BOARD_ENDINGS[outcome.termination]
    termination = facts_of(tags).termination if result != "*" else 0
    if termination == facts.NORMAL:
        return "agreement" if result == "1/2-1/2" else "resignation"
    return "time" if termination == facts.TIME_FORFEIT else ""


def online_id(tags: Tags) -> tuple[str, str] | None:
    """Return the site and the game's id there, if the tags link to it."""
    for link in (tags.get("Link", ""), tags.get("Site", "")):
        if found := _LICHESS_LINK.search(link):
            return LICHESS, found[1]
        if found := _CHESSCOM_LINK.search(link):
            return CHESSCOM, found[1]
    return None


def fingerprint_of(start: chess.Board, moves: Iterable[chess.Move], tags: Tags) -> str:
    """Return a hash that every record of one game shares. `are_one_game` settles the rest."""
    return digest(" ".join([start.epd(), *(move.uci() for move in moves), tags["Result"]]))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def are_one_game(ours: Tags, theirs: Tags) -> bool:
    """Return whether two records with the same moves and result are of one game.

    Links to the game settle it. Otherwise the players must be the same, and the date, the round
    and the time must agree wherever both records give them.
    """
    if (our_id := online_id(ours)) and (their_id := online_id(theirs)):
        return our_id == their_id
    if not all(_same_name(ours.get(side, "?"), theirs.get(side, "?")) for side in _SIDES):
        return False
    if not all(_agree(first_known(ours, name), first_known(theirs, name)) for name in _EXACT):
        return False
    # Chess.com's own download is in the user's time zone, which may change the hour and the date.
    our_end, their_end = (_TIME.match(tags.get("EndTime", "")) for tags in (ours, theirs))
    if our_end and their_end:
        return our_end.groups()[1:] == their_end.groups()[1:]
    return _dates_overlap(ours, theirs)


def _same_name(ours: str, theirs: str) -> bool:
    return ours == theirs or matches(ours, theirs) or matches(theirs, ours)


def _agree(ours: str | None, theirs: str | None) -> bool:
    """Round 3 agrees with round 3.1, which adds the board."""
    if not (ours and theirs):
        return True
    return f"{ours}.".startswith(f"{theirs}.") or f"{theirs}.".startswith(f"{ours}.")


def _dates_overlap(*records: Tags) -> bool:
    """An export may give the local date, the UTC date or the date on which the game ended."""
    ours, theirs = (
        [
            days
            for name in ("Date", "UTCDate", "EndDate")
            if (days := date_range(tags.get(name, "")))
        ]
        for tags in records
    )
    if not (ours and theirs):
        return True
    return any(first <= end and start <= last for first, last in ours for start, end in theirs)
