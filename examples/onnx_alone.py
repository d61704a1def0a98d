"""Run the human model's ONNX files yourself, with ONNX Runtime and no DeepPurple engine.

python examples/onnx_alone.py [FEN] [--rating 1500] [--site chesscom]

Only the encoder comes from DeepPurple. docs/planes.md describes its planes, for a port to another
language. The results are those of `deeppurple.predict` without search, except that all promotions
on one square share an output, which this takes for the queen's.
"""

import argparse
import json

import chess
import numpy as np

from deeppurple import Board2Array
from deeppurple.places import SHIPPED_MODELS


def run(kind, board, rating, site):
    """Return the logits of the "policy" or the "value" net, and the encoder that it takes."""
    import onnxruntime  # After deeppurple, which turns its telemetry off.

    folder = SHIPPED_MODELS / "human" / kind
    settings = json.loads((folder / "card.json").read_text("utf-8"))["encoder"]
    encoder = Board2Array(settings["planes"], settings["history"], settings.get("moves", False))
    planes = encoder.batch([board], rating=rating, site=site)  # (1, 8, 8, planes), in uint8
    session = onnxruntime.InferenceSession(folder / "model.onnx")
    (logits,) = session.run([kind], {session.get_inputs()[0].name: planes})
    return logits[0], encoder


def softmax(logits):
    weights = np.exp(logits - logits.max())
    return weights / weights.sum()


def main():
    parser = argparse.ArgumentParser(description="Run the human model's ONNX files.")
    parser.add_argument("fen", nargs="?", default=chess.STARTING_FEN)
    parser.add_argument("--rating", type=int, default=1500)
    parser.add_argument("--site", choices=["lichess", "chesscom"], default="lichess")
    flags = parser.parse_args()
    board = chess.Board(flags.fen)
    if not any(board.legal_moves):
        parser.error("there is no legal move")

    logits, encoder = run("policy", board, flags.rating, flags.site)
    legal = np.flatnonzero(encoder.legal_mask(board))  # The other outputs mean nothing.
    for share, index in sorted(zip(softmax(logits[legal]), legal, strict=True), reverse=True)[:5]:
        print(f"{encoder.policy_move(board, index).uci()} {share:.3f}")

    win, draw, loss = softmax(run("value", board, flags.rating, flags.site)[0])
    print(f"win {win:.3f} draw {draw:.3f} loss {loss:.3f}")


if __name__ == "__main__":
    main()
