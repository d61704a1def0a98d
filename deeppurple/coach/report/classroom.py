"""For a trainer: one table of the whole class, and a report and a worksheet for each pupil."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import count, zip_longest
from pathlib import Path
from typing import TypedDict

from deeppurple.coach.export import csv_lines, file_name
from deeppurple.coach.report.html import render, report_html
from deeppurple.coach.report.peers import PeerSummary
from deeppurple.coach.report.player import REPORT_FORMAT, PlayerReport, player_report
from deeppurple.coach.report.selection import errors_of
from deeppurple.coach.report.themes import theme_named
from deeppurple.coach.report.trend import SCALE_NAMES, Change
from deeppurple.coach.review.records import Mistake
from deeppurple.coach.store.database import Store
from deeppurple.coach.store.players import Person
from deeppurple.files import write_bytes
from deeppurple.text import printable

INDEX, CLASS_CSV = "index.html", "class.csv"
FEWEST_GAMES = 5  # A pupil has this many, or half as many as whoever has the most.
EXERCISES, EXERCISES_A_PAGE = 12, 6

_HEADINGS = ("Pupil", "Games", "Rating", "Score", "Errors", "Peers")
_WORD_HEADINGS = ("Weaknesses", "Fewer errors in", "To practise", "Progress")
_PROGRESS = {"better": "improving", "worse": "getting worse", "unclear": "no clear change"}
_UNKNOWN = "cannot tell"


class PupilRow(TypedDict):
    player: str
    games: int
    rating: int | None
    scale: str | None
    score: float | None
    peers: PeerSummary
    weaknesses: list[str]
    strength: str | None
    focus: str | None  # The theme to practise, even if it is not surely a weakness.
    change: Change  # Of their errors, beside their peers'.


class SharedWeakness(TypedDict):
    name: str
    title: str
    pupils: list[str]


class ClassTable(TypedDict):
    format: int
    pupils: list[PupilRow]
    shared: list[SharedWeakness]  # The weaknesses of two pupils or more.


def pupils_in(pairings: Iterable[tuple[str, str]]) -> list[str]:
    """Tell the pupils from their opponents, given the two names of each game.

    A pupil has several games. Someone who only ever met one busier player is that one's opponent.
    """
    met = defaultdict[str, list[str]](list)
    for white, black in pairings:
        met[white].append(black)
        met[black].append(white)
    games = Counter({name: len(others) for name, others in met.items() if name.strip("? ")})
    fewest = min(FEWEST_GAMES, math.ceil(max(games.values(), default=0) / 2))
    return sorted(
        name
        for name, played in games.items()
        if played >= fewest and (len(set(met[name])) > 1 or games[met[name][0]] <= played)
    )


def class_paths(folder: Path, pupils: Sequence[Person]) -> list[Path]:
    """Return every file that `write_class` writes."""
    names = [INDEX, CLASS_CSV, *(name for pair in _file_names(pupils) for name in pair)]
    return [folder / name for name in names]


def write_class(store: Store, pupils: Sequence[Person], folder: Path) -> ClassTable:
    reports, names = [player_report(store, pupil) for pupil in pupils], _file_names(pupils)
    for pupil, report, (report_name, worksheet_name) in zip(pupils, reports, names, strict=True):
        write_bytes(folder / report_name, report_html(store, report).encode())
        write_bytes(folder / worksheet_name, worksheet_html(store, pupil, report).encode())
    table = class_table(reports)
    rows = [(_cells(row), *files) for row, files in zip(table["pupils"], names, strict=True)]
    headings = {"headings": _HEADINGS + _WORD_HEADINGS, "figures": len(_HEADINGS)}
    index = render("class.html", store, table=table, rows=rows, **headings)
    write_bytes(folder / INDEX, index.encode())
    write_bytes(folder / CLASS_CSV, "".join(csv_lines(_csv_rows(table))).encode())
    return table


def class_table(reports: Iterable[PlayerReport]) -> ClassTable:
    rows: list[PupilRow] = [
        {
            "player": report["player"],
            "games": report["games"],
            "rating": report["rating"],
            "scale": report["scale"],
            "score": report["overall"]["score"],
            "peers": report["peers"],
            "weaknesses": [weakness["name"] for weakness in report["weaknesses"]],
            "strength": report["strength"]["name"] if report["strength"] else None,
            "focus": report["focus"]["name"] if report["focus"] else None,
            "change": report["trend"]["errors"]["change"],
        }
        for report in reports
    ]
    shared: list[SharedWeakness] = [
        {
            "name": name,
            "title": theme_named(name).title,
            "pupils": [row["player"] for row in rows if name in row["weaknesses"]],
        }
        for name, pupils in Counter(n for row in rows for n in row["weaknesses"]).most_common()
        if pupils > 1
    ]
    return {"format": REPORT_FORMAT, "pupils": rows, "shared": shared}


def class_text(table: ClassTable) -> str:
    rows = [_HEADINGS + _WORD_HEADINGS, *map(_cells, table["pupils"])]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    lines += (
        f"To teach together: {theme['title']} ({'; '.join(theme['pupils'])})"
        for theme in table["shared"]
    )
    return "\n".join(map(printable, lines))


def worksheet_html(store: Store, pupil: Person, report: PlayerReport) -> str:
    """Set the pupil's most avoidable errors, taking their weaknesses in turn and then any other."""
    themes = report["weaknesses"] or filter(None, [report["focus"]])
    on_themes = (errors_of(store, pupil, row["name"], slice(0, EXERCISES)) for row in themes)
    in_turn = [mistake for turn in zip_longest(*on_themes) for mistake in turn if mistake]
    chosen: dict[str, Mistake] = {}
    for mistake in in_turn + errors_of(store, pupil, "", slice(0, 4 * EXERCISES)):
        chosen.setdefault(mistake["fen"].rsplit(" ", 2)[0], mistake)
    values = {"player": report["player"], "per_page": EXERCISES_A_PAGE}
    return render("worksheet.html", store, mistakes=list(chosen.values())[:EXERCISES], **values)


