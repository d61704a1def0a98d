import json
import os
import subprocess
import sys
from pathlib import Path


def test_damaged_commands_are_never_misread_or_read_out_of_bounds():
    count = os.environ.get("DEEPPURPLE_FUZZ_COUNT", "4000")
    finished = subprocess.run(
        [sys.executable, "-m", "tests.frontends.fuzz_uci", count],
        cwd=Path(__file__).parents[2],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    verdicts = json.loads(finished.stdout)
    for command in ("position", "go", "setoption"):
        assert min(verdicts[command]["accepted"], verdicts[command]["refused"]) > 20
