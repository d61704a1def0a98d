"""From what a user asks of `selfplay GAME train` to a new run, or to an old one resumed."""

import dataclasses
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from deeppurple.errors import ModelError, TrainingError
from deeppurple.games.rules import Rules
from deeppurple.inference.card import CARD, read_card
from deeppurple.inference.selfplay import find_net, load_net
from deeppurple.training.core.run import CHECKPOINT, STARTED
from deeppurple.training.selfplay.games import SelfPlay
from deeppurple.training.selfplay.progress import Budget, Plan, Progress

DEFAULT_BUDGET = Budget(minutes=20)
_QUICK_SHARE = 3 / 16  # Of a full search's simulations, in a quick one.


@dataclass(frozen=True)
class TrainOptions:
    """The command's flags. What is not given comes from the run being resumed, the net that it
    starts from, or the game's recipe."""

    game: Rules
    out: str | Path
    budget: Budget = field(default_factory=Budget)
    board: dict[str, Any] = field(default_factory=dict)  # The game's own options.
    settings: dict[str, Any] = field(default_factory=dict)  # By the names in `settings_of`.
    start_from: str | Path | None = None
    resume: bool = False
    overwrite: bool = False
    workers: int | None = None
    ray: str | None = None
    curve_games: int = 40

    def flags(self) -> dict[str, Any]:
        """What to remember of a run until its first checkpoint."""
        names = ("budget", "board", "settings", "start_from")
        given = dataclasses.asdict(self)
        return {"game": self.game.name} | {name: given[name] for name in names}

    def on_top_of(self, flags: dict[str, Any]) -> "TrainOptions":
        """For a run that was stopped before its first checkpoint: what is not given now is as in
        its `flags`."""
        if flags.get("game") != self.game.name:
            return self
        try:
            return dataclasses.replace(
                self,
                budget=Budget(**flags["budget"]) if self.budget == Budget() else self.budget,
                board=flags["board"] | self.board,
                settings=flags["settings"] | self.settings,
                start_from=self.start_from or flags["start_from"],
            )
        except (KeyError, TypeError) as cause:
            raise TrainingError(f"{Path(self.out, STARTED)}: does not describe a run") from cause


def settings_of(plan: Plan) -> dict[str, Any]:
    """By the name of the flag that sets each."""
    return {
        "channels": plan.width,
        "blocks": plan.blocks,
        "games": plan.selfplay.games,
        "simulations": plan.selfplay.full_simulations,
        "full_share": plan.selfplay.full_share,
        "reuse": plan.selfplay.reuse,
        "root": plan.selfplay.root,
        "auxiliary": plan.selfplay.auxiliary,
        "resign": plan.selfplay.resign,
        "rate": plan.selfplay.rate,
        "seed": plan.seed,
        "bootstrap": plan.bootstrap,
    }


def as_flag(name: str, value: Any) -> str:
    flag = name.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag} {value}"


def usual_settings(game: Rules) -> dict[str, Any]:
    return settings_of(Plan(game)) | dict(game.recipe)


def begin(options: TrainOptions, resuming: bool) -> Progress:
    if resuming:
        progress = Progress.load(Path(options.out, CHECKPOINT), options.game)
        _refuse_changes(options, progress.plan)
    else:
        progress = Progress.new(_new_plan(options), DEFAULT_BUDGET)
    if options.budget != Budget():
        progress.budget = options.budget
    return progress


def _new_plan(options: TrainOptions) -> Plan:
    game, usual = options.game.with_options(**options.board), usual_settings(options.game)
    earlier: list[dict[str, Any]] = []
    if options.start_from:
        game, shape, earlier = _parent(options)
        usual |= shape
    settings = usual | options.settings
    if unknown := settings.keys() - settings_of(Plan(game)).keys():
        raise TrainingError(f"{game.name}: self-play has no setting {min(unknown)!r}")
    if settings["bootstrap"] not in (None, "greedy"):
        raise TrainingError(f"cannot bootstrap from {settings['bootstrap']!r}, only from greedy")
    if options.start_from and (
        settings["channels"] != usual["channels"] or settings["blocks"] < usual["blocks"]
    ):
        raise TrainingError("--from keeps the net's channels, and can only add to its blocks")
    selfplay = SelfPlay(
        games=settings["games"],
        full_simulations=settings["simulations"],
        quick_simulations=max(2, int(_QUICK_SHARE * settings["simulations"])),
        full_share=settings["full_share"],
        reuse=settings["reuse"],
        root=settings["root"],
        auxiliary=settings["auxiliary"],
        resign=settings["resign"],
        rate=settings["rate"],
    )
    return Plan(
        game,
        settings["seed"],
        settings["bootstrap"],
        selfplay,
        settings["channels"],
        settings["blocks"],
        options.curve_games,
        str(options.start_from) if options.start_from else None,
        earlier,
    )


def _parent(options: TrainOptions) -> tuple[Rules, dict[str, int], list[dict[str, Any]]]:
    """The game, the shape and the training so far of the net to start from."""
    folder = find_net(options.game, options.start_from)
    if folder.resolve() == Path(options.out).resolve():
        raise TrainingError(f"{folder}: is both --from and --out; --resume goes on with a run")
    net = load_net(folder, options.game)
    if not net.can_play(game := net.game.with_options(**options.board)):
        raise ModelError(f"{folder}: this net plays {net.game}, not {game}")
    card = read_card(folder, game.name, game.encoder_version)
    try:
        shape = {"channels": int(card["net"]["width"]), "blocks": int(card["net"]["blocks"])}
        counts = ("step", "examples")
        earlier = [one | {key: int(one[key]) for key in counts} for one in card["training"]]
    except (KeyError, TypeError, ValueError) as cause:
        raise ModelError(f"{folder / CARD}: does not describe its net: {cause}") from cause
    return game, shape, earlier


def _refuse_changes(options: TrainOptions, plan: Plan) -> None:
    parent = {"from": str(options.start_from)} if options.start_from else {}
    fixed = dataclasses.asdict(plan.game) | settings_of(plan) | {"from": plan.start_from}
    for name, given in (options.board | options.settings | parent).items():
        if given != (had := fixed[name]):
            began = f"without --{name}" if had is None else f"with {as_flag(name, had)}"
            cause = f"this run began {began}, which --resume cannot change"
            raise TrainingError(f"{options.out}: {cause}")
