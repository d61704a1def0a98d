import random
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Real games, suites and awkward files, kept beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real games and suites in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def repeatable():
    """Keras seeds a new layer's weights from Python's own generator."""
    random.seed(0)


@pytest.fixture(scope="session", autouse=True)
def _data_folder(tmp_path_factory):
    """No test, and no process that one starts, touches the user's games or the real chess sites."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEEPPURPLE_DATA", str(tmp_path_factory.mktemp("data")))
        for site in ("LICHESS", "CHESSCOM"):  # httpx refuses this before it opens a socket.
            patch.setenv(f"DEEPPURPLE_{site}_URL", "unset://")
        yield
