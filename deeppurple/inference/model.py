"""A chess model: the nets that play together, and where each of them comes from.

`choose_model` decides which model a command uses, and `open_model` finds that model's nets.
"""

import dataclasses
import functools
import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Self

from deeppurple.errors import ModelError
from deeppurple.inference.card import CARD, GRAPH, LikenessCard, open_card
from deeppurple.inference.move_head import MOVES_FILE
from deeppurple.inference.nets import Net
from deeppurple.inference.nnue import TACTICIAN, WEIGHTS_FILE, Nnue, load_nnue
from deeppurple.inference.pack import unpack
from deeppurple.places import RUNS, SHIPPED_MODELS

POLICY, VALUE = "policy", "value"
PLAYING = "playing"  # A second policy, taught by the search, which gives MCTS its priors.
PREDICTOR = "predictor"  # It corrects the policy of a human model by a shallow search.
ROLES = POLICY, VALUE, TACTICIAN, PLAYING, PREDICTOR

FAST, ACCURATE, HUMAN = "fast", "accurate", "human"
SHIPPED = ACCURATE, FAST, HUMAN

_TRIAL_SECONDS = 20  # A net that has trained for less was only a trial of the command.

_log = logging.getLogger(__name__)


@dataclasses.dataclass(frozen=True, eq=False)
class Model:
    """The folder of each net, by role. A net is loaded on first use, and threads may share it."""

    name: str
    own: Mapping[str, Path]
    borrowed: Mapping[str, Path] = dataclasses.field(default_factory=dict)  # From a shipped model.

    @property
    def folders(self) -> dict[str, Path]:
        found = {**self.borrowed, **self.own}
        return {role: found[role] for role in ROLES if role in found}

    def folder(self, role: str) -> Path:
        if role not in self.folders:
            raise ModelError(
                f"{self.name}: no finished {role} net here; `deeppurple fit {role}` trains one"
            )
        return self.folders[role]

    @functools.cached_property
    def policy(self) -> Net:
        return Net(self.folder(POLICY), POLICY)

    @functools.cached_property
    def value(self) -> Net:
        return Net(self.folder(VALUE), VALUE)

    @functools.cached_property
    def tactician(self) -> Nnue | None:
        return load_nnue(self.folder(TACTICIAN)) if TACTICIAN in self.folders else None

    @functools.cached_property
    def search_policy(self) -> Net:
        """The policy that guides a search: the playing policy, if the model has one."""
        return Net(self.folder(PLAYING), POLICY) if PLAYING in self.folders else self.policy

    @property
    def likeness(self) -> LikenessCard | None:
        """Whom the model imitates, if `train --player` made it."""
        return open_card(self.folder(POLICY)).get("likeness")

    @property
    def identity(self) -> str:
        """A text that changes whenever a net that plays at full strength does."""
        folders = [folder for role, folder in self.folders.items() if role != PREDICTOR]
        return "nets " + " ".join(map(checksum, folders))

    def load(self) -> Self:
        """Load the nets now, so that a damaged one is refused before any work starts."""
        _ = self.policy, self.value, self.tactician, self.search_policy
        return self

    def without(self, *roles: str) -> "Model":
        own, borrowed = (
            {role: folder for role, folder in folders.items() if role not in roles}
            for folders in (self.own, self.borrowed)
        )
        return Model(self.name, own, borrowed)

    def describe(self) -> list[str]:
        """Return a line for each net, which says where it is and whether it is borrowed."""
        return [
            f"{role.capitalize()}: {folder}"
            + (f" (borrowed from {folder.parent.name})" if role in self.borrowed else "")
            for role, folder in self.folders.items()
        ]

    def describe_borrowing(self) -> str:
        """Return a phrase such as "value from fast" for a report, or "" if nothing is borrowed."""
        return ", ".join(f"{role} from {path.parent.name}" for role, path in self.borrowed.items())


def choose_model(
    named: str | Path | None = None,
    *,
    rated: bool = False,
    after_fit: bool = False,
    shipped: str = FAST,
) -> Model:
    """Return the model that a command uses. This is the only rule for that.

    1. Play at a level or a rating (`rated`) is by `human`; see `human_model_for`.
    2. Otherwise a model that the user has `named` is used.
    3. The commands that follow a fit (`play`, `evaluate` and `improve`) take the nets in runs/.
    4. Everything else takes the `shipped` model.
    """
    if rated:
        model = human_model_for(open_model(named or HUMAN))
        if named and model.name != str(named):
            _log.info("%s is not a player's likeness, so `human` plays at this rating.", named)
        return model
    if named:
        return open_model(named)
    if after_fit and (own := _usable_nets(RUNS)):
        _log.info("Using your own nets in %s; --model %s takes the shipped ones.", RUNS, shipped)
        return _completed(str(RUNS), own)
    return open_model(shipped)


