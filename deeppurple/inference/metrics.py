"""Reading the log that a training run keeps beside its model."""

import json
import logging
import sys
from pathlib import Path
from typing import Any, NamedTuple

from deeppurple.errors import DataError
from deeppurple.files import MAX_JSON_BYTES, check_format, read_bytes
from deeppurple.inference.card import METRICS
from deeppurple.text import decode

METRICS_FORMAT = 1

Row = dict[str, float]

_log = logging.getLogger(__name__)


class Log(NamedTuple):
    rows: list[Row]
    not_finite: dict[str, list[int]]  # For a key, the rows in which it was NaN, infinite or null.
    cut_short: bool  # The last line was half written, and is left out.


def read_metrics(folder: str | Path) -> list[Row]:
    """Return the rows of the metrics.jsonl in `folder`, or of such a file, oldest first.

    A value that is not a finite number is left out of its row, and a half-written last line is
    left out too. Each gets a warning.
    """
    rows, not_finite, cut_short = read_log(folder)
    if cut_short:
        _log.warning(f"{folder}: the log's last line is half written, and is left out")
    for name, places in not_finite.items():
        _log.warning(f"{folder}: {name!r} is not finite in {len(places)} of {len(rows)} rows")
    return rows


def read_log(folder: str | Path) -> Log:
    """Return the same rows as `read_metrics`, with a note of what was left out of them."""
    path = Path(folder) if Path(folder).is_file() else Path(folder) / METRICS
    lines = decode(read_bytes(path, MAX_JSON_BYTES)).rstrip("\0 \r\n").splitlines()
    cut_short = bool(lines) and lines[-1].startswith("{") and _parsed(lines[-1]) is None
    whole = enumerate(lines[:-1] if cut_short else lines, 1)
    log = Log([], {}, cut_short)
    for row in (_row(path, number, line) for number, line in whole if line.strip()):
        for name in [name for name in row if not _is_finite(row[name])]:
            log.not_finite.setdefault(name, []).append(len(log.rows))
            del row[name]
        log.rows.append(row)
    return log


def _parsed(line: str) -> Any:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


def _row(path: Path, number: int, line: str) -> Row:
    row = _parsed(line)
    if not isinstance(row, dict):
        raise DataError(f"{path}, line {number}: not a JSON object")
    check_format(path, row.pop("format", None), METRICS_FORMAT)
    for name, value in row.items():
        if not isinstance(value, int | float | None):
            raise DataError(f"{path}, line {number}: {name[:40]!r} is not a number")
    return row


def _is_finite(value: float | None) -> bool:
    return value is not None and abs(value) <= sys.float_info.max
