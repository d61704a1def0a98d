"""Warm seconds to `--help`, to `play`'s first prompt and to `uciok`, beside bare Python.

python -m benchmarks.startup
"""

import statistics
import subprocess
import sys
import tempfile
import time

REPEATS = 7
DEEPPURPLE = [sys.executable, "-m", "deeppurple"]
TRIALS = {  # The command, its input, and the most seconds allowed.
    "python": ([sys.executable, "-c", "pass"], b"", 1.0),
    "--help": ([*DEEPPURPLE, "--help"], b"", 0.3),
    "play": ([*DEEPPURPLE, "play"], b"", 2.0),  # End of input leaves at the first prompt.
    "uci": ([*DEEPPURPLE, "uci"], b"uci\nquit\n", 1.0),
}


def seconds(command: list[str], typed: bytes, folder: str) -> float:
    began = time.perf_counter()
    subprocess.run(command, input=typed, cwd=folder, capture_output=True, check=True)
    return time.perf_counter() - began


if __name__ == "__main__":
    missed = []
    with tempfile.TemporaryDirectory() as empty:
        for name, (command, typed, allowed) in TRIALS.items():
            times = [seconds(command, typed, empty) for _ in range(REPEATS + 1)][1:]
            print(f"{name:8}{statistics.mean(times):.3f} +/- {statistics.stdev(times):.3f} s")
            missed += [name] * (statistics.mean(times) > allowed)
    sys.exit(f"too slow: {', '.join(missed)}" if missed else 0)
