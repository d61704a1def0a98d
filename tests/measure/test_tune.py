import json
import sys
from pathlib import Path

import numpy as np
import pytest

from deeppurple.engine.engine import Engine
from deeppurple.engine.player import Tunable
from deeppurple.errors import DataError, DeepPurpleError
from deeppurple.limit import Limit
from deeppurple.measure.match.config import EngineConfig
from deeppurple.measure.match.statistics import score_at
from deeppurple.measure.spsa import Spsa
from deeppurple.measure.tune import Tune

# It forfeits the more often, the further its Skill Level is from 7.
PICKY = f'"{sys.executable}" "{Path(__file__).parent / "match" / "fake_engine.py"}" picky'


@pytest.fixture
def tune(tmp_path):
    (book := tmp_path / "book.epd").write_text("4k3/pppp4/8/8/8/8/4PPPP/R3K3 b - - 99 60\n")

    def tune(player=PICKY, wanted=("skill*=2",), **settings):
        return Tune(EngineConfig.parse(player, Limit(nodes=300)), wanted, book, **settings)

    return tune


@pytest.mark.parametrize("seed", range(2))
def test_spsa_finds_the_best_values_from_noisy_games(seed):
    parameters = {
        "margin": Tunable(300, 0, 500, 30),
        "depth": Tunable(2, 1, 10, 1),
        "capped": Tunable(10, 0, 40, 5),
    }
    best, random = {"margin": 180, "depth": 6, "capped": 60}, np.random.default_rng(seed)

    def elo(values):
        assert all(
            tunable.least <= values[name] <= tunable.most for name, tunable in parameters.items()
        )
        return -5 * sum(((values[name] - best[name]) / parameters[name].step) ** 2 for name in best)

    def lead(plus, minus):
        return 2 * random.binomial(2, score_at(elo(plus) - elo(minus))) - 2

    spsa = Spsa(parameters, 3000, 0.01, seed)
    values = {name: tunable.value for name, tunable in parameters.items()}
    for played in range(spsa.pairs):
        values = spsa.step(values, played, lead)
    assert values["margin"] == pytest.approx(180, abs=25)
    assert values["depth"] == pytest.approx(6, abs=0.8)
    assert 38 < values["capped"] <= 40


def test_an_engine_is_tuned_over_uci_and_a_run_goes_on(tune, tmp_path):
    run, seen = tune(rate=0.3), []
    halfway = run.run(20, tmp_path)
    assert run.run(20, tmp_path) == halfway
    summary = run.run(40, tmp_path, report=seen.append)
    assert [step["games"] for step in seen] == list(range(42, 82, 2))
    skill = summary["parameters"]["Skill Level"]
    assert skill["start"] == 1 and skill["value"] > 4
    assert summary["player"] == f"{PICKY},skill level={round(skill['value'])}"
    with pytest.raises(DataError, match=r"other settings \(parameter Skill Level"):
        tune(wanted=["Skill Level=3"]).run(50, tmp_path)

    state = json.loads((tmp_path / "tune.json").read_text())
    for change, cause in [
        ({"format": 2}, "newer"),
        ({"pairs": "many"}, "pairs"),
        ({"values": {"Skill Level": 99}}, "corrupt"),
    ]:
        (tmp_path / "tune.json").write_text(json.dumps(state | change))
        with pytest.raises(DataError, match=cause):
            run.run(50, tmp_path)
    assert run.run(1, tmp_path, overwrite=True)["games"] == 2


@pytest.mark.parametrize(
    ("player", "wanted", "cause"),
    [
        ("random", [], "no parameter to tune"),
        (PICKY, [], "--parameter: Skill Level, UCI_Elo"),
        (PICKY, ["speed"], "no parameter 'speed'"),
        (PICKY, ["skill level=0"], "positive whole number"),
    ],
    ids=range(4),
)
def test_a_bad_request_is_refused_before_anything_is_written(tune, tmp_path, player, wanted, cause):
    with pytest.raises(DeepPurpleError, match=cause):
        tune(player, wanted).run(1, tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_models_parameters_are_tuned_from_its_options(tune, tmp_path, monkeypatch):
    seen, analyse = set(), Engine.analyse

    def spy(engine, *arguments, **keywords):
        seen.add((engine.parameters["lmr_offset"], engine.parameters["delta_margin"]))
        return analyse(engine, *arguments, **keywords)

    monkeypatch.setattr(Engine, "analyse", spy)
    player = "fast,hash=4,search=alphabeta,delta_margin=7,lmr_offset=-20"
    summary = tune(player, ["lmr_off*=10"]).run(1, tmp_path)
    assert seen == {(-30, 7), (-10, 7)}
    assert summary["parameters"]["lmr_offset"]["start"] == -20
