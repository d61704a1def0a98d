import pytest

from deeppurple import Filters, preprocess
from deeppurple.places import SAMPLE_ARCHIVE


@pytest.fixture(scope="session")
def shards(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shards")
    preprocess([SAMPLE_ARCHIVE], folder, filters=Filters(max_games=200), valid_share=0.1)
    return folder
