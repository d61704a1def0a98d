import random
from pathlib import Path

import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"
_SEEDS = random.Random(0)


@pytest.fixture(scope="session")
def shared():
    """Real games, suites and awkward files, kept beside the checkout."""
    if not (SHARED / "data").is_dir():
        pytest.skip("needs the real games and suites in ../shared")
    return SHARED


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """Every test starts from the same seeds, and so do the fixtures that it is the first to use."""
    random.seed(0)  # Keras seeds a new layer's weights from Python's own generator.
    _SEEDS.seed(0)


@pytest.fixture(scope="session", autouse=True)
def _seeded_players():
    """A player without a seed would play another game in every run, so it is given one."""
    default_rng = np.random.default_rng

    def seeded(seed=None):
        return default_rng(_SEEDS.getrandbits(64) if seed is None else seed)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(np.random, "default_rng", seeded)
        yield


@pytest.fixture(scope="session", autouse=True)
def _data_folder(tmp_path_factory):
    """No test, and no process that one starts, touches the user's games or the real chess sites."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DEEPPURPLE_DATA", str(tmp_path_factory.mktemp("data")))
        for site in ("LICHESS", "CHESSCOM"):  # httpx refuses this before it opens a socket.
            patch.setenv(f"DEEPPURPLE_{site}_URL", "unset://")
        yield
