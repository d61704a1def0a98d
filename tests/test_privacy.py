"""No dependency reports on the user, or leaves files outside our own folders."""

import os
import subprocess
import sys

from deeppurple.places import SAMPLE_ARCHIVE, cache_folder

# Python's audit hook sees every socket that Python code opens. ONNX Runtime's own telemetry is
# native code, and shows as the files that it keeps.
PROGRAM = """
import sys

def refuse_the_network(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto"):
        print("network:", event, arguments)
        raise PermissionError(event)

sys.addaudithook(refuse_the_network)
from deeppurple.cli import deeppurple

for command in sys.argv[2:]:
    words = [sys.argv[1] if word == "SAMPLE" else word for word in command.split()]
    deeppurple.main(words, standalone_mode=False)
"""
COMMANDS = [
    "preprocess SAMPLE --max-games 20",
    "fit value --epochs 0.1 --width 8 --depth 1",
    "plot runs/value --out runs/curves.png",
    "play --simulations 5 --colour black",
]


def test_a_run_writes_only_in_our_own_folders_and_opens_no_connection(tmp_path):
    home, work = tmp_path / "home", tmp_path / "work"
    for folder in (home, work):
        folder.mkdir()
    settings = ("XDG_", "ORT_", "KERAS_HOME", "MPL")
    environment = {key: text for key, text in os.environ.items() if not key.startswith(settings)}
    environment |= dict.fromkeys(("HOME", "USERPROFILE", "TMPDIR"), str(home))
    environment["DEEPPURPLE_CACHE"] = str(cache_folder())
    command = [sys.executable, "-c", PROGRAM, SAMPLE_ARCHIVE, *COMMANDS]
    finished = subprocess.run(
        command, cwd=work, env=environment, input="quit\n", capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    assert "network:" not in finished.stdout
    assert [str(path) for path in home.rglob("*") if path.is_file()] == []
    assert [path.name for path in work.iterdir()] == ["runs"]
