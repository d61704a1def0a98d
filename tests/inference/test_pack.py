import json
import shutil
import zipfile

import pytest
from click.testing import CliRunner

from deeppurple import DataError, Limit, ModelError
from deeppurple.cli import deeppurple as commands
from deeppurple.inference import pack as packs
from deeppurple.inference.model import open_model
from deeppurple.measure.match.config import EngineConfig
from deeppurple.places import SHIPPED_MODELS

LABEL = {"pack.json": '{"format": 1}'}


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(packs, "cache_folder", lambda: tmp_path / "cache")
    return tmp_path / "cache"


def pack(*words):
    return CliRunner().invoke(commands, ["pack", *map(str, words)], catch_exceptions=False).stdout


def checksums(model):
    return open_model(model).load().identity


def test_a_pack_plays_as_its_folder_does(tmp_path, cache):
    file = tmp_path / "für dich.deeppurple"
    assert json.loads(pack("fast", file, "--json"))["nets"] == [
        "policy",
        "value",
        "tactician",
        "playing",
    ]
    assert checksums(file) == checksums("fast")
    assert all(folder.is_relative_to(cache) for folder in open_model(file).folders.values())
    next(cache.rglob("model.bin")).write_bytes(b"")
    assert checksums(file) == checksums("fast")
    players = [EngineConfig.parse(who, Limit(nodes=1)).start() for who in (str(file), "fast")]
    assert players[0].identity == players[1].identity
    with pytest.raises(DataError, match="already exists"):
        pack("accurate", file)
    (copy := file.with_name("copy")).touch()
    pack(file, copy, "--overwrite")
    assert copy.read_bytes() == file.read_bytes()
    with pytest.raises(DataError, match="is also an input"):
        pack(file, file, "--overwrite")


def test_a_pack_leaves_out_what_is_borrowed_and_what_only_resumes(tmp_path):
    net = shutil.copytree(SHIPPED_MODELS / "fast/value", tmp_path / "mine")
    (net / "checkpoint.npz").touch()
    pack(net, tmp_path / "one")
    names = zipfile.ZipFile(tmp_path / "one").namelist()
    assert {name.split("/")[0] for name in names} == {"pack.json", "value"}
    assert "value/checkpoint.npz" not in names
    (net / "model.keras").write_bytes(b"cut")
    with pytest.raises(ModelError, match=r"model\.keras: corrupt"):
        pack(net, tmp_path / "two")
    assert not (tmp_path / "two").exists()


@pytest.mark.parametrize(
    ("members", "message"),
    [
        ({"policy/card.json": "{}"}, "not made by"),
        ({"pack.json": '{"format": 2}'}, "newer than"),
        ({"pack.json": "[" * 4000}, "corrupt"),
        (LABEL, "holds no net"),
        (LABEL | {"../card.json": ""}, "no file of a model"),
        (LABEL | {"policy/../../card.json": ""}, "no file of a model"),
        (LABEL | {"/policy/card.json": ""}, "no file of a model"),
        (LABEL | {"policy/model.onnx": "0" * 10**6}, "100 times its size"),
        (LABEL | {f"policy/metrics-{n}.jsonl": "" for n in range(300)}, "more than 256 files"),
    ],
)
def test_a_zip_that_is_no_pack_is_refused_before_anything_is_written(
    members, message, tmp_path, cache
):
    with zipfile.ZipFile(tmp_path / "bad", "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in members.items():
            archive.writestr(name, text)
    with pytest.raises(ModelError, match=f"bad: .*{message}"):
        open_model(tmp_path / "bad")
    assert not cache.exists()


def test_damage_anywhere_is_named_or_harmless(tmp_path):
    file = tmp_path / "small"
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in (LABEL | {"value/card.json": "content"}).items():
            archive.writestr(name, text)
    whole = file.read_bytes()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 0x81]) + whole[at + 1 :]):
            file.write_bytes(damaged)
            try:
                assert (packs.unpack(file) / "value/card.json").read_text() == "content"
            except ModelError as refusal:
                assert str(file) in str(refusal)
