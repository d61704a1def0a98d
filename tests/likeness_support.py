"""A stand-in for the process that trains a likeness, for tests of the pages and the routes."""

import time

from deeppurple.coach.prepare import likeness


def log_a_row_and_wait(sender, folder, name, minutes):
    (folder / "policy").mkdir(exist_ok=True)
    row = '{"format": 1, "positions": 9, "seconds": 1, "loss": 1.25}'
    (folder / "policy/metrics.jsonl").write_text(row)
    sender.send(("running", f"Learning from {name}"))
    time.sleep(120)


def use_a_trainer_that_waits(monkeypatch):
    monkeypatch.setattr(likeness, "train_likeness", log_a_row_and_wait)
    monkeypatch.setattr(likeness, "LEAST_GAMES", 1)
