import itertools
from collections import Counter

import h5py
import numpy as np
import pytest

from deeppurple import Board2Array, DataError, preprocess
from deeppurple.corpus.dataset.batches import TD_PLIES, drawn_games, sample, shuffled
from deeppurple.corpus.dataset.cache import CACHE_NAME, open_cache
from deeppurple.corpus.dataset.examples import coming_moves, policy_examples, value_examples
from deeppurple.corpus.dataset.records import (
    COMING_PLIES,
    TEACHES_MOVE,
    TEACHES_RESULT,
    starts_game,
)
from tests.pgn_support import pgn, seeded
from tests.support import board_after, boards_along, random_game

RESULTS = ("1-0", "0-1", "1/2-1/2", "*")
GAMES = [random_game(seed, 120) for seed in range(48)]


def write_shard(path, games):
    lines = [
        f"{board.fen()}:{move.uci()}:{RESULTS[number % 4]}\n"
        for number, game in enumerate(games)
        for board, move in zip(boards_along(game), game.move_stack, strict=False)
    ]
    path.write_text("".join(lines))
    return len(lines)


@pytest.fixture
def shards(tmp_path):
    write_shard(tmp_path / "train-00000.txt", GAMES[4:])
    write_shard(tmp_path / "valid-00000.txt", GAMES[:4])
    return tmp_path


def test_records_give_back_the_planes_moves_and_results_of_their_games(shards):
    with open_cache(shards) as splits:
        records = splits["valid"].chunk(0)
    encoder = Board2Array()
    policy, value = policy_examples(encoder, records), value_examples(encoder, records)
    plies = [
        (board, move, RESULTS[number])
        for number, game in enumerate(GAMES[:4])
        for board, move in zip(boards_along(game), game.move_stack, strict=False)
    ]
    assert (policy["planes"] == encoder.batch(board for board, _, _ in plies)).all()
    assert starts_game(records).sum() == 4
    for row, (board, move, result) in enumerate(plies):
        legal = sorted({encoder.policy_index(board, one) for one in board.legal_moves})
        assert sorted(policy["actions"][row][policy["legal"][row]]) == legal
        (played,) = policy["actions"][row][policy["policy"][row] == 1]
        assert played == encoder.policy_index(board, move)
        assert bool(records[row]["flags"] & TEACHES_RESULT) == (result != "*")
        if result != "*":
            for_white = ["1-0", "1/2-1/2", "0-1"].index(result)
            assert value["value"][row].argmax() == (for_white if board.turn else 2 - for_white)


def test_swings_are_the_material_that_the_mover_goes_on_to_gain(tmp_path):
    board = board_after("e4 d5 exd5 Qxd5 Nc3 Qd4 Nf3 a6 Nxd4")
    for split in ("train", "valid"):
        write_shard(tmp_path / f"{split}-00000.txt", [board])
    with open_cache(tmp_path) as splits:
        assert splits["train"].chunk(0)["swings"][[0, 3]].tolist() == [[0, 9], [-8, -8]]


def test_an_epoch_shows_every_position_once_in_a_new_order(shards):
    with open_cache(shards) as splits:
        train = splits["train"]
        stored = np.concatenate([train.chunk(index) for index in range(train.chunks)])
        stream = np.concatenate(list(itertools.islice(shuffled(train, TEACHES_MOVE, 100), 120)))
        resumed = next(shuffled(train, TEACHES_MOVE, 100, skip=len(stored)))
        assert (sample(train, TEACHES_RESULT, 500)["flags"] & TEACHES_RESULT).all()
    epoch = stream[: len(stored)]
    assert Counter(one.tobytes() for one in epoch) == Counter(one.tobytes() for one in stored)
    assert epoch.tobytes() != stored.tobytes()
    assert resumed.tobytes() == stream[len(stored) :][:100].tobytes() != epoch[:100].tobytes()


def test_drawn_games_are_single_games_in_order_and_all_come_up(shards):
    with open_cache(shards) as splits:
        train = splits["train"]
        stored = np.concatenate([train.chunk(index) for index in range(train.chunks)])
        games = list(itertools.islice(drawn_games(train, TEACHES_MOVE, 0), 2000))
    assert not any(starts_game(game)[1:].any() for game in games)
    assert all((np.diff(game["ply"]) == 1).all() for game in games)
    assert {one.tobytes() for one in np.concatenate(games)} == {one.tobytes() for one in stored}


