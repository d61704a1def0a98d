import json
import random
import re
import time

import chess.pgn
import pytest

from deeppurple import DataError
from deeppurple.coach.prepare.likeness import LikenessTraining
from deeppurple.coach.store.profiles import person_named
from deeppurple.files import locked
from tests.coach.games import imported

REPERTOIRE = {
    "White": "c4 e5 g3 Nf6 Bg2 d5 cxd5 Nxd5 Nf3 Nc6 O-O Nb6 b3 Bd6 Bb2 O-O",
    "Black": "e4 c6 d4 d5 Nc3 dxe4 Nxe4 Nd7 Nf3 Ngf6 Ng3 g6 Bc4 Bg7 O-O O-O",
}


def player_with(store, count):
    """Someone who always plays the same openings, and then moves at random."""
    chooser, games = random.Random(0), []
    for colour, opening in [*REPERTOIRE.items()] * (count // 2):
        board = chess.Board()
        for move in opening.split():
            board.push_san(move)
        while board.ply() < 24 and not board.is_game_over():
            board.push(chooser.choice(sorted(board.legal_moves, key=str)))
        game = chess.pgn.Game.from_board(board)
        game.headers[colour] = "Queenside"
        games.append(str(game))
    imported(store, "\n\n".join(games))
    return person_named(store, "Queenside")


def messages_until_it_ends(training):
    messages, deadline = set(), time.monotonic() + 600
    while training.state == "running" and time.monotonic() < deadline:
        messages.add(training.message)
        time.sleep(0.01)
    training.stop()
    return messages


def test_too_few_games_are_refused_before_anything_starts(store, tmp_path):
    with pytest.raises(DataError, match="at least 30 games, and Queenside has 28"):
        LikenessTraining(store, player_with(store, 28), tmp_path / "runs", None)
    assert not (tmp_path / "runs").exists()


def test_a_likeness_reports_its_progress_and_picks_up_the_players_openings(store, tmp_path):
    training = LikenessTraining(store, player_with(store, 60), tmp_path / "runs", None)
    assert any("Learning their moves" in text for text in messages_until_it_ends(training))
    assert training.state == "done"
    assert re.search(r"unseen games .* before, .* after; gain \+.* \+/-", training.message)
    figures = json.loads((training.folder / "policy/card.json").read_text())["figures"]
    assert figures["top1_gain"] > figures["top1_gain_margin"] > 0
    assert figures["positions"] <= 12 * figures["games"]


def test_an_error_in_training_becomes_the_message(store, tmp_path):
    with locked(tmp_path / "likeness-queenside/policy"):
        training = LikenessTraining(store, player_with(store, 30), tmp_path, None)
        messages_until_it_ends(training)
    assert training.state == "failed"
    assert training.message.endswith("another deeppurple command is writing here")
