"""Pairs the players with openings and seats, and hands the games to a referee."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Annotated, Generic, Literal, Protocol, TypedDict, TypeVar

from msgspec import Meta

from deeppurple.workers import Workers

Opening = TypeVar("Opening")
Settings = dict[str, object]  # What must stay the same for games to be counted together.

_TRIES_FOR_A_NEW_OPENING = 40


@dataclass(frozen=True)
class Pairing(Generic[Opening]):
    number: int  # The game's number, from 0.
    seat: int  # 0 if player A moves first, and 1 if A moves second.
    opening: Opening


class Forfeit(TypedDict):
    game: int  # The game's number, from 1.
    player: Literal["A", "B"]
    kind: str
    detail: str


@dataclass(frozen=True)
class PlayedGame:
    points: Annotated[float, Meta(ge=0, le=1, multiple_of=0.5)]  # For player A.
    plies: int
    ending: str
    text: str  # The game as it is written to the match's games file.
    fault: Forfeit | None = None


@dataclass(frozen=True)
class MatchSetup(Generic[Opening]):
    names: tuple[str, str]
    settings: Settings
    openings: Iterable[Opening]
    games_file: str
    borrowed: dict[str, str] = field(default_factory=dict)  # The nets that "A" or "B" borrows.


class Referee(Protocol[Opening]):
    """Knows the rules of a game and its two players. Each worker gets a copy."""

    def prepare(self) -> MatchSetup[Opening]:
        """Check that the players can play, and describe the match."""

    def batch_size(self, games: int) -> int:
        """Return how many games to play side by side, in a match of this length."""

    def play(self, pairings: list[Pairing[Opening]]) -> list[PlayedGame]:
        """Play one batch. Returning no games ends the match."""

    def close(self) -> None:
        """Stop any players that run in this process. They restart when they are next needed."""


def play_batches(
    referee: Referee[Opening],
    openings: Iterable[Opening],
    games: range,
    workers: Workers,
    swap: bool = True,
) -> Iterator[list[PlayedGame]]:
    """Play the games with these numbers, and yield them in order, whatever the workers.

    With `swap`, each opening is played from both seats.
    """
    starts = ((seat, opening) for opening in openings for seat in ((0, 1) if swap else (0,)))
    numbered = (Pairing(number, *start) for number, start in enumerate(starts))
    pairings, size = islice(numbered, games.start, games.stop), referee.batch_size(games.stop)
    return workers.map(referee.play, iter(lambda: list(islice(pairings, size)), []))


def play_match(referee: Referee[Opening], games: int) -> Iterator[PlayedGame]:
    """Play games in this process, and keep no record of them."""
    openings = referee.prepare().openings
    return chain.from_iterable(play_batches(referee, openings, range(games), Workers()))


def distinct_openings(
    draw: Callable[[int], Opening], key: Callable[[Opening], Hashable], seen: Iterable[Opening] = ()
) -> Iterator[Opening]:
    """Yield openings that differ in `key`, until no new one can be found.

    Players that use no chance would repeat their game from a repeated opening, and counting that
    game twice would overstate the evidence. `draw` is told how many tries have just failed, so
    that it can look further afield.
    """
    keys, failures = set(map(key, seen)), 0
    while failures < _TRIES_FOR_A_NEW_OPENING:
        opening = draw(failures)
        if key(opening) in keys:
            failures += 1
        else:
            keys.add(key(opening))
            failures = 0
            yield opening
