import json
import os
import subprocess
import sys
from pathlib import Path


def test_damaged_input_is_never_misread_or_read_out_of_bounds():
    count = os.environ.get("DEEPPURPLE_FUZZ_COUNT", "20000")
    finished = subprocess.run(
        [sys.executable, "-m", "tests.corpus.fuzz", count],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    verdicts = json.loads(finished.stdout)
    assert set(verdicts) == {"move", "fen", "line", "pgn"}
    assert all(min(counts["accepted"], counts["refused"]) > 50 for counts in verdicts.values())
