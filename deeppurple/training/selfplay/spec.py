"""From the flags of `selfplay GAME train` to the spec that the run stores."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from deeppurple.errors import ModelError, TrainingError
from deeppurple.files import as_record
from deeppurple.games.rules import Rules
from deeppurple.inference.card import CARD, StageCard, read_card
from deeppurple.inference.selfplay import find_net, load_net
from deeppurple.training.core.run import Flags, RunSpec, command_line
from deeppurple.training.selfplay.games import SelfPlay

_DEFAULT_MINUTES = 20.0
_SETTINGS = (
    "channels blocks games simulations full_share reuse root auxiliary resign rate bootstrap"
)


@dataclass(frozen=True, kw_only=True)
class SelfPlaySpec(RunSpec, SelfPlay):
    """The fields are named after the flags. A game's `recipe` may replace their defaults."""

    game: str
    board: dict[str, Any]  # The game's own options.
    generations: int | None = None
    cpu_minutes: float | None = None
    channels: int = 32
    blocks: int = 2
    reuse: float = 8  # How often each example is learnt from, on average.
    rate: float | None = None
    bootstrap: str | None = None
    curve_games: int = 40  # In each match that measures the net's strength.
    start_from: str | None = None
    earlier: list[StageCard] = field(default_factory=list)  # The stages of that net.

    def flags(self) -> Flags:
        return vars(self) | self.board

    def settings(self) -> dict[str, Any]:
        """The flags that shape the net and its games."""
        return {name: getattr(self, name) for name in _SETTINGS.split()}

    def inherited(self, count: Literal["step", "examples"]) -> int:
        return sum(stage.get(count, 0) for stage in self.earlier)

    def command(self, game: Rules, generations: int) -> str:
        """A command that repeats the run so far. It leaves out the flags at their defaults."""
        usual = vars(SelfPlaySpec(game=self.game, board={})) | dict(game.recipe)
        flags = self.board | {"start_from": self.start_from and Path(self.start_from).name}
        flags |= {name: value for name, value in self.settings().items() if value != usual[name]}
        flags |= {"seed": self.seed, "generations": generations}
        return command_line(f"selfplay {self.game} train", flags)


def make_spec(game: Rules, out: Path, board: Flags, flags: Flags) -> SelfPlaySpec:
    """A flag that is not given comes from the net to start from, or from the game's recipe."""
    settings = dict(game.recipe)
    if start_from := flags.get("start_from"):
        game, parent = _parent(game, out, board, start_from)
        settings |= parent
    else:
        game = game.with_options(**board)
    if unknown := (settings.keys() | flags.keys()) - SelfPlaySpec.__dataclass_fields__.keys():
        raise TrainingError(f"{game.name}: self-play has no setting {min(unknown)!r}")
    if not flags.keys() & {"minutes", "generations", "cpu_minutes"}:
        settings["minutes"] = _DEFAULT_MINUTES
    chosen = {**settings, **flags, "start_from": start_from and str(start_from)}
    spec = SelfPlaySpec(game=game.name, board=dataclasses.asdict(game), **chosen)
    if spec.bootstrap not in (None, "greedy"):
        raise TrainingError(f"cannot bootstrap from {spec.bootstrap!r}, only from greedy")
    if start_from and (spec.channels != settings["channels"] or spec.blocks < settings["blocks"]):
        raise TrainingError("--from keeps the net's channels, and can only add to its blocks")
    return spec


def _parent(game: Rules, out: Path, board: Flags, model: str) -> tuple[Rules, dict[str, Any]]:
    """The game that the net to start from plays, and that net's shape and stages."""
    folder = find_net(game, model)
    if folder.resolve() == out.resolve():
        raise TrainingError(f"{folder}: is both --from and --out; --resume goes on with a run")
    net = load_net(folder, game)
    if not net.can_play(game := net.game.with_options(**board)):
        raise ModelError(f"{folder}: this net plays {net.game}, not {game}")
    card = read_card(folder, game.name, game.encoder_version)
    shape = as_record(folder / CARD, card.get("net"), _Shape, ModelError)
    earlier = card.get("training", [])
    return game, {"channels": shape.width, "blocks": shape.blocks, "earlier": earlier}


@dataclass
class _Shape:
    width: int
    blocks: int
