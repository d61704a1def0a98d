import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from deeppurple import DataError, plot_runs, read_metrics
from deeppurple.measure.plots import save_picture
from tests.support import assert_refused, run

STORED = Path(__file__).parents[1] / "fixtures" / "metrics-v1"


def curves(figure):
    return {
        axes.get_title("left"): [line.get_xydata().tolist() for line in axes.lines]
        for axes in figure.axes
    }


def test_the_curves_are_the_logs():
    drawn, rows = curves(plot_runs(STORED)), read_metrics(STORED / "policy")
    assert drawn["Policy: loss"] == [
        [[row["positions"], row[key]] for row in rows] for key in ("valid_loss", "loss")
    ]
    assert drawn["Quoridor: games won"][0] == [[128, 0.325], [384, 0.925]]


def test_runs_of_one_kind_share_panels_in_different_colours():
    figure = plot_runs("fast", STORED / "policy")
    assert [len(lines) for lines in curves(figure).values()] == [6, 6, 2, 2, 2, 2]
    assert len({line.get_color() for line in figure.axes[0].lines}) == 3


def test_a_diverged_and_half_written_log_is_drawn_with_its_gap(tmp_path, caplog):
    rows = [f'{{"format": 1, "positions": {n}, "loss": {x}}}' for n, x in enumerate([3, 2, "NaN"])]
    (tmp_path / "metrics.jsonl").write_text("\n".join([*rows, '{"format": 1, "posi']))
    axes = plot_runs(tmp_path).axes[0]
    assert axes.lines[0].get_xydata().tolist() == [[0, 3], [1, 2]]
    assert axes.collections[0].get_offsets()[0, 0] == 2 <= axes.get_xlim()[1]
    assert "NaN" in axes.get_xlabel() and "half written" in caplog.text


def test_a_folders_name_stays_text(tmp_path):
    shutil.copytree(STORED / "policy", tmp_path / "_$^_$<b>")
    save_picture(plot_runs(tmp_path), tmp_path / "out.svg")
    assert ElementTree.parse(tmp_path / "out.svg").getroot().tag.endswith("svg")


@pytest.mark.parametrize(
    ("log", "cause"), [(None, "holds no metrics"), ("", "empty"), ('{"format": 1}', "no loss")]
)
def test_nothing_to_draw_is_an_error(tmp_path, log, cause):
    if log is not None:
        (tmp_path / "metrics.jsonl").write_text(log)
    with pytest.raises(DataError, match=cause):
        plot_runs(tmp_path)


def test_unknown_names_and_formats_are_refused(tmp_path):
    with pytest.raises(DataError, match=r"shipped models are accurate, .*fast"):
        plot_runs("fastest")
    with pytest.raises(DataError, match=r"\.png or \.svg"):
        save_picture(plot_runs(STORED / "policy"), tmp_path / "out.doc")


def test_the_command_draws_the_users_runs(tmp_path):
    shutil.copytree(STORED / "policy", tmp_path / "runs" / "policy")
    assert run("plot", cwd=tmp_path).stdout.startswith("Drew runs in")
    assert (tmp_path / "runs" / "curves.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_replaces_a_named_file_only_when_asked(tmp_path):
    (picture := tmp_path / "mine.png").write_text("mine")
    assert_refused(run("plot", STORED, "--out", picture), "mine.png", "--overwrite")
    assert picture.read_text() == "mine"
    run("plot", STORED, "--out", picture, "--overwrite")
    assert picture.read_bytes().startswith(b"\x89PNG")
