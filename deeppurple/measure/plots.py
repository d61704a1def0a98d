"""The curves of training runs: a row of panels for each kind of net, a colour for each run."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Final, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter, MaxNLocator

from deeppurple.errors import DataError
from deeppurple.files import atomic
from deeppurple.inference.card import CARD, METRICS, open_card
from deeppurple.inference.metrics import Row, read_log
from deeppurple.inference.stages import selfplay_log
from deeppurple.places import SHIPPED_MODELS

PICTURE_SUFFIXES = (".png", ".svg")

# People with any common colour blindness can tell these apart.
_COLOURS = ("#5b2a86", "#e69f00", "#009e73", "#56b4e9", "#d55e00", "#cc79a7", "#0072b2", "#555555")
_STYLES: Final = ("-", "--", ":")
_PANEL_INCHES = 4.6, 3.0
_MOST_MARKERS = 25
# For each key that can be the x axis: the axis label, and what to divide its values by.
_AXES = {
    "positions": ("positions", 1),
    "games": ("self-play games", 1),
    "cpu_seconds": ("CPU minutes", 60),
}


class Panel(NamedTuple):
    title: str
    curves: dict[str, str]  # The log's keys, with their names in the legend.
    is_share: bool = False
    along: str = "positions"  # One of _AXES.


class RunLog(NamedTuple):
    run: str
    kind: str  # The kind of a chess net, or the name of a self-play game.
    rows: list[Row]
    not_finite: dict[str, list[int]]


_LOSS = Panel("loss", {"valid_loss": "validation", "loss": "training"})
_HITS = {"valid_accuracy": "validation", "accuracy": "training"}
_PANELS = {
    "policy": (_LOSS, Panel("moves predicted", _HITS, is_share=True)),
    "value": (_LOSS, Panel("results predicted", _HITS, is_share=True)),
    "tactician": (_LOSS, Panel("moves ranked above negative samples", _HITS, is_share=True)),
    "net": (_LOSS, Panel("accuracy", _HITS, is_share=True)),  # A fit that has no card yet.
}
_WINS = {
    "mcts_vs_greedy": "search against greedy",
    "net_vs_greedy": "net alone against greedy",
    "mcts_vs_net": "search against net alone",
}
_SELF_PLAY = (
    Panel("loss", {"policy_loss": "policy", "value_loss": "value"}, along="games"),
    Panel("games won", _WINS, is_share=True, along="games"),
    Panel("Elo of the net alone, from the first", {"elo": ""}, along="cpu_seconds"),
    Panel("cross-entropy with greedy's moves", {"greedy_cross_entropy": ""}, along="games"),
    Panel("plies in a self-play game", {"game_plies": ""}, along="games"),
    Panel("self-play games drawn", {"draws": ""}, is_share=True, along="games"),
)

_log = logging.getLogger(__name__)


def plot_runs(*runs: str | Path) -> Figure:
    """Draw the curves of runs. Each is a shipped name, a net's folder, or a folder of those."""
    names = list(dict.fromkeys(map(str, runs)))
    if not 1 <= len(names) <= len(_COLOURS):
        raise DataError(f"a plot takes from 1 to {len(_COLOURS)} runs, not {len(names)}")
    logs = [log for run in dict.fromkeys(runs) for log in _logs_of(run)]
    colours = dict(zip(dict.fromkeys(log.run for log in logs), _COLOURS, strict=False))
    if any(log.run not in colours for log in logs):
        raise DataError(f"{', '.join(names)}: over {len(_COLOURS)} runs; name some of them")
    kinds = {log.kind for log in logs}
    ordered = [kind for kind in _PANELS if kind in kinds] + sorted(kinds - set(_PANELS))
    panels = [(kind, panel) for kind in ordered for panel in _PANELS.get(kind, _SELF_PLAY)]
    rows, (width, height) = len(panels) // 2, _PANEL_INCHES
    figure = Figure((2 * width, rows * height + 0.4), layout="constrained")
    for axes, (kind, panel) in zip(
        figure.subplots(rows, 2, squeeze=False).flat, panels, strict=True
    ):
        _draw(axes, kind, panel, [log for log in logs if log.kind == kind], colours)
    keys = [Line2D([], [], color=colour, linewidth=3) for colour in colours.values()]
    labels = [name.replace("$", r"\$") for name in colours]  # A $ would begin a formula.
    columns = max(1, 100 // (max(map(len, labels)) + 8))
    figure.legend(keys, labels, loc="outside upper center", ncols=columns, frameon=False)
    return figure


def save_picture(figure: Figure, path: Path) -> None:
    if path.suffix.lower() not in PICTURE_SUFFIXES:
        raise DataError(f"{path}: a picture's name ends in {' or '.join(PICTURE_SUFFIXES)}")
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic(path) as scratch:
        figure.savefig(scratch, dpi=120)


def _logs_of(run: str | Path) -> list[RunLog]:
    is_shipped = isinstance(run, str) and run.isalnum() and (SHIPPED_MODELS / run).is_dir()
    place = SHIPPED_MODELS / run if is_shipped else Path(run).expanduser()
    if not place.exists():
        shipped = sorted({path.name for path in SHIPPED_MODELS.glob("[a-z]*") if path.is_dir()})
        raise DataError(f"{run}: no such folder; the shipped models are {', '.join(shipped)}")
    own = place if place.is_file() else place / METRICS
    paths = [own] if own.is_file() else sorted(place.glob(f"*/{METRICS}"))
    if not paths:
        raise DataError(f"{run}: holds no {METRICS}; a fit writes one within a minute or so")
    logs = []
    for path in paths:
        rows, not_finite, cut_short = read_log(path)
        if not rows:
            raise DataError(f"{path}: is empty")
        if cut_short:
            _log.warning(f"{path}: the last line is half written, and is not drawn")
        kind = _kind_of(path.parent, rows)
        if kind not in _PANELS and path != place:
            rows, not_finite, _ = selfplay_log(path.parent)
        keys = {key for panel in _PANELS.get(kind, _SELF_PLAY) for key in panel.curves}
        if not keys & set(not_finite).union(*rows):
            raise DataError(f"{path}: holds no loss or accuracy")
        is_plain = path == own or path.parent.name == kind
        name = str(run if is_plain else Path(run) / path.parent.name)
        logs.append(RunLog(name, kind, rows, not_finite))
    return logs


def _kind_of(folder: Path, rows: list[Row]) -> str:
    card = open_card(folder) if (folder / CARD).is_file() else None
    if "generation" in rows[0]:
        game = card["game"] if card else folder.resolve().name
        return game if game.isalnum() and game not in _PANELS else "self-play"
    kind = card["kind"] if card else folder.resolve().name
    return kind if kind in _PANELS else "net"


def _draw(
    axes: Axes, kind: str, panel: Panel, logs: Sequence[RunLog], colours: dict[str, str]
) -> None:
    along, (label, unit), gaps = panel.along, _AXES[panel.along], 0
    for log in logs:
        for key, style in zip(panel.curves, _STYLES, strict=False):
            if rows := [row for row in log.rows if key in row and along in row]:
                marker = "." if len(rows) <= _MOST_MARKERS else ""
                xs, ys = [row[along] / unit for row in rows], [row[key] for row in rows]
                axes.plot(xs, ys, linestyle=style, marker=marker, color=colours[log.run])
            if xs := [log.rows[at].get(along, 0) / unit for at in log.not_finite.get(key, ())]:
                top, gaps = axes.get_xaxis_transform(), gaps + len(xs)
                axes.scatter(xs, [0.97] * len(xs), c=colours[log.run], marker="x", transform=top)
                axes.update_datalim([(xs[-1], 0)], updatey=False)
                axes.autoscale(axis="x")
    if len(panel.curves) > 1:
        keys = [Line2D([], [], color="0.3", linestyle=style) for style in _STYLES]
        axes.legend(keys[: len(panel.curves)], panel.curves.values(), frameon=False, fontsize=9)
    axes.set_title(f"{kind.capitalize()}: {panel.title}", loc="left", fontsize=11)
    axes.set_xlabel(f"{label}; a cross marks a NaN or an infinity" if gaps else label)
    axes.set_xlim(left=0)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.xaxis.set_major_formatter(EngFormatter(sep="") if unit == 1 else "{x:g}")
    if panel.is_share:
        axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92")
