"""Writing games as valid PGN, whatever their tags and comments hold."""

import re

import chess.pgn

from deeppurple.corpus.pgn.tags import tag_pair
from deeppurple.text import printable

TAG_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_+#=:-]{0,254}")

_RESULTS = ("1-0", "0-1", "1/2-1/2")
_ROUND_BRACKETS = str.maketrans("{}", "()")


def pgn_text(game: chess.pgn.Game, *, tags: bool = True) -> str:
    """Return the game with its variations, comments and glyphs, and no final line end."""
    return game.accept(_Exporter(headers=tags))


class _Exporter(chess.pgn.StringExporter):
    """python-chess lets a line end through, and escapes a tag's value only from version 2."""

    def visit_header(self, tagname: str, tagvalue: str) -> None:
        if self.headers and TAG_NAME.fullmatch(tagname):
            self.found_headers = True
            self.write_line(
                tag_pair(tagname, _result(tagvalue) if tagname == "Result" else tagvalue)
            )

    def visit_comment(self, comment: str | list[str]) -> None:
        for text in [comment] if isinstance(comment, str) else comment:
            if plain := printable(text, " ").translate(_ROUND_BRACKETS).strip():
                super().visit_comment(plain)

    def visit_result(self, result: str) -> None:
        super().visit_result(_result(result))


def _result(text: str) -> str:
    return text if text in _RESULTS else "*"