def test_the_cache_is_built_once_and_again_when_the_shards_change(shards):
    def visit():
        with open_cache(shards) as splits:
            return splits["train"].counts[TEACHES_MOVE], (shards / CACHE_NAME).stat().st_mtime_ns

    assert visit() == visit()
    lines = write_shard(shards / "train-00000.txt", GAMES[:9])
    assert visit()[0] == lines


def test_shards_without_a_validation_split_get_one_by_game(tmp_path):
    write_shard(tmp_path / "train-00000.txt", [random_game(seed, 10) for seed in range(300)])
    with open_cache(tmp_path) as splits:
        held_out = splits["valid"].chunk(0)
        assert 0 < len(held_out) == 10 * starts_game(held_out).sum() < 200
        assert splits["train"].counts[TEACHES_MOVE] + len(held_out) == 3000


def test_a_validation_share_of_zero_holds_nothing_out(tmp_path):
    (tmp_path / "games.pgn").write_text("".join(pgn(seeded(seed, 6)[0]) for seed in range(200)))
    out = preprocess([tmp_path], tmp_path / "out", valid_share=0).folder
    manifest = (out / "manifest.json").rename(tmp_path / "manifest.json")
    with open_cache(out) as splits:  # As version 1.0 cached them.
        assert splits["valid"].chunks
    manifest.rename(out / "manifest.json")
    with open_cache(out) as splits:
        assert (splits["train"].counts[TEACHES_MOVE], splits["valid"].chunks) == (1200, 0)


def test_a_truncated_cache_is_named_and_rebuilt(shards, caplog):
    with open_cache(shards) as splits:
        expected = splits["train"].chunk(1).tobytes()
    (shards / CACHE_NAME).write_bytes((shards / CACHE_NAME).read_bytes()[:5000])
    with open_cache(shards) as splits:
        assert splits["train"].chunk(1).tobytes() == expected
    assert f"{CACHE_NAME}: damaged" in caplog.text


def test_a_flipped_bit_is_never_read(shards):
    with open_cache(shards) as splits:
        marker = splits["train"].chunk(0)[100:102].tobytes()
    content = bytearray((shards / CACHE_NAME).read_bytes())
    content[content.index(marker)] ^= 1
    (shards / CACHE_NAME).write_bytes(content)
    with open_cache(shards) as splits, pytest.raises(DataError, match="h5: chunk 0 is corrupt"):
        splits["train"].chunk(0)


def test_a_cache_from_a_newer_version_is_refused(shards):
    with open_cache(shards):
        pass
    with h5py.File(shards / CACHE_NAME, "r+") as cache:
        cache.attrs["format"] = 99
    with pytest.raises(DataError, match="format 99 is newer"), open_cache(shards):
        pass


def test_an_n_step_td_record_comes_from_later_in_the_same_game(shards):
    with open_cache(shards) as splits:
        stored = splits["valid"].chunk(0)
        pairs = next(shuffled(splits["valid"], TEACHES_MOVE, len(stored), later=TD_PLIES))
    places = {record.tobytes(): place for place, record in enumerate(stored)}
    games = np.cumsum(starts_game(stored))
    goes_on = pairs["flags"][:, 1] != 0
    assert 0.7 < goes_on.mean() < 0.95
    for now, later in ([places[one.tobytes()] for one in pair] for pair in pairs[goes_on]):
        assert games[now] == games[later]
        assert later - now in range(8, 26, 2)


def test_the_coming_moves_are_the_games_own_as_the_mover_sees_them(shards):
    with open_cache(shards) as splits:
        stored = splits["valid"].chunk(0)
        pairs = next(shuffled(splits["valid"], TEACHES_MOVE, len(stored), later=[COMING_PLIES]))
    plies = [(board, game) for game in GAMES[:4] for board in list(boards_along(game))[:-1]]
    known = dict(zip((record.tobytes() for record in stored), plies, strict=True))
    for now, found in zip(pairs[:, 0], coming_moves(pairs[:, 1]), strict=True):
        board, game = known[now.tobytes()]
        coming = game.move_stack[board.ply() + 1 :][:COMING_PLIES]
        expected = [Board2Array().policy_index(board, move) for move in coming]
        assert found.tolist() == (expected if len(coming) == COMING_PLIES else [0] * COMING_PLIES)
