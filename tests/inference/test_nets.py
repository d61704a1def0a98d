import hashlib
import json
import shutil

import chess
import pytest

from deeppurple import Engine, Limit, ModelError
from deeppurple.inference.nets import load_nets
from deeppurple.places import SHIPPED_MODELS


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(SHIPPED_MODELS / "fast", tmp_path / "mine")


def edit_card(folder, **changes):
    card = json.loads((folder / "card.json").read_text())
    (folder / "card.json").write_text(json.dumps(card | changes))


def test_a_net_that_the_user_lacks_is_the_shipped_one(model):
    shutil.rmtree(model / "value")
    for name in (model, model / "policy"):
        nets = load_nets(name)
        assert nets.policy.folder == model / "policy"
        assert nets.value.folder == SHIPPED_MODELS / "fast/value"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "card.json: format 2 is newer"),
        ({"encoder": {"version": 7, "planes": "rich"}}, "needs encoder version 7"),
        ({"encoder": {"version": 1, "planes": "paper", "history": True}}, "is not the policy net"),
        ({"encoder": {"version": 1, "planes": "rich"}}, "'encoder.history' must be true or false"),
        ({"encoder": {"version": 1, "planes": "rich", "history": "no"}}, "'encoder.history'"),
        ({"encoder": {"version": 1, "planes": []}}, "unknown plane set"),
        ({"game": "quoridor"}, "for 'quoridor', not chess"),
        ({"kind": "value"}, "holds a value net"),
        ({"sha256": None}, "'sha256' is missing"),
    ],
)
def test_a_mismatched_model_is_refused(model, changes, cause):
    edit_card(model / "policy", **changes)
    with pytest.raises(ModelError, match=cause):
        load_nets(model)


@pytest.mark.parametrize("name", ["card.json", "model.onnx"])
def test_a_truncated_or_missing_file_is_named(model, name):
    path = model / "value" / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ModelError, match=name):
        load_nets(model)
    path.unlink()
    with pytest.raises(ModelError, match=name):
        load_nets(model)


@pytest.mark.parametrize("kind", ["policy", "value", "tactician", "playing"])
def test_a_net_that_has_lost_its_card_is_not_passed_over(model, kind):
    (model / kind / "card.json").unlink()
    with pytest.raises(ModelError, match=f"{kind}: no card.json"):
        load_nets(model)


def test_a_folder_without_nets_is_refused(tmp_path):
    with pytest.raises(ModelError, match="no finished policy net"):
        load_nets(tmp_path)
    with pytest.raises(ModelError, match="no such folder"):
        load_nets(tmp_path / "absent")


@pytest.mark.parametrize("name", ["accurate", "fast"])
def test_no_masters_net_has_seen_the_players_kept_for_fine_tuning(name):
    for net in filter(None, load_nets(name)):
        for stage in net.card["training"]:
            if net.card["kind"] == "tactician" and "own_positions" in stage:
                continue  # Human games only gave its self-play positions to start from.
            excluded = set(stage["data"]["filters"]["exclude_players"])
            assert excluded >= {"Shirov, Alexei", "Polgar, Judit", "Andersson, Ulf"}


def test_the_shipped_files_fit_in_25_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED_MODELS.rglob("*")) < 25e6


def test_the_shipped_tactician_is_borrowed_only_with_the_shipped_value_net(model):
    assert load_nets(model).tactician.folder == model / "tactician"
    shutil.rmtree(model / "tactician")
    assert load_nets(model).tactician is None
    shutil.rmtree(model / "value")
    assert load_nets(model).tactician.folder == SHIPPED_MODELS / "fast/tactician"


def test_a_playing_policy_goes_only_with_the_policy_that_it_began_as(model):
    assert load_nets(model).for_search().policy.folder == model / "playing"
    assert load_nets(model / "value").playing.folder == SHIPPED_MODELS / "fast/playing"
    for one_net in (model / "policy", model / "playing"):
        assert load_nets(one_net).for_search().policy.folder == one_net
    shutil.copytree(SHIPPED_MODELS / "accurate/policy", model / "policy", dirs_exist_ok=True)
    assert load_nets(model).for_search().policy.folder == model / "policy"


def test_only_the_search_uses_the_playing_policy():
    nets, board = load_nets("fast"), chess.Board()
    engines = Engine(nets), Engine(nets._replace(playing=None))
    assert engines[0].probabilities(board) == engines[1].probabilities(board)
    taught, plain = (one.analyse(board, Limit(simulations=50), lines=3).lines for one in engines)
    assert taught != plain


def test_a_tactician_of_another_size_is_refused(model):
    path = model / "tactician/model.bin"
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(ModelError, match="checksum is wrong"):
        load_nets(model)
    edit_card(path.parent, sha256={path.name: hashlib.sha256(path.read_bytes()).hexdigest()})
    with pytest.raises(ModelError, match="is not the size of a tactician net"):
        load_nets(model)


def test_a_tactician_whose_sums_would_overflow_is_refused(model):
    path = model / "tactician/model.bin"
    path.write_bytes(path.read_bytes()[:-2] + (-32768).to_bytes(2, "little", signed=True))
    edit_card(path.parent, sha256={path.name: hashlib.sha256(path.read_bytes()).hexdigest()})
    with pytest.raises(ModelError, match="has an output weight above"):
        load_nets(model)
