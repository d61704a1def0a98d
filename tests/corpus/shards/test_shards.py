import gzip
import json
import shutil
from pathlib import Path

import chess
import pytest

from deeppurple.corpus.pgn.reader import read_games
from deeppurple.corpus.preprocess import preprocess
from deeppurple.corpus.shards.reader import describe_shards, list_shards, read_shard
from deeppurple.errors import DataError
from tests.pgn_support import archive, games_in, lines_of, pgn, plain, shrink

FIXTURE = Path(__file__).parents[2] / "fixtures/shards-v1"
SEEDS = range(6)
LINES = lines_of(SEEDS)


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    shrink(monkeypatch.setattr)


@pytest.fixture
def source(tmp_path):
    (tmp_path / "games.pgn").write_text(archive(SEEDS))
    return tmp_path / "games.pgn"


@pytest.fixture
def folder(tmp_path, source):
    return preprocess([source], tmp_path / "shards", valid_share=0).folder


def test_the_first_format_still_opens():
    assert games_in(FIXTURE) == [
        (chess.STARTING_FEN, "e2e4 e7e5 g1f3 b8c6", "1-0", 1),
        (chess.STARTING_FEN, "f2f3 e7e5 g2g4 d8h4", "0-1", 2),
    ]
    assert games_in(FIXTURE, "valid") == [
        ("4k3/1P6/8/3pP3/8/8/8/R3K2R w KQ d6 0 30", "e5d6 e8d7 b7b8n d7d6 e1c1", "*", 2)
    ]
    assert describe_shards(FIXTURE)["skipped"] == 1
    assert json.loads((FIXTURE / "skipped.jsonl").read_text())["cause"] == "illegal move 'e5'"


@pytest.mark.parametrize("zstd", [False, True])
def test_shards_give_back_the_games(tmp_path, source, zstd):
    preprocess([source], tmp_path / "out", valid_share=0, zstd=zstd)
    assert games_in(tmp_path / "out") == plain(read_games([source]))
    assert list_shards(tmp_path / "out", "valid") == []


def test_the_index_parts_games_that_look_like_one(tmp_path, source):
    after = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq - 0 1"
    source.write_text(pgn("e4 *") + pgn("e5 *", FEN=after))
    preprocess([source], tmp_path / "out", valid_share=0)
    assert [game[1] for game in games_in(tmp_path / "out")] == ["e2e4", "e7e5"]


def each_line(change):
    return "".join(change(*line.split(":")) + "\n" for line in LINES.splitlines()).encode()


FOREIGN = {
    "plain": LINES.encode(),
    "windows": LINES.replace("\n", "\r\n").encode("utf-8-sig"),
    "bare CR": LINES.replace("\n", "\r").encode(),
    "UTF-16": LINES.encode("utf-16"),
    "blank lines": LINES.replace("\n", " \n\n").strip().encode(),
    "gzip": gzip.compress(LINES.encode()),
    "brackets": each_line(lambda *fields: ":".join(f"[{field}]" for field in fields)),
    "no counters": each_line(lambda fen, *rest: ":".join([fen.rsplit(" ", 2)[0], *rest])),
}


@pytest.mark.parametrize("form", FOREIGN)
def test_lines_from_other_tools_read_too(tmp_path, source, form):
    (tmp_path / "positions.txt").write_bytes(FOREIGN[form])
    assert games_in(tmp_path) == plain(read_games([source]))
    assert describe_shards(tmp_path) == {}


