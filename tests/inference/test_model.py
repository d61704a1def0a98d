import hashlib
import json
import shutil

import chess
import pytest

from deeppurple import Engine, Limit, ModelError
from deeppurple.inference.model import choose_model, open_model
from deeppurple.places import RUNS, SHIPPED_MODELS


@pytest.fixture
def model(tmp_path):
    return shutil.copytree(SHIPPED_MODELS / "fast", tmp_path / "mine")


def edit_card(folder, **changes):
    card = json.loads((folder / "card.json").read_text())
    (folder / "card.json").write_text(json.dumps(card | changes))


def test_a_net_that_the_user_lacks_is_the_shipped_one(model):
    shutil.rmtree(model / "value")
    for name in (model, model / "policy"):
        nets = open_model(name)
        assert nets.policy.folder == model / "policy"
        assert nets.value.folder == SHIPPED_MODELS / "fast/value"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"format": 2}, "card.json: format 2 is newer"),
        ({"encoder": {"version": 7, "planes": "rich"}}, "needs encoder version 7"),
        ({"encoder": {"version": 1, "planes": "paper", "history": True}}, "is not the policy net"),
        ({"encoder": {"version": 1, "planes": "rich"}}, "'encoder.history' must be true or false"),
        ({"encoder": {"version": 1, "planes": "rich", "history": "no"}}, "encoder.history"),
        ({"encoder": {"version": 1, "planes": "odd"}}, "unknown plane set"),
        ({"game": "quoridor"}, "for 'quoridor', not chess"),
        ({"kind": "value"}, "holds a value net"),
        ({"sha256": None}, "sha256"),
    ],
)
def test_a_mismatched_model_is_refused(model, changes, cause):
    edit_card(model / "policy", **changes)
    with pytest.raises(ModelError, match=cause):
        open_model(model).load()


@pytest.mark.parametrize("name", ["card.json", "model.onnx"])
def test_a_truncated_or_missing_file_is_named(model, name):
    path = model / "value" / name
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(ModelError, match=name):
        open_model(model).load()
    path.unlink()
    with pytest.raises(ModelError, match=name):
        open_model(model).load()


@pytest.mark.parametrize("kind", ["policy", "value", "tactician", "playing"])
def test_a_net_that_has_lost_its_card_is_not_passed_over(model, kind):
    (model / kind / "card.json").unlink()
    with pytest.raises(ModelError, match=f"{kind}: no card.json"):
        open_model(model).load()


def test_a_folder_without_nets_is_refused(tmp_path):
    with pytest.raises(ModelError, match="no finished policy net"):
        open_model(tmp_path)
    with pytest.raises(ModelError, match="no such folder"):
        open_model(tmp_path / "absent")


def test_the_shipped_files_fit_in_25_megabytes():
    assert sum(path.stat().st_size for path in SHIPPED_MODELS.rglob("*")) < 25e6


def test_a_lone_policy_plays_by_mcts_and_names_what_it_borrows(model):
    lone = open_model(model / "policy")
    assert lone.tactician is None
    assert lone.describe_borrowing() == "value from fast"
    assert lone.describe()[1].endswith("(borrowed from fast)")
    assert Engine(lone).analyse(chess.Board(), Limit(nodes=30)).simulations == 30


def trained_for(folder, seconds):
    edit_card(folder, training=[{"seconds": seconds}])


@pytest.mark.parametrize(
    ("seconds", "used"),
    [
        ({}, set()),
        ({"policy": 3}, set()),
        ({"policy": 600}, {"policy"}),
        ({"policy": 3, "value": 3}, {"policy", "value"}),
        ({"policy": 600, "value": 300, "tactician": 3}, {"policy", "value"}),
        ({"policy": 3, "tactician": 300}, {"tactician"}),
    ],
)
def test_only_commands_that_follow_a_fit_take_runs_and_only_its_usable_nets(
    tmp_path, monkeypatch, seconds, used
):
    monkeypatch.chdir(tmp_path)
    for role, spent in seconds.items():
        trained_for(shutil.copytree(SHIPPED_MODELS / "fast" / role, RUNS / role), spent)
    chosen = choose_model(after_fit=True)
    assert {role for role, folder in chosen.folders.items() if folder.parent == RUNS} == used
    assert choose_model().name == "fast"
    assert choose_model(after_fit=True, rated=True).name == "human"


def test_a_rating_means_human_unless_the_model_is_a_likeness(model):
    assert choose_model(model, rated=True).folders == open_model("human").folders
    assert Engine(model, level="club").playing_model.name == "human"
    edit_card(model / "policy", likeness={"player": "Polgar, Judit", "rating": 2400})
    likeness = choose_model(model, rated=True)
    assert likeness.own == {"policy": model / "policy"}
    assert likeness.borrowed == open_model("human").without("policy").own
    assert Engine(model, rating=2000).playing_model.own == likeness.own


def test_a_playing_policy_goes_only_with_the_policy_that_it_began_as(model):
    assert open_model(model).search_policy.folder == model / "playing"
    assert open_model(model / "value").search_policy.folder == SHIPPED_MODELS / "fast/playing"
    for one_net in (model / "policy", model / "playing"):
        assert open_model(one_net).search_policy.folder == one_net
    shutil.copytree(SHIPPED_MODELS / "accurate/policy", model / "policy", dirs_exist_ok=True)
    assert open_model(model).search_policy.folder == model / "policy"


def test_only_the_search_uses_the_playing_policy():
    nets, board = open_model("fast"), chess.Board()
    engines = Engine(nets), Engine(nets.without("playing"))
    assert engines[0].probabilities(board) == engines[1].probabilities(board)
    taught, plain = (one.analyse(board, Limit(simulations=50), lines=3).lines for one in engines)
    assert taught != plain


def test_a_tactician_of_another_size_is_refused(model):
    path = model / "tactician/model.bin"
    path.write_bytes(path.read_bytes()[:-2])
    with pytest.raises(ModelError, match="checksum is wrong"):
        open_model(model).load()
    edit_card(path.parent, sha256={path.name: hashlib.sha256(path.read_bytes()).hexdigest()})
    with pytest.raises(ModelError, match="is not the size of a tactician net"):
        open_model(model).load()


def test_a_tactician_whose_sums_would_overflow_is_refused(model):
    path = model / "tactician/model.bin"
    path.write_bytes(path.read_bytes()[:-2] + (-32768).to_bytes(2, "little", signed=True))
    edit_card(path.parent, sha256={path.name: hashlib.sha256(path.read_bytes()).hexdigest()})
    with pytest.raises(ModelError, match="has an output weight above"):
        open_model(model).load()
