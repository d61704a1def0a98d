from tests.support import fuzz


def test_damaged_input_is_never_misread_or_read_out_of_bounds():
    verdicts = fuzz("tests.corpus.fuzz", 20000)
    assert set(verdicts) == {"move", "fen", "line", "pgn"}
    assert all(min(counts["accepted"], counts["refused"]) > 50 for counts in verdicts.values())
