"""The command line. Each command has a thin module, which imports what is heavy only when run."""

import atexit
import errno
import gc
import importlib
import io
import logging
import os
import sys

import click
import colorama

from deeppurple import __version__
from deeppurple.errors import DeepPurpleError
from deeppurple.places import cache_folder

COMMANDS = (
    "train",
    "preprocess",
    "fit",
    "evaluate",
    "predict",
    "play",
    "uci",
    "serve",
    "gui-server",
    "analyse",
    "review",
    "download",
    "match",
    "puzzles",
    "bench",
    "compile",
    "tune",
    "book",
    "improve",
    "pack",
    "plot",
    "selfplay",
    "quoridor",
)
INTERRUPTED = 130
_FOR_TRAINING = ("h5py", "onnxruntime")  # training/core/backend.py checks for TensorFlow.


class _Commands(click.Group):
    """Finds `deeppurple some-name` as the `command` of cli/some_name.py."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        if name not in COMMANDS:
            return None
        return importlib.import_module(f"deeppurple.cli.{name.replace('-', '_')}").command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="deeppurple")
def deeppurple() -> None:
    """Turn PGN archives into a chess engine on an ordinary CPU.

    \b
    Example:
      deeppurple preprocess kingbase/*.pgn
      deeppurple fit policy
      deeppurple fit value
      deeppurple play
    """
    # Matplotlib, which Keras imports too, would keep its list of fonts in the user's home.
    os.environ.setdefault("MPLCONFIGDIR", str(cache_folder() / "matplotlib"))


def main(arguments: list[str] | None = None) -> None:
    """Run a command. An error that the user can put right is printed as one line on stderr."""
    atexit.register(gc.freeze)  # Collecting numba's objects at exit would only take time.
    _prepare_output()
    notices = logging.getLogger("deeppurple")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    notices.propagate = False
    try:
        sys.exit(deeppurple.main(arguments, "deeppurple", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as request:
        click.echo(request.format_message())
    except click.ClickException as error:
        _fail(error.format_message(), error.exit_code)
    except (click.Abort, KeyboardInterrupt):
        _fail("interrupted", INTERRUPTED)
    except DeepPurpleError as error:
        _fail(str(error))
    except ModuleNotFoundError as error:  # Playing installs even where training cannot.
        if (name := str(error.name).partition(".")[0]) not in _FOR_TRAINING:
            raise
        _fail(
            f"training needs {name}, which is not installed: pip install '.[train]'. If pip "
            "finds none for this computer and Python, train on another; the nets will play here"
        )
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else str(error)
        if error.errno in (errno.EFBIG, errno.ENOSPC):  # Our own files' errors name them.
            _fail(f"{error.filename or 'standard output'}: cannot write: {cause}")
        _fail(f"{error.filename}: {cause}" if error.filename else cause)


def _prepare_output() -> None:
    """Make sure that any name can be printed, and that Windows' classic console shows colours."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Windows gives a file or a pipe its legacy code page, which lacks most names' letters.
            is_legacy = stream.encoding.startswith("cp") and not stream.isatty()
            stream.reconfigure(encoding="utf-8" if is_legacy else None, errors="backslashreplace")
    colorama.just_fix_windows_console()


def _fail(message: str, status: int = 1) -> None:
    line = " ".join(message.split())
    click.echo("error: " + "".join(c if c.isprintable() else "?" for c in line), err=True)
    sys.exit(status)
