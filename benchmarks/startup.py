"""Warm seconds to `--help`, to `play`'s first prompt and to `uciok`, beside bare Python; and
seconds to `readyok` with an empty kernel cache.

python -m benchmarks.startup
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time

REPEATS, COLD_REPEATS, MOST_COLD_SECONDS = 7, 3, 20
DEEPPURPLE = [sys.executable, "-m", "deeppurple"]
TRIALS = {  # The command, its input, and the most seconds allowed.
    "python": ([sys.executable, "-c", "pass"], b"", 1.0),
    "--help": ([*DEEPPURPLE, "--help"], b"", 0.3),
    "play": ([*DEEPPURPLE, "play"], b"", 1.5),  # End of input leaves at the first prompt.
    "uci": ([*DEEPPURPLE, "uci"], b"uci\nquit\n", 1.0),
}


def seconds(command: list[str], typed: bytes, folder: str, **variables: str) -> float:
    began, env = time.perf_counter(), os.environ | variables
    subprocess.run(command, input=typed, cwd=folder, env=env, capture_output=True, check=True)
    return time.perf_counter() - began


def cold_seconds() -> float:
    with tempfile.TemporaryDirectory() as empty:
        return seconds([*DEEPPURPLE, "uci"], b"uci\nisready\nquit\n", empty, DEEPPURPLE_CACHE=empty)


def is_slow(name: str, times: list[float], allowed: float) -> bool:
    print(f"{name:14}{statistics.mean(times):.3f} +/- {statistics.stdev(times):.3f} s")
    return statistics.mean(times) > allowed


if __name__ == "__main__":
    missed = []
    with tempfile.TemporaryDirectory() as empty:
        for name, (command, typed, allowed) in TRIALS.items():
            times = [seconds(command, typed, empty) for _ in range(REPEATS + 1)][1:]
            missed += [name] * is_slow(name, times, allowed)
    times = [cold_seconds() for _ in range(COLD_REPEATS)]
    missed += ["cold isready"] * is_slow("cold isready", times, MOST_COLD_SECONDS)
    sys.exit(f"too slow: {', '.join(missed)}" if missed else 0)