def open_model(name: str | Path) -> Model:
    """Find the nets of a shipped name, a folder of nets, one net's own folder, or a pack."""
    folder = SHIPPED_MODELS / name if name in SHIPPED else Path(name).expanduser()
    folder = unpack(folder) if folder.is_file() else folder
    if not folder.is_dir():
        raise ModelError(f"{name}: no such folder; the shipped models are {', '.join(SHIPPED)}")
    if not (own := _nets_in(folder)):
        raise ModelError(
            f"{folder}: no finished policy net here; `deeppurple fit policy` trains one"
        )
    if name == HUMAN:  # Only one NNUE ships, and the two models share it.
        own[TACTICIAN] = SHIPPED_MODELS / FAST / TACTICIAN
    return _completed(str(name), own)


def human_model_for(model: Model) -> Model:
    """Return the nets that play at a rating in place of `model`.

    Ratings are calibrated for the shipped `human`, and would mean nothing with any other policy.
    The exceptions are nets that were trained to stand in for it: a player's likeness, and a
    policy with a predictor of its own. They borrow the rest from `human`.
    """
    human = open_model(HUMAN)
    if model.own == human.own:
        return model  # Its nets may be loaded already.
    if not (model.likeness or PREDICTOR in model.own):
        return human
    roles = (POLICY, VALUE, PREDICTOR) if PREDICTOR in model.own else (POLICY,)
    own = {role: folder for role, folder in model.own.items() if role in roles}
    borrowed = {role: path for role, path in human.own.items() if role not in own}
    return Model(model.name, own, borrowed)


def checksum(folder: Path) -> str:
    """Return a short checksum of the net in `folder`, as its card gives it."""
    files = open_card(folder)["sha256"]
    return "".join(files.get(name, "")[:12] for name in (GRAPH, WEIGHTS_FILE, MOVES_FILE))


def _completed(name: str, own: dict[str, Path]) -> Model:
    """Borrow a missing policy or value net from `fast`, so that any one net can be played.

    The NNUE is never borrowed. It would choose every move, and hide the model's own nets.
    """
    roles = [role for role in (POLICY, VALUE) if role not in own]
    roles += [PLAYING] if POLICY in roles and PLAYING not in own else []
    return Model(name, own, {role: SHIPPED_MODELS / FAST / role for role in roles})


def _nets_in(folder: Path) -> dict[str, Path]:
    if (folder / CARD).exists():
        kind = open_card(folder)["kind"]
        # Another game's net is taken as the policy, so that loading it says what is wrong.
        return {kind if kind in ROLES else POLICY: folder}
    # A net that has lost its card counts too. Loading it then says so, and skipping it would not.
    files = CARD, GRAPH, WEIGHTS_FILE
    nets = {
        role: folder / role
        for role in ROLES
        if any((folder / role / name).exists() for name in files)
    }
    if PLAYING in nets and POLICY in nets and not _grew_from(nets[PLAYING], nets[POLICY]):
        del nets[PLAYING]  # It began as an earlier policy, and must not overrule the new one.
    return nets


def _grew_from(net: Path, parent: Path) -> bool:
    stages, first = (open_card(folder).get("training", []) for folder in (net, parent))
    return stages[: len(first)] == first


def _usable_nets(folder: Path) -> dict[str, Path]:
    """Return the nets in `folder` that may play by default, which leaves out brief trials.

    A policy and a value net that are both there are always kept: `fit policy`, `fit value` and
    `play` end in a game against the user's own CNNs, however small the archive or the budget.
    """
    nets = {role: path for role, path in _nets_in(folder).items() if role != PREDICTOR}
    kept = (POLICY, VALUE) if POLICY in nets and VALUE in nets else ()
    for role, path in list(nets.items()):
        seconds = sum(stage.get("seconds", 0) for stage in open_card(path).get("training", []))
        if seconds < _TRIAL_SECONDS and role not in kept:
            del nets[role]
            text = "Leaving out %s, which trained for only %d s; --model %s uses it."
            _log.info(text, path, seconds, folder)
    return nets
