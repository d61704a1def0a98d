import pytest

from deeppurple.engine.human.model import HumanModel


@pytest.fixture(scope="session")
def human():
    return HumanModel()
