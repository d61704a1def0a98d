import pytest

from deeppurple import Filters, fit, preprocess
from deeppurple.places import SAMPLE_ARCHIVE


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    preprocess([SAMPLE_ARCHIVE], folder, filters=Filters(max_games=200), valid_share=0.1)
    return folder


@pytest.fixture(scope="session")
def few_shards(tmp_path_factory):
    """For tests in which the net need not learn. Scoring and calibrating on them is quick."""
    folder = tmp_path_factory.mktemp("few")
    preprocess([SAMPLE_ARCHIVE], folder, filters=Filters(max_games=6), valid_share=0)
    return folder


@pytest.fixture(scope="session")
def trained(shards, tmp_path_factory):
    """The folder of a small policy net. Tests share it, so copy it before changing it."""
    out = tmp_path_factory.mktemp("model") / "policy"
    fit("policy", data=shards, out=out, epochs=2, preset="small")
    return out
