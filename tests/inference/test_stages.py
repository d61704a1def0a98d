import json
import shutil
from pathlib import Path

import pytest

from deeppurple.inference.card import CARD, METRICS
from deeppurple.inference.stages import inherit_logs, read_stages, selfplay_log

FIXTURES = Path(__file__).parents[1] / "fixtures"


@pytest.fixture
def value(tmp_path):
    """A value net of five stages. The first four are as version 1.1 wrote them."""
    commands = ["fit policy", "fit policy --teacher a", "fit value", "improve", "fit value"]
    stages = [
        {"command": f"deeppurple {command}", "positions": 10 * number}
        for number, command in enumerate(commands, 1)
    ]
    stages[-1] |= {"command": "any text", "kind": "value", "teacher": True}
    (tmp_path / CARD).write_text(json.dumps({"format": 1, "kind": "value", "training": stages}))
    for name, stage in zip(
        [*(f"metrics-{n}.jsonl" for n in range(1, 5)), METRICS], stages, strict=True
    ):
        (tmp_path / name).write_text(json.dumps({"format": 1, "positions": stage["positions"]}))
    return tmp_path


def test_each_stage_says_what_it_trained_and_whether_it_had_a_teacher(value):
    natures = [(stage.kind, stage.teacher) for stage in read_stages(value)]
    assert natures == [
        ("policy", False),
        ("policy", True),
        ("value", False),
        *2 * [("value", True)],
    ]


@pytest.mark.parametrize(
    ("run", "nature"),
    [
        ("policy", ("policy", False)),
        ("improved/value", ("value", True)),
        ("tactician", ("tactician", True)),
    ],
)
def test_a_run_with_no_card_yet_is_known_by_its_checkpoint(run, nature, tmp_path):
    folder = shutil.copytree(FIXTURES / "mid-run-v1" / run, tmp_path / "run")
    (folder / CARD).unlink(missing_ok=True)
    last = read_stages(folder)[-1]
    assert (last.kind, last.teacher) == nature


def test_a_log_that_is_absent_broken_or_another_nets_counts_as_missing(value):
    (value / "metrics-1.jsonl").unlink()
    (value / "metrics-2.jsonl").write_text("nonsense\n")
    shutil.copy(value / METRICS, value / "metrics-3.jsonl")
    assert [stage.log is None for stage in read_stages(value)] == [True, True, True, False, False]


@pytest.mark.parametrize("training", [[], 7, [{}], [{"command": 1}], [{"positions": 1e999}, {}]])
def test_the_last_log_outlives_a_bad_card_and_checkpoint(value, training):
    (value / CARD).write_text(json.dumps({"format": 1, "kind": "value", "training": training}))
    (value / "checkpoint.npz").write_bytes(b"PK\3\4 torn")
    (stage,) = read_stages(value)
    assert (stage.teacher, stage.positions) == (None, 50)


def test_a_net_that_goes_on_in_its_own_folder_keeps_its_logs(value):
    before = [stage.log for stage in read_stages(value)]
    card = json.loads((value / CARD).read_text())
    inherit_logs(value, len(before), value)
    (value / METRICS).write_text('{"format": 1, "positions": 5}\n')
    card["training"].append({"command": "deeppurple fit value"})
    (value / CARD).write_text(json.dumps(card))
    assert [stage.log for stage in read_stages(value)][:-1] == before


def test_a_selfplay_log_runs_on_through_the_stages_that_were_kept(tmp_path):
    row = {"format": 1, "games": 10, "positions": 50, "elo": 30, "loss": 2}
    for name in ("metrics-1.jsonl", "metrics-2.jsonl", METRICS):
        (tmp_path / name).write_text(json.dumps(row | {"draws": None}))
    stages = 3 * [{"command": "deeppurple quoridor train", "positions": 50}]
    (tmp_path / CARD).write_text(json.dumps({"format": 1, "kind": "", "training": stages}))
    rows, not_finite, _ = selfplay_log(tmp_path)
    assert rows == [
        {"games": 10 * n, "positions": 50 * n, "elo": 30 * n, "loss": 2} for n in (1, 2, 3)
    ]
    assert not_finite == {"draws": [0, 1, 2]}
    (tmp_path / "metrics-2.jsonl").unlink()
    assert selfplay_log(tmp_path).rows == rows[:1]