def _file_names(pupils: Sequence[Person]) -> list[tuple[str, str]]:
    """Name each pupil's report and worksheet. Names that a file cannot tell apart are numbered."""
    stems: list[str] = []
    for pupil in pupils:
        stem = file_name(pupil.name)
        choices = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
        stems.append(next(choice for choice in choices if choice not in stems))
    return [(f"{stem}-report.html", f"{stem}-worksheet.html") for stem in stems]


def _cells(row: PupilRow) -> tuple[str, ...]:
    peers, scale = row["peers"], SCALE_NAMES.get(row["scale"] or "", "")
    return (
        row["player"],
        f"{row['games']:,}",
        f"{row['rating']} {scale}".strip() if row["rating"] else "",
        "" if row["score"] is None else f"{row['score']:.0%}",
        f"{peers['errors']:,}",
        f"{peers['expected']:,.0f} +/- {peers['margin']:,.0f}",
        "; ".join(theme_named(name).title for name in row["weaknesses"]) or _UNKNOWN,
        theme_named(row["strength"]).title if row["strength"] else _UNKNOWN,
        theme_named(row["focus"]).title if row["focus"] else "",
        _PROGRESS.get(row["change"], _UNKNOWN),
    )


def _csv_rows(table: ClassTable) -> Iterable[Sequence[object]]:
    yield (
        *("player", "games", "rating", "scale", "score", "errors", "expected", "margin"),
        *("weaknesses", "strength", "focus", "change"),
    )
    for row in table["pupils"]:
        peers = row["peers"]
        yield (
            *(row["player"], row["games"], row["rating"], row["scale"], row["score"]),
            *(peers["errors"], peers["expected"], peers["margin"]),
            *("; ".join(row["weaknesses"]), row["strength"], row["focus"], row["change"]),
        )
