"""What a diagram or a chart shows. The saved report and the Coach page both draw from this."""

import calendar
from collections.abc import Sequence
from typing import TypedDict

import chess

from deeppurple.coach.report.escapes import Escape
from deeppurple.coach.report.trend import MonthlySeries, MonthPoint
from deeppurple.coach.review.records import Mistake, moves_of, numbered

LINE_STEPS = 10  # A diagram shows at most this many plies of each of its two lines.
MOST_STEPS = 1 + 2 * LINE_STEPS
CHART_MONTHS = 36  # A chart shows the latest months in which there were games.
_TICK_STEPS = (0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500, 1000)
_MOST_TICKS = 5


class DiagramStep(TypedDict):
    label: str  # The move that led here, as it is written in its line.
    move: str | None
    fen: str
    check: str | None  # The square of a king that is in check.
    status: str  # Such as "White to move".


class DiagramLine(TypedDict):
    title: str
    kind: str  # Either "good" or "bad", which is the colour of its arrow.
    steps: list[DiagramStep]


class Diagram(TypedDict):
    start: DiagramStep
    lines: list[DiagramLine]
    found: str  # A sentence that says how many peers avoid the mistake.


class ChartPoint(TypedDict):
    """A month. Places are percentages of the plot, from its top left corner."""

    x: float
    y: float
    top: float
    bottom: float
    peers: float | None
    month: str
    text: str


class Chart(TypedDict):
    unit: str
    ticks: list[tuple[float, str]]  # The labels up its side, each with its place.
    months: list[tuple[float, str]]  # The labels along its foot.
    points: list[ChartPoint]


def diagram_of(shown: Mistake | Escape) -> Diagram:
    """Return a mistake's position with its refutation and its better line, or an escape's."""
    fen = shown["fen"]
    start = step_at(chess.Board(fen), shown["last_move"], "Start")
    if "better" not in shown:
        line = line_from(fen, shown["moves"], "Played", "good")
        return {"start": start, "lines": [line], "found": ""}
    return {
        "start": start,
        "lines": [
            line_from(fen, [shown["move"], *shown["refutation"]["moves"]], "Played", "bad"),
            line_from(fen, shown["better"]["moves"], "Better", "good"),
        ],
        "found": f"{shown['found']:.0%} of players rated {shown['rating']} find a good move.",
    }


def line_from(fen: str, moves: Sequence[str], title: str, kind: str) -> DiagramLine:
    board, steps = chess.Board(fen), list[DiagramStep]()
    for move in moves_of(moves[:LINE_STEPS]):
        label = numbered(board, move) if board.turn or not steps else board.san(move)
        board.push(move)
        steps.append(step_at(board, move.uci(), label))
    return {"title": title, "kind": kind, "steps": steps}


def step_at(board: chess.Board, move: str | None, label: str) -> DiagramStep:
    side, king = chess.COLOR_NAMES[board.turn].capitalize(), board.king(board.turn)
    check = chess.square_name(king) if king is not None and board.is_check() else None
    if any(board.generate_legal_moves()):
        status = f"{side} to move, in check" if check else f"{side} to move"
    else:
        status = f"{side} is checkmated" if check else "Stalemate"
    return {"label": label, "move": move, "fen": board.fen(), "check": check, "status": status}


def chart_of(series: MonthlySeries) -> Chart | None:
    """Lay out a series, with the months spaced by the calendar. Errors are drawn from zero."""
    if not (months := series["months"][-CHART_MONTHS:]):
        return None
    is_errors = "peers" in months[0]
    low = 0 if is_errors else min(month["value"] - month["margin"] for month in months)
    high = max(max(month["value"] + month["margin"], month.get("peers", 0)) for month in months)
    step = next((size for size in _TICK_STEPS if high - low < size * (_MOST_TICKS - 1)), high)
    ticks = [step * number for number in range(int(low // step), int(high // step) + 2)]
    times = [12 * int(month["month"][:4]) + int(month["month"][5:]) for month in months]

    def height(value: float) -> float:
        return round(100 * (ticks[-1] - max(value, ticks[0])) / (ticks[-1] - ticks[0]), 1)

    points: list[ChartPoint] = [
        {
            "x": round(100 * (time - times[0] + 0.5) / (times[-1] - times[0] + 1), 1),
            "y": height(month["value"]),
            "top": height(month["value"] + month["margin"]),
            "bottom": height(month["value"] - month["margin"]),
            "peers": height(month["peers"]) if is_errors else None,
            "month": f"{calendar.month_abbr[int(month['month'][5:])]} {month['month'][:4]}",
            "text": _point_text(month),
        }
        for time, month in zip(times, months, strict=True)
    ]
    ends = [points[0], points[-1]] if len(points) > 1 else points
    return {
        "unit": "Errors in a game" if is_errors else "Rating",
        "ticks": [(height(tick), f"{tick:g}") for tick in ticks],
        "months": [(point["x"], point["month"]) for point in ends],
        "points": points,
    }


def _point_text(month: MonthPoint) -> str:
    games = f"{month['games']:,} game{'s' * (month['games'] > 1)}"
    peers = f"; your peers {month['peers']:g}" if "peers" in month else ""
    return f"{month['value']:g} ± {month['margin']:g} in {games}{peers}"
