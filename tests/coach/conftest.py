import shutil

import pytest

from deeppurple.coach.review.reviewer import shipped_reviewer
from deeppurple.coach.store.database import DATA_VARIABLE, Store
from deeppurple.coach.store.profiles import person_named
from deeppurple.coach.store.reviews import review_games
from tests.coach.games import ANN, ANNS_GAMES, imported


@pytest.fixture(scope="session")
def reviewer():
    return shipped_reviewer()


@pytest.fixture
def store(tmp_path, monkeypatch):
    """Empty, and the one that commands use."""
    monkeypatch.setenv(DATA_VARIABLE, str(tmp_path / "data"))
    return Store()


@pytest.fixture(scope="session")
def _reviewed(tmp_path_factory):
    store = Store(tmp_path_factory.mktemp("coach"))
    list(review_games(store, imported(store, ANNS_GAMES).games, workers=1))
    return store


@pytest.fixture
def ann(store, _reviewed):
    """Fills `store` with her reviewed games."""
    shutil.copytree(_reviewed.path.parent, store.path.parent)
    return person_named(store, ANN)
