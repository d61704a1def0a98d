"""Run DeepPurple from a fresh checkout with nothing but Python: this sets up .venv first.

python start.py train    any deeppurple command, with its flags
python start.py test     the tests
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install the checkout into .venv, unless this setup.cfg has been installed already."""
    digest = hashlib.sha256((ROOT / "setup.cfg").read_bytes() + extras.encode()).hexdigest()
    stamp = VENV / f"installed-{digest[:12]}"
    if stamp.exists():
        return
    print("Installing into .venv; later runs skip this.", file=sys.stderr)
    venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
    pip = [str(PYTHON), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "--editable", f".{extras}"], cwd=ROOT, stdout=sys.stderr):
        sys.exit("error: pip could not install DeepPurple; its message is above")
    stamp.touch()


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("error: DeepPurple needs Python 3.11 or newer")
    if arguments[:1] == ["test"]:
        install("[test]")
        return run(["pytest", "--numprocesses=auto", "--maxprocesses=4", *arguments[1:]], ROOT)
    install("")
    return run(["deeppurple", *arguments], Path.cwd())


def run(command: list[str], folder: Path) -> int:
    child = subprocess.Popen([str(PYTHON), "-m", *command], cwd=folder)
    while True:
        try:
            return child.wait()
        except KeyboardInterrupt:
            continue  # The child has had the Ctrl-C too, and may be saving a checkpoint.


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
