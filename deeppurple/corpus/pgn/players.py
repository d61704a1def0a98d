"""Finding, among the names that an archive has, the players that the user asked for."""

import difflib
from collections.abc import Iterable, Mapping
from itertools import combinations

from deeppurple.corpus.pgn.filters import is_among
from deeppurple.corpus.pgn.names import fold, matches
from deeppurple.errors import DataError

NameCounts = Mapping[str, int]  # How many games each spelling played.

_MOST_CANDIDATES = 8
_RARE_NAMESAKE = 0.1  # A namesake with at most this share of the player's games is ignored.


def spellings_of(player: str, counts: NameCounts, namesakes: frozenset[str]) -> dict[str, int]:
    """Return the player's spellings. Raise DataError if they are nobody's, or several people's."""
    taken = _commonest(counts, (n for n in counts if n not in namesakes and matches(player, n)))
    if not taken:
        raise DataError(f"no player is named {player!r}{suggestions(player, counts)}")
    if _are_several(taken):
        raise DataError(f"{player!r} could be several players: {listed(taken)}")
    return taken


def doubtful(player: str, counts: NameCounts) -> frozenset[str]:
    """Return the spellings that fit the player, but may well be someone else.

    They are abbreviations that also fit a namesake who plays often enough to matter. If the
    player was asked for by such an abbreviation, just as the archive has it, they are all the rest.
    """
    taken = {name: games for name, games in counts.items() if matches(player, name)}
    if _are_several(taken):
        is_exact = player in taken and "," in player
        return frozenset(taken.keys() - {player} if is_exact else ())
    others = {
        name: sum(counts[other] for other in counts if other not in taken and matches(name, other))
        for name in taken
        if fold(name) != fold(player)
    }
    certain = sum(games for name, games in taken.items() if not others.get(name))
    return frozenset(name for name, games in others.items() if games > _RARE_NAMESAKE * certain)


def excluded_spellings(players: tuple[str, ...], counts: NameCounts) -> dict[str, int]:
    return _commonest(counts, (name for name in counts if is_among(name, players)))


def suggestions(player: str, counts: NameCounts) -> str:
    """Return the nearest names, or else the commonest, to end a message about an unknown one."""
    plain = {_sorted_words(name): name for name in counts}
    near = difflib.get_close_matches(_sorted_words(player), plain, _MOST_CANDIDATES)
    candidates = {plain[words]: counts[plain[words]] for words in near}
    return f"; candidates: {listed(candidates or _commonest(counts, counts))}" if counts else ""


def listed(counts: NameCounts, most: int | None = _MOST_CANDIDATES) -> str:
    names = [f"{name!r} ({games:,})" for name, games in counts.items()][:most]
    more = len(counts) - len(names)
    return ", ".join(names) + (f" and {more:,} more" if more else "")


def _are_several(names: Iterable[str]) -> bool:
    return any(not (matches(a, b) or matches(b, a)) for a, b in combinations(names, 2))


def _sorted_words(name: str) -> str:
    return " ".join(sorted(fold(name).replace(",", " ").split()))


def _commonest(counts: NameCounts, names: Iterable[str]) -> dict[str, int]:
    return {name: counts[name] for name in sorted(names, key=lambda name: (-counts[name], name))}
