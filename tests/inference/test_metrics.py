from pathlib import Path

import pytest

from deeppurple.errors import DataError
from deeppurple.inference.metrics import read_metrics

STORED = Path(__file__).parents[1] / "fixtures" / "metrics-v1"


def test_stored_logs_open():
    policy, quoridor = (read_metrics(STORED / name) for name in ("policy", "quoridor"))
    assert (policy[0]["positions"], policy[0]["valid_loss"]) == (107136, 2.07266)
    assert ["elo" in row for row in quoridor] == [True, False, True]
    assert "format" not in policy[0]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_log_saved_again_reads_the_same(tmp_path, encoding):
    text = (STORED / "policy" / "metrics.jsonl").read_text().replace("\n", "\r\n\r\n")
    (tmp_path / "copy.jsonl").write_bytes(text.encode(encoding))
    assert read_metrics(tmp_path / "copy.jsonl") == read_metrics(STORED / "policy")


def test_figures_that_are_not_finite_are_left_out(tmp_path):
    (tmp_path / "metrics.jsonl").write_text('{"format":1,"step":2,"a":NaN,"b":1e999,"c":null}')
    assert read_metrics(tmp_path) == [{"step": 2}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{"format": 1}\n{"format": 1, "lo', "line 2: not a JSON object"),
        ("[" * 100_000, "line 1: not a JSON object"),
        ('{"format": 2}', "newer"),
        ('{"loss": 2}', "no format number"),
        ('{"format": 1, "loss": "low"}', "'loss' is not a number"),
        (None, "No such file"),
    ],
    ids=range(6),
)
def test_bad_logs_are_named(tmp_path, text, cause):
    if text:
        (tmp_path / "metrics.jsonl").write_text(text)
    with pytest.raises(DataError, match=f"metrics.jsonl.*{cause}"):
        read_metrics(tmp_path)
