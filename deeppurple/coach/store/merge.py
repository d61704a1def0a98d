"""Joining two records of one game, so that nothing that either holds is lost."""

import re

import chess.pgn

from deeppurple.coach.store.tags import is_known

# A move has one clock and one score, but any number of arrows and circles.
_SINGLE_COMMAND = re.compile(r"\[%(clk|emt|eval|timestamp)\b[^\]]*\]")
_COMMAND = re.compile(r"\[%[^\]]*\]")


def merge_into(game: chess.pgn.Game, other: chess.pgn.Game) -> None:
    """Give `game` the tags, variations, comments and glyphs that only `other` has.

    The main line of `other` must be that of `game`, or its beginning.
    """
    for name, value in other.headers.items():
        if not is_known(game.headers.get(name)) and is_known(value):
            game.headers[name] = value
    pairs: list[tuple[chess.pgn.GameNode, chess.pgn.GameNode]] = [(game, other)]
    while pairs:
        node, source = pairs.pop()
        if addition := _not_in(comment_of(source), comment_of(node)):
            node.add_line([], comment=addition)
        node.nags.update(source.nags)
        for child in source.variations:
            intro = comment_of(child, starting=True)
            if not node.has_variation(child.move):
                node.add_variation(child.move, starting_comment=intro)
            twin = node.variation(child.move)
            if intro not in comment_of(twin, starting=True) + comment_of(twin):
                twin.add_line([], comment=intro)
            pairs.append((twin, child))


def comment_of(node: chess.pgn.GameNode, starting: bool = False) -> str:
    """Return the comment after the node's move, or the one `starting` its variation."""
    name = "starting_comment" if starting else "comment"
    if hasattr(node, name + "s"):  # python-chess 2 keeps a list, where version 1 keeps a string.
        return " ".join(getattr(node, name + "s"))
    return getattr(node, name, "")


def without_commands(comment: str) -> str:
    """Return a comment's words, without its clock, score and arrows."""
    return " ".join(_COMMAND.sub(" ", comment).split())


def _not_in(comment: str, known: str) -> str:
    """Return the parts of `comment` that `known` lacks."""
    present = set(_SINGLE_COMMAND.findall(known))
    comment = _SINGLE_COMMAND.sub(lambda found: "" if found[1] in present else found[0], comment)
    commands = [command for command in _COMMAND.findall(comment) if command not in known]
    words = without_commands(comment)
    return " ".join(commands + [words] * (words not in without_commands(known)))
