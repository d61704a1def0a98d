import json
import os
import re

from deeppurple.engine.bench import bench
from deeppurple.inference.model import open_model
from tests.support import assert_refused, run


def test_bench_prints_the_count_of_any_other_run(tmp_path):
    printed = json.loads(run("bench", "--depth", 5, "--json").stdout)
    assert printed["nodes"] == bench(open_model("fast").tactician, 5)[0]
    assert printed["nps"] > 0
    assert_refused(run("bench", "--model", tmp_path / "nowhere"), "nowhere")


def test_compile_covers_every_kernel_that_a_gui_can_need():
    """The test's cache is warm, so it compares which kernels were loaded, not which compiled."""

    def kernels_used_by(command, stdin=""):
        environment = os.environ | {"NUMBA_DEBUG_CACHE": "1"}
        printed = run(command, stdin=stdin, env=environment).stdout
        return set(re.findall(r"\[cache\] data (?:loaded from|saved to) (.+)", printed))

    settings = ["Search value auto", "Search value mcts", "Rating value 1500"]
    search = "position startpos moves e2e4 e7e5\ngo nodes 300\nstop\n"
    session = "".join(f"setoption name {setting}\n{search}" for setting in settings)
    needed = kernels_used_by("uci", session + "isready\n")
    assert len(needed) > 5
    assert needed <= kernels_used_by("compile")
