import json

from deeppurple.engine.bench import bench
from deeppurple.inference.model import open_model
from tests.support import assert_refused, run


def test_bench_prints_the_count_of_any_other_run(tmp_path):
    printed = json.loads(run("bench", "--depth", 5, "--json").stdout)
    assert printed["nodes"] == bench(open_model("fast").tactician, 5)[0]
    assert printed["nps"] > 0
    assert_refused(run("bench", "--model", tmp_path / "nowhere"), "nowhere")


def test_after_compile_a_gui_waits_for_no_compiling():
    assert run("compile").returncode == 0
    finished = run("uci", stdin="isready\ngo depth 3\n")
    assert "bestmove" in finished.stdout
    assert "Compiling" not in finished.stderr
