"""PGN to shards: speed beside two peers, scaling to two cores, and memory at ten times the input.

    python benchmarks/preprocess.py FILES... [--json]
    python benchmarks/preprocess.py FILES... --baseline CHECKOUT [--flags="--min-elo 2400"]

The second form compares CPU time with another checkout, and checks that the lines are the same.

Every figure is from a whole process, start-up included, and rates are by CPU time. It needs Linux,
to pin cores. The shards take about nine times the PGN's size in the temporary folder.
"""

import argparse
import hashlib
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

DEEPPURPLE = [sys.executable, "-m", "deeppurple", "preprocess"]

PYTHON_CHESS_SCRIPT = """
import sys, chess.pgn
with open(sys.argv[1], errors="replace") as games, open(sys.argv[2], "w") as lines:
    while (game := chess.pgn.read_game(games)) is not None:
        board = game.board()
        for move in game.mainline_moves():
            lines.write(f"{board.fen()}:{move.uci()}:{game.headers['Result']}\\n")
            board.push(move)
"""

# Joins the inputs into one plain file, in a child: the peak memory that the kernel reports
# for a process is at least that of its parent, so this one must stay small.
UNPACK_SCRIPT = """
import sys
from deeppurple.corpus.io.archives import find_archives, texts
with open(sys.argv[1], "wb") as out:
    for text in texts(find_archives(sys.argv[2:])):
        out.writelines(text.blocks)
        out.write(b"\\n")
"""


class Run(NamedTuple):
    seconds: float
    megabytes: float
    cpu_seconds: float


def measure(
    command: list[str | Path], cores: int, stderr: int | None = None, cwd: Path | None = None
) -> Run:
    allowed = sorted(os.sched_getaffinity(0))[:cores]
    started = time.perf_counter()
    process = subprocess.Popen(
        command,
        stdout=subprocess.DEVNULL,
        stderr=stderr,
        cwd=cwd,
        preexec_fn=lambda: os.sched_setaffinity(0, allowed),
    )
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{command[0]} failed")
    return Run(
        time.perf_counter() - started, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime
    )


def ours(source: Path, cores: int, repeats: int, *flags: str) -> tuple[Run, int]:
    """Return the best of some runs, and the positions written."""
    out, runs = source.with_name("shards"), []
    for _ in range(repeats):
        shutil.rmtree(out, ignore_errors=True)
        runs.append(measure([*DEEPPURPLE, source, "--out", out, *flags], cores))
    return min(runs), json.loads((out / "manifest.json").read_bytes())["positions"]


def excerpt(source: Path, name: str, size: int) -> Path:
    """Copy the games that start in the first `size` bytes."""
    with source.open("rb") as lines, source.with_name(name).open("wb") as out:
        for line in lines:
            if line.startswith(b"[Event ") and out.tell() >= size:
                break
            out.write(line)
    return source.with_name(name)


def python_chess_rate(source: Path) -> float:
    """Return the plain script's positions a second. It must write the very lines that we do."""
    theirs = source.with_name("lines.txt")
    run = measure([sys.executable, "-c", PYTHON_CHESS_SCRIPT, source, theirs], 1)
    _, positions = ours(source, 1, 1, "--valid-share", "0")
    if theirs.read_bytes() != source.with_name("shards").joinpath("train-00000.txt").read_bytes():
        sys.exit("python-chess wrote other lines: benchmark on clean PGN")
    return positions / run.cpu_seconds


def pgn_extract_rate(source: Path, positions: int) -> float | None:
    if not (program := shutil.which("pgn-extract") or shutil.which("/usr/games/pgn-extract")):
        return None
    flags = ["-s", "-Wepd", "-o", source.with_name("positions.epd")]
    return positions / measure([program, *flags, source], 1, subprocess.DEVNULL).cpu_seconds


def benchmark(files: list[str], folder: Path, repeats: int, script_bytes: int) -> dict:
    whole = folder / "whole.pgn"
    subprocess.run([sys.executable, "-c", UNPACK_SCRIPT, whole, *files], check=True)
    tenth = excerpt(whole, "tenth.pgn", whole.stat().st_size // 10)
    ours(excerpt(whole, "warm-up.pgn", 10_000), 1, 1)  # Compiles, the first time.
    small, small_positions = ours(tenth, 1, repeats)
    one_core, positions = ours(whole, 1, repeats)
    two_cores, _ = ours(whole, 2, repeats)
    extract = pgn_extract_rate(tenth, small_positions)
    script = python_chess_rate(excerpt(whole, "script.pgn", script_bytes))
    rate, has_two_cores = positions / one_core.cpu_seconds, len(os.sched_getaffinity(0)) > 1
    return {
        "positions": positions,
        "positions_per_second": rate,
        "python_chess_per_second": script,
        "pgn_extract_per_second": extract,
        "times_python_chess": rate / script,
        "times_pgn_extract": extract and rate / extract,
        "speed_up_on_two_cores": one_core.seconds / two_cores.seconds if has_two_cores else None,
        "seconds_for_a_tenth": small.seconds,
        "seconds_for_all": one_core.seconds,
        "megabytes_for_a_tenth": small.megabytes,
        "megabytes_for_all": one_core.megabytes,
        "megabytes_on_two_cores": two_cores.megabytes,
    }


def compare(files: list[str], folder: Path, repeats: int, baseline: Path, flags: str) -> dict:
    """Run the two checkouts in turn. `python -m` takes the package from the current folder."""
    out, trees = folder / "shards", {"baseline": baseline, "our": Path(__file__).parents[1]}
    command = [*DEEPPURPLE, *(Path(file).resolve() for file in files), "--out", out, *flags.split()]
    seconds, digests = {name: [] for name in trees}, set()
    for tree in trees.values():
        measure([*command, "--max-games", "1"], 1, cwd=tree)  # This compiles, the first time.
        shutil.rmtree(out)
    for name, tree in [*trees.items()] * repeats:
        seconds[name].append(measure(command, 1, cwd=tree).cpu_seconds)
        positions = json.loads((out / "manifest.json").read_bytes())["positions"]
        shards = sorted(out.glob("*.txt*"))
        digests.add(tuple(hashlib.sha256(path.read_bytes()).digest() for path in shards))
        shutil.rmtree(out)
    if len(digests) > 1:
        sys.exit("the two checkouts wrote different lines")
    ratios = [theirs / mine for theirs, mine in zip(*seconds.values(), strict=True)]
    return {
        "positions": positions,
        **{f"{name}_cpu_seconds": statistics.mean(runs) for name, runs in seconds.items()},
        "times_as_fast": statistics.mean(ratios),
        "standard_error": statistics.stdev(ratios) / repeats**0.5 if repeats > 1 else None,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", help="clean PGN; 100 MB or more hides start-up")
    parser.add_argument("--repeats", type=int, default=2)
    parser.add_argument("--script-bytes", type=int, default=500_000, help="PGN for python-chess")
    parser.add_argument("--baseline", type=Path, help="another checkout to compare with")
    parser.add_argument("--flags", default="", help="more flags for both, with --baseline")
    parser.add_argument("--json", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        shared = options.files, Path(folder), options.repeats
        if options.baseline:
            figures = compare(*shared, options.baseline, options.flags)
        else:
            figures = benchmark(*shared, options.script_bytes)
    if options.json:
        print(json.dumps(figures))
        return
    for name, figure in figures.items():
        shown = "not measured" if figure is None else f"{figure:,.{0 if figure > 99 else 2}f}"
        print(f"{name.replace('_', ' '):26} {shown:>12}")


if __name__ == "__main__":
    main()
