"""A player's report for the terminal."""

import textwrap
from collections.abc import Iterator

from deeppurple.coach.report.peers import ThemeRow
from deeppurple.coach.report.player import Finding, PlayerReport, Strength
from deeppurple.coach.report.tables import ResultsRow
from deeppurple.coach.report.themes import GROUP_TITLES
from deeppurple.text import printable

TITLES = {"colour": "Colour", "opening": "Opening", "phase": "Phase", "clock": "Time left"}
HEADINGS = ("Games", "W/D/L", "Score", "Accuracy", "?!", "?", "??", "Errors")
THEME_HEADINGS = ("You", "Peers", "Cost")
VERDICT_WORDS = {"worse": "worse than peers", "better": "better than peers", "unclear": ""}

_COLUMNS = "{:<38.37}{:>5}{:>13}{:>7}{:>10}{:>6}{:>6}{:>6}{:>8}"
_THEME_COLUMNS = "{:<38.37}{:>5}{:>13}{:>7}  {}"
_WIDTH = 96
_POSITIONS_SHOWN = 3


def report_text(report: PlayerReport) -> str:
    sections = {
        f"{report['player']}: {report['about']}": _wrapped(report["peers"]["text"], ""),
        report["headline"]: list(_findings(report)),
        "Progress": list(_progress(report)),
        "Errors beside your peers. The cost is in points for every 100 games.": list(
            _themes(report["themes"])
        ),
        "Results. Errors are mistakes (?) and blunders (??) in 100 moves.": list(_results(report)),
        "Wrong more than once": [
            f"{position['count']:>5}  {position['mistakes'][0]['label']:<14}{position['fen']}"
            for position in report["repeated"][:_POSITIONS_SHOWN]
        ],
        "The Lichess rating that the moves suggest (right 19 times in 20)": [
            "{phase:>12}  {rating} +/- {margin}  ({moves:,} moves)".format(**row)
            for row in report["suggested"]
        ],
    }
    return "\n\n".join(
        "\n".join(printable(line).rstrip() for line in (title, *lines))
        for title, lines in sections.items()
        if lines or title == report["headline"]
    )


def titled_findings(report: PlayerReport) -> list[tuple[str, Finding | Strength]]:
    """Return what a report opens with. Without a weakness, it offers a theme to practise."""
    findings: list[tuple[str, Finding | Strength]] = [
        (f"Weakness {number}", weakness) for number, weakness in enumerate(report["weaknesses"], 1)
    ]
    if not findings and report["focus"]:
        findings.append(("To practise meanwhile", report["focus"]))
    if report["strength"]:
        findings.append(("Strength (fewer errors than your peers)", report["strength"]))
    return findings


def cells(row: ResultsRow) -> list[str]:
    """Return the cells that go under HEADINGS."""
    return [
        f"{row['games']:,}",
        "{wins}/{draws}/{losses}".format(**row),
        "" if row["score"] is None else f"{row['score']:.0%}",
        "" if row["accuracy"] is None else f"{row['accuracy']:.0f}",
        *(f"{count:,}" for count in (row["inaccuracies"], row["mistakes"], row["blunders"])),
        f"{row['errors_per_100']:.1f}",
    ]


def theme_cells(row: ThemeRow) -> list[str]:
    """Return the cells that go under THEME_HEADINGS."""
    peers = f"{row['expected']:,.0f} +/- {row['margin']:,.0f}"
    return [f"{row['errors']:,}", peers, f"{row['cost']:+.1f}"]


def _findings(report: PlayerReport) -> Iterator[str]:
    for title, finding in titled_findings(report):
        yield f"  {title}: {finding['title']}"
        yield from _wrapped(finding["text"])
        if finding is not report["strength"]:
            yield from _wrapped(finding["advice"])
        for example in finding["examples"][:_POSITIONS_SHOWN]:
            yield f"      {example['label']:<14}{example['fen']}"


def _progress(report: PlayerReport) -> Iterator[str]:
    trend = report["trend"]
    for series in (*trend["ratings"], trend["errors"], *trend["themes"]):
        if series["change"] != "too few" or series is trend["errors"]:
            yield f"  {series['title']}"
            yield from _wrapped(series["text"])
    for drilled in trend["drilled"]:
        yield f"  {drilled['title']}, drilled since {drilled['since']}"
        yield from _wrapped(drilled["text"])


def _themes(themes: list[ThemeRow]) -> Iterator[str]:
    for group, title in GROUP_TITLES.items():
        if rows := [row for row in themes if row["group"] == group]:
            yield _THEME_COLUMNS.format(title, *THEME_HEADINGS, "")
        for row in rows:
            verdict = VERDICT_WORDS[row["verdict"]]
            yield _THEME_COLUMNS.format(f"  {row['title']}", *theme_cells(row), verdict)


def _results(report: PlayerReport) -> Iterator[str]:
    tables = report["tables"] | {"colour": [report["overall"], *report["tables"]["colour"]]}
    for table, rows in tables.items():
        if rows:
            yield _COLUMNS.format(TITLES[table], *HEADINGS)
        yield from (_COLUMNS.format(f"  {row['name']}", *cells(row)) for row in rows)


def _wrapped(text: str, indent: str = "    ") -> list[str]:
    return textwrap.wrap(text, _WIDTH, initial_indent=indent, subsequent_indent=indent)