def test_foreign_files_are_split_by_name(tmp_path):
    for name in ("b.txt", "a.txt.zst", "valid-1.txt", "cache.h5"):
        (tmp_path / name).touch()
    assert [path.name for path in list_shards(tmp_path, "train")] == ["a.txt.zst", "b.txt"]
    assert [path.name for path in list_shards(tmp_path, "valid")] == ["valid-1.txt"]
    (tmp_path / "train-1.txt").touch()
    assert [path.name for path in list_shards(tmp_path, "train")] == ["train-1.txt"]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("hello", "not a FEN:move:result line"),
        ("x" * 10_000, "longer than 256"),
        ("8/8 w - - 0 1:e2e4:1-0", "malformed FEN"),
        ("8/8/8/8/8/8/4P3/4K3 w - - 0 1:e2e4:1-0", "impossible position"),
        (f"{chess.STARTING_FEN}:e2e5:1-0", "not a legal move"),
        (f"{chess.STARTING_FEN}:e2e4:1-", "the result is none of"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(tmp_path, line, cause):
    (tmp_path / "a.txt").write_text(f"{LINES}{line}\n{LINES}")
    with pytest.raises(DataError, match=rf"a\.txt, line {LINES.count(chr(10)) + 1}: {cause}"):
        games_in(tmp_path)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda lines: lines[:-1], "truncated"),
        (lambda lines: lines[:80], "truncated: it has 80 of"),
        (lambda lines: [], "truncated"),
        (lambda lines: lines[:50] + lines[51:], "line 51: corrupt"),
        (lambda lines: lines + lines[:1], "corrupt: its index ends sooner"),
        (lambda lines: lines[40:80] + lines[:40] + lines[80:], "line 1: corrupt"),
        (lambda lines: [line.replace(":1-0", ":0-1") for line in lines], "line 1: corrupt"),
    ],
)
def test_a_damaged_shard_is_refused(folder, damage, message):
    shard = folder / "train-00000.txt"
    shard.write_text("".join(damage(shard.read_text().splitlines(keepends=True))))
    with pytest.raises(DataError, match=rf"train-00000\.txt.*{message}"):
        list(read_shard(shard))


def test_every_damaged_byte_of_a_line_within_a_game_is_noticed(folder):
    shard = folder / "train-00000.txt"
    sound = shard.read_bytes()
    start = len(b"".join(sound.splitlines(keepends=True)[:9]))
    for at in range(start, sound.index(b"\n", start) + 1):
        shard.write_bytes(sound[:at] + bytes([sound[at] ^ 4]) + sound[at + 1 :])
        with pytest.raises(DataError, match=r"train-00000\.txt, line 1[01]: "):
            list(read_shard(shard))


def test_every_damaged_byte_of_an_index_is_noticed(folder):
    index = folder / "train-00000.idx"
    sound = index.read_bytes()
    for at in range(len(sound)):
        for damaged in (sound[:at], sound[:at] + bytes([sound[at] ^ 2]) + sound[at + 1 :]):
            index.write_bytes(damaged)
            with pytest.raises(DataError, match=r"train-00000\.idx: .*(corrupt|newer)"):
                games_in(folder)


def test_a_shard_must_have_the_size_and_checksum_that_the_manifest_gives(tmp_path, source, folder):
    shard, index = folder / "train-00000.txt", folder / "train-00000.idx"
    source.write_text(archive(reversed(SEEDS)))
    other = preprocess([source], tmp_path / "other", valid_share=0).folder
    for path in (shard, index):  # Sound in themselves, and of the same size.
        shutil.copy(other / path.name, path)
    with pytest.raises(DataError, match=r"00000\.idx: .*its checksum is not the manifest's"):
        list_shards(folder, "train")
    shard.write_bytes(shard.read_bytes()[:-1])
    with pytest.raises(DataError, match=rf"00000\.txt: .*but the manifest says {len(LINES)}"):
        list_shards(folder, "train")


def test_an_unusable_folder_is_refused(folder):
    def refused(message):
        with pytest.raises(DataError, match=message):
            list_shards(folder, "train")

    manifest = describe_shards(folder)
    (folder / "train-00000.idx").unlink()
    refused(r"train-00000\.idx: missing")
    for change, message in [
        ({"format": 2}, "newer"),
        ({"shards": [manifest["shards"][0] | {"name": "../games.pgn"}]}, r"manifest\.json: .*name"),
        ({"shards": 3}, r"manifest\.json: Expected `array`"),
    ]:
        (folder / "manifest.json").write_text(json.dumps(manifest | change))
        refused(message)
    shutil.rmtree(folder)
    refused("no such folder")
    folder.mkdir()
    refused("holds no shards")
